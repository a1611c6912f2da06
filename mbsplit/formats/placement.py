"""Where nodes go, when Graphviz's layered layout is not there to place them or would take too long."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mbsplit.model.network import Network

Points = NDArray[np.complex128]
"""Places in the plane, each as x + iy."""

_ROOM = 4.5
"""A large drawing's area, over that of its nodes."""
_PIVOT_PAIRS = 400_000
"""Each node keeps its distance from as many others as this many pairs allow."""
_MIN_PIVOTS, _STEPS = 30, 50


def centres(network: Network) -> dict[str, tuple[int, int]]:
    """For an editor's canvas: (x, y) in pixels, y downwards, with each variable a row below its lowest parent."""
    depths: dict[str, int] = {}
    filled: Counter[int] = Counter()
    places = {}
    for name in network.causal_order():
        depth = depths[name] = max((depths[parent] + 1 for parent in network[name].parents), default=0)
        places[name] = (100 + 180 * filled[depth], 60 + 120 * depth)
        filled[depth] += 1
    return places


def scattered(network: Network, sizes: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    """For a large drawing: the centre of each node, given its width and height, such that no two overlap.

    Graphviz's own spring layout takes time in the square of the nodes, and the bundled copy cannot remove overlaps.
    """
    from scipy import sparse

    number = {name: i for i, name in enumerate(network.variables)}
    ends = np.array([(number[parent], number[child]) for parent, child in network.arcs], np.int32).reshape(-1, 2)
    links = sparse.csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(number), len(number)))
    boxes = np.array([sizes[name] for name in number], float)
    centres = _moved_apart(_islands(links + links.T, _ROOM * boxes.prod(axis=1)), boxes)
    return {name: (point.real, point.imag) for name, point in zip(number, centres.tolist(), strict=True)}


def _islands(links: Any, areas: NDArray[np.float64]) -> Points:
    """Each connected part in a square that has its nodes' area. The squares stand in rows, largest first."""
    from scipy.sparse.csgraph import connected_components

    part_of = connected_components(links, directed=False)[1]
    sides = np.sqrt(np.bincount(part_of, areas))
    width = math.sqrt(areas.sum()) + 1
    places, corner, row_height = np.zeros(len(areas), complex), 0j, 0.0
    for part in np.argsort(-sides, kind="stable"):
        members, side = np.flatnonzero(part_of == part), sides[part]
        if corner.real + side > width:
            corner, row_height = 1j * (corner.imag + row_height), 0.0
        if len(members) > 1:
            shape = _springs(links[members][:, members])
            places[members] = side * (_evened(shape.real) + 1j * _evened(shape.imag))
        places[members] += corner
        corner, row_height = corner + side, max(row_height, side)
    return places


def _evened(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """From 0 to 1, halfway to even spacing, so that a few far nodes do not crowd the rest."""
    ranks = values.argsort(kind="stable").argsort()
    return np.asarray((ranks / len(values) + (values - values.min()) / max(np.ptp(values), 1e-9)) / 2)


def _springs(links: Any) -> Points:
    """Places for a connected graph whose distances are near the lengths of the shortest paths.

    Only the links, and the paths to a sample of nodes (the pivots), are measured. The start is the classical scaling
    of those paths, and each step moves a node to the weighted mean of where its partners would have it.
    """
    from scipy.sparse.csgraph import dijkstra

    size, rng = links.shape[0], np.random.default_rng(0)
    pivots = rng.permutation(size)[: max(_PIVOT_PAIRS // size, _MIN_PIVOTS)]
    lengths = dijkstra(links, indices=pivots, unweighted=True).T
    centred = lengths**2 - (lengths**2).mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    places = np.linalg.svd(centred, full_matrices=False)[0][:, :2] @ [1, 1j]
    places = places * lengths.mean() / abs(places).mean() + rng.normal(0, 0.1, (size, 2)) @ [1, 1j]

    # A far pivot stands for its share of all the nodes, and a near one for few.
    weights = np.minimum(size / len(pivots), lengths) / np.maximum(lengths, 1) ** 2
    node, neighbour = links.nonzero()
    totals = weights.sum(axis=1) + np.bincount(node, minlength=size)
    for _ in range(_STEPS):
        apart, gaps = places[:, None] - places[pivots], places[node] - places[neighbour]
        wanted = weights @ places[pivots] + (apart * (weights * lengths / (abs(apart) + 1e-9))).sum(axis=1)
        np.add.at(wanted, node, places[neighbour] + gaps / (abs(gaps) + 1e-9))
        places = (places + 3 * wanted / totals) / 4
    return np.asarray(places)


def _moved_apart(wanted: Points, boxes: NDArray[np.float64]) -> Points:
    """Each box, largest first, goes to the nearest place on a grid where it touches no other."""
    from numpy.lib.stride_tricks import sliding_window_view

    cell = np.median(boxes, axis=0) / [3, 1]
    spans = np.ceil(boxes / cell - 1e-9).astype(int)
    corners = (np.column_stack([wanted.real, wanted.imag]) / cell).astype(int)
    taken = np.zeros(corners.max(axis=0) + 2 * spans.max(axis=0), bool)
    for node in np.argsort(-spans.prod(axis=1), kind="stable"):
        span, reach, free = spans[node], np.array([3, 3]), np.zeros((0, 2), int)
        while not len(free):
            low, high = np.maximum(corners[node] - reach, 0), corners[node] + reach + span
            if (lacking := np.maximum(high - taken.shape, 0)).any():
                taken = np.pad(taken, [(0, lacking[0]), (0, lacking[1])])
            window = taken[low[0] : high[0], low[1] : high[1]]
            free, reach = low + np.argwhere(~sliding_window_view(window, tuple(span)).any(axis=(2, 3))), 2 * reach
        x, y = corners[node] = free[(((free - corners[node]) * cell) ** 2).sum(axis=1).argmin()]
        taken[x : x + span[0], y : y + span[1]] = True
    return np.asarray((corners + spans / 2) * cell @ [1, 1j])
