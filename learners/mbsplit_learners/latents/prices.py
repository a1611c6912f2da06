"""What a latent adds to the structure's cost, its arcs apart."""

import math

from mbsplit_learners.model import LatentNode, Model
from mbsplit_learners.problem import NEAR_VARIABLES, Problem

PLACE_COST = 2.0
"""Of a latent with parents. A root needs no place in the order, so of equivalent networks it is the one shown."""
STATE_COST = 4.0
"""Of each class beyond two. Relabelling earns back ln(states), so without this spare classes would be nearly free."""
TRAIT_COST = 3.0
"""A trait behind three numbers fits exactly as well as arcs among them, at the same price. This settles that tie."""
SCARCITY_COST = 14.0
"""At most. Among many columns and few rows, a latent gains about this much from arcs too weak to pay on their own."""
SEEN_CAUSE_COST = 10.0
"""Of each observed parent of a trait. An indicator fits nearly as well as a parent, and is far more often a child."""
TRIGGER_CREDIT = 14.0
"""Beyond the cost of one arc, which grows with the network. It is about the log odds against an unfaithful network."""


def latent_price(problem: Problem, latent: LatentNode, has_parents: bool) -> float:
    """The relabellings of classes are credited, as each is the same model."""
    price = TRAIT_COST if latent.trait else STATE_COST * (latent.states - 2) - math.lgamma(latent.states + 1)
    price += SCARCITY_COST * problem.scarcity * min(problem.observed / NEAR_VARIABLES, 1)
    if latent.trigger is None:
        price += PLACE_COST * has_parents
    else:  # among many variables and few rows, weak arcs pass for the independences of a trigger
        price -= (TRIGGER_CREDIT + problem.arc_cost(-1, -1)) * (1 - problem.scarcity)
    return price * problem.score.structure_weight


def whole_price(problem: Problem, model: Model, latent: int) -> float:
    """With what its observed parents add."""
    node, parents = model.latents[latent], model.parents[latent]
    seen = sum(parent not in model.latents for parent in parents)
    return latent_price(problem, node, bool(parents)) + SEEN_CAUSE_COST * seen * bool(node.trait)
