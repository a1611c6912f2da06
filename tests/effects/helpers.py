"""Graphs in a few letters, and the questions that are put to them."""

import mbsplit
from mbsplit.model.mixed_graph import Edge, MixedGraph

MARKS = {">": ("tail", "arrow"), "-": ("tail", "tail"), "~": ("arrow", "arrow"), "?": ("circle", "arrow")}


def graph(text):
    """`A>B` is an arc, `A-B` is of open direction, `A~B` has a hidden cause, and a lone letter has no edge."""
    edges = tuple(Edge(word[0], word[2], *MARKS[word[1]]) for word in text.split() if len(word) == 3)
    return MixedGraph(tuple(sorted(set(filter(str.isalpha, text)))), edges)


def ask(frame, model, **more):
    """The effect of T on Y."""
    model = graph(model) if isinstance(model, str) else model
    return mbsplit.effect(frame, treatment="T", outcome="Y", model=model, **more)


def holds(interval, truth):
    return interval.low <= truth <= interval.high
