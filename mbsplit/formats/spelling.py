"""Users' names and our numbers, spelled within what a format allows."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from mbsplit.model.network import Network, Variable

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_SIGNS = {"<=": "le", "≤": "le", ">=": "ge", "≥": "ge", "<": "lt", ">": "gt", "+": "plus"}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_XML_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})
XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'


def printable(text: str) -> str:
    """One line, without the characters that XML cannot hold or that a terminal would obey."""
    return _UNPRINTABLE.sub(" ", text)


def xml_text(text: str) -> str:
    """`text` as the content of an XML element or attribute."""
    return printable(text).translate(_XML_ENTITIES)


def tidy(text: str) -> str:
    """A name that every XML reader gives back unchanged."""
    return printable(text).strip() or "_"


def unaccented(text: str) -> str:
    """`é` as `e`, and so on."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def identifier(text: str, reserved: Collection[str] = ()) -> str:
    """An ASCII letter, then letters, digits and underscores: `<5` becomes `lt_5`, and `1` becomes `x1`."""
    if not re.fullmatch(r"[A-Za-z]\w*", text, re.ASCII):
        worded = _SIGN.sub(lambda sign: f" {_SIGNS[sign[0]]} ", re.sub(r"(?<!\w)-(?=\d)", " minus ", text))
        text = "_".join(re.findall("[A-Za-z0-9]+", unaccented(worded)))
    return text if text[:1].isalpha() and text not in reserved else f"x{text}"


def distinct(names: Sequence[str], spell: Callable[[str], str], limit: int | None = None) -> tuple[str, ...]:
    """A different spelling for each name, at most `limit` long. A name that needs no change keeps its own."""
    wanted = [spell(name)[:limit] for name in names]
    taken = {name for name, spelled in zip(names, wanted, strict=True) if name == spelled}
    spellings = []
    for name, stem in zip(names, wanted, strict=True):
        spelled, count = stem, 1
        while stem != name and spelled in taken:
            count += 1
            spelled = f"{stem[: limit and limit - len(str(count)) - 1]}_{count}"
        taken.add(spelled)
        spellings.append(spelled)
    return tuple(spellings)


def respelled(
    network: Network, spell: Callable[[str], str], limit: int | None = None
) -> list[tuple[Variable, Variable]]:
    """Each variable as a format will spell it, beside the original."""
    names = dict(zip(network.variables, distinct(list(network.variables), spell, limit), strict=True))
    return [
        (Variable(names[v.name], distinct(v.states, spell, limit), tuple(names[p] for p in v.parents), v.table), v)
        for v in network.variables.values()
    ]


def table_rows(table: NDArray[np.float64], separator: str = " ") -> list[str]:
    """One distribution a line, the last parent changing fastest, in digits that read back exactly."""
    return [separator.join(map(repr, row)) for row in table.reshape(-1, table.shape[-1]).tolist()]


def nested_table(table: NDArray[np.float64], separator: str, indent: str) -> str:
    """The table with a pair of parentheses for each axis, as Hugin and Netica have it."""
    groups = [f"({row})" for row in table_rows(table, f"{separator} ")]
    for size in reversed(table.shape[:-1]):
        groups = ["(" + f"{separator}\n{indent}".join(groups[i : i + size]) + ")" for i in range(0, len(groups), size)]
    return groups[0]


def document(lines: Iterable[str]) -> bytes:
    """Lines as a file, the same on every platform."""
    return "".join(f"{line}\n" for line in lines).encode()
