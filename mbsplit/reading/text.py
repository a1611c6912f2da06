"""Names and labels: how they are compared, and how a message quotes them."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches


def tidy(text: str) -> str:
    """Drop the differences that a reader cannot see: padding, and accents stored apart from their letters."""
    return unicodedata.normalize("NFC", text.strip().strip("\0\ufeff\u200b"))


def tidy_all(given: object) -> tuple[str, ...]:
    """What a caller gave for some names (a collection, a lone one, or None) as tidy text."""
    if given is None:
        return ()
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    return tuple(tidy(str(item)) for item in items)


def codec_of(content: bytes) -> str:
    """The codec for some text: UTF-16 if it starts with that mark, UTF-8 if it is valid so, or else Excel's own."""
    if content.isascii():
        return "utf-8-sig"
    from ftfy import guess_bytes

    name = guess_bytes(content)[1]
    return "utf-8-sig" if name.startswith("utf-8") else name.removeprefix("sloppy-")


def quote(texts: Iterable[str], most: int = 3) -> str:
    """The first few texts, quoted and on one line."""
    every = list(texts)
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, if any is near."""
    folded = {other.casefold(): other for other in known}
    near = get_close_matches(name.casefold(), folded, n=1)
    return f" (did you mean {folded[near[0]]!r}?)" if near else ""
