import io
import json
import shlex

import pandas as pd
import pytest
from typer.testing import CliRunner

import mbsplit
from mbsplit.cli import build_app
from mbsplit.formats import _WRITERS, archive
from mbsplit.ui import repeat
from mbsplit.ui.downloads import downloads
from mbsplit.ui.settings import Settings
from tests.models import clinic
from tests.ui.helpers import trial


@pytest.fixture
def run(client):
    """The address of a saved result that has been opened."""
    return client.get(client.post("/tables?name=clinic.mbsplit", data=archive.dumps(clinic())).json["url"]).location


def test_every_format_can_be_downloaded(client, run, tmp_path):
    offered = [suffix for formats in downloads(clinic()).values() for suffix in formats]
    assert {_WRITERS[f".{suffix}"] for suffix in offered} == set(_WRITERS.values())
    for suffix in set(offered) - {"html"}:
        clinic().save(tmp_path / f"m.{suffix}")
        assert client.get(f"{run}/download/{suffix}").data == (tmp_path / f"m.{suffix}").read_bytes(), suffix
    assert client.get(f"{run}/download/exe").status_code == 404


def test_names_go_into_every_download_and_question(client, run):
    client.post(f"{run}/names", json={"variable": 3, "name": "flu", "states": ["well", "ill"]})
    content = client.get(f"{run}/download/mbsplit").data
    result = archive.loads(content)
    assert result.network["cough"].parents == ("smoker", "flu")
    assert (result.latents[0].name, result.arc_probabilities["flu", "cough"]) == ("flu", 0.95)
    assert pd.read_csv(io.BytesIO(client.get(f"{run}/download/latents.csv").data))["flu"].tolist() == [
        "well",
        "ill",
        "well",
    ]
    (answer,) = client.post(f"{run}/query", json={"targets": ["cough"], "do": {"flu": "ill"}}).json["answers"]
    assert answer["probabilities"]["yes"] == pytest.approx(clinic().network.query("cough", do={"H1": "s2"})["yes"])


@pytest.mark.parametrize(
    ("variable", "name", "states", "fault"),
    [
        (3, "cough", "ab", "already called 'cough'"),
        (3, "flu", "aa", "a name of its own"),
        (3, "flu", "abc", "a name of its own"),
        (3, " ", "ab", "cannot be empty"),
        (1, "flu", "ab", "only a latent"),
        (7, "flu", "ab", "no such variable"),
    ],
)
def test_names_that_would_spoil_the_model_are_refused(client, run, variable, name, states, fault):
    answer = client.post(f"{run}/names", json={"variable": variable, "name": name, "states": list(states)})
    assert fault in answer.json["error"]
    assert client.get(f"{run}/download/mbsplit").data == archive.dumps(clinic())


def test_a_damaged_model_gets_its_message(client):
    answer = client.get(client.post("/tables?name=m.mbsplit", data="rubbish").json["url"], follow_redirects=True)
    assert answer.json["error"].startswith("cannot read m.mbsplit: it is damaged")


def test_the_command_and_the_python_repeat_the_run_and_the_effect(client, site, tmp_path, monkeypatch):
    frame = trial(400).assign(size=["$(low), 'a'", "high"] * 200, age=range(400), id="--x")
    settings = Settings(
        options={"posterior": False, "seed": "3", "workers": "1", "effort": "0.1"},
        columns={
            "size": {"order": "\"$(low), 'a'\", high"},
            "age": {"cuts": "99.5", "missing": "-1"},
            "id": {"ignore": True},
        },
        knowledge={
            "tiers": [["frail", "ward's coin"], ["pill"], ["recovered"]],
            "closed_tiers": [0],
            "latents": [{"name": "H", "children": ["size", "age"], "states": 2}],
        },
    )
    upload = site.store.add("my `trial`.csv", io.BytesIO(frame.to_csv(index=False).encode()), settings)
    run, address = upload.new_run(settings), f"/tables/{upload.id}/runs/1"
    mbsplit.learn(upload.file, knowledge=settings.known(), **settings.keywords()).save(run.model_file)
    monkeypatch.chdir(tmp_path)
    (tmp_path / upload.file.name).write_bytes(upload.file.read_bytes())
    (tmp_path / repeat.KNOWLEDGE_FILE).write_bytes(client.get(f"{address}/knowledge").data)

    def obey(command):
        done = CliRunner().invoke(build_app(), shlex.split(command.replace("\\\n", ""))[1:], catch_exceptions=False)
        return done.stdout

    saved, recipes = tmp_path / "my `trial`.mbsplit", repeat.learning(run)
    for way, text in [(exec, recipes["python"]), (obey, recipes["command"])]:
        saved.unlink(missing_ok=True)
        way(text)
        assert saved.read_bytes() == run.model_file.read_bytes()

    question = {"treatment": "pill", "outcome": "recovered", "values": ["yes", "no"], "given": {"ward's coin": "no"}}
    effect, scope = client.post(f"{address}/effect", json=question).json, {}
    exec(effect["recipes"]["python"], scope)
    assert scope["effect"].estimate == effect["estimate"] < 0
    assert json.loads(obey(effect["recipes"]["command"] + " --json"))["estimate"] == effect["estimate"]
