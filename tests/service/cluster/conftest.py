"""One real cluster for these tests: a head that runs no tasks, and two further nodes."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

import mbsplit
from mbsplit.running import shipping
from tests.service.helpers import background, free_port, wait_for

HERE = Path(__file__).parent
QUICK_TO_MISS_A_NODE = {"health_check_period_ms": 1000, "health_check_failure_threshold": 3}


class Cluster:
    def __init__(self, stack):
        self._stack, self.nodes = stack, []
        health = f"--system-config={json.dumps(QUICK_TO_MISS_A_NODE)}"
        self._start_head("cluster_configs/one_machine.py", "--num-cpus=0", health)
        self.add_node()
        self.add_node()

    def restart_open(self):
        """Kill every node, as a power cut would, and start a head with a core and without authentication."""
        self._stack.close()
        self.nodes = []
        path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        with patch.dict(os.environ, RAY_AUTH_MODE="disabled", PATH=path):
            self._start_head("-m", "ray.scripts.scripts", "start", "--head", "--block", "--num-cpus=1")

    def _start_head(self, *arguments):
        port, dashboard = free_port(), free_port()
        self.head_address, self.address = f"127.0.0.1:{port}", f"http://127.0.0.1:{dashboard}"
        self.head = self._start(
            *arguments,
            *(f"--port={port}", f"--dashboard-port={dashboard}", f"--object-store-memory={2**27}"),
            *(f"--{name}-port={free_port()}" for name in ("dashboard-agent-listen", "ray-client-server")),
        )
        assert any("Ray runtime started" in line for line in self.head.stdout)

    def files_holding(self, content):
        """Among all that Ray and the jobs have written, on any node."""
        paths = (Path(folder, name) for folder, _, names in os.walk(os.environ["RAY_TMPDIR"]) for name in names)
        return [path for path in paths if path.is_file() and content in path.read_bytes()]

    def add_node(self):
        """One at a time, or two would pick the same names for their sockets."""
        self.nodes.append(self._start(HERE / "node.py", self.head_address))
        assert "joined\n" in self.nodes[-1].stdout

    def _start(self, *arguments):
        environment = os.environ | {"PYTHONUNBUFFERED": "1"}
        process = background([sys.executable, *arguments], env=environment, stdout=subprocess.PIPE)
        return self._stack.enter_context(process)


class Gate:
    """The tests' side of gate.py."""

    def __init__(self, folder):
        self.folder = folder

    def hold(self, after):
        (self.folder / "hold").write_text(str(after))

    def held(self):
        """A worker that is in the middle of a task."""
        mark = wait_for(lambda: next(self.folder.glob("held-*"), None))
        return psutil.Process(int(mark.name.removeprefix("held-")))

    def open(self):
        (self.folder / "hold").unlink()

    def started(self):
        return len(list(self.folder.glob("started-*")))


@pytest.fixture(scope="package")
def cluster(loopback, twenty_bytes):
    with ExitStack() as stack:
        yield Cluster(stack)


@pytest.fixture(scope="package")
def checkout(tmp_path_factory):
    """The client's copy of mbsplit. It has the gate, so the gate works only if the nodes run what was shipped."""
    root = tmp_path_factory.mktemp("checkout")
    for package in shipping.PACKAGES:
        shutil.copytree(package, root / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    (root / "gate").mkdir()
    with (root / "mbsplit" / "running" / "runner.py").open("a") as runner:
        runner.write((HERE / "gate.py").read_text())
        runner.write(f"from pathlib import Path\nperform = gated(perform, Path({str(root / 'gate')!r}))\n")
    return root


@pytest.fixture(scope="package")
def client(cluster, checkout):
    with patch.object(shipping, "PACKAGES", [checkout / package.name for package in shipping.PACKAGES]):
        yield mbsplit.Client(cluster.address)


@pytest.fixture(autouse=True)
def gate(checkout):
    yield Gate(checkout / "gate")
    for path in (checkout / "gate").iterdir():
        path.unlink()
