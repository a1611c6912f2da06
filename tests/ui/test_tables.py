from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

from mbsplit.learning.options import Options
from mbsplit.reading.options import ReadOptions
from mbsplit.ui.settings import Settings, controls


@pytest.fixture
def reading(client):
    def read(frame, **settings):
        table = client.post("/tables?name=people.csv", data=frame.to_csv(index=False)).json["url"]
        return client.put(f"{table}/settings", json=settings).json

    return read


def test_every_option_of_reading_and_learning_has_a_control():
    assert {each.name for each in (*fields(ReadOptions), *fields(Options))} < {each.name for each in controls()}


def test_what_was_typed_becomes_keywords():
    settings = Settings(
        options={"effort": "2.5", "seed": "0", "latents": False, "missing": 'n/a, "no, thanks"', "bins": ""},
        columns={"age": {"cuts": "30, 50", "missing": "99"}, "n": {"counts": True}, "id": {"ignore": True}, "x": {}},
    )
    assert settings.keywords() == {
        "effort": 2.5,
        "latents": False,
        "missing": ["n/a", "no, thanks", "age=99"],
        "cuts": {"age": (30, 50)},
        "counts": "n",
        "ignore": ["id"],
    }


def test_distributions_count_the_weights_and_leave_out_missing_cells(reading):
    frame = pd.DataFrame({"a": ["x", "y", "y", None], "b": ["u", "u", "v", "v"], "n": [6, 1, 1, 2]})
    a, b = reading(frame, columns={"n": {"counts": True}})["columns"]
    assert (a["states"], a["shares"], a["missing"], b["shares"]) == (["x", "y"], [0.75, 0.25], 1, [0.7, 0.3])


@pytest.mark.parametrize("values", [np.arange(40), np.arange(84) / 10, np.arange(100) * 1e-12])
def test_an_even_column_has_an_even_histogram(reading, values):
    frame = pd.DataFrame({"a": np.tile(values, 4), "b": ["u", "v"] * 2 * len(values)})
    column = reading(frame, columns={"a": {"numeric": True}})["columns"][0]
    assert column["range"] == pytest.approx([values[0], values[-1]])
    assert len(set(column["shares"])) == 1 < len(column["shares"])


@pytest.mark.parametrize(
    ("settings", "fault", "unread"),
    [
        ({"options": {"header": "first"}}, "--header must be a whole number, not 'first'", True),
        ({"options": {"effort": "0"}}, "--effort must be above 0", False),
        ({"columns": {"gone": {"ignore": True}}}, "people.csv: --ignore names 'gone'", True),
        ({"knowledge": {"required": [["a", "b"]], "forbidden": [["a", "b"]]}}, "both required and forbidden", False),
        ({"knowledge": {"tiers": 3}}, "the prior knowledge is at fault", False),
    ],
)
def test_a_fault_is_told_and_the_settings_are_kept(reading, site, settings, fault, unread):
    answer = reading(pd.DataFrame({"a": list("xyxy"), "b": list("uuvv")}), **settings)
    assert fault in answer["fault"]
    assert str(site.store.folder) not in answer["fault"]
    assert answer.get("unread", False) == unread
    assert site.store.uploads()[0].settings == Settings(**settings)
