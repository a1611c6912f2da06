"""Numbers as people spell them: 1.5, 1,5, 1.50e0, 1,234.5, 1.234,5 and 1 234,5.

"007" is a code and not a number, and so is a string of more digits than a float can tell apart.
"""

import re
from collections.abc import Sequence

from mbsplit.errors import MbsplitError

_GAPS = " \u00a0\u202f'’"
_CURRENCY = r"[A-Z]{0,2}[$¢£¥₠-₿]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr\.?|zł|Rs\.?"
_WITH_UNIT = re.compile(
    rf"(?P<sign>[-+−]?)(?:(?P<before>{_CURRENCY})\s?)?(?P<number>[-−]?[.,]?\d(?:[\d.,{_GAPS}]*\d)?)"
    rf"(?:\s?(?P<after>%|{_CURRENCY}|°[CF]?|[a-zµ]{{2,7}}|(?<=\s)[A-Za-zµ][A-Za-z/²³]{{0,6}}))?"
)


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:[{thousands}{_GAPS}][0-9]{{3}})+"
    digits = rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return re.compile(rf"[-+−]?(?:(?:{digits})(?:[eE][-+]?[0-9]+)?|[iI]nf(?:inity)?)")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PYTHON = {".": str.maketrans("−", "-", "," + _GAPS), ",": str.maketrans("−,", "-.", "." + _GAPS)}


def parse(text: str, decimal: str = ".") -> float | None:
    """The number that a text spells, if it spells one."""
    return float(text.translate(_TO_PYTHON[decimal])) if _GRAMMARS[decimal].fullmatch(text) else None


def spell(number: float) -> str:
    """The shortest text that gives the number back."""
    return repr(float(number) + 0.0).removesuffix(".0")


def without_unit(text: str) -> tuple[str, str] | None:
    """The number's text and the sign or unit beside it, of "82%", "-$1,200", "(€5)" or "3.5 kg"."""
    owed = text[:1] == "(" and text[-1:] == ")"  # as accountants write a negative sum
    found = _WITH_UNIT.fullmatch(text[1:-1] if owed else text)
    if not found or bool(found["before"]) == bool(found["after"]):
        return None
    return "-" * owed + found["sign"] + found["number"], found["before"] or found["after"]


def is_sign(unit: str) -> bool:
    """Whether a unit is a percent or currency sign, which nothing but a number would have."""
    return unit == "%" or bool(re.fullmatch(_CURRENCY, unit))


class DecimalMark:
    """Settles each column's decimal mark, and stops where the table's evidence leaves it in doubt."""

    def __init__(self, given: str | None) -> None:
        self.given = given
        self._points_doubted = False
        self._doubt: tuple[str, str] | None = None

    def of(self, column: str, texts: Sequence[str]) -> str:
        """The mark under which more of a column's texts are numbers."""
        if self.given:
            return self.given
        marked = [text for text in texts if "," in text or "." in text]
        if not marked:
            return "."
        point, comma = ({text for text in marked if _GRAMMARS[mark].fullmatch(text)} for mark in ".,")
        mark = "," if len(comma) > len(point) else "."
        self._points_doubted |= mark == "," and 2 * len(comma) > len(marked)
        if point and point == comma:
            self._doubt = (column, min(point))
            # Three decimals throughout is a common format, but not with commas, nor beside bare whole numbers.
            self._points_doubted |= "," in min(point) or any(map(str.isdecimal, texts))
        if self._doubt and self._points_doubted:
            name, text = self._doubt
            raise MbsplitError(
                f"{text!r} in column {name!r} could be {spell(parse(text, '.') or 0)} or "
                f"{spell(parse(text, ',') or 0)}: give the decimal mark with --decimal"
            )
        return mark
