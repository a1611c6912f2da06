import os
import re

import pandas as pd
import pytest

import mbsplit
from mbsplit.formats import archive
from mbsplit.running.locations import Location
from mbsplit.service import request
from mbsplit.service.head import jobs_folder
from tests.service.helpers import PATIENCE, TWENTY, family, listening_hosts, run


def test_the_cluster_listens_on_loopback_only(cluster):
    assert listening_hosts(family(cluster.head.pid)) == {"127.0.0.1"}


def test_the_shell_gets_the_local_bytes_and_its_text_stays_text(cluster, checkout, gate, twenty_bytes, tmp_path):
    text = "a 'b' \"c\" $(touch d) `touch e`; f"
    data, out = tmp_path / f"{text}.csv", tmp_path / "model.mbsplit"
    data.write_bytes(TWENTY.read_bytes())
    done = run(
        "submit", data, "--address", cluster.address, "--checkpoint", tmp_path / text, "--out", out, cwd=checkout
    )
    assert done.returncode == 0, done.stderr
    assert out.read_bytes() == twenty_bytes
    assert gate.started() > 5
    assert "partitions: " in done.stderr
    assert all(re.fullmatch(r"[a-z ]+: \d+ tasks?", line) for line in done.stderr.splitlines()), done.stderr

    done_at_start = []
    resumed = mbsplit.learn(data, checkpoint=tmp_path / text, progress=lambda _, *step: done_at_start.append(step))
    assert all(recalled == total for recalled, total in done_at_start)
    assert archive.dumps(resumed) == twenty_bytes

    id = done.stdout.splitlines()[0]
    listed = run("jobs", "list", env=os.environ | {"MBSPLIT_ADDRESS": cluster.address}).stdout.splitlines()[-1]
    assert listed.startswith(id)
    assert listed.endswith(f"succeeded  {text}.csv")
    log = run("jobs", "logs", id, "--address", cluster.address).stdout
    assert f"Running entrypoint for job {id}: exec python -P -m mbsplit.service.driver {id}\n" in log


def test_jobs_at_once_get_their_own_results_and_no_disk_gets_their_tables(cluster, client, monkeypatch):
    uploads, pack = [], request.pack
    monkeypatch.setattr(request, "pack", lambda asked: uploads.append(pack(asked)) or uploads[-1])
    frame = pd.read_csv(TWENTY)
    knowledge = mbsplit.Knowledge(required=[tuple(frame.columns[:2])])
    asked = [
        (frame[:900], {"seed": 1, "workers": 1, "ignore": [frame.columns[0]], "posterior": False}),
        (frame, {"latents": False, "knowledge": knowledge}),
    ]
    jobs = [client.submit(data, **options) for data, options in asked]
    for job, (data, options) in zip(jobs, asked, strict=True):
        assert archive.dumps(job.result(PATIENCE)) == archive.dumps(mbsplit.learn(data, **options))
    assert [job.id for job in client.jobs()[-2:]] == [job.id for job in jobs]
    assert [cluster.files_holding(upload[-200:]) for upload in uploads] == [[], []]


def test_a_job_by_uri_is_private_keeps_no_secret_and_can_be_deleted(cluster, client, s3, twenty_bytes, tmp_path):
    Location(s3("twenty.csv")).write(TWENTY.read_bytes())
    secret = "not-for-any-file"
    job = client.submit(
        s3("twenty.csv"), result_uri=s3("model.mbsplit"), checkpoint=f"{tmp_path.as_uri()}?token={secret}"
    )
    assert archive.dumps(job.result(PATIENCE)) == Location(s3("model.mbsplit")).read() == twenty_bytes
    assert not cluster.files_holding(secret.encode())
    assert not cluster.files_holding(s3("").rpartition("?")[2].encode())
    assert secret not in f"{client._api.job(job.id)} {job.logs()}"
    assert "mbsplit result" not in job.logs()

    folder = jobs_folder() / job.id
    files = [path.resolve() for path in folder.iterdir()]
    assert [path.stat().st_mode & 0o777 for path in (folder, *files)] == [0o700, 0o600, 0o600, 0o600]
    assert run("jobs", "delete", job.id, "--address", cluster.address).stdout == f"{job.id}  deleted\n"
    assert not any(path.exists() for path in (folder, *files))
    assert job.id not in [each.id for each in client.jobs()]
    assert Location(s3("model.mbsplit")).read() == twenty_bytes


def test_a_stopped_job_gives_its_best_so_far(cluster, client, gate):
    gate.hold(after=3)
    job = client.submit(TWENTY, workers=1)
    gate.held()
    assert run("jobs", "stop", job.id, "--address", cluster.address).returncode == 0
    gate.open()
    assert not job.result(PATIENCE).finished


def test_learn_ships_itself_to_the_cluster_that_it_finds(cluster, checkout, gate, twenty_bytes, tmp_path):
    environment = os.environ | {"RAY_ADDRESS": cluster.head_address}
    done = run("learn", TWENTY, "--ray", "auto", "--out", tmp_path / "model.mbsplit", cwd=checkout, env=environment)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "model.mbsplit").read_bytes() == twenty_bytes
    assert gate.started() > 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"checkpoint": "relative"}, "absolute path on the head node"),
        ({"result_uri": "model.mbsplit"}, "must be a URI"),
        ({"ray": "local"}, "takes no --ray"),
        ({"knowledge": mbsplit.Knowledge(required=[("absent", "missing")])}, "absent"),
    ],
)
def test_a_bad_request_is_refused_before_it_is_sent(client, options, cause):
    before = len(client.jobs())
    with pytest.raises(mbsplit.MbsplitError, match=cause):
        client.submit(TWENTY, **options)
    assert len(client.jobs()) == before


def test_an_unknown_job_is_named(client):
    with pytest.raises(mbsplit.MbsplitError, match="mbsplit-0 does not exist"):
        client.job("mbsplit-0")
