"""From knowledge by name to the learners' priors by number."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from mbsplit.errors import MbsplitError
from mbsplit.knowledge.checks import check_arcs, check_consistent, check_families
from mbsplit.knowledge.claims import Claims, gather
from mbsplit.knowledge.statements import Knowledge
from mbsplit.reading.text import suggest
from mbsplit_learners.priors import Priors

if TYPE_CHECKING:
    from mbsplit.model.table import Table

_MOST_IN_DIRECT_TIERS = 500
"""Each pair of these is a forbidden arc. Larger tiers are obeyed in the stricter sense, which forbids paths too."""


def to_priors(knowledge: Knowledge, table: "Table", only_tables: bool = False) -> tuple[Priors, tuple[str, ...]]:
    """The priors and the declared latents' names. Variables are numbered as the columns, then those latents.

    Refuses knowledge that names what the table lacks, or that no network could obey.
    """
    states = {column.name: len(column.states) for column in table.columns}
    for latent in knowledge.latents:
        if latent.name in states or latent.name in table.set_aside:
            raise MbsplitError(f"{knowledge.cite('latent', latent.name)}: the name {latent.name!r} is already taken")
        states[latent.name] = latent.states or 2
    number = {name: position for position, name in enumerate(states)}

    claims = gather(knowledge)
    _check_names(claims, number, table.set_aside)
    if knowledge.direct_tiers and _can_lead_back(claims, states):
        check_arcs(claims)
        claims = claims.with_tiers_as_arcs()
    for latent in knowledge.latents:
        if latent.indicators:
            claims.isolate_children(latent.name, states, knowledge.cite("latent", latent.name))
    check_consistent(claims)
    check_families(
        claims,
        states,
        {latent.name: knowledge.cite("latent", latent.name) for latent in knowledge.latents},
        only_tables,
    )
    priors = Priors(
        tiers={number[name]: tier for name, (tier, _) in claims.tiers.items()},
        closed_tiers=frozenset(claims.closed),
        precedences=frozenset((number[a], number[b]) for a, b in claims.precedences),
        arcs={(number[a], number[b]): probability for (a, b), (probability, _) in claims.arcs.items() if a != b},
        latent_states=tuple(latent.states or 0 for latent in knowledge.latents),
    )
    return priors, tuple(latent.name for latent in knowledge.latents)


def _can_lead_back(claims: Claims, variables: Collection[str]) -> bool:
    """Whether Tetrad's tiers must become forbidden arcs. With every variable in a tier they say just what ours do."""
    return len(claims.tiers) < len(variables) and len(claims.tiers) <= _MOST_IN_DIRECT_TIERS


def _check_names(claims: Claims, known: dict[str, int], set_aside: dict[str, str]) -> None:
    for name, source in claims.mentions():
        if name in known:
            continue
        if name in set_aside:
            raise MbsplitError(f"{source}: column {name!r} is set aside ({set_aside[name]})")
        if name.isdecimal():
            hint = " (variables go by name, not by number)"
        else:
            hint = " (wildcards are not supported)" if "*" in name else suggest(name, known)
        raise MbsplitError(f"{source}: {name!r} is neither a variable of the table nor a declared latent{hint}")
