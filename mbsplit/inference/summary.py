"""A result in a screenful: how the table was read, the latents, the arcs, the models and the message length."""

from collections import defaultdict
from collections.abc import Iterator

from mbsplit.inference.description import describe_latent, describe_runner_up, evidence, state_label
from mbsplit.inference.wording import kind_name
from mbsplit.model.answer import Strength
from mbsplit.model.network import Network
from mbsplit.model.result import Arc, LatentEvidence, Result
from mbsplit.model.text import Text, escaped

_MAX_LINES = 40
_MAX_LATENTS = 10
_MAX_LISTED = 12
_MAX_GAPS = 5
_SURE = 0.9
"""An arrow is doubted if less than this share of its link's probability goes its way."""
_PLAINLY_MORE = {"1", "true", "t", "yes", "y", "high", "present", "positive"}
"""No reader needs telling that these are the higher of two states."""


def summary(result: Result) -> Text:
    determined = result.network.determined_arcs
    lines = [*_reading(result), *_latents(result, determined), *_arcs(result, determined), *_models(result.network)]
    lines.append(f"Message length: {result.message_length:,.1f} nits")
    if not result.finished:
        lines.append("Unfinished: this is the best network found before the stop.")
    return Text("\n".join(map(escaped, lines)))


def _reading(result: Result) -> Iterator[str]:
    columns, cases = result.columns, result.rows if result.cases is None else result.cases
    worth = "" if abs(cases - result.rows) < 0.5 else f", which count for {cases:,.0f} cases"
    yield f"Read {_count(result.rows, 'row')} of {_count(len(columns), 'variable')}{worth}."
    yield from _at_most([f"  {name}: set aside ({why})" for name, why in result.set_aside.items()])
    yield from _at_most([f"  {column.name}: {column.note}" for column in columns if column.note])
    if numbers := [name for name, variable in result.network.variables.items() if variable.scale]:
        yield f"  learned as numbers: {_listed(numbers)}"
    if binned := [column.name for column in columns if column.cuts and column.name not in {*numbers}]:
        yield f"  binned (see --cuts): {_listed(binned)}"
    if gaps := sorted((column for column in columns if column.missing), key=lambda column: -column.missing):
        yield f"  missing cells: {_listed([f'{column.missing:,} in {column.name}' for column in gaps])}"
    if result.unseen_pairs:
        yield f"  too seldom seen together to tell if they are linked: {_unseen(result.unseen_pairs)}"
    yield from (f"  {note}" for note in result.notes)


def _unseen(pairs: tuple[Arc, ...]) -> str:
    """Columns that lack the same partners are named together, as in `a, b with c, d`."""
    partners, blocks = defaultdict(set), defaultdict(list)
    for first, second in pairs:
        partners[first].add(second)
        partners[second].add(first)
    for name in sorted(partners):
        blocks[frozenset(partners[name])].append(name)
    told, named = [], set[str]()
    for others, names in blocks.items():
        if others - named:
            told.append(f"{_listed(names)} with {_listed(sorted(others - named))}")
        named.update(names)
    return "; ".join(told[:_MAX_GAPS]) + (f"; {len(pairs):,} pairs in all" if len(told) > _MAX_GAPS else "")


def _latents(result: Result, determined: set[Arc]) -> Iterator[str]:
    yield _count(len(result.latents), "latent")
    for latent in sorted(result.latents, key=lambda latent: -latent.nits_saved)[:_MAX_LATENTS]:
        yield from _latent(result.network, latent, determined)
        rivals = [each for each in result.runners_up if each.instead_of == latent.name]
        yield from (f"    runner-up: {describe_runner_up(rival)}" for rival in rivals)
    if len(result.latents) > _MAX_LATENTS:
        yield f"  and {len(result.latents) - _MAX_LATENTS} more"
    left_out = sorted((each for each in result.runners_up if each.instead_of is None), key=lambda each: each.nits_lost)
    yield from _at_most([f"  runner-up: {describe_runner_up(each)}" for each in left_out], _MAX_LATENTS)


def _latent(network: Network, latent: LatentEvidence, determined: set[Arc]) -> Iterator[str]:
    name, variable = latent.name, network[latent.name]
    parents = [each if (each, name) in determined else f"{each} (or a child)" for each in variable.parents]
    what = "a continuous trait" if variable.trait else f"{len(variable.states)} states"
    yield f"  {name}: {what}, {evidence(latent)}"
    yield f"    parents: {', '.join(parents) or 'none'}"
    if variable.trait:
        loadings = [f"{child} {_signed(network.strengths[name, child]).strip()}" for child in network.loadings(name)]
        yield f"    children, with their loadings: {', '.join(loadings)}"
    else:
        yield f"    children: {', '.join(child for parent, child in network.arcs if parent == name)}"
    if latent.trigger:
        yield "    trigger: {0} -> {1} <- {4} -> {2} <- {3}".format(*latent.trigger, name)
    if not variable.trait:
        yield from (f"    {line}" for line in describe_latent(network, name))


def _arcs(result: Result, determined: set[Arc]) -> Iterator[str]:
    network, arcs = result.network, result.network.arcs
    shown = arcs[:_MAX_LINES]
    chances = "the probability of a link and " if result.arc_probabilities else ""
    legend = "; -- leaves the direction open" if len(determined) < len(arcs) else ""
    yield _count(len(arcs), "arc") + (f", each with {chances}its strength" if arcs else "") + legend
    links = [f"{parent} {'->' if (parent, child) in determined else '--'} {child}" for parent, child in shown]
    width = max(map(len, links), default=0)
    for arc, link in zip(shown, links, strict=True):
        belief = result.belief(*arc)
        parts = [
            link.ljust(width),
            *([f"{belief['adjacency']:.2f}"] if belief else []),
            _signed(network.strengths[arc]),
        ]
        if belief and arc in determined and belief["probability"] < _SURE * belief["adjacency"]:
            parts.append(f"(this way {belief['probability']:.2f})")
        yield "  " + "  ".join([*parts, "(by form)"] if arc in network.form_arcs else parts)
    if len(arcs) > len(shown):
        yield f"  and {len(arcs) - len(shown)} more"
    yield from _arc_notes(network, shown)


def _arc_notes(network: Network, shown: list[Arc]) -> Iterator[str]:
    signed = dict.fromkeys(name for arc in shown if network.strengths[arc].sign in ("+", "-") for name in arc)
    pairs = [each for each in map(network.find, signed) if len(each.states) == 2 and not (each.ordered or each.cuts)]
    if unclear := [state_label(each, 1) for each in pairs if each.states[1].casefold() not in _PLAINLY_MORE]:
        yield f"  Signs count these as the higher state: {_listed(unclear)}."
    if any(network.strengths[arc].sign == "mixed" for arc in shown):
        yield "  ~ marks a parent that raises its child in some cases and lowers it in others."
    if by_form := len(network.form_arcs.intersection(network.arcs)):
        yield f"  The direction of {_count(by_form, 'arc')} rests on the form: a curve or the noise fits one way only."


def _models(network: Network) -> Iterator[str]:
    kinds = defaultdict(list)
    for name, variable in network.variables.items():
        if variable.parents:
            kinds[kind_name(variable)].append(name)
    if kinds.keys() - {"table"}:
        yield "Models"
        yield from (f"  {kind}: {_listed(names)}" for kind, names in sorted(kinds.items()))


def _signed(strength: Strength) -> str:
    return f"{ {'mixed': '~', '': ' '}.get(strength.sign, strength.sign) }{strength.strength:.2f}"


def _listed(items: list[str]) -> str:
    rest = len(items) - _MAX_LISTED
    return ", ".join(items[:_MAX_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _at_most(lines: list[str], most: int = _MAX_LINES) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"  and {len(lines) - most} more"]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
