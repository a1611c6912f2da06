import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from mbsplit.model.result import EquivalenceClass, LatentEvidence, Ranking
from mbsplit.model.table import Column
from mbsplit.report.content import MAX_CELLS
from tests.mixed_models import survey, wide_logit
from tests.models import AWKWARD, awkward_network, clinic, from_arcs, with_tables
from tests.report.browser import NARROW, QUESTIONS, WIDE, downloaded, overflows, serious_faults

MARKUP = AWKWARD[-3]


def choose(page, name):
    page.locator("#search").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text(name)


def view_of(page):
    return [float(number) for number in page.locator("#canvas > svg").get_attribute("viewBox").split()]


def test_a_click_shows_the_table_and_the_neighbourhood(opened):
    page = opened(clinic())
    page.locator(".node", has_text="cough").click()
    expect(page.locator(".chances tbody tr").nth(1).locator("span, td")).to_have_text(["no", "s2", "0.300", "0.700"])
    expect(page.locator(".node.near text")).to_have_count(3)
    page.locator("#panel").get_by_role("link", name="smoker").click()
    expect(page.locator("#panel h2")).to_have_text("smoker")
    page.go_back()
    expect(page.locator("#panel h2")).to_have_text("cough")
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".near")).to_have_count(0)


def test_an_open_arc_is_neither_parent_nor_child_and_its_figures_are_labelled(opened):
    page = opened(clinic())
    choose(page, "age")
    expect(page.locator(".links :is(th, td)")).to_have_text(
        [
            "Direction open",
            "Strength",
            "Link exists",
            "Points this way",
            "to smoker",
            re.compile(r"0\.2\d"),
            "63%",
            "60%",
        ]
    )
    expect(page.get_by_text("turned round fits the data equally well, so either variable")).to_be_visible()


def test_a_latents_card_keeps_open_arcs_from_its_children(opened):
    page = opened(from_arcs("HA HC BC", latents="H"))
    expect(page.locator(".card dl > *")).to_contain_text(["Children", "C", "Direction open", "A (each may be its"])


def test_doubts_are_told_in_words_and_a_panel_lists_plausible_missing_arcs(opened):
    page = opened(clinic())
    expect(page.get_by_role("region", name="Links in doubt").locator("tbody tr")).to_contain_text(
        ["age → smoker Drawn, but may not be there", "cough → off work Not drawn, but may be there"]
    )
    expect(page.locator("#doubts")).not_to_contain_text("as drawn")
    choose(page, "off work")
    expect(page.locator(".links", has_text="Not drawn, but plausible")).to_contain_text("from cough13%")


@pytest.mark.parametrize("size", [WIDE, NARROW])
def test_long_names_push_nothing_out_of_view(opened, size):
    long = "x" * 150
    parents = {long: [], QUESTIONS[0]: [long], QUESTIONS[1]: [long, QUESTIONS[0]]}
    states = dict.fromkeys(parents, ("Never, as far as I can remember", "y" * 60))
    page = opened(with_tables(parents, states, np.random.default_rng(0), latents=[long]), size)
    choose(page, QUESTIONS[1])
    assert not overflows(page)
    table, last = page.locator(".chances").bounding_box(), page.locator(".chances td").nth(1).bounding_box()
    assert last["x"] + last["width"] <= table["x"] + table["width"] <= size["width"]


def test_a_scrolled_table_keeps_its_headings_and_says_what_the_states_mean(opened):
    states = {"H": [f"s{i}" for i in range(1, 12)], "A": "abcdef", "B": "ab"}
    page = opened(with_tables({"H": [], "A": ["H"], "B": ["H", "A"]}, states, np.random.default_rng(0), latents="H"))
    choose(page, "B")
    page.locator(".chances").evaluate("table => table.scrollTop = 900")
    heading, table = page.locator(".chances thead th").last.bounding_box(), page.locator(".chances").bounding_box()
    assert heading["y"] == pytest.approx(table["y"], abs=2)
    expect(page.locator(".meanings dd")).to_have_count(11)
    expect(page.locator(".meanings")).to_contain_text("A = ")


def test_a_latent_and_its_states_can_be_named_and_a_copy_keeps_the_names(opened):
    page = opened(clinic())
    page.get_by_role("button", name="Name it").click()
    for name, fault in [("fever", "already called"), (MARKUP, "Each state needs a name of its own")]:
        page.get_by_label("Name of the latent").fill(name)
        page.get_by_label("Name of state 1").fill("s2" if name == MARKUP else "well")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(fault)
    page.get_by_label("Name of state 1").fill("well")
    page.get_by_label("Name of state 2").fill("ill")
    page.keyboard.press("Enter")
    page = opened(downloaded(page, page.get_by_role("button", name="Save a copy")).read_bytes())
    choose(page, "cough")
    expect(page.locator(".chances tbody tr").nth(1)).to_contain_text("ill")
    expect(page.locator(".card h3 a")).to_have_text(MARKUP)
    assert "H1" not in page.locator("main").text_content()
    expect(page.locator("img")).to_have_count(0)


def test_print_holds_the_drawing_the_panel_and_every_closed_group(opened):
    page = opened(clinic())
    folded = page.locator("details table, details ul")
    expect(folded.locator("visible=true")).to_have_count(0)
    page.emulate_media(media="print")
    expect(page.locator("#side")).to_be_hidden()
    expect(page.locator(".node:visible")).to_have_count(7)
    assert folded.evaluate_all("parts => parts.map(part => part.checkVisibility())") == [True] * 3
    page.evaluate("location.hash = '#v4'")
    expect(page.locator(".chances")).to_be_visible()
    assert page.locator("#panel").evaluate("panel => panel.scrollHeight <= panel.clientHeight")


def test_saves_a_picture_with_its_legend(opened):
    page = opened(clinic())
    picture = Image.open(downloaded(page, page.get_by_role("button", name="Save PNG")))
    assert picture.width > 1200
    assert (0xFD, 0xEB, 0xD3) in {colour for _, colour in picture.convert("RGB").getcolors(2**24)}  # The latent's.
    choose(page, "off work")
    saved = ElementTree.parse(downloaded(page, page.get_by_role("button", name="Save SVG")))
    shown = {text.text for text in saved.findall(".//{*}text")}
    assert {"fever", "off work", "latent: not in the table"} < shown
    assert "age" not in shown


def test_on_a_phone_no_button_covers_the_drawing_and_a_pinch_zooms(opened):
    page = opened(clinic(), NARROW)
    canvas, controls = page.locator("#canvas").bounding_box(), page.locator("#zoom-in").bounding_box()
    assert controls["y"] + controls["height"] <= canvas["y"]
    before, touch, y = view_of(page), page.context.new_cdp_session(page), canvas["y"] + 100
    for kind, reach in [("touchStart", 40), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 80)]:
        fingers = [{"id": 0, "x": 195 - reach, "y": y}, {"id": 1, "x": 195 + reach, "y": y}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert view_of(page)[2] == pytest.approx(before[2] / 2, rel=0.05)


def test_the_keyboard_moves_the_drawing_and_keeps_its_place(opened):
    page = opened(clinic())
    left, _, width, _ = view_of(page)
    page.locator("#canvas").press("ArrowRight")
    assert view_of(page)[0] > left
    page.keyboard.press("+")
    assert view_of(page)[2] < width
    for key in ("Tab", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#panel h2")).to_have_text("age")
    expect(page.locator("#panel h2")).to_be_focused()


def test_search_finds_a_column_that_was_set_aside(opened):
    page = opened(clinic())
    page.locator("#search").fill("patient")
    expect(page.locator(".matches li > *")).to_have_text(["patient", "set aside: an identifier"])


def test_tells_the_whole_result(opened):
    page = opened(replace(clinic(), finished=False))
    for section, text in [
        ("header", "cut short"),
        ("#latents", "saves 41.5 nits"),
        ("#latents", "cough = yes 75% against"),
        ("#doubts", "drops age → smoker"),
        ("#columns", "an identifier"),
        ("#partitions", "fever, off work"),
    ]:
        expect(page.locator(section)).to_contain_text(text)


def test_names_the_file_and_the_weights_and_says_if_latents_were_not_sought(opened):
    bare = {"network": from_arcs("AB"), "latents": (), "arc_probabilities": {}, "rankings": (), "runners_up": ()}
    page = opened(replace(survey(), **bare, source="people.csv", latents_sought=False))
    for text in ("people.csv", "2 rows, weighted by n, which count for 40 cases", "latents not sought", "came late"):
        expect(page.locator("header")).to_contain_text(text)
    expect(page.locator("#latents")).to_contain_text("not sought in this run")


def test_shows_traits_numbers_signs_and_what_came_close(opened):
    result = survey()
    page = opened(result)
    expect(page.locator(".loadings tbody tr")).to_have_text(
        [re.compile(rf"{q}\s+[{sign}]0") for q, sign in zip(("q1", "q3", "q2"), "+−+", strict=True)]
    )
    expect(page.locator("#latents")).to_contain_text("2 classes (60%, 40%) behind q1, q2, q3 in place of H1")
    expect(page.locator("#doubts summary")).to_contain_text(["1 arc whose direction rests on the form", "4 pairs"])
    expect(page.locator("#legend")).to_contain_text("lowers")
    choose(page, "income")
    expect(page.locator("#described")).to_have_text(result.network.describe("income"))
    expect(page.locator(".links tbody tr")).to_have_text([re.compile(r"age\+0\.5"), re.compile(r"smoker−0\.\d")])
    expect(page.locator(".chances")).to_have_count(0)
    choose(page, "q1")
    page.get_by_role("button", name="Name it").click()
    page.get_by_label("Name of the latent").fill("calm")
    page.keyboard.press("Enter")
    expect(page.locator("#described")).to_contain_text("standard deviation of calm")
    expect(page.locator(".chances tbody th").first).to_have_text("−3.5 sd")


def test_a_family_too_wide_for_a_table_is_told_in_words(opened):
    page = opened(wide_logit(40, 0))
    choose(page, "y0")
    expect(page.locator("#described")).to_contain_text("A logit")


def test_axe_finds_nothing_serious(opened):
    assert serious_faults(opened(survey())) == []
    page = opened(replace(clinic(), finished=False))
    choose(page, "smoker")
    page.get_by_role("button", name="Name it").click()
    page.locator("details").evaluate_all("groups => groups.forEach(group => group.open = true)")
    assert serious_faults(page) == []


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
    for section in ("#panel h2", "#latents", "#doubts", "#columns", "#partitions"):
        expect(page.locator(section)).to_contain_text(MARKUP)
    expect(page.locator("#columns")).to_contain_text("{{ 7*7 }}")
    expect(page.locator("img")).to_have_count(0)


def test_is_usable_at_a_thousand_variables(opened):
    rng = np.random.default_rng(0)
    parents = {
        f"V{i}": [f"V{j}" for j in rng.choice(i, min(i, 11 if i == 999 else i % 3), replace=False)] for i in range(1000)
    }
    page = opened(with_tables(parents, dict.fromkeys(parents, "ab"), rng, latents=list(parents)[:100]))
    page.locator("#search").focus()
    stops = 0
    while not page.evaluate("document.activeElement.closest('.card') !== null"):
        page.keyboard.press("Tab")
        stops += 1
    assert stops <= 4
    expect(page.locator(".card:visible")).to_have_count(12)
    page.get_by_text("And 88 more").click()
    expect(page.locator(".card:visible")).to_have_count(100)
    page.set_viewport_size({"width": 920, "height": 720})  # Too narrow to show the neighbours where they lie.
    page.locator("#search").fill("v999")
    page.keyboard.press("Enter")
    expect(page.locator(".chances tbody tr")).to_have_count(MAX_CELLS // 2)
    expect(page.locator("#panel")).to_contain_text("of 2048 rows")
    expect(page.locator(".node:visible")).to_have_count(12)
    neighbour = page.locator(".node:visible").first
    assert neighbour.bounding_box()["height"] > 18
    neighbour.click()
    expect(page.locator("#panel h2")).to_contain_text(parents["V999"][0])
