"""The command line as a user runs it, and small tables whose truth is known."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "twenty.csv"


def run(folder, *arguments, python=("-m", "mbsplit"), **more):
    command = [sys.executable, *python, *map(str, arguments)]
    environment = os.environ | {"PYTHONUTF8": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", **more)


def noisy(rng, cause, flips=0.15):
    """A copy of a column of 0 and 1, with some cells flipped."""
    return cause ^ (rng.random(len(cause)) < flips)


def neighbours(result):
    """For each latent, the variables joined to it in either direction."""
    graph = result.graph.to_undirected()
    return {latent.name: set(graph[latent.name]) for latent in result.latents}


def assert_same_network(network, other):
    assert set(network.arcs) == set(other.arcs)
    assert network.variables.keys() == other.variables.keys()
    for name, variable in network.variables.items():
        assert (variable.states, variable.parents) == (other[name].states, other[name].parents)
        np.testing.assert_array_equal(variable.table, other[name].table)


def links(arcs):
    """The arcs without their directions."""
    return {frozenset(arc) for arc in arcs}
