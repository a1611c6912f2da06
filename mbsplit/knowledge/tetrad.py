"""Tetrad's knowledge files, as its SimpleDataLoader reads them: a section's name on a line, then its lines."""

import re
from collections.abc import Iterator
from itertools import combinations, permutations, product
from typing import NamedTuple

from mbsplit.errors import MbsplitError
from mbsplit.knowledge.builder import KnowledgeBuilder
from mbsplit.knowledge.statements import Knowledge, quote_line
from mbsplit.reading.text import tidy

_SECTIONS = "addtemporal|forbiddirect|requiredirect|forbiddengroup|requiredgroup"
_HEADING = re.compile(rf"({_SECTIONS})|(tierstructure)(?:\s.*)?", re.IGNORECASE)
_TIER = re.compile(r"([0-9]{1,9})([*-]*)(?:\s+(.*))?")
_SPACED_NAME = re.compile(r'"([^"]*)"|(\S+)')
_COMMA_NAME = re.compile(r'"([^"]*)"|([^,\s][^,]*)')


class _Line(NamedTuple):
    text: str
    quoted: str


class _Tier(NamedTuple):
    members: dict[str, str]
    """Name to line."""
    flags: dict[str, str]
    """Flag to line: "*" closes the tier, and "-" lets it cause only the next."""


def is_tetrad(text: str) -> bool:
    """Whether a file starts as one of Tetrad's does."""
    first = next(_lines(text, ""), _Line("", "")).text
    return first.lower().startswith("/knowledge") or bool(_HEADING.fullmatch(first))


def parse_tetrad(text: str, source: str) -> Knowledge:
    """`source` names the file in errors."""
    lines = list(_lines(text, source))
    opening = lines.pop(0).text.lower() if lines[0].text.startswith("/") else ""
    name = _COMMA_NAME if "comma" in opening else _SPACED_NAME
    builder = KnowledgeBuilder()
    temporal: list[_Line] = []
    for section, body in _sections(lines):
        kind = "forbidden" if section.startswith("forbid") else "required"
        if section == "addtemporal":
            temporal += body
        elif section == "tierstructure":
            _add_structure(builder, _tiers(body, name))
        elif section.endswith("group"):
            if len(body) % 2:
                raise MbsplitError(f"{body[-1].quoted}: a group needs a line of parents and a line of children")
            for parents, children in zip(body[::2], body[1::2], strict=True):
                line = f"{parents.quoted} with {children.quoted}"
                for parent, child in product(_names(parents.text, name), _names(children.text, name)):
                    if parent != child:
                        builder.state(line, kind, parent, child)
        else:
            for text, line in body:
                if len(pair := _names(text, name)) != 2:
                    raise MbsplitError(f"{line}: expected two names, a parent and its child")
                builder.state(line, kind, *pair)
    tiers = _tiers(temporal, name)
    for tier in tiers.values():
        builder.add_tier(tier.members.items(), tier.flags.get("*"))
    _forbid_skipping(builder, tiers)
    return builder.finish(direct_tiers=len(tiers) > 1)


def _lines(text: str, source: str) -> Iterator[_Line]:
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("//"):
            yield _Line(line, quote_line(source, number, line))


def _sections(lines: list[_Line]) -> list[tuple[str, list[_Line]]]:
    sections: list[tuple[str, list[_Line]]] = []
    for line in lines:
        if heading := _HEADING.fullmatch(line.text):
            sections.append(((heading[1] or heading[2]).lower(), []))
        elif sections:
            sections[-1][1].append(line)
        else:
            raise MbsplitError(f"{line.quoted}: expected {_SECTIONS.replace('|', ', ')} or tierstructure")
    return sections


def _names(text: str, name: re.Pattern[str]) -> list[str]:
    return [tidy(quoted or bare) for quoted, bare in name.findall(text)]


def _tiers(lines: list[_Line], name: re.Pattern[str]) -> dict[int, _Tier]:
    """The tiers that hold a name, by rising number."""
    tiers: dict[int, _Tier] = {}
    for text, line in lines:
        if not (parts := _TIER.fullmatch(text)):
            raise MbsplitError(f"{line}: expected a tier's number, perhaps with * or -, and then names")
        tier = tiers.setdefault(int(parts[1]), _Tier({}, {}))
        tier.flags.update(dict.fromkeys(parts[2], line))
        tier.members.update(dict.fromkeys(_names(parts[3] or "", name), line))
    return {number: tiers[number] for number in sorted(tiers) if tiers[number].members}


def _add_structure(builder: KnowledgeBuilder, tiers: dict[int, _Tier]) -> None:
    """A further set of tiers, which forbids arcs back among its own variables alone."""
    for earlier, later in combinations(tiers.values(), 2):
        for name, line in later.members.items():
            builder.state_all(line, "forbidden", [name], earlier.members)
    for tier in tiers.values():
        for pair in permutations(tier.members, 2) if "*" in tier.flags else ():
            builder.state(tier.flags["*"], "forbidden", *pair)
    _forbid_skipping(builder, tiers)


def _forbid_skipping(builder: KnowledgeBuilder, tiers: dict[int, _Tier]) -> None:
    for number, tier in tiers.items():
        if "-" in tier.flags:
            beyond = [name for later in tiers if later > number + 1 for name in tiers[later].members]
            builder.state_all(tier.flags["-"], "forbidden", tier.members, beyond)
