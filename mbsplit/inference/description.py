"""A latent in words: how much evidence there is for it, and what goes with each of its states.

The figures are counted in rows drawn from the network, which is cheap however tangled that is.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mbsplit.inference.sampling import in_name_order, sample_codes
from mbsplit.model.network import Network, Variable
from mbsplit.model.result import LatentEvidence, RunnerUp

MAX_DRAWS, MAX_CELLS = 200_000, 50_000_000
MIN_RISE = 0.05
"""A neighbour's state goes with a latent's if that raises its probability by at least this."""
WEAK, STRONG = 3, 10
"""Nits saved, which are log odds: about 20 and 20,000 to one."""


@dataclass(frozen=True)
class Sign:
    """The state of a parent or child whose probability one state of a latent raises most."""

    label: str
    probability: float
    overall: float
    latent: bool


@dataclass(frozen=True)
class Profile:
    """One state of a latent, with its signs, strongest first, and those of other latents last."""

    state: str
    probability: float
    signs: tuple[Sign, ...]


def evidence(latent: LatentEvidence) -> str:
    """Such as `saves 41.5 nits (strong evidence)`."""
    nits = latent.nits_saved
    strength = "no" if nits < 0 else "weak" if nits < WEAK else "moderate" if nits < STRONG else "strong"
    verdict = f"{'costs' if nits < 0 else 'saves'} {abs(nits):,.1f} nits ({strength} evidence)"
    if not nits:
        verdict = "not weighed against a network without it"
    return f"declared, {verdict}" if latent.declared else verdict


def describe_runner_up(runner_up: RunnerUp) -> str:
    """Such as `a continuous trait behind a, b, c costs 2.1 nits more than H1`."""
    shares = f" ({', '.join(map(percent, runner_up.shares))})" if runner_up.shares else ""
    what = f"a latent of {runner_up.states} classes{shares}" if runner_up.states else "a continuous trait"
    parents = f", caused by {', '.join(runner_up.parents)}," if runner_up.parents else ""
    cost = f"costs {runner_up.nits_lost:,.1f} nits more than {runner_up.instead_of or 'doing without'}"
    return f"{what} behind {', '.join(runner_up.children)}{parents} {cost}"


def describe_latent(network: Network, name: str) -> tuple[str, ...]:
    """One line for each state, such as `s1 (31% of cases): cough = yes (90%), age > 50 (72%)`."""
    lines = []
    for profile in profiles(network, name):
        signs = ", ".join(f"{sign.label} ({sign.probability:.0%})" for sign in profile.signs[:3])
        lines.append(f"{profile.state} ({percent(profile.probability)} of cases): {signs or 'nothing stands out'}")
    return tuple(lines)


def profiles(network: Network, name: str) -> list[Profile]:
    """Each state of `name`, and how its parents and children look in it."""
    codes, latent = _drawn(network), network[name]
    draws, counts = len(codes[name]), np.bincount(codes[name], minlength=len(latent.states))
    signs: list[list[Sign]] = [[] for _ in latent.states]
    for other in network.variables.values():
        if name in other.parents or other.name in latent.parents:
            shape = len(latent.states), len(other.states)
            cells = np.ravel_multi_index((codes[name], codes[other.name]), shape)
            joint = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
            overall = joint.sum(0) / draws
            for found, row in zip(signs, joint / counts.clip(1)[:, None], strict=True):
                best = int(np.argmax(row - overall))
                if row[best] - overall[best] >= MIN_RISE:
                    found.append(Sign(state_label(other, best), float(row[best]), float(overall[best]), other.latent))
    return [
        Profile(state, count / draws, tuple(sorted(found, key=_rank)))
        for state, count, found in zip(latent.states, counts.tolist(), signs, strict=True)
    ]


def _rank(sign: Sign) -> tuple[bool, float]:
    return sign.latent, sign.overall - sign.probability


def percent(probability: float) -> str:
    """Never 0% for what can happen."""
    return "<1%" if 0 < probability <= 0.005 else f"{probability:.0%}"


def state_label(variable: Variable, state: int) -> str:
    """`cough = yes` or, for bins, `age <= 30`, `age in (30,50]` and `age > 50`."""
    text = variable.states[state]
    if variable.cuts is not None:
        for start, relation in [("<=", "<= "), (">", "> "), ("(", "in (")]:
            if text.startswith(start):
                return f"{variable.name} {relation}{text.removeprefix(start)}"
    return f"{variable.name} = {text}"


@lru_cache(maxsize=1)  # The latents of one network are described one after another.
def _drawn(network: Network) -> dict[str, NDArray[np.uint8]]:
    """Rows of the latents, their children, and the ancestors of those."""
    children = {child for parent, child in network.arcs if network[parent].latent}
    latents = {name for name, variable in network.variables.items() if variable.latent}
    names = network.ancestors(latents | children)
    return sample_codes(in_name_order(network, names), min(MAX_DRAWS, MAX_CELLS // len(names)), seed=0)
