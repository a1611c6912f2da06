"""BIF, as JavaBayes defines it (version 0.15) and as bnlearn, pgmpy and pyAgrum write it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from mbsplit.errors import MbsplitError
from mbsplit.formats.checks import check_declarations, numbers, table_shape
from mbsplit.formats.properties import notes, restored
from mbsplit.formats.spelling import document, identifier, respelled, table_rows
from mbsplit.model.network import Network, Variable

_KEYWORDS = {"network", "variable", "probability", "property", "type", "discrete", "default", "table"}
# Commas and bars only separate. A word is whatever lies between: published files have states like `>=7.5`.
_TOKEN = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|("[^"]*"|[{}()\[\];"]|(?:(?!//|/\*)[^\s,|{}()\[\];"])+)', re.DOTALL)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_END_OF_STATES = re.compile(r"\}(?=\s*(?:;|/[/*]))|(?<=\s)\}(?=\s*\})")
_END_OF_ROW_HEAD = re.compile(r"\)(?=(?:[^();{}/]|//[^\n]*|/\*.*?\*/)*;)", re.DOTALL)
_PUNCTUATION = set('{}()[];"')


def dumps(network: Network) -> bytes:
    pairs = respelled(network, lambda name: identifier(name, _KEYWORDS))
    states = {variable.name: variable.states for variable, _ in pairs}
    lines = ["network mbsplit {", "}"]
    for variable, original in pairs:
        lines += [
            f"variable {variable.name} {{",
            f"  type discrete [ {len(variable.states)} ] {{ {', '.join(variable.states)} }};",
            *(f'  property {key} = "{value}";' for key, value in notes(variable, original, network).items()),
            "}",
        ]
    for variable, _ in pairs:
        given = f" | {', '.join(variable.parents)}" if variable.parents else ""
        heads = (
            f"({', '.join(row)})" if row else "table" for row in product(*map(states.__getitem__, variable.parents))
        )
        rows = (f"  {head} {row};" for head, row in zip(heads, table_rows(variable.table, ", "), strict=True))
        lines += [f"probability ( {variable.name}{given} ) {{", *rows, "}"]
    return document(lines)


def loads(content: bytes) -> Network:
    tokens = _Tokens(content.decode("utf-8-sig"))
    declarations, definitions = [], []
    while tokens.remain():
        keyword = tokens.expect("network", "variable", "probability")
        if keyword == "variable":
            declarations.append(_declaration(tokens))
        elif keyword == "probability":
            definitions.append(_definition(tokens))
        else:
            tokens.words("{")
            for _ in tokens.statements("property"):
                tokens.free_text()
    states = {each.name: each.states for each in declarations}
    check_declarations([each.name for each in declarations], [each.name for each in definitions])
    variables = {each.name: _variable(each, states) for each in definitions}
    return restored([variables[name] for name in states], [each.properties for each in declarations])


class _Tokens:
    """The file's tokens, taken one at a time."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._matches = (match for match in _TOKEN.finditer(text) if match[1])
        self._next = next(self._matches, None)
        self._position = 0

    def remain(self) -> bool:
        return self._next is not None

    def error(self, message: str) -> MbsplitError:
        line = self._text.count("\n", 0, self._position) + 1
        return MbsplitError(f"line {line}: {message}")

    def take(self) -> str:
        if (match := self._next) is None:
            raise self.error("the file ends in the middle of a block")
        self._next, self._position = next(self._matches, None), match.start()
        return match[0]

    def expect(self, *allowed: str) -> str:
        if (token := self.take()) not in allowed:
            raise self.error(f"expected {' or '.join(map(repr, allowed))}, found {token[:40]!r}")
        return token

    def words(self, end: str) -> tuple[str, ...]:
        words = []
        while (token := self.take()) != end:
            if token in _PUNCTUATION:
                raise self.error(f"expected {end!r}, found {token!r}")
            words.append(token.strip('"'))
        return tuple(words)

    def up_to(self, end: re.Pattern[str]) -> str:
        """The text as it stands, without comments, from here to the next match of `end`, which is passed too."""
        if not (found := end.search(self._text, self._position + 1)):
            raise self.error("a list of states has no end")
        text = self._text[self._position + 1 : found.start()]
        self._matches = (match for match in _TOKEN.finditer(self._text, found.end()) if match[1])
        self._next = next(self._matches, None)
        return _COMMENT.sub(" ", text)

    def free_text(self) -> str:
        return " ".join(token.strip('"') for token in iter(self.take, ";"))

    def statements(self, *keywords: str) -> Iterator[str]:
        """The opening token of each statement, up to the end of the block."""
        return iter(lambda: self.expect(*keywords, "}"), "}")


@dataclass
class _Declaration:
    name: str
    states: tuple[str, ...] = ()
    properties: list[str] = field(default_factory=list)


@dataclass
class _Definition:
    name: str
    parents: tuple[str, ...]
    entries: dict[str | tuple[str, ...], tuple[str, ...]] = field(default_factory=dict)
    """The numbers after "table", after "default", and after each tuple of the parents' states."""


def _declaration(tokens: _Tokens) -> _Declaration:
    declaration = _Declaration(" ".join(tokens.words("{")))
    for keyword in tokens.statements("type", "property"):
        if keyword == "property":
            declaration.properties.append(tokens.free_text())
            continue
        tokens.expect("discrete")
        tokens.expect("[")
        count = " ".join(tokens.words("]"))
        tokens.expect("{")
        declaration.states = _states(tokens.up_to(_END_OF_STATES), int(count) if count.isdecimal() else 0)
        if count != str(len(declaration.states)):
            raise tokens.error(f"{declaration.name!r} declares {count} states and lists {len(declaration.states)}")
        tokens.expect(";")
    return declaration


def _states(text: str, count: int) -> tuple[str, ...]:
    """bnlearn parts states by a comma and a space, and quotes none, though they may hold spaces and brackets."""
    words = tuple(quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,|"]+)', text))
    if len(words) == count:
        return words
    for between in (r",\s+", ","):
        if len(parts := re.split(between, text.strip())) == count:
            return tuple(part.strip().strip('"') for part in parts)
    return words


def _definition(tokens: _Tokens) -> _Definition:
    tokens.expect("(")
    if not (family := tokens.words(")")):
        raise tokens.error("a probability block names no variable")
    definition = _Definition(family[0], family[1:])
    tokens.expect("{")
    for keyword in tokens.statements("(", "table", "default", "property"):
        if keyword == "property":
            tokens.free_text()
            continue
        key = _states(tokens.up_to(_END_OF_ROW_HEAD), len(definition.parents)) if keyword == "(" else keyword
        if key in definition.entries:
            raise tokens.error(f"the table of {definition.name!r} gives {key!r} twice")
        definition.entries[key] = tokens.words(";")
    return definition


def _variable(definition: _Definition, states: Mapping[str, tuple[str, ...]]) -> Variable:
    name, parents, entries = definition.name, definition.parents, dict(definition.entries)
    shape = table_shape(name, parents, states)
    table, filled = np.zeros(shape), np.full(shape[:-1], "default" in entries or "table" in entries)
    if "default" in entries:
        table[...] = numbers(name, entries.pop("default"), shape[-1:])
    if "table" in entries:  # Here, unlike in XMLBIF, the variable's own state changes slowest.
        table[...] = np.moveaxis(numbers(name, entries.pop("table"), (shape[-1], *shape[:-1])), 0, -1)
    for given, words in entries.items():
        try:
            row = tuple(states[parent].index(state) for parent, state in zip(parents, given, strict=True))
        except ValueError:
            raise MbsplitError(f"the table of {name!r} has a row for {given}, which its parents cannot be") from None
        table[row], filled[row] = numbers(name, words, shape[-1:]), True
    if not filled.all():
        lacking = tuple(states[parent][i] for parent, i in zip(parents, np.argwhere(~filled)[0], strict=True))
        raise MbsplitError(f"the table of {name!r} has no row for {lacking}")
    return Variable(name, states[name], parents, table)
