import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mbsplit.formats import drawing
from mbsplit.formats.labels import LINE, labels
from mbsplit.formats.placement import scattered
from tests.models import AWKWARD, clinic, from_arcs, with_tables
from tests.report.browser import QUESTIONS


def network_with(parents):
    return with_tables(parents, dict.fromkeys(parents, "ab"), np.random.default_rng(0))


def texts(svg):
    return [text.text.strip() for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_long_questions_are_wrapped_and_shown_whole():
    shown = texts(drawing.svg(network_with(dict.fromkeys(QUESTIONS, ()))))
    assert max(map(len, shown)) <= LINE
    assert all(question in " ".join(shown) for question in QUESTIONS)


def test_a_very_long_name_keeps_what_sets_it_apart():
    words = ("mother", "father", "sister")
    names = [f"{'Thinking back, ' * 12}did your {word} help {'at any time ' * 12}?" for word in words]
    for word, lines in zip(words, labels(names).values(), strict=True):
        assert word in " ".join(lines)
        assert len(lines) <= 6


@given(st.lists(st.tuples(st.integers(0, 300), st.text("ab \n…_2", max_size=3)), max_size=12))
def test_no_two_labels_are_alike(changes):
    names = list({*AWKWARD, *("x" * place + text + "x" * (300 - place) for place, text in changes)})
    assert len({tuple(lines) for lines in labels(names).values()}) == len(names)


def test_a_picture_explains_its_marks_and_no_others():
    assert {"latent: not in the table", "direction open: either way fits"} < set(texts(drawing.svg(clinic())))
    assert set(texts(drawing.svg(from_arcs("AC BC")))) == {"A", "B", "C", "observed", "affects"}


def test_a_png_is_sharp_enough_to_print():
    points = float(ElementTree.fromstring(drawing.svg(clinic())).get("width").removesuffix("pt"))
    assert Image.open(io.BytesIO(drawing.png(clinic()))).width > 2.5 * points


@pytest.mark.parametrize("joined", [0, 1, 6])
def test_scattered_nodes_never_overlap(joined):
    rng = np.random.default_rng(joined)
    network = network_with({str(i): [str(i // 3)] if i % 7 and i % 7 <= joined else [] for i in range(150)})
    sizes = {name: (90, 50) if rng.random() < 0.8 else rng.uniform(60, 300, 2) for name in network.variables}
    places = scattered(network, sizes)
    assert places == scattered(network, sizes)
    for a, b in combinations(places, 2):
        assert (abs(np.subtract(places[a], places[b])) >= np.add(sizes[a], sizes[b]) / 2 - 1e-6).any()


def test_scattered_neighbours_lie_near_each_other():
    parents = {str(i): [str(j) for j in (i - 1, i - 30) if j >= 0 and (j == i - 30 or i % 30)] for i in range(900)}
    shuffled = {name: parents[name] for name in np.random.default_rng(0).permutation(list(parents)).tolist()}
    network = network_with(shuffled)
    places = {name: complex(*place) for name, place in scattered(network, dict.fromkeys(parents, (90, 50))).items()}
    span = max(abs(place - places["0"]) for place in places.values())
    assert np.mean([abs(places[a] - places[b]) for a, b in network.arcs]) < span / 20
