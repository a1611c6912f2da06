import networkx as nx
import pandas as pd
import pytest

import mbsplit
from benchmarks import blankets, thesis


def test_detection_follows_the_thesiss_definitions():
    outcomes = [(True, True)] * 1 + [(True, False)] * 3 + [(False, True)] * 2 + [(False, False)] * 4
    results = pd.DataFrame(outcomes, columns=["hidden", "positive"]).assign(marks=range(10))
    assert list(thesis.detection(results).values()) == pytest.approx([4.5, 0.5, 1 / 3, 1 / 4, 1 / 3, 2 / 7])


def test_every_learner_is_scored_and_plotted(tmp_path):
    truth = mbsplit.random_network(thesis.BIG_W, strength="strong", hide=["H"], seed=1)
    records = [each for kind in "ab" for each in thesis.trials(truth, 5000, 1, thesis.LEARNERS, kind=kind)]
    assert {"mbsplit", "FCI"} <= {each["learner"] for each in records if each["positive"] and each["edits"] == 0}
    thesis.plot(pd.DataFrame(records), tmp_path / "plot.svg")
    assert all(learner in (tmp_path / "plot.svg").read_text() for learner in thesis.LEARNERS)


def test_blankets_are_scored_against_the_moral_graph():
    rows = mbsplit.simulate(mbsplit.random_network("A>B C>D"), 2000)
    assert blankets.measure(nx.Graph(["AB", "AC", "BC", "BD"]), rows, "cpt")[:2] == (1 / 2, 1 / 4)
