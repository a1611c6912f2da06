"""Blocks that are missing exactly when another column has certain states are named."""

import numpy as np
import pandas as pd

from mbsplit.learning.options import sort_options
from mbsplit.learning.skips import skip_notes
from mbsplit.reading.encode import read_table


def notes(frame):
    return skip_notes(read_table(frame, sort_options({})[2]))


def survey(questions=4):
    rng = np.random.default_rng(0)
    answers = {f"q{index}": rng.choice([*"abc"], 300) for index in range(questions)}
    return pd.DataFrame(answers | {"smokes": rng.choice(["no", "once", "yes"], 300)})


def test_a_skipped_block_is_named_with_the_state_that_skips_it():
    frame = survey()
    frame.loc[frame.smokes == "no", ["q0", "q1"]] = None
    frame.loc[frame.smokes != "yes", "q2"] = None
    assert notes(frame) == (
        "'q0', 'q1' are missing exactly when 'smokes' is 'no', so their links hold only for the other rows.",
        "'q2' is missing exactly when 'smokes' is one of 'no', 'once', so its links hold only for the other rows.",
    )


def test_a_question_that_was_itself_skipped_can_decide():
    frame = survey()
    frame.loc[frame.smokes == "no", "q0"] = None
    frame.loc[frame.q0 != "a", "q1"] = None
    assert "'q1' is missing exactly when 'q0' is one of 'b', 'c' or missing" in notes(frame)[1]


def test_cells_that_are_missing_by_chance_together_or_only_mostly_by_a_state_get_no_note():
    frame, rng = survey(), np.random.default_rng(1)
    assert notes(frame) == ()
    frame.loc[rng.random(300) < 0.5, ["q0", "q1"]] = None
    frame.loc[(frame.smokes == "no") & (frame.index < 290), "q2"] = None
    assert notes(frame) == ()


def test_many_blocks_are_counted():
    frame = survey(24)
    for index in range(12):
        frame.loc[frame[f"q{index}"] == "a", f"q{index + 12}"] = None
    assert notes(frame)[9:] == ("3 more blocks of columns are skipped in this way.",)
