"""Tables that are tall, wide, heavy or repetitive."""

import numpy as np
import pandas as pd
import pytest

import mbsplit
from mbsplit.learning import pipeline
from tests.learning.helpers import EXAMPLE, links, neighbours, noisy, run


@pytest.mark.parametrize("missing", [0, 0.05])
def test_a_tall_table_is_sampled_first_and_then_gives_up_its_faint_arc(missing):
    rng = np.random.default_rng(0)
    cause, *others = rng.integers(0, 2, (14, 120_000))
    columns = {name: noisy(rng, cause) for name in "ABCD"} | {f"N{i}": each for i, each in enumerate(others)}
    rows, stages = pd.DataFrame(columns | {"Faint": noisy(rng, others[0], 0.488)}), set()
    rows = rows.assign(A=rows.A.mask(rng.random(len(rows)) < missing))
    result = mbsplit.learn(rows, effort=0.2, posterior=False, progress=lambda stage, *_: stages.add(stage))
    assert "all rows" in stages
    assert list(neighbours(result).values()) == [{*"ABCD"}]
    assert [{*arc} for arc in result.network.arcs if "Faint" in arc] == [{"N0", "Faint"}]


def test_a_table_too_wide_to_try_every_pair_gives_its_chains_and_its_latent():
    rng, columns, true = np.random.default_rng(0), {}, []
    for index in range(320):
        columns[f"v{index}"] = noisy(rng, columns[f"v{index - 1}"]) if index % 8 else rng.integers(2, size=1500)
        true += [(f"v{index - 1}", f"v{index}")] if index % 8 else []
    cause = rng.integers(2, size=1500)
    result = mbsplit.learn(pd.DataFrame(columns | {name: noisy(rng, cause) for name in "ABCDE"}), effort=0.2)
    assert len(columns) > pipeline.ALL_PAIRS
    assert [near & {*"ABCDE"} for near in neighbours(result).values()] == [{*"ABCDE"}]
    assert links(true) <= links(result.network.arcs)
    assert len(result.network.arcs) < len(true) + 5 + 10
    assert min(result.belief(*arc)["adjacency"] for arc in true) > 0.9


def test_huge_counts_are_learned_or_refused():
    rows = pd.DataFrame({"a": [*"xxyy"], "b": [*"xyxy"], "n": np.array([4, 1, 1, 4]) * 10**11})
    assert mbsplit.learn(rows, weights="n").query("b", given={"a": "x"}).probabilities["x"] == pytest.approx(0.8)
    with pytest.raises(mbsplit.MbsplitError, match="sum to 1e\\+20, and the limit is 1e\\+12"):
        mbsplit.learn(rows.assign(n=rows.n * 1e8), weights="n")


def test_every_arc_among_many_equal_columns_has_its_share():
    column = np.random.default_rng(0).integers(0, 2, 200)
    result = mbsplit.learn(pd.DataFrame({f"c{i}": column for i in range(230)}), latents=False, effort=0.05)
    assert len(result.network.arcs) == 229
    assert all(0 < result.belief(*arc)["adjacency"] < 0.01 for arc in result.network.arcs)


def test_a_users_script_may_be_named_merge(tmp_path):
    (tmp_path / "merge.py").write_text(f"import mbsplit; mbsplit.learn({str(EXAMPLE)!r})")
    assert run(tmp_path, python=["merge.py"]).returncode == 0
