"""The page in a browser, from a file to an effect."""

import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from mbsplit.formats import archive
from mbsplit.knowledge import Knowledge, Latent
from mbsplit.ui.store import Store
from tests.mixed_models import survey
from tests.models import AWKWARD, clinic, with_tables
from tests.report.browser import NARROW, PATIENCE, WIDE, downloaded, overflows, serious_faults
from tests.service.helpers import background, free_port
from tests.ui.helpers import (
    EFFECT,
    await_result,
    estimate,
    open_file,
    put_in_tiers,
    settled,
    start_run,
    tangle,
    trial,
)

MARKUP = AWKWARD[-3]


@pytest.fixture(scope="module")
def cluster():
    """The address of a Ray cluster of one node, on loopback."""
    dashboard = free_port()
    ports = [f"--{name}port={free_port()}" for name in ("", "dashboard-agent-listen-", "ray-client-server-")]
    settings = [f"--dashboard-port={dashboard}", "--num-cpus=1", f"--object-store-memory={2**27}", *ports]
    with background(
        [sys.executable, "-u", "cluster_configs/one_machine.py", *settings], stdout=subprocess.PIPE
    ) as head:
        assert any("Ray runtime started" in line for line in head.stdout)
        yield f"http://127.0.0.1:{dashboard}"


def choose_cluster(page, address):
    page.get_by_role("link", name="3 Learn").click()
    page.get_by_label("On a Ray cluster").check()
    page.get_by_label("Address").fill(address)


def state(page, variable, name):
    monitor = page.locator(".monitor", has=page.get_by_role("heading", name=variable))
    return monitor.locator(".state", has=page.get_by_text(name, exact=True))


def chance(page, variable, name):
    settled(page)
    return int(state(page, variable, name).locator("> span").last.text_content().removesuffix("%")) / 100


@pytest.mark.parametrize("on_cluster", [False, True])
def test_from_a_file_to_an_effect(page, request, on_cluster):
    open_file(page, "trial.csv", trial())
    page.get_by_label("Change: ward's coin").click()
    page.get_by_label("Read it as").select_option("Leave out")
    expect(page.locator("#facts")).to_have_text("2,000 rows · 3 variables · 1 set aside")
    put_in_tiers(page, "frail", "pill", "recovered")
    page.get_by_role("link", name="3 Learn").click()
    page.locator("[name=latents]").uncheck()
    if on_cluster:
        choose_cluster(page, request.getfixturevalue("cluster"))
    start_run(page)
    await_result(page)
    expect(page.locator("h1")).to_contain_text("trial.csv")
    expect(page.locator("#latents")).to_contain_text("not sought")

    untreated = {}
    for mode in ("Observe", "Intervene"):
        page.get_by_label(mode).check()
        state(page, "pill", "no").click()
        untreated[mode] = chance(page, "frail", "yes"), chance(page, "recovered", "yes")
    assert untreated == {
        "Observe": pytest.approx((0.2, 0.5), abs=0.05),
        "Intervene": pytest.approx((0.5, 0.35), abs=0.05),
    }

    _, low, high = estimate(page, "pill", "recovered")
    assert 0.15 < low < EFFECT < high < 0.45
    result = archive.loads(downloaded(page, page.get_by_role("link", name="The whole result")).read_bytes())
    assert set(result.network.arcs) == {("frail", "pill"), ("frail", "recovered"), ("pill", "recovered")}
    expect(page.locator("#recipes pre").first).to_contain_text("mbsplit submit" if on_cluster else "mbsplit learn")


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_stop_keeps_the_best_so_far_and_a_restart_loses_no_run(page, server, request, on_cluster):
    """The server is restarted while the cluster works, and after the local run."""

    def come_back():
        page.goto("about:blank")
        server.restart()
        page.goto(server.url)
        page.get_by_role("link", name="Run 1").first.click()

    open_file(page, "tangle.csv", tangle())
    if on_cluster:
        choose_cluster(page, request.getfixturevalue("cluster"))
    start_run(page, effort=100)
    expect(page.locator("#stages .past").first).to_be_visible(timeout=PATIENCE)
    if on_cluster:
        come_back()
    page.get_by_role("button", name="Stop, and keep").click()
    await_result(page)
    if not on_cluster:
        come_back()
    expect(page.locator("header")).to_contain_text("cut short")
    expect(page.locator("header")).to_contain_text("80 observed variables")


def test_a_bad_file_gets_its_message_and_the_settings_are_kept(page):
    open_file(page, "trial.csv", trial(50))
    put_in_tiers(page, "frail", "pill")
    settled(page)
    open_file(page, "broken.csv", b"frail,frail\nyes,no\nno,yes\n")
    expect(page.get_by_role("alert")).to_have_text("broken.csv: columns 1 and 2 are both named 'frail'")
    page.get_by_label("Header row").fill("none")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("“Header row” must be a whole number")
    open_file(page, "mended.csv", trial(50))
    page.get_by_label("Header row").fill("1")
    page.keyboard.press("Tab")
    expect(page.locator("#fault")).to_be_empty()
    page.get_by_role("link", name="2 What you know").click()
    expect(page.locator("#tiers .chip")).to_have_text(["frail×", "pill×"])


def test_a_question_about_a_column_is_answered_in_the_page(page):
    open_file(page, "counts.csv", b"a,b,Freq\nx,u,30\nx,v,12\ny,u,7\ny,v,51\n")
    expect(page.get_by_role("alert")).to_contain_text("choose “Counts” for 'Freq'")
    page.get_by_label("Change: Freq").click()
    page.get_by_label("Read it as").select_option("Counts")
    expect(page.locator(".distribution").first).to_have_text("y 58%, x 42%")


def test_what_is_known_is_stated_by_clicking_and_users_text_stays_text(page, server):
    open_file(page, "known.csv", trial(50).rename(columns={"frail": MARKUP, "ward's coin": "constructor"}))
    page.get_by_role("link", name="2 What you know").click()
    known = {"name": "k.txt", "mimeType": "text/plain", "buffer": b"arcs { pill -> recovered 0.9; }"}
    page.locator("#knowledge-file").set_input_files(known)
    expect(page.locator("#arc-list")).to_contain_text("pill may cause recovered (90%)")
    put_in_tiers(page, MARKUP, "constructor", "pill")
    page.get_by_label("No arcs within it").nth(2).check()
    page.get_by_label("Remove tier 2").click()
    for name, choice in {"parent": "constructor", "rule": "forbidden", "child": "pill"}.items():
        page.locator(f"#arc-form [name={name}]").select_option(choice)
    page.get_by_role("button", name="Add arc").click()
    page.get_by_label("Name of a latent").fill("grit")
    page.keyboard.press("Enter")
    for child in ("pill", "recovered"):
        expect(page.get_by_role("alert")).to_contain_text("at least two children")
        page.get_by_label("Effects of grit", exact=True).select_option(child)
        page.get_by_label("Add to the effects of grit").click()
    settled(page)
    expect(page.locator("#fault")).to_be_empty()
    expect(page.locator("main img")).to_have_count(0)
    assert Store(server.folder).uploads()[0].settings.known() == Knowledge(
        tiers=[MARKUP, "pill"],
        closed_tiers=[1],
        forbidden=[("constructor", "pill")],
        probabilities={("pill", "recovered"): 0.9},
        latents=[Latent("grit", ["pill", "recovered"])],
    )


def test_a_named_latent_keeps_its_names_until_the_model_is_deleted(page):
    open_file(page, "clinic.mbsplit", archive.dumps(clinic()))
    page.get_by_role("button", name="Name it").click()
    page.get_by_label("Name of the latent").fill("flu")
    page.get_by_label("Name of state 2").fill("ill")
    with page.expect_event("load"):
        page.keyboard.press("Enter")
    expect(page.locator(".node", has_text="flu")).to_be_visible()
    page.locator(".monitor.latent .state", has_text="ill").click()
    assert chance(page, "fever", "yes") == 0.6
    page.get_by_role("link", name="mbsplit", exact=True).click()
    page.get_by_label("Delete clinic.mbsplit").click()
    expect(page.get_by_role("link", name="clinic.mbsplit")).to_have_count(0)


def test_a_typed_number_and_a_traits_level_move_the_others(page):
    open_file(page, "survey.mbsplit", archive.dumps(survey()))
    page.get_by_label("Intervene").check()
    page.get_by_label("A value of age").fill("sixty")
    page.keyboard.press("Enter")
    expect(page.locator("#what-if-fault")).to_contain_text("give a number")
    page.get_by_label("A value of age").fill("60")
    page.keyboard.press("Enter")
    page.locator(".levels").get_by_role("button", name="high").click()
    assert chance(page, "q1", "high") > 0.7
    income = page.locator(".monitor", has_text="income").locator(".average b").text_content()
    assert float(income) == pytest.approx(300 + 2.5 * 20 + 0.3 * 10 - 0.7 * 10, abs=2)


def test_is_usable_at_a_thousand_variables(page, tmp_path):
    open_file(page, "wide.csv", tangle(1000, 30))
    expect(page.locator("#column-list > li")).to_have_count(50)
    page.get_by_label("Find a column").fill("v999")
    expect(page.locator("#column-list b")).to_have_text(["V999"])
    page.get_by_role("link", name="2 What you know").click()
    page.locator("#pool-filter").fill("v99")
    page.get_by_role("button", name="Put all in tier 1").click()
    expect(page.locator("#tiers .chip")).to_have_count(11)

    parents = {f"V{i}": [f"V{(i - 1) // 2}"] * (i > 0) for i in range(1000)}
    network = with_tables(parents, dict.fromkeys(parents, "ab"), np.random.default_rng(0))
    network.save(tmp_path / "wide.bif")
    open_file(page, "wide.bif", (tmp_path / "wide.bif").read_bytes())
    page.locator("#search").fill("v999")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="What if…").click()
    state(page, "V999", "b").click()
    expect(page.locator(".monitor")).to_have_count(24)
    assert chance(page, "V499", "a") == pytest.approx(network.query("V499", given={"V999": "b"})["a"], abs=0.005)


def test_every_screen_fits_a_phone_and_axe_finds_nothing_serious(page, server):
    def check():
        settled(page)
        assert serious_faults(page) == []
        page.set_viewport_size(NARROW)
        assert not overflows(page)
        page.set_viewport_size(WIDE)

    long = "x" * 90
    open_file(page, f"{long}.csv", trial(400).assign(**{long: np.arange(400) % 70 / 7}))
    page.get_by_label("Change: pill").click()
    page.get_by_text("How the file is read").click()
    check()
    put_in_tiers(page, long, "frail")
    page.get_by_label("Name of a latent").fill(long.upper())
    page.keyboard.press("Enter")
    check()
    page.get_by_label(f"Remove {long.upper()}", exact=True).click()
    choose_cluster(page, "nowhere")
    check()
    start_run(page)
    expect(page.get_by_role("alert")).to_contain_text("nowhere")
    check()
    page.get_by_role("link", name="Back to the settings").click()
    page.get_by_label("On this computer").check()
    start_run(page, effort=0.1)
    await_result(page)
    state(page, "pill", "no").click()
    estimate(page, "pill", "recovered")
    check()
    page.goto(server.url)
    check()
    page.context.clear_cookies()
    page.reload()
    expect(page.get_by_label("Token")).to_be_visible()
    check()
