"""The functions of each variable that regressions and logits weigh: its *basis*, given by values at its nodes.

Feature 0 is the constant. A category then has an indicator for each state but its commonest. An ordered variable has
its value, its normal score unless that is much the same, and polynomials in the score of rising degree, which are
orthonormal over the rows. A *term* is a run of features: the value, the score, or the score and a few polynomials.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mbsplit_learners.compiled.arrays import Flags, Floats, Ints, Positions, Words
from mbsplit_learners.compiled.kernel import brief_inner_kernel, inlined
from mbsplit_learners.data.rows import Rows
from mbsplit_learners.limits import MAX_BASIS, MAX_KNOTS, MAX_LATENT_STATES
from mbsplit_learners.local.fitted import Scale

CATEGORY, RATING, NUMBER, TRAIT = range(4)
"""The sorts of variable. A rating has three or more ordered states, and a trait is a latent on `TRAIT_GRID`."""
VALUE = 1
"""The feature that is an ordered variable's value."""
TRAIT_STATES, TRAIT_STEP = 16, 0.45
"""Two vectors of lanes reach 3.4 standard deviations, and sum out a trait that its children fix to within 0.25."""
TRAIT_GRID = (np.arange(TRAIT_STATES) - (TRAIT_STATES - 1) / 2) * TRAIT_STEP
STRAIGHT, CURVED = 1, 2
"""Whether a trait's children take it only by its value. A curve fitted to draws confirms itself, so EM decides."""

_MOST_POLYNOMIALS = 16
_SAME_AS_VALUE = 0.995  # a rating's score adds nothing if it correlates this well with its value
_WORTH_TRYING = 0.6  # a number's score is kept if, alone, it repays this share of its price
_LATENT_ROOM = MAX_LATENT_STATES**2


@dataclass(frozen=True)
class Basis:
    sort: int
    curves: Floats
    """[feature, node]"""
    main: int = VALUE
    """The feature that is the normal score, where curves start. It is VALUE if the two are much the same."""
    piece_counts: Floats | None = None
    """Of a number: the weight of the rows that are sent in each piece."""
    grains: Floats | None = None
    """Of a number: the share of each piece's width that one value stands for."""
    within_bins: float = 0.0
    """Of a number: what it costs to state its values once their bins are known."""
    closed: tuple[bool, bool] = (False, False)
    """As in `Scale`."""

    @property
    def width(self) -> int:
        """How many features a straight term has."""
        return len(self.curves) - 1 if self.sort == CATEGORY else 1

    @property
    def is_bell_shaped(self) -> bool:
        return self.sort == NUMBER and self.main == VALUE

    @property
    def is_fine(self) -> bool:
        """Whether it is a number, or a rating with too many states for its tables to have several parents."""
        return self.sort == NUMBER or (self.sort == RATING and self.curves.shape[1] > 4)


class Bases(NamedTuple):
    """The bases of a workspace's slots, for kernels."""

    sorts: Ints
    nodes: Ints
    features: Ints
    mains: Ints
    starts: Ints  # [variable]: where its curves start
    curves: Floats
    piece_counts: Floats  # [variable, piece]
    grains: Floats  # [variable, piece]
    within_bins: Floats
    closed: Flags  # [variable, end]
    masks: Words  # [variable]: a hash of the rows in which it is sent, or 0 if that is all


def make_basis(rows: Rows, variable: int, scale: Scale | None, levels: Floats | None) -> Basis:
    """`scale` is a number's, and `levels` are the values of a rating's states."""
    if scale is not None:
        return _number_basis(rows, variable, scale)
    counts = rows.frequencies(variable) + 0.5
    shares = counts / counts.sum()
    if levels is None or len(levels) < 3:
        return category_basis(shares)
    scores = np.array([NormalDist().inv_cdf(middle) for middle in shares.cumsum() - shares / 2])
    value, curves = _polynomials(levels, np.diag(shares), 2), _polynomials(scores, np.diag(shares))
    if (value[1] * curves[1] * shares).sum() > _SAME_AS_VALUE:
        return Basis(RATING, _polynomials(levels, np.diag(shares)))
    return Basis(RATING, np.concatenate([value, curves[1:]]), VALUE + 1)


def category_basis(shares: Floats) -> Basis:
    """An even two-state variable's feature has unit variance. The rarest of very many states share the reference's."""
    others = np.sort(np.argsort(-shares, kind="stable")[1:MAX_BASIS])
    indicators = others[:, None] == np.arange(len(shares))
    return Basis(CATEGORY, np.concatenate([np.ones((1, len(shares))), 2 * (indicators - shares[others, None])]))


@cache
def latent_basis(states: int, trait: int) -> Basis:
    if not trait:
        return category_basis(np.full(states, 1 / states))
    shares = np.exp(-(TRAIT_GRID**2) / 2)
    curves = _polynomials(TRAIT_GRID, np.diag(shares / shares.sum()), 6 if trait == CURVED else 2)
    curves[VALUE] = TRAIT_GRID
    return Basis(TRAIT, curves)


@inlined
def score_price(piece_counts: Floats) -> float:
    """Of naming a number's normal scores: a parameter for each piece but one, known from the rows in a piece."""
    pieces, cases = 0, 0.0
    for count in piece_counts:
        pieces, cases = pieces + (count > 0), cases + count
    return max(pieces - 1, 0) * math.log1p(cases / max(pieces, 1)) / 2


def _number_basis(rows: Rows, variable: int, scale: Scale) -> Basis:
    grains, nodes = np.minimum(scale.accuracy / np.diff(scale.knots), 1), len(scale.knots)
    sent = rows.weights * rows.sent(variable)
    mass, _ = sent_mass, counts = _mass(rows.located(variable), sent, grains)
    mass = mass if sent.sum() == rows.weights.sum() else _mass(rows.located(variable), rows.weights, grains)[0]
    mass = mass / rows.weights.sum() + np.eye(nodes) * 1e-9
    value, score = _standardised(scale.knots, mass), _standardised(scale.scores, mass)
    price = score_price.py_func(counts)  # type: ignore[attr-defined]
    alone = counts.sum() * math.log(2 * math.pi) / 2 + scale.scores @ sent_mass @ scale.scores / 2 + price
    alone -= (counts * np.log(np.diff(scale.scores) * grains)).sum()
    below = [NormalDist().cdf(score) for score in np.interp(scale.cuts, np.arange(nodes), scale.scores)]
    bins = np.log(np.diff([0, *below, 1]).clip(1e-12))
    within = alone + (np.bincount(rows.codes[variable], sent, len(bins)) * bins).sum()
    if (counts * np.log(np.diff(score) / np.diff(value))).sum() < _WORTH_TRYING * price:
        return Basis(NUMBER, _polynomials(scale.knots, mass), VALUE, counts, grains, float(within), scale.closed)
    curves = np.insert(_polynomials(scale.scores, mass), VALUE, value, axis=0)
    return Basis(NUMBER, curves, VALUE + 1, counts, grains, float(within), scale.closed)


def _mass(positions: Positions, weights: Floats, grains: Floats) -> tuple[Floats, Floats]:
    """M for which Σ weight × f² = fᵀMf, with each value spread over its interval; and each piece's weight."""
    sums = np.zeros((len(grains), 3))
    _add_powers(positions, weights, sums)
    counts, first, second = sums.T
    second = second + counts * grains**2 / 12
    diagonal = np.append(counts - 2 * first + second, 0) + np.append(0, second)
    return np.diag(diagonal) + np.diag(first - second, 1) + np.diag(first - second, -1), counts.copy()


@brief_inner_kernel
def _add_powers(positions: Positions, weights: Floats, sums: Floats) -> None:
    for row in range(len(weights)):
        piece, across = split_position(positions[row], len(sums) + 1)
        sums[piece, 0] += weights[row]
        sums[piece, 1] += weights[row] * across
        sums[piece, 2] += weights[row] * across * across


@inlined
def split_position(position: float, nodes: int) -> tuple[np.uint64, float]:
    """The piece, and the fraction of the way across it."""
    piece = max(min(int(position), nodes - 2), 0)
    return np.uint64(piece), float(position) - piece


def _polynomials(values: Floats, mass: Floats, most: int = _MOST_POLYNOMIALS) -> Floats:
    """[degree, node]: orthonormal under `mass`, each with a positive leading coefficient."""
    spanned = (values - values[0]) / (values[-1] - values[0]) * 2 - 1
    powers = np.cos(np.arccos(spanned.clip(-1, 1))[:, None] * np.arange(min(len(values), most)))
    powers[:, 1] = spanned
    root = np.linalg.cholesky(mass).T
    orthonormal, triangle = np.linalg.qr(root @ powers)
    curves = np.linalg.solve(root, orthonormal * np.where(triangle.diagonal() < 0, -1, 1)).T.copy()
    curves[0], curves[1] = 1, _standardised(values, mass)
    return curves


def _standardised(values: Floats, mass: Floats) -> Floats:
    spanned = (values - values[0]) / (values[-1] - values[0])
    centred = spanned - (mass * spanned).sum() / mass.sum()
    return np.asarray(centred / math.sqrt(centred @ mass @ centred))


def gather_bases(bases: Sequence[Basis], rows: Rows) -> Bases:
    """Those of the first of `rows`' variables, with room for a latent in each of the others."""
    size = len(rows.arities)
    ends = np.cumsum([0, *(basis.curves.size for basis in bases), *[_LATENT_ROOM] * (size - len(bases))])
    sorts, nodes, features, mains = np.zeros((4, size), np.int64)
    counts, grains = np.zeros((2, size, MAX_KNOTS))
    masks = np.zeros(size, np.uint64)
    gathered = Bases(
        sorts,
        nodes,
        features,
        mains,
        ends[:-1],
        np.empty(ends[-1]),
        counts,
        grains,
        np.zeros(size),
        np.zeros((size, 2), np.bool_),
        masks,
    )
    natural = rows.bits[(rows.first + rows.arities)[: len(bases)]]
    for variable in np.flatnonzero((~natural).any(1)).tolist():
        masks[variable] = 1 << 32 | zlib.crc32(natural[variable])
    for variable, basis in enumerate(bases):
        set_basis(gathered, variable, basis)
    return gathered


def set_basis(bases: Bases, slot: int, basis: Basis) -> None:
    bases.sorts[slot], bases.mains[slot], bases.within_bins[slot] = basis.sort, basis.main, basis.within_bins
    bases.features[slot], bases.nodes[slot] = basis.curves.shape
    bases.curves[bases.starts[slot] : bases.starts[slot] + basis.curves.size] = basis.curves.ravel()
    if basis.piece_counts is not None:
        pieces, bases.closed[slot] = len(basis.piece_counts), basis.closed
        bases.piece_counts[slot, :pieces], bases.grains[slot, :pieces] = basis.piece_counts, basis.grains


def curves_of(bases: Bases, variable: int) -> Floats:
    """[feature, node]"""
    shape = bases.features[variable], bases.nodes[variable]
    return bases.curves[bases.starts[variable] :][: math.prod(shape)].reshape(shape)


@inlined
def curve(bases: Bases, variable: int, feature: int) -> Floats:
    start = bases.starts[variable] + feature * bases.nodes[variable]
    return bases.curves[start : start + bases.nodes[variable]]


@brief_inner_kernel
def interpolate(heights: Floats, positions: Positions, out: Floats) -> None:
    """A function that has these heights at the nodes, at each position."""
    for row in range(len(positions)):
        piece, across = split_position(positions[row], len(heights))
        out[row] = heights[piece] + across * (heights[piece + np.uint64(1)] - heights[piece])
