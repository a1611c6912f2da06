"""CaMML's expert priors, as its ExpertElicitedTOMCoster reads them: `block { statement; statement; }`.

The `latent` and `indicators` blocks and quoted names are our own additions.
"""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product
from typing import NamedTuple

from mbsplit.errors import MbsplitError
from mbsplit.knowledge.builder import KnowledgeBuilder
from mbsplit.knowledge.statements import Knowledge, Latent, quote_line
from mbsplit.reading.numbers import parse
from mbsplit.reading.text import tidy

_TOKEN = re.compile(
    r"""(?P<comment> //[^\n]* | /\*.*?\*/ )
      | "(?P<quoted> [^"\n]* )"
      | (?P<name> (?: [^-\s{};<>=,"/] | -(?![->]) | /(?![/*]) )+ )
      | (?P<mark> -> | <- | -- | => | <= | == | << | >> | \S )""",
    re.VERBOSE | re.DOTALL,
)
_UNSUPPORTED = {
    "=>": "ancestry",
    "<=": "ancestry",
    "==": "correlation",
    "--": "adjacency with a probability other than 0",
    "<<": "precedence with a probability other than 0 or 1",
    ">>": "precedence with a probability other than 0 or 1",
}


class _Mark(str):
    """Punctuation, as against a name or a number."""


class _Statement(NamedTuple):
    block: str
    tokens: list[str]
    line: str

    def error(self, problem: str) -> MbsplitError:
        return MbsplitError(f"{self.line}: {problem}")

    def split(self) -> tuple[list[list[str]], list[str]]:
        """The runs of names, and the marks between them."""
        groups: list[list[str]] = [[]]
        marks: list[str] = []
        for token in self.tokens:
            if isinstance(token, _Mark):
                marks.append(token)
                groups.append([])
            else:
                groups[-1].append(token)
        return groups, marks


def parse_camml(text: str, source: str) -> Knowledge:
    """`source` names the file in errors."""
    builder = KnowledgeBuilder()
    chains: list[tuple[str, list[list[str]]]] = []
    latents: dict[str, Latent] = {}
    for statement in _statements(text, source):
        match statement.block:
            case "tier":
                chains.append((statement.line, _chain(statement)))
            case "arcs":
                _add_arcs(builder, statement)
            case "latent" | "indicators":
                _add_latent(builder, latents, statement)
            case "set":
                _check_setting(statement)
            case _:
                raise statement.error(f"`{statement.block}` priors are not supported: give each arc in `arcs`")
    if tiers := _one_layering([groups for _, groups in chains]):
        lines = {name: line for line, groups in reversed(chains) for group in groups for name in group}
        for tier in tiers:
            builder.add_tier((name, lines[name]) for name in tier)
    else:
        for line, groups in chains:
            builder.add_chain(line, groups)
    builder.latents += latents.values()
    return builder.finish()


def _statements(text: str, source: str) -> Iterator[_Statement]:
    def line(start: int, end: int) -> str:
        return quote_line(source, text.count("\n", 0, start) + 1, text[start:end])

    found = (match for match in _TOKEN.finditer(text) if match.lastgroup != "comment")
    for opening in found:
        where = line(opening.start(), (text + "\n").index("\n", opening.start()))
        brace = next(found, None)
        if (
            opening[0] not in ("set", "tier", "arcs", "latent", "indicators", "ed", "kt")
            or not brace
            or brace[0] != "{"
        ):
            raise MbsplitError(f"{where}: expected `tier {{`, `arcs {{`, `latent {{`, `set {{` or Tetrad's /knowledge")
        run: list[re.Match[str]] = []
        for match in found:
            if match["mark"] not in (";", "}", "{"):
                run.append(match)
                continue
            if run and match[0] != "{":
                tokens = [_Mark(m[0]) if m["mark"] else tidy(m["name"] or m["quoted"]) for m in run]
                yield _Statement(opening[0], tokens, line(run[0].start(), run[-1].end()))
            run = []
            if match[0] != ";":
                break
        else:
            match = brace
        if match[0] != "}":
            raise MbsplitError(f"{where}: the block has no closing brace")


def _chain(statement: _Statement) -> list[list[str]]:
    """The groups of `A B < C < D` or `D > C > A B`, earliest first."""
    groups, marks = statement.split()
    if set(marks) not in ({"<"}, {">"}) or not all(groups):
        raise statement.error("expected tiers such as `A B < C < D`")
    return groups if marks[0] == "<" else groups[::-1]


def _one_layering(chains: list[list[list[str]]]) -> list[list[str]] | None:
    """The tiers that say just what the chains say together, if there are such."""
    if len(chains) == 1:
        return chains[0]
    pairs = [pair for groups in chains for earlier, later in pairwise(groups) for pair in product(earlier, later)]
    order: TopologicalSorter[str] = TopologicalSorter()
    for earlier, later in pairs:
        order.add(later, earlier)
    try:
        order.prepare()
    except CycleError:
        return None
    tiers = []
    while tier := order.get_ready():
        tiers.append(list(tier))
        order.done(*tier)
    stated = set(pairs)
    return tiers if all(stated.issuperset(product(*neighbours)) for neighbours in pairwise(tiers)) else None


def _add_arcs(builder: KnowledgeBuilder, statement: _Statement) -> None:
    """`A -> B 0.9 C 0.8` is two statements about A."""
    groups, marks = statement.split()
    known = len(marks) == 1 and marks[0] in ("->", "<-", *_UNSUPPORTED)
    if not known or len(groups[0]) != 1 or not groups[1] or len(groups[1]) % 2:
        raise statement.error("expected an arc and its probability, such as `A -> B 0.9;`")
    (mark,), ((subject,), rest) = marks, groups
    for other, number in zip(rest[::2], rest[1::2], strict=True):
        probability = parse(number)
        if probability is None or not 0 <= probability <= 1:
            raise statement.error(f"expected a probability from 0 to 1, not {number!r}")
        pair = (other, subject) if mark in ("<-", ">>") else (subject, other)
        if mark in ("->", "<-") and probability in (0, 1):
            builder.state(statement.line, "required" if probability else "forbidden", *pair)
        elif mark in ("->", "<-"):
            builder.state(statement.line, "probability", *pair, probability)
        elif mark in ("<<", ">>") and probability in (0, 1):
            builder.state(statement.line, "precedence", *(pair if probability else pair[::-1]))
        elif mark == "--" and probability == 0:
            builder.state(statement.line, "forbidden", subject, other)
            builder.state(statement.line, "forbidden", other, subject)
        else:
            raise statement.error(f"{_UNSUPPORTED[mark]} is not supported")


def _add_latent(builder: KnowledgeBuilder, latents: dict[str, Latent], statement: _Statement) -> None:
    """`H -> A B`, `H 3 -> A B` with a number of states, or `H <- P` for parents."""
    match statement.split():
        case [[name, *size], [_, *_] as others], ["->" | "<-" as mark] if len(size) < 2 and all(
            map(str.isdecimal, size)
        ):
            earlier = latents.get(name)
        case _:
            raise statement.error(
                "expected a latent, perhaps its number of states, and its arcs, as in `H 3 -> A B C;`"
            )
    states = {*map(int, size), *([earlier.states] if earlier and earlier.states else [])}
    if len(states) > 1:
        raise statement.error(f"{name!r} already has another number of states")
    try:
        indicators = statement.block == "indicators" or bool(earlier and earlier.indicators)
        latents[name] = Latent(name, states=max(states, default=None), indicators=indicators)
    except MbsplitError as error:
        raise statement.error(str(error)) from None
    builder.state(statement.line, "latent", name)
    builder.state_all(statement.line, "required", *(([name], others) if mark == "->" else (others, [name])))


def _check_setting(statement: _Statement) -> None:
    """Let pass the settings that change nothing here."""
    match statement.tokens:
        case ["n", "=", _] | ["ignoreBadLabels", "=", "false"]:
            return
        case ["tierPrior", "=", value] if parse(value) == 1:
            return
    raise statement.error("the only settings supported are n, tierPrior = 1 and ignoreBadLabels = false")
