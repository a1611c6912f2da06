"""Where nodes go, when Graphviz's layered layout is not there to place them or would take too long."""

from collections import Counter

import numpy as np

from mbsplit.formats.graphviz import positions
from mbsplit.model.network import Network

_CELLS_PER_NODE = 5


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


def scattered(network: Network, cell: tuple[float, float]) -> dict[str, tuple[float, float]]:
    """For a large drawing: a spring layout, with each node then moved to the nearest free cell of a brick wall.

    The bundled Graphviz lacks the library behind its own quick removal of overlaps.
    """
    number = {name: i for i, name in enumerate(network.variables)}
    statements = [*map(str, number.values()), *(f"{number[a]} -- {number[b]}" for a, b in network.arcs)]
    found = positions(f"graph {{ mode=sgd; maxiter=15; pack=true; node [shape=point]; {'; '.join(statements)} }}")
    wanted = np.array([complex(*found[str(i)]) for i in number.values()])
    wanted -= complex(wanted.real.min(), wanted.imag.min())

    width, height = cell
    side = (_CELLS_PER_NODE * len(number) * width * height) ** 0.5
    wanted *= side / max(wanted.real.max(), wanted.imag.max())
    rows, columns = np.indices((int(side / height) + 1, int(side / width) + 1)).reshape(2, -1)
    free = (columns + rows % 2 / 2) * width + 1j * rows * height
    places = {}
    for name, point in zip(number, wanted, strict=True):
        nearest = abs(free - point).argmin()
        places[name], free[nearest] = (float(free[nearest].real), float(free[nearest].imag)), np.inf
    return places
