import os
import shutil
import subprocess
import sys

from tests.service.helpers import PATIENCE, ROOT

COMPILING = """
import numpy as np
from mbsplit_learners.data.rows import gather_rows
from mbsplit.running.compiling import announcing_compilation

with announcing_compilation():
    gather_rows(np.array([2]), np.zeros((1, 4), np.uint8), None, None)
"""


def test_a_node_compiles_once_wherever_the_code_is_unpacked(tmp_path):
    def times_said(session):
        shutil.copytree(ROOT / "learners", tmp_path / session, copy_function=shutil.copy)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        arguments = [sys.executable, "-c", COMPILING]
        done = subprocess.run(arguments, cwd=tmp_path / session, env=environment, capture_output=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stderr.count(b"compiling for this machine")

    assert [times_said("first"), times_said("second")] == [1, 0]
