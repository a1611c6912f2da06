"""Learn causal Bayesian networks, hidden causes included, from a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mbsplit.model.providers import PROVIDERS

if TYPE_CHECKING:
    from mbsplit.errors import MbsplitError as MbsplitError

# Imported on first use, so that `mbsplit --help` loads neither numba nor Ray.
_HOMES = {
    "Client": "mbsplit.service.client",
    "Knowledge": "mbsplit.knowledge",
    "Latent": "mbsplit.knowledge",
    "MbsplitError": "mbsplit.errors",
    "Network": "mbsplit.model.network",
    "Result": "mbsplit.model.result",
    "Variable": "mbsplit.model.network",
    "check": "mbsplit.methods.checking",
    "compare": "mbsplit.comparison",
    "effect": "mbsplit.effects.api",
    "find_blankets": "mbsplit.methods.blankets",
    "find_triggers": "mbsplit.methods.triggers",
    "learn": "mbsplit.learning.api",
    "learn_ancestral": "mbsplit.methods.ancestral",
    "learn_constraint_based": "mbsplit.methods.constraint_based",
    "load": "mbsplit.formats",
    "random_network": "mbsplit.simulation",
    "simulate": "mbsplit.simulation",
}
__all__ = list(_HOMES)

PROVIDERS.update(
    arc_table="mbsplit.formats.tables:arc_table",
    inline_svg="mbsplit.formats.drawing:inline_svg",
    load_graph="mbsplit.formats.mixed_graphs:load",
    as_tables="mbsplit.formats.binned:as_tables",
    describe_model="mbsplit.inference.wording:describe_model",
    strengths="mbsplit.inference.strengths:strengths",
    summary="mbsplit.inference.summary:summary",
    graph_as_dot="mbsplit.formats.mixed_graphs:dot",
    new_rows="mbsplit.inference.prediction:NewRows",
    query="mbsplit.inference.questions:query",
    save="mbsplit.formats:save",
    save_graph="mbsplit.formats.mixed_graphs:save",
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mbsplit' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
