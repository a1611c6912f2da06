import re
import signal
import subprocess

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.report.browser import PATIENCE
from tests.service.helpers import background, command

TOKEN, OWN = "the-token", "http://localhost"
EFFECT = 0.3
"""Of the pill on the chance of recovery, in `trial`."""


class Server:
    """`mbsplit ui`, as a user starts it."""

    def __init__(self, stack, folder):
        self._stack, self.folder = stack, folder
        self._start()

    def restart(self):
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait() == 0
        self._start()

    def _start(self):
        arguments = command("ui", "--no-browser", "--port", 0, "--folder", self.folder)
        self.process = self._stack.enter_context(background(arguments, stdout=subprocess.PIPE))
        self.url, self.origin = re.search(r"(http://[^/]+)\S+", self.process.stdout.readline()).group(0, 1)


def trial(rows=2000):
    """The frail take the pill more often and recover less, so the raw difference is about zero."""
    rng = np.random.default_rng(0)
    frail = rng.random(rows) < 0.5
    pill = rng.random(rows) < 0.2 + 0.6 * frail
    recovered = rng.random(rows) < 0.6 - 0.5 * frail + EFFECT * pill
    columns = {"frail": frail, "pill": pill, "recovered": recovered, "ward's coin": rng.random(rows) < 0.5}
    return pd.DataFrame({name: np.where(cells, "yes", "no") for name, cells in columns.items()})


def tangle(columns=80, rows=1000):
    """A table that takes many seconds at the greatest effort."""
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(rows, 8)) @ rng.normal(size=(8, columns)) + rng.normal(size=(rows, columns))
    return pd.DataFrame(np.array(list("abc"))[np.digitize(causes, [-1, 1])]).add_prefix("V")


def settled(page):
    """Waits until the page has the server's answers."""
    expect(page.locator("[aria-busy]")).to_have_count(0, timeout=PATIENCE)


def open_file(page, name, content):
    content = content.to_csv(index=False).encode() if isinstance(content, pd.DataFrame) else content
    with page.expect_navigation():
        page.locator("#file").set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})
    settled(page)


def put_in_tiers(page, *names):
    """One in each."""
    page.get_by_role("link", name="2 What you know").click()
    for name in names:
        page.locator("#pool").get_by_role("button", name=name).click()
        page.get_by_role("button", name="Add a later tier").click()


def start_run(page, **options):
    page.get_by_role("link", name="3 Learn").click()
    for name, value in options.items():
        page.locator(f"#step-learn [name={name}]").fill(str(value))
    with page.expect_navigation():
        page.get_by_role("button", name="Learn the network").click()


def await_result(page):
    expect(page.locator("#monitors, #fault:not(:empty)")).to_be_visible(timeout=PATIENCE)
    assert page.locator("#fault").all_text_contents() == []


def estimate(page, treatment, outcome):
    """The estimate and its interval, as the page shows them."""
    page.locator("[name=treatment]").select_option(treatment)
    page.locator("[name=outcome]").select_option(outcome)
    page.get_by_role("button", name="Estimate the effect").click()
    expect(page.locator(".headline, #effect-fault:not(:empty)")).to_contain_text("95% interval", timeout=PATIENCE)
    return [float(number) for number in re.findall(r"[+-]\d\.\d+", page.locator(".headline").text_content())]
