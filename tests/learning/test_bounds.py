"""No table makes a kernel read or write outside an array."""

from tests.learning.helpers import ROOT, run


def test_random_tables_are_learned_with_every_index_checked():
    done = run(ROOT, "--tables", 40, python=["-m", "benchmarks.bounds"])
    assert done.returncode == 0, done.stdout + done.stderr
    assert "learned with a latent" in done.stdout
