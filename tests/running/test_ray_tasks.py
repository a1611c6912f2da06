"""What Ray is asked for, and how a task in the middle of its run is stopped."""

import os
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import ray
from ray.core.generated.autoscaler_pb2 import AutoscalingState

from mbsplit.errors import MbsplitError
from mbsplit.running import capacity
from mbsplit.running.connection import connected
from mbsplit.running.options import RunOptions
from mbsplit.running.ray_tasks import RayTasks
from mbsplit.running.setup import open_stages
from mbsplit.running.stages import Stages
from tests.service.helpers import ROOT
from tests.service.probes import Endless, Resources

PROBLEM = SimpleNamespace(rows=SimpleNamespace(weights=np.ones(1000)))


@pytest.fixture(scope="module", autouse=True)
def one_core(loopback):
    with (
        patch.dict(os.environ, PYTHONPATH=os.pathsep.join(map(str, [ROOT, ROOT / "learners", ROOT / "merge"]))),
        connected("local", 1),
    ):
        yield


def test_tasks_declare_a_core_and_their_memory_and_share_one_table():
    with patch.object(ray, "put", wraps=ray.put) as put, open_stages(RunOptions(ray="auto"), None) as stages:
        asked = [stages.run("stage", PROBLEM, [Resources(columns)] * 2)[0] for columns in (1, 1001)]
    narrow, wide = (each["memory"] for each in asked)
    assert narrow > 2000 * 1000
    assert wide - narrow == 16 * 1000 * 1000
    assert {each["CPU"] for each in asked} == {1}
    assert put.call_count == 1


@pytest.mark.parametrize("can_grow", [False, True])
def test_a_task_that_no_node_can_take_fails_with_the_reason(can_grow, monkeypatch):
    monkeypatch.setattr(capacity, "PATIENCE_SECONDS", 0.3 if can_grow else 1e9)
    with pytest.raises(MbsplitError, match=r"needs a node with a core and 14,901.\d+ GiB .* the largest offers \d"):
        Stages(RayTasks(None, can_grow)).run("stage", PROBLEM, [Resources(10**9)])


def test_a_task_waits_for_as_long_as_the_autoscaler_is_starting_a_node(monkeypatch):
    def report(version, **state):
        reported = AutoscalingState(autoscaler_state_version=version, **state).SerializeToString()
        ray._raylet.GcsClient(ray.get_runtime_context().gcs_address).report_autoscaling_state(reported)

    monkeypatch.setattr(capacity, "PATIENCE_SECONDS", 1e-6)
    nodes, needs = capacity.Capacity(can_grow=True), capacity.demand(10**6, 10**6)
    report(10**6, pending_instance_requests=[{"ray_node_type_name": "large", "count": 1}])
    monkeypatch.setattr(capacity, "monotonic", lambda: now)
    for now in (0, 3600):  # noqa: B007
        nodes.check(needs)
    report(10**6 + 1)
    now += 1
    with pytest.raises(MbsplitError, match="starting no other"):
        nodes.check(needs)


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
