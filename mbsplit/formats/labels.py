"""Variables' names as a drawing shows them: wrapped, and no two alike."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from mbsplit.formats.spelling import distinct, printable

LINE = 26
"""Characters in a line."""
_WHOLE = 120
"""A name of up to this many characters is shown whole."""
_EXCERPT = 32


def labels(names: Sequence[str]) -> dict[str, list[str]]:
    """The lines of each name's label. A very long name keeps its ends, and what sets it apart from its like."""
    texts = {name: " ".join(printable(name).split()) for name in names}
    alike = defaultdict(list)
    for name, text in texts.items():
        if len(text) > _WHOLE:
            alike[text[:_EXCERPT], text[-_EXCERPT:]].append(name)
    for (start, end), group in alike.items():
        ordered = sorted(group, key=texts.__getitem__)
        wholes = [texts[name] for name in ordered]
        for i, (name, text) in enumerate(zip(ordered, wholes, strict=True)):
            nearest = wholes[max(i - 1, 0) : i] + wholes[i + 1 : i + 2]
            shared = max((_shared_length(text, other) for other in nearest), default=_EXCERPT)
            middle = max(shared - _EXCERPT // 3, _EXCERPT)
            gap = "…" * (middle > _EXCERPT)
            texts[name] = f"{start}{gap}{text[middle : middle + _EXCERPT]}…{end}"
    shown = distinct(names, texts.__getitem__)
    return {name: textwrap.wrap(text, LINE) or [" "] for name, text in zip(names, shown, strict=True)}


def _shared_length(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
