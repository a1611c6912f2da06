"""A real browser, for the tests of the report and of the page."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
AXE = Path(__file__).parents[2] / "build" / "axe" / "node_modules" / "axe-core" / "axe.min.js"
"""Where .ci/run installs it."""
WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
QUESTIONS = [
    f"During the last twelve months, did your {who} ever help you with your school work?"
    for who in ("mother", "father")
]
PATIENCE = 600_000
"""Milliseconds after which a wait for learning is taken to be a hang. It allows for compiling on a busy machine."""


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


def serious_faults(page):
    """What axe-core finds serious or critical, at both widths."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed: see .ci/run")
    page.evaluate(AXE.read_text("utf-8"))
    found = []
    for size in (NARROW, WIDE):
        page.set_viewport_size(size)
        found += page.evaluate("axe.run(document, {resultTypes: ['violations']})")["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]


def overflows(page):
    """Whether the page is wider than the window."""
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def downloaded(page, control):
    """The path of the file that a click on `control` saves."""
    with page.expect_download() as download:
        control.click()
    return download.value.path()
