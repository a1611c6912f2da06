import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from mbsplit.model.result import EquivalenceClass, LatentEvidence, Ranking
from mbsplit.model.table import Column
from mbsplit.report.content import MAX_CELLS
from tests.models import AWKWARD, awkward_network, clinic, with_tables

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
MARKUP = AWKWARD[-3]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a model's report, which must log no error and fetch nothing."""
    page, faults, path = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("console", faults.append)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request))

    def open_report(model):
        model.save(path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert not faults


def test_a_click_shows_the_table_and_the_neighbourhood(opened):
    page = opened(clinic())
    page.locator(".node", has_text="cough").click()
    expect(page.locator("#panel tbody tr").nth(1).locator("*")).to_have_text(["no", "s2", "0.300", "0.700"])
    expect(page.locator(".node.near text")).to_have_count(3)
    page.locator("#panel").get_by_role("link", name="smoker").click()
    expect(page.locator("#panel li").first.locator("*")).to_have_text(["age", "direction open", "63%"])
    page.go_back()
    expect(page.locator("#panel h3")).to_contain_text("cough")
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".near")).to_have_count(0)


def test_tells_the_whole_result(opened):
    page = opened(replace(clinic(), finished=False))
    for section, text in [
        ("header", "cut short"),
        ("#latents", "saves 41.5 nits"),
        ("#latents", "cough = yes in 75%"),
        ("#alternatives", "drops age → smoker"),
        ("#columns", "an identifier"),
        ("#partitions", "fever, off work"),
    ]:
        expect(page.locator(section)).to_contain_text(text)


def test_users_text_stays_text(opened):
    network = awkward_network()
    result = replace(
        clinic(),
        network=network,
        latents=(LatentEvidence(MARKUP, 1.0, tuple(AWKWARD[-4:])),),
        latent_posteriors=pd.DataFrame(),
        arc_probabilities={(MARKUP, AWKWARD[0]): 0.5},
        rankings=(Ranking((MARKUP,), (EquivalenceClass(1.0, ((AWKWARD[0], MARKUP),)),)),),
        partitions=(tuple(AWKWARD),),
        columns=tuple(Column(name, network[name].states, note=MARKUP) for name in AWKWARD),
        set_aside={MARKUP: MARKUP},
    )
    page = opened(result)
    page.locator("#search").fill("<img")
    page.keyboard.press("Enter")
    for section in ("#panel h3", "#latents", "#alternatives", "#columns", "#partitions"):
        expect(page.locator(section)).to_contain_text(MARKUP)
    expect(page.locator("#columns")).to_contain_text("{{ 7*7 }}")
    expect(page.locator("img")).to_have_count(0)


def test_is_usable_at_a_thousand_variables(opened):
    rng = np.random.default_rng(0)
    parents = {
        f"V{i}": [f"V{j}" for j in rng.choice(i, min(i, 11 if i == 999 else i % 3), replace=False)] for i in range(1000)
    }
    page = opened(with_tables(parents, dict.fromkeys(parents, "ab"), rng, latents=list(parents)[:100]))
    expect(page.locator(".card:visible")).to_have_count(12)
    page.get_by_text("And 88 more").click()
    expect(page.locator(".card:visible")).to_have_count(100)
    page.set_viewport_size({"width": 920, "height": 720})  # Too narrow to show the neighbours where they lie.
    page.locator("#search").fill("v999")
    page.keyboard.press("Enter")
    expect(page.locator("#panel tbody tr")).to_have_count(MAX_CELLS // 2)
    expect(page.locator("#panel")).to_contain_text("of 2048 rows")
    expect(page.locator(".node:visible")).to_have_count(12)
    neighbour = page.locator(".node:visible").first
    assert neighbour.bounding_box()["height"] > 18
    neighbour.click()
    expect(page.locator("#panel h3")).to_contain_text(parents["V999"][0])
