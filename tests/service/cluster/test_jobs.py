import os
import re

import pandas as pd
import pytest

import mbsplit
from mbsplit.formats import archive
from mbsplit.running.locations import Location
from mbsplit.running.shipping import shipped_code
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
    assert f"Running entrypoint for job {id}: exec python -m mbsplit.service.driver\n" in log


def test_four_jobs_at_once_each_get_their_own_result(client):
    frame = pd.read_csv(TWENTY)
    asked = [
        (frame, {"seed": 1}),
        (frame[:900], {"workers": 1}),
        (frame, {"latents": False, "knowledge": mbsplit.Knowledge(required=[tuple(frame.columns[:2])])}),
        (frame, {"ignore": [frame.columns[0]], "posterior": False}),
    ]
    jobs = [client.submit(data, **options) for data, options in asked]
    for job, (data, options) in zip(jobs, asked, strict=True):
        assert archive.dumps(job.result(PATIENCE)) == archive.dumps(mbsplit.learn(data, **options))
    assert [job.id for job in client.jobs()[-4:]] == [job.id for job in jobs]


def test_data_and_result_go_by_uri(client, s3, twenty_bytes):
    Location(s3("twenty.csv")).write(TWENTY.read_bytes())
    job = client.submit(s3("twenty.csv"), result_uri=s3("model.mbsplit"))
    assert archive.dumps(job.result(PATIENCE)) == Location(s3("model.mbsplit")).read() == twenty_bytes
    Location(s3("model.mbsplit")).write(b"another job's")
    with pytest.raises(mbsplit.MbsplitError, match="overwritten"):
        job.result()


def test_a_time_limit_gives_an_unfinished_result(client):
    assert not client.submit(TWENTY, time_limit=1e-9).result(PATIENCE).finished


def test_learn_ships_itself_to_the_cluster_that_it_finds(cluster, checkout, gate, twenty_bytes, tmp_path):
    share_kernels = shipped_code()["env_vars"]  # Or the copy in `checkout` would compile its own.
    environment = os.environ | share_kernels | {"RAY_ADDRESS": cluster.head_address}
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
