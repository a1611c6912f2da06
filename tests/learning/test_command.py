"""`mbsplit learn` when things go wrong, and how it starts."""

import resource

import pytest

from tests.learning.helpers import run

ROWS = "a,b\n" + "x,y\nz,w\n" * 20
OLD = b"the old model"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model.xmlbif").write_bytes(OLD)
    (tmp_path / "rows.csv").write_text(ROWS)
    return tmp_path


def assert_untouched(folder):
    assert (folder / "model.xmlbif").read_bytes() == OLD
    assert {path.name for path in folder.iterdir()} == {"model.xmlbif", "rows.csv"}


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ("", "rows.csv", "rows.csv: the file is empty"),
        ("a,b\n", "rows.csv", "rows.csv: the table has no rows"),
        (ROWS, "absent.csv", "absent.csv: No such file"),
        ("a\nx\ny\n", "rows.csv", "only the column 'a'"),
        ("a,b\nx,y\n", "rows.csv", "only one row"),
        (ROWS, "rows.csv --out absent/model.bif", "cannot write absent/model.bif"),
        (ROWS, "rows.csv --report rows.csv/report.html", "cannot write rows.csv/report.html"),
        (ROWS, "rows.csv --out model.docx", "model.docx"),
        (ROWS, "rows.csv --out rows.csv", "it is the data"),
        (ROWS, "rows.csv --knowledge absent.txt", "absent.txt"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_is_one_line_before_any_stage(folder, rows, arguments, message):
    (folder / "rows.csv").write_text(rows)
    done = run(folder, "learn", *arguments.split(), "--out", "model.xmlbif")
    [line] = done.stderr.splitlines()  # Each stage would have printed another.
    assert line.startswith("mbsplit: ")
    assert message in line
    assert (done.returncode, done.stdout) == (1, "")
    assert_untouched(folder)


def test_a_write_that_fails_halfway_leaves_the_old_model(folder, tmp_path_factory):
    whole = tmp_path_factory.mktemp("elsewhere") / "whole.xmlbif"
    run(folder, "learn", "rows.csv", "--out", whole, check=True)
    half = whole.stat().st_size // 2

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (half, half))

    arguments = ["learn", "rows.csv", "--out", "model.xmlbif"]
    done = run(folder, *arguments, python=["-B", "-m", "mbsplit"], preexec_fn=fill_the_disk)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1] == "mbsplit: cannot write model.xmlbif: File too large. No other folder took it"
    assert_untouched(folder)


@pytest.mark.parametrize("arguments", ["--help", "learn --help"])
def test_help_loads_neither_numba_nor_ray(tmp_path, arguments):
    done = run(tmp_path, *arguments.split(), python=["-X", "importtime", "-m", "mbsplit"], check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "ray", "pandas"}
