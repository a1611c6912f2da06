"""Published networks and tables, read from the files that pgmpy, scikit-learn and statsmodels install."""

import json
from importlib.metadata import distribution
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import mbsplit

TABLES = {
    "anes96": "statsmodels",
    "fair": "statsmodels",
    "randhie": "statsmodels",
    "wine": "scikit-learn",
    "breast_cancer": "scikit-learn",
    "digits": "scikit-learn",
}
"""Each real table, with the package that holds it."""


def _model_file(name: str) -> Path:
    """pgmpy keeps a copy of Marco Scutari's Bayesian Network Repository. Its own loader would go online."""
    return Path(str(distribution("pgmpy").locate_file(f"pgmpy/utils/example_models/{name}")))


def discrete_network(name: str) -> mbsplit.Network:
    return mbsplit.load(_model_file(f"{name}.bif.gz"))


def gaussian_rows(name: str, rows: int, rng: np.random.Generator) -> tuple[nx.DiGraph, pd.DataFrame]:
    """The graph of a linear Gaussian network, and rows drawn with its published coefficients."""
    model = json.loads(_model_file(f"{name}.json").read_text())
    graph = nx.empty_graph(model["nodes"], nx.DiGraph)
    graph.add_edges_from(model["arcs"])
    values = {"(Intercept)": np.ones(rows)}
    for child in nx.topological_sort(graph):
        family = model["cpds"][child]
        mean = sum(weight * values[parent] for parent, (weight,) in family["coefficients"].items())
        values[child] = rng.normal(mean, np.sqrt(family["variance"][0]))
    return graph, pd.DataFrame({column: values[column] for column in graph})


def table(name: str) -> pd.DataFrame | Path:
    """One of `TABLES`. Any other name is a file's."""
    if name not in TABLES:
        return Path(name)
    if TABLES[name] == "statsmodels":
        from statsmodels import datasets

        # anes96 has the population twice: as it is, and as its logarithm.
        return getattr(datasets, name).load_pandas().data.drop(columns="logpopul", errors="ignore")
    from sklearn import datasets

    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    return frame.assign(target="class " + frame.target.astype(str))
