"""What Ray is asked for, and how a task in the middle of its run is stopped."""

import os
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import ray

from mbsplit.running.connection import connected
from mbsplit.running.options import RunOptions
from mbsplit.running.setup import open_stages
from tests.service.helpers import ROOT
from tests.service.probes import Endless, Resources

PROBLEM = SimpleNamespace(rows=SimpleNamespace(weights=np.ones(100_000)))


@pytest.fixture(scope="module", autouse=True)
def one_core(loopback):
    with patch.dict(os.environ, PYTHONPATH=str(ROOT)), connected("local", 1):
        yield


def test_tasks_declare_a_core_and_their_memory_and_share_one_table():
    with patch.object(ray, "put", wraps=ray.put) as put, open_stages(RunOptions(ray="auto"), None) as stages:
        asked = [stages.run("stage", PROBLEM, [Resources(columns)] * 2)[0] for columns in (1, 1000, 10**12)]
    narrow, wide, beyond_any_node = (each["memory"] for each in asked)
    assert narrow + 999 * len(PROBLEM.rows.weights) < wide < beyond_any_node <= ray.cluster_resources()["memory"]
    assert {each["CPU"] for each in asked} == {1}
    assert put.call_count == 1


@pytest.mark.parametrize("address", [None, "auto"], ids=["threads", "ray"])
def test_ctrl_c_has_a_running_task_hand_in_its_best_and_starts_no_other(address):
    with open_stages(RunOptions(ray=address, workers=1), None) as stages:
        assert stages.run("stage", PROBLEM, [Endless(os.getpid()), Endless()]) == ["its best so far", None]
    assert not stages.finished


@pytest.mark.parametrize("address", [None, "auto"], ids=["threads", "ray"])
def test_a_time_limit_ends_tasks_that_would_go_on(address):
    with open_stages(RunOptions(ray=address, time_limit=2), None) as stages:
        stages.run("stage", PROBLEM, [Endless()] * 3)
    [(_, seconds)] = stages.seconds
    assert all(seconds), "a task was abandoned, and not stopped"
    assert not stages.finished
