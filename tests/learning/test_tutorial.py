"""The tutorials' commands run, and what they say of the results is so."""

import re
import shlex

import pandas as pd
import pytest
from typer.testing import CliRunner

import mbsplit
from mbsplit.cli import build_app
from tests.learning.helpers import ROOT


class Followed:
    """A tutorial, with each of its blocks carried out in turn in the working folder."""

    def __init__(self, page):
        text = (ROOT / "docs" / page).read_text("utf-8")
        self.printed, self.shown, self.variables = [], [], {}
        for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if language == "python":
                exec(block, self.variables)
            elif language == "text":
                with open("known.txt", "w") as file:
                    file.write(block)
            elif language == "sh":
                done = CliRunner().invoke(build_app(), shlex.split(block)[1:], catch_exceptions=False)
                assert done.exit_code == 0, done.output
                self.printed.append(done.stdout)
            else:
                self.shown.append(block)


def figures(text):
    """The first estimate and its interval."""
    return [float(each) for each in re.search(r"(\S+) \(95% interval (\S+) to (\S+)\)", text).groups()]


def test_from_a_file_to_an_effect(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tutorial = Followed("tutorial.md")
    early, _, everyone, women, checked = tutorial.printed

    gains = pd.read_csv("nhefs.csv").groupby("qsmk").wt82_71.mean()
    assert gains[1] - gains[0] == pytest.approx(2.5, abs=0.05)
    assert "NOT SETTLED" in early
    assert "the outcome comes before the treatment" in early
    assert (tmp_path / "nhefs.html").stat().st_size
    for printed, shown in zip([everyone, women], tutorial.shown, strict=True):
        assert "NOT SETTLED" not in printed
        assert figures(printed) == pytest.approx(figures(shown), abs=0.1)
    assert "overlap is good" in everyone
    assert re.match(r"Independences: \d+ implied", checked)
    found = tutorial.variables["found"]
    assert len(found.answers[0].adjusted) == 9
    assert [found.estimate, found.low, found.high] == pytest.approx(figures(everyone), abs=0.005)


def test_from_a_questionnaire_to_its_traits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tutorial = Followed("questionnaire.md")
    learned, checked = tutorial.printed

    assert "neuroticism: a continuous trait, declared" in learned
    shown = {item: float(loading) for item, loading in re.findall(r"(N\d) (\+0\.\d+)", *tutorial.shown)}
    loadings = mbsplit.load("traits.mbsplit").network.loadings("neuroticism")
    assert [loadings[item] for item in shown] == pytest.approx(list(shown.values()), abs=0.05)
    assert len(shown) == 5
    assert "N1 and N2 given neuroticism" in checked

    answers, people = pd.read_csv("personality.csv"), pd.read_csv("people.latents.csv")
    answers[["C4", "C5"]] *= -1
    for latent in "conscientiousness", "neuroticism":
        scale = answers.filter(regex=f"^{latent[0].upper()}").sum(axis=1, skipna=False)
        scores = people[latent]
        if not pd.api.types.is_numeric_dtype(scores):  # each class stands for its members' mean
            scores = scale.groupby(scores).transform("mean")
        assert abs(scale.corr(scores)) > 0.8
