"""The formats that a result can be downloaded in."""

from mbsplit.model.network import Network
from mbsplit.model.result import Result

_FORMATS = {
    "To keep and share": {
        "mbsplit": "The whole result",
        "html": "The report, which works offline",
        "png": "A picture",
        "svg": "A picture that scales",
    },
    "For other programs": {
        "xdsl": "GeNIe",
        "dne": "Netica",
        "net": "Hugin",
        "bif": "bnlearn",
        "xmlbif": "pgmpy and Weka",
        "bifxml": "pyAgrum",
    },
    "Tables and graphs": {
        "arcs.csv": "The arcs",
        "arcs.parquet": "The arcs",
        "latents.csv": "Each row's latents",
        "latents.parquet": "Each row's latents",
        "graphml": "Gephi and Cytoscape",
        "dot": "Graphviz",
    },
}
_NEED_A_RESULT = ("mbsplit", "latents.csv", "latents.parquet")


def downloads(model: Network | Result) -> dict[str, dict[str, str]]:
    """Under each heading, the suffixes that `model.save` takes, each with what it is for."""
    lacking = () if isinstance(model, Result) else _NEED_A_RESULT
    return {
        heading: {suffix: use for suffix, use in formats.items() if suffix not in lacking}
        for heading, formats in _FORMATS.items()
    }
