"""MB_pick_greedy (Zhang 2021, §6.2.1): a few blankets that cover every variable with little overlap."""

import heapq
from collections.abc import Mapping, Sequence


def pick_score(blanket: Sequence[int], covered: set[int]) -> int:
    """New members less covered members, the target apart. Equation 6.1 prints this with its sign reversed."""
    return len(blanket) - 2 * len(covered.intersection(blanket))


def pick_blankets(blankets: Mapping[int, Sequence[int]], preference: Sequence[int]) -> list[int]:
    """The targets picked, in order. A tie goes to the one that comes first in `preference`, which lists them all."""
    covered: set[int] = set()
    heap = sorted((-len(blankets[target]), rank, target) for rank, target in enumerate(preference))
    picked = []
    while heap:
        stale, rank, target = heapq.heappop(heap)
        if target in covered and covered.issuperset(blankets[target]):
            continue
        if (score := pick_score(blankets[target], covered)) < -stale:  # scores only fall
            heapq.heappush(heap, (-score, rank, target))
        else:
            picked.append(target)
            covered.update(blankets[target], [target])
    return picked


def split_blanket(target: int, blanket: Sequence[int], limit: int) -> list[tuple[int, ...]]:
    """As few partitions of at most `limit` variables as hold the blanket, each with the target."""
    parts = max(-(-len(blanket) // (limit - 1)), 1)
    cuts = [len(blanket) * part // parts for part in range(parts + 1)]
    return [tuple(sorted([target, *blanket[cuts[part] : cuts[part + 1]]])) for part in range(parts)]
