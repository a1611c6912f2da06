"""What the engine found, less whatever only explains the time or a lagged copy.

Those are taken as given. They are modelled only so that their missing cells can be filled in soundly.
"""

from collections import defaultdict
from dataclasses import replace

from mbsplit.learning.findings import Findings
from mbsplit_learners.model import Model
from mbsplit_learners.posterior.classes import RankedClass
from mbsplit_learners.priors import Arc


def without_explaining(found: Findings, context: set[int]) -> Findings:
    """With no arc into `context`, and no latent that leads nowhere else."""
    model = found.model
    needed = set(model.parents) - context - set(model.latents)
    while more := {parent for child in needed for parent in model.parents[child]} - needed - context:
        needed |= more
    kept = needed | context
    parents = {child: () if child in context else each for child, each in model.parents.items() if child in kept}
    latents = {latent: node for latent, node in model.latents.items() if latent in kept}
    latents |= {
        latent: replace(node, trigger=None) for latent, node in latents.items() if not {*(node.trigger or ())} <= kept
    }

    def is_kept(arc: Arc) -> bool:
        return arc[0] in kept and arc[1] in needed

    rankings = []
    for group, classes in found.rankings:
        chances: dict[tuple[Arc, ...], float] = defaultdict(float)
        for each in classes:
            chances[tuple(filter(is_kept, each.arcs))] += each.probability
        ranked = [RankedClass(chance, arcs) for arcs, chance in sorted(chances.items(), key=lambda item: -item[1])]
        rankings += [(members, ranked)] if (members := tuple(each for each in group if each in needed)) else []
    return replace(
        found,
        model=Model(parents, latents),
        arc_probabilities={arc: chance for arc, chance in found.arc_probabilities.items() if is_kept(arc)},
        rankings=rankings,
        near_misses=[miss for miss in found.near_misses if context.isdisjoint(miss.children)],
        unseen_pairs=[pair for pair in found.unseen_pairs if not context.issuperset(pair)],
    )
