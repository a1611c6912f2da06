"""The files of cluster_configs/. The one for a single machine is launched in cluster/."""

import gzip
import re
import subprocess

import jsonschema
import pytest
import yaml
from packaging.version import Version
from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
from ray.autoscaler.v2.utils import ResourceRequestUtil

from mbsplit.running.capacity import demand
from mbsplit.service.api import OLDEST_RAY
from tests.service.helpers import ROOT

CONFIGS = ROOT / "cluster_configs"
KUBERAY = ["kuberay_cluster", "kuberay_job"]


def read(name):
    """The file's last document, which is the cluster."""
    return list(yaml.safe_load_all((CONFIGS / f"{name}.yaml").read_text()))[-1]


@pytest.mark.parametrize("name", ["on_premises", "aws", "gcp"])
def test_a_launcher_file_is_valid_and_safe_with_rays_defaults_filled_in(name):
    config = prepare_config(read(name))
    validate_config(config)
    assert config["auth_mode"] == "token"
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert "ray-wheels" not in str(config)


def autoscaler_config(name):
    config = read(name)
    if name not in KUBERAY:
        return config | {"auth": {}}  # Ray would read the SSH key.
    spec = config["spec"].get("rayClusterSpec", config["spec"])
    return _derive_autoscaling_config_from_ray_cr({"metadata": {"name": "mbsplit", "namespace": "any"}, "spec": spec})


def workers_started(config, needs):
    """By Ray's own scheduler, when a stage of 1,000 such tasks waits on a cluster with no workers yet."""
    config = AutoscalingConfig(config, skip_content_hash=True)
    request = SchedulingRequest(
        disable_launch_config_check=True,
        node_type_configs=config.get_node_type_configs(),
        max_num_nodes=config.get_max_num_nodes(),
        resource_requests=ResourceRequestUtil.group_by_count([ResourceRequestUtil.make(needs)] * 1000),
    )
    return sum(launch.count for launch in ResourceDemandScheduler().schedule(request).to_launch)


@pytest.mark.parametrize("rows", [1000, 1_000_000])
@pytest.mark.parametrize(
    ("name", "workers"), [("aws", 16), ("gcp", 16), ("kuberay_cluster", 16), ("kuberay_job", 4), ("on_premises", 2)]
)
def test_our_tasks_make_rays_autoscaler_start_every_worker(name, workers, rows):
    assert workers_started(autoscaler_config(name), demand(rows, columns=100)) == workers


def test_a_node_type_that_states_no_memory_would_never_be_started():
    config = read("gcp")
    del config["available_node_types"]["worker"]["resources"]["memory"]
    assert workers_started(config, demand(1000, 100)) == 0


def closed(schema):
    """Kubernetes drops a field that it does not know, so a misspelling would pass unseen."""
    if not isinstance(schema, dict):
        return schema
    is_fixed = schema.get("type") == "object" and "properties" in schema
    return {key: closed(value) for key, value in schema.items()} | ({"additionalProperties": False} if is_fixed else {})


@pytest.mark.parametrize("name", KUBERAY)
def test_a_kuberay_file_fits_its_schema(name, shared):
    resource = read(name)
    packed = (shared / "schemas" / f"ray.io_{resource['kind'].lower()}s.yaml.gz").read_bytes()
    versions = yaml.load(gzip.decompress(packed), getattr(yaml, "CSafeLoader", yaml.SafeLoader))["spec"]["versions"]
    [schema] = [each["schema"] for each in versions if f"ray.io/{each['name']}" == resource["apiVersion"]]
    validator = jsonschema.Draft4Validator(closed(schema["openAPIV3Schema"]))
    validator.validate(resource)
    resource["spec"]["misspelt"] = 1
    assert not validator.is_valid(resource)


@pytest.mark.parametrize("name", KUBERAY)
def test_a_kuberay_cluster_asks_for_a_token_and_is_not_exposed(name):
    spec = read(name)["spec"]
    cluster = spec.get("rayClusterSpec", spec)
    assert cluster["authOptions"] == {"mode": "token"}
    assert cluster["headGroupSpec"]["serviceType"] == "ClusterIP"
    assert not cluster["headGroupSpec"].get("enableIngress")


def test_every_file_names_the_same_supported_ray():
    pin = re.compile(r'(?:rayproject/ray:|ray\[default\]==|rayVersion: ")([^-"\s]+)')
    pins = {frozenset(pin.findall(path.read_text())) for path in [*CONFIGS.glob("*.yaml"), CONFIGS / "Dockerfile"]}
    [[version]] = pins
    assert Version(version) >= Version(OLDEST_RAY)


def test_the_slurm_script_parses():
    assert subprocess.run(["bash", "-n", CONFIGS / "slurm.sh"]).returncode == 0
