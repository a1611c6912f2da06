import io
import socket

import psutil
import pytest

import mbsplit
from mbsplit.ui.running import Runner
from mbsplit.ui.settings import Settings
from mbsplit.ui.state import state_of
from tests.service.helpers import wait_for, words
from tests.ui.helpers import tangle


@pytest.fixture
def start(site):
    def started(settings, token=""):
        run = site.store.add("t.csv", io.BytesIO(tangle().to_csv(index=False).encode()), settings).new_run(settings)
        site.runner.start(run, token)
        return run

    return started


def ending(runner, run):
    wait_for(lambda: not runner.is_alive(run))
    return runner.status(run)


def test_when_the_server_goes_a_run_keeps_its_best_network(site, start):
    run = start(Settings({"effort": "100", "workers": "1"}))
    wait_for(lambda: state_of(run).stages)
    later = Runner()
    assert later.status(run) == "running"
    site.runner.close()
    assert ending(later, run) == "done"
    assert not mbsplit.load(run.model_file).finished


def test_a_run_in_progress_cannot_be_deleted_but_can_be_abandoned(client, site, start):
    run = start(Settings({"effort": "100", "workers": "1"}))
    address = f"/tables/{run.upload.id}/runs/1"
    assert "in progress" in client.delete(address).json["error"]
    assert "in progress" in client.delete(f"/tables/{run.upload.id}").json["error"]
    client.post(f"{address}/orders", json={"order": "abandon"})
    assert ending(site.runner, run) == "abandoned"
    client.delete(address)
    assert (run.upload.runs(), run.upload.new_run(Settings()).number) == ([], 2)


def test_a_killed_run_has_failed(site, start):
    run = start(Settings())
    wait_for(lambda: [each for each in psutil.Process().children() if str(run.upload.folder) in words(each)])[0].kill()
    assert ending(site.runner, run) == "failed"


def test_a_cluster_that_is_not_there_is_named_and_its_token_is_not_stored(site, start):
    with socket.socket() as holder:  # A port that is ours, and refuses connections.
        holder.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{holder.getsockname()[1]}"
        run = start(Settings(on_cluster=True, address=address), token="a-secret")
        assert ending(site.runner, run) == "failed"
    assert address in state_of(run).error
    assert not any(b"a-secret" in path.read_bytes() for path in site.store.folder.rglob("*") if path.is_file())
