"""These replace the cluster with another, so their file's name must come last in this folder."""

import pytest

import mbsplit
from mbsplit.formats import archive
from mbsplit.service.head import jobs_folder
from tests.service.helpers import PATIENCE, TWENTY, run, wait_for


@pytest.fixture(scope="module")
def earlier(cluster, client, checkout):
    """The ids of a job that finished before the restart and of one that was cut off, and the first one's result."""
    (checkout / "gate" / "hold").write_text("0")
    cut_off, finished = client.submit(TWENTY), client.submit(TWENTY, name="before", time_limit=1e-9)
    result = finished.result(PATIENCE)
    wait_for(cut_off.progress)
    cluster.restart_open()
    return finished.id, cut_off.id, result


def test_jobs_are_listed_fetched_and_deleted_after_the_head_restarts(cluster, earlier):
    finished, cut_off, result = earlier
    assert not result.finished
    listed = run("jobs", "list", "--address", cluster.address)
    assert listed.returncode == 0, listed.stderr
    assert any(line.startswith(finished) and line.endswith("succeeded  before") for line in listed.stdout.splitlines())
    [warning] = listed.stderr.splitlines()
    assert "is open" in warning

    client = mbsplit.Client(cluster.address)
    assert archive.dumps(client.job(finished).result(timeout=0)) == archive.dumps(result)
    with pytest.raises(mbsplit.MbsplitError, match="the head node ended while it ran"):
        client.job(cut_off).result()
    assert "mbsplit progress" in client.job(cut_off).logs()

    old_log = (jobs_folder() / finished / "log").resolve(strict=True)
    client.job(finished).delete()
    assert not old_log.exists()
    with pytest.raises(mbsplit.MbsplitError, match="does not exist"):
        client.job(finished)


def test_learn_joins_an_open_cluster_although_it_has_a_token(cluster, earlier, twenty_bytes, tmp_path):
    done = run("learn", TWENTY, "--ray", cluster.head_address, "--out", tmp_path / "model.mbsplit")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "model.mbsplit").read_bytes() == twenty_bytes
    assert f"{cluster.head_address} is open" in done.stderr
