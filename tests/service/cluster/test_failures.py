"""Each ends in the bytes of an undisturbed run, or in a clear error."""

import os
import subprocess

import pytest
from ray._raylet import GcsClient

import mbsplit
from mbsplit.formats import archive
from mbsplit.running.locations import Location
from mbsplit.running.ray_internals import authenticating
from mbsplit.service.head import jobs_folder
from mbsplit.service.job import request_key
from tests.service.helpers import PATIENCE, TWENTY, background, command, family, is_gone, kill, run, wait_for, words


def test_a_worker_killed_mid_task(client, gate, twenty_bytes):
    gate.hold(after=3)
    job = client.submit(TWENTY)
    gate.held().kill()
    gate.open()
    assert archive.dumps(job.result(PATIENCE)) == twenty_bytes


def test_a_node_killed(cluster, client, gate, twenty_bytes):
    gate.hold(after=3)
    job = client.submit(TWENTY)
    worker = gate.held()
    [node] = [node for node in cluster.nodes if worker in family(node.pid)]
    kill(family(node.pid))
    cluster.nodes.remove(node)
    gate.open()
    assert archive.dumps(job.result(PATIENCE)) == twenty_bytes
    cluster.add_node()


def test_the_driver_killed_and_resumed_from_s3(cluster, client, gate, s3, twenty_bytes):
    gate.hold(after=3)
    job, checkpoint = client.submit(TWENTY, checkpoint=s3("checkpoint"), workers=1), Location(s3("checkpoint"))
    gate.held()
    [driver] = [each for each in family(cluster.head.pid) if words(each)[-2:] == ["mbsplit.service.driver", job.id]]
    driver.kill()
    with pytest.raises(mbsplit.MbsplitError, match="killed by signal 9"):
        job.result(PATIENCE)
    assert not client._api.has_package(request_key(job.id))
    gate.open()
    [tasks] = checkpoint.names() - {"checkpoint.json"}
    assert len(checkpoint.names(tasks)) == 3

    assert archive.dumps(client.submit(TWENTY, checkpoint=s3("checkpoint")).result(PATIENCE)) == twenty_bytes
    assert gate.started() == len(checkpoint.names(tasks)) + 1  # Only the task that was held ran twice.


def test_a_result_that_its_store_and_the_heads_folder_both_refuse_is_not_lost(client, gate, twenty_bytes, tmp_path):
    gate.hold(after=0)
    job = client.submit(TWENTY, result_uri=(tmp_path / "store" / "model.mbsplit").as_uri())
    gate.held()
    (tmp_path / "store").rmdir()
    (tmp_path / "store").write_text("no longer a folder")
    (jobs_folder() / job.id / "result.mbsplit").mkdir()
    gate.open()
    assert archive.dumps(job.result(PATIENCE)) == twenty_bytes
    assert job.logs().count("mbsplit note: cannot write") == 2


def test_the_client_gone_and_back(cluster, checkout, gate, twenty_bytes, tmp_path):
    gate.hold(after=2)
    arguments = command("submit", TWENTY, "--address", cluster.address)
    with background(arguments, cwd=checkout, stdout=subprocess.PIPE) as first:
        id = first.stdout.readline().strip()
        gate.held()
    job = mbsplit.Client(cluster.address).job(id)
    assert job.status() == "running"
    assert job.progress().done < job.progress().total
    with pytest.raises(mbsplit.MbsplitError, match="still running: cancel it first"):
        job.delete()
    with pytest.raises(TimeoutError, match="still running"):
        job.result(timeout=0)
    gate.open()
    done = run("jobs", "follow", id, "--address", cluster.address, "--out", tmp_path / "followed.mbsplit")
    assert done.returncode == 0, done.stderr
    run("jobs", "fetch", id, "--address", cluster.address, "--out", tmp_path / "fetched.mbsplit")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [twenty_bytes] * 2


def test_a_cancelled_jobs_tasks_stop(cluster, client, gate):
    gate.hold(after=0)
    job = client.submit(TWENTY)
    worker = gate.held()
    assert run("jobs", "cancel", job.id, "--address", cluster.address).stdout == f"{job.id}  cancelled\n"
    wait_for(lambda: is_gone(worker))
    with pytest.raises(mbsplit.MbsplitError, match="was cancelled"):
        job.result()


def test_a_job_cancelled_before_it_starts_leaves_no_table_in_the_heads_memory(cluster, client):
    job = client.submit(TWENTY)
    job.cancel()
    with authenticating():  # So that Ray reads the tests' token.
        assert not GcsClient(cluster.head_address).internal_kv_get(request_key(job.id).encode(), None)


def test_a_task_that_raises_tells_the_client_why(client, gate):
    (gate.folder / "fault").touch()
    job = client.submit(TWENTY)
    with pytest.raises(mbsplit.MbsplitError, match=r"failed: ZeroDivisionError: a fault in a task$"):
        job.result(PATIENCE)
    assert job.status() == "failed"
    assert "perform_at_gate" in job.logs()


def test_a_wrong_token_is_refused_by_the_jobs_api(cluster):
    with pytest.raises(mbsplit.MbsplitError, match="refused the token"):
        mbsplit.Client(cluster.address, token="wrong")


def test_a_wrong_token_is_refused_by_the_head(cluster):
    done = run("learn", TWENTY, "--ray", cluster.head_address, env=os.environ | {"RAY_AUTH_TOKEN": "wrong"})
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert "refused the token" in line
