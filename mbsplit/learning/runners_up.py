"""From all the latents that narrowly lost during the search, the few that a reader should see."""

from mbsplit.model.result import RunnerUp
from mbsplit_learners.model import Model, NearMiss

_MOST = 8
_SAME_PLACE = 0.6  # the share of their neighbours that two latents have in common


def runners_up(misses: list[NearMiss], model: Model, names: dict[int, str]) -> tuple[RunnerUp, ...]:
    """For each place and sort of latent, the one with the most children; nearest first.

    One that lost to a latent which has since gone is left out, as is one whose own sort now stands in its place.
    """
    children, kept = model.children(), list[tuple[NearMiss, int | None]]()
    places = {latent: {*children[latent], *model.parents[latent]} - model.latents.keys() for latent in model.latents}
    for miss in sorted(misses, key=lambda miss: (-len(miss.children), miss.nits_lost)):
        near = {*miss.parents, *miss.children}
        winner = next((latent for latent, place in places.items() if _overlap(near, place) >= _SAME_PLACE), None)
        sort = None if winner is None else 0 if model.latents[winner].trait else model.latents[winner].states
        shown = any(other.states == miss.states and near <= {*other.parents, *other.children} for other, _ in kept)
        if len(miss.children) >= 3 and not shown and sort != miss.states and (winner is not None or not miss.to_latent):
            kept.append((miss, winner))

    def named(variables: tuple[int, ...]) -> tuple[str, ...]:
        return tuple(names[variable] for variable in variables)

    return tuple(
        RunnerUp(
            miss.states,
            named(miss.parents),
            named(miss.children),
            miss.nits_lost,
            None if winner is None else names[winner],
            miss.shares,
        )
        for miss, winner in sorted(kept[:_MOST], key=lambda each: each[0].nits_lost)
    )


def _overlap(first: set[int], second: set[int]) -> float:
    return len(first & second) / max(len(first | second), 1)
