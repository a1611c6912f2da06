"""What the client says of clusters that are absent, or unlike it."""

import json
import platform
import socket
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import distributions, version

import pytest
from packaging.utils import canonicalize_name
from ray.runtime_env import RuntimeEnv

import mbsplit
from mbsplit.service import api, environment
from mbsplit.service.environment import Installed, dependencies_to_install
from tests.service.helpers import ROOT, TWENTY, run


def test_an_unreachable_address_is_one_line(closed_port):
    address = f"http://127.0.0.1:{closed_port}"
    done = run("submit", TWENTY, "--address", address)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert f"cannot reach a Ray cluster at {address}" in line


def test_an_address_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(api, "CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(mbsplit.MbsplitError, match="timed out"):
        mbsplit.Client(f"http://127.0.0.1:{silent.getsockname()[1]}")


def test_an_address_must_be_a_url(closed_port):
    with pytest.raises(mbsplit.MbsplitError, match="is like http"):
        mbsplit.Client(f"127.0.0.1:{closed_port}")


class Versioned(BaseHTTPRequestHandler):
    """A dashboard that tells its version, to those who have its token if it has one, and is slow to start."""

    def do_GET(self):
        self.server.heard.append(self.headers["Authorization"])
        self.send_response(200 if self.server.token in (None, self.server.heard[-1]) else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"ray_version": self.server.ray}).encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.heard.append("job")
        is_ready = self.server.heard.count("job") > 2
        self.send_response(200 if is_ready else 500)
        self.end_headers()
        self.wfile.write(b'{"submission_id": "id"}' if is_ready else b"No available agent to submit job, please try")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def dashboard():
    with HTTPServer(("127.0.0.1", 0), Versioned) as server:
        vars(server).update(heard=[], token=None, ray=api.OLDEST_RAY, url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_an_older_ray_is_refused_before_anything_is_sent(dashboard):
    dashboard.ray = "2.9.3"
    with pytest.raises(mbsplit.MbsplitError, match=r"runs Ray 2\.9\.3, and mbsplit needs 2\.53 or later"):
        mbsplit.Client(dashboard.url).submit(TWENTY)
    assert len(dashboard.heard) == 1


def test_the_oldest_ray_is_the_one_that_the_package_asks_for():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert f"ray[default]>={api.OLDEST_RAY}" in needs


def test_an_open_cluster_is_said_to_be_open_and_is_shown_no_token(dashboard, caplog):
    mbsplit.Client(dashboard.url, token="for-another-cluster")
    assert dashboard.heard == [None]
    [line] = caplog.messages
    assert f"{dashboard.url} is open" in line


def test_the_token_is_looked_for_in_four_places_in_turn(dashboard, tmp_path, monkeypatch, caplog):
    def is_accepted(wanted, **given):
        dashboard.token = f"Bearer {wanted}"
        return mbsplit.Client(dashboard.url, **given)

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    with pytest.raises(mbsplit.MbsplitError, match="there is no token"):
        is_accepted("any")
    (tmp_path / ".ray").mkdir()
    (tmp_path / ".ray" / "auth_token").write_text("at-home\n")
    assert is_accepted("at-home")
    (tmp_path / "named").write_text("named")
    monkeypatch.setenv("RAY_AUTH_TOKEN_PATH", str(tmp_path / "named"))
    assert is_accepted("named")
    monkeypatch.setenv("RAY_AUTH_TOKEN", "variable")
    assert is_accepted("variable")
    assert is_accepted("given", token="given")
    assert not caplog.messages


def test_a_head_that_is_still_starting_is_asked_again(dashboard):
    assert api.Dashboard(dashboard.url, None).submit_job("true") == "id"


def test_an_id_is_never_a_path(dashboard):
    with pytest.raises(mbsplit.MbsplitError, match="a job's id is like"):
        mbsplit.Client(dashboard.url).job("mbsplit-0/..")


def cluster(**differences):
    packages = {canonicalize_name(each.name): version(each.name) for each in distributions()}
    return Installed(**{"python": platform.python_version(), "packages": packages} | differences)


def test_a_cluster_like_the_client_installs_nothing(caplog):
    assert dependencies_to_install(cluster()) == []
    assert not caplog.records


def test_a_cluster_with_only_ray_gets_the_clients_versions():
    wanted = dependencies_to_install(cluster(packages={"ray": version("ray")}))
    assert f"numba=={version('numba')}" in wanted
    assert not [each for each in wanted if each.startswith(("ray", "pytest", "mbsplit"))]


def test_other_versions_are_named(caplog):
    dependencies_to_install(cluster(python="3.99.0", packages=cluster().packages | {"numpy": "2.0.0"}))
    assert all(named in caplog.text for named in ("Python 3.99.0", "numpy 2.0.0"))
    with pytest.raises(mbsplit.MbsplitError, match=r"Python 3\.10\.1, and mbsplit needs 3\.11"):
        dependencies_to_install(cluster(python="3.10.1"))


def test_the_head_installs_first_and_has_longer_than_ray_would_give_it(monkeypatch):
    errands = []
    monkeypatch.setattr(environment, "survey", lambda api: cluster(packages={"ray": version("ray")}))
    monkeypatch.setattr(environment, "run_errand", lambda api, errand, **settings: errands.append(settings))
    wanted = environment.prepare_dependencies(None)
    assert [errand["environment"] for errand in errands] == [wanted]
    assert RuntimeEnv(**wanted)["config"]["setup_timeout_seconds"] > 600
