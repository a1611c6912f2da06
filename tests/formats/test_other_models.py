"""Models that are not tables: whole in a `.mbsplit` file, and as tables for other tools."""

import io
import zipfile
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import stats

import mbsplit
from mbsplit.errors import MbsplitError
from mbsplit.formats import binned
from mbsplit.formats.archive import dumps, loads
from mbsplit.inference.sampling import sample_codes
from mbsplit.model.network import Network, Variable
from mbsplit.model.table import Column
from mbsplit_learners.local.fitted import Fitted, Kind
from tests.mixed_models import chain, number, straight, survey, wide_logit


def test_a_round_trip_keeps_every_model_and_field():
    result, back = survey(), loads(dumps(survey()))
    assert dumps(back) == dumps(result)
    for name in {field.name for field in fields(result)} - {"network", "latent_posteriors"}:
        assert getattr(back, name) == getattr(result, name)
    rows = mbsplit.simulate(result, 100)
    pd.testing.assert_frame_equal(mbsplit.simulate(back, 100), rows)
    pd.testing.assert_series_equal(back.log_likelihood(rows), result.log_likelihood(rows))


def test_a_file_with_any_array_cut_short_or_spoilt_is_refused():
    with zipfile.ZipFile(io.BytesIO(dumps(survey()))) as source:
        members = {name: source.read(name) for name in source.namelist()}
    table, tried = pq.read_table(io.BytesIO(members["tables.parquet"])), 0
    for place, field in enumerate(table.column_names):
        lists = table[field].to_pylist()
        for row in (row for row, cells in enumerate(lists) if cells and field != "support"):
            for spoilt in [lists[row][:-1], [*lists[row][:-1], 99 if field == "tree" else np.nan]]:
                column = pa.array([*lists[:row], spoilt, *lists[row + 1 :]], table[field].type)
                pq.write_table(table.set_column(place, field, column), arrays := io.BytesIO())
                with zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
                    for name, member in (members | {"tables.parquet": arrays.getvalue()}).items():
                        copy.writestr(name, member)
                with pytest.raises(MbsplitError):
                    loads(content.getvalue())
                tried += 1
    assert tried == 50


def test_the_implied_table_is_that_of_the_binned_gaussian():
    edges_x, edges_y = [-np.inf, 45, 55, np.inf], [-np.inf, 87.5, 112.5, np.inf]
    both = stats.multivariate_normal([50, 100], [[100, 200], [200, 625]])
    corners = np.array([[both.cdf([x, y]) for y in np.clip(edges_y, -200, 400)] for x in np.clip(edges_x, -50, 150)])
    joint = np.diff(np.diff(corners, axis=0), axis=1)
    assert chain()["y"].table == pytest.approx(joint / joint.sum(1, keepdims=True), abs=1e-3)


@pytest.mark.parametrize("suffix", ["xmlbif", "bif"])
def test_an_export_holds_the_implied_tables(tmp_path, suffix):
    survey().save(path := tmp_path / f"m.{suffix}")
    back, network = mbsplit.load(path), survey().network
    assert (back.form_arcs, back["H1"].trait) == (network.form_arcs, network["H1"].trait)
    for name, codes in sample_codes(network, 20_000, 0).items():
        shares = np.bincount(codes, minlength=len(back[name].states)) / 20_000
        assert list(back.query(name).probabilities.values()) == pytest.approx(shares, abs=0.012)


@pytest.mark.parametrize("suffix", ["xmlbif", "bif"])
def test_an_export_reads_new_rows_as_the_model_does(tmp_path, suffix):
    age, soil = number("age", 40, 10), Variable("soil", ("clay", "sand"), (), np.array([0.3, 0.7]))
    columns = [Column("age", age.states, missing_codes=("-99",)), Column("soil", soil.states, one_hot=("", "sandy"))]
    Network([age, soil], columns=columns).save(path := tmp_path / f"m.{suffix}")
    found = mbsplit.load(path).log_likelihood(pd.DataFrame({"age": [-99, -99], "sandy": [0, 1]}))
    assert np.exp(found).tolist() == pytest.approx([0.3, 0.7])


@pytest.mark.parametrize("suffix", ["net", "xdsl", "dne", "graphml", "svg", "arcs.csv"])
def test_every_other_format_takes_every_kind(tmp_path, suffix):
    survey().save(path := tmp_path / f"m.{suffix}")
    assert "income" in path.read_text()


def test_a_trait_is_written_as_scores(tmp_path):
    survey().save(path := tmp_path / "m.latents.csv")
    assert pd.read_csv(path).to_numpy() == pytest.approx(np.array([[1, 3.5, 0], [2, 0, 3.5 / 15]]), abs=1e-6)


def test_many_numeric_parents_go_through_helpers():
    parents = [number(f"x{i}", 0, 10) for i in range(14)]
    network = Network([*parents, number("y", 0, 40, 14, [straight(parent, 1) for parent in parents])])
    tables = network.as_tables()
    assert max(each.table.size for each in tables.variables.values()) <= binned.MAX_EXPORTED_CELLS
    assert all(each.latent for name, each in tables.variables.items() if name not in network.variables)
    for high in (0, 1, 3):
        given = {f"x{i}": ">5" if i < high else "(-5,5]" for i in range(0, 14, 2)}
        assert tables.query("y", given=given).probabilities == pytest.approx(
            network.query("y", given=given).probabilities, abs=0.02
        )


@pytest.mark.parametrize(("states", "loss"), [(2, 0.002), (4, 0.03)])
def test_a_wide_logit_loses_little_through_its_helpers(states, loss):
    network = wide_logit(observed=24, latents=0, states=states)
    rows = mbsplit.simulate(network, 300)
    exact, rounded = (each.predict(rows, "y0").iloc[:, 1:].to_numpy() for each in (network, network.as_tables()))
    assert stats.entropy(exact, rounded, axis=1).mean() < loss


def test_a_tree_is_exact_through_its_helpers(monkeypatch):
    roots = [Variable(name, tuple("012"), (), np.full(3, 1 / 3)) for name in ["a", "b", "y_part1"]]
    tree = np.array([0, 4, 8, 12, 1, 12, 13, 13, 2, 14, 14, 13, -1, -2, -3])
    model = Fitted(Kind.TREE, np.array([[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]]), tree)
    network = Network([*roots, Variable("y", tuple("01"), ("a", "b", "y_part1"), model=model)])
    monkeypatch.setattr(binned, "MAX_EXPORTED_CELLS", 10)
    tables = network.as_tables()
    assert len(tables.variables) == 7
    for cell in np.ndindex(3, 3, 3):
        assert tables.query("y", given=dict(zip(network["y"].parents, cell, strict=True)))["1"] == pytest.approx(
            network["y"].table[cell][1]
        )


def test_a_variable_alone_says_why_it_has_no_table():
    with pytest.raises(MbsplitError, match="part of a Network"):
        _ = replace(chain()["y"], latent=True).table
