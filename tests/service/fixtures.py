"""Fixtures for every test that starts Ray, a server or another process."""

import os
import shutil
import socket
from unittest.mock import patch

import numpy as np
import pytest
from moto.server import ThreadedMotoServer
from pyarrow import fs

import mbsplit
from mbsplit.formats import archive
from mbsplit.running.private import private_environment, private_folder
from tests.service.helpers import TWENTY


@pytest.fixture(scope="package", autouse=True)
def loopback():
    """Whatever these tests start stays on this machine, and knows of no Ray or cloud account but theirs."""
    folder = private_folder()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "AWS_", "MBSPLIT_"))}
    cloud = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "made-up"}
    ours = private_environment("token-of-the-tests", folder) | cloud | {"no_proxy": "127.0.0.1"}
    with patch.dict(os.environ, inherited | ours, clear=True):
        yield
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def closed_port():
    """A port that is held, so that it is nobody else's, and that refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture(scope="package")
def s3(loopback):
    """Gives the URI of a key in an S3 server's bucket."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    query = f"?scheme=http&region=us-east-1&endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}"
    fs.FileSystem.from_uri(f"s3://bucket{query}&allow_bucket_creation=true")[0].create_dir("bucket")
    yield lambda key: f"s3://bucket/{key}{query}"
    server.stop()


@pytest.fixture(scope="package")
def twenty_bytes():
    """The archive of the bundled example, from one thread."""
    return archive.dumps(mbsplit.learn(TWENTY, workers=1))


@pytest.fixture(scope="package")
def wide():
    """Enough variables to be cut into regions, and missing cells, so that every kind of stage runs."""
    frame = mbsplit.simulate(mbsplit.random_network(140, max_parents=2, strength="strong", hide=4, seed=1), 1000)
    return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.002)


@pytest.fixture(scope="package")
def wide_bytes(wide):
    return archive.dumps(mbsplit.learn(wide, workers=1))
