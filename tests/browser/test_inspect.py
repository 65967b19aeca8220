import re

import pytest
from playwright.sync_api import expect

from core.culture.studies import save_study
from core.records import Record
from core.store.workspace import Workspace
from tests.inspected import AWKWARD_TERMS, MARKUP, place, small_study
from tests.support import App
from tests.validation.support import judge, start_campaign, tricky_study

WRAPPED = "A line of an old book, cut by its printer at a fixed width and\nnot by its author."
VERSE = "Green the leaves,\nred the rose."
LONG = Record(id="long", text=f"{WRAPPED}\n\n{VERSE}\n\n" + "They walked.\n\n" * 60 + "Then lefse.")


@pytest.fixture(scope="module")
def url(browser, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("inspect"))
    long = LONG.model_copy(update={"items": [place(LONG.text, "lefse", density=0.2)]})
    save_study(workspace, "small", [*small_study(), long], {})
    save_study(workspace, "newer", [Record(id="a", text="Rain.")], {})
    app = App("--workspace", workspace.folder)
    yield f"{app.url}/inspect?study=small"
    app.kill()


def selected(page):
    return page.locator("mark[aria-pressed=true]")


def test_an_item_leads_to_its_scores_and_on_to_its_other_uses(url, visit):
    page = visit(url)
    expect(page.locator(".passage")).to_contain_text(["A troll lived", "Asha poured"])
    expect(page.get_by_text("cut off")).to_be_visible()
    page.locator("mark", has_text="chai").first.click()
    for text in ["Density 0.80", "Congruence 0.60", "3.25", "-1.50", "Other uses in the study: 2"]:
        expect(page.get_by_text(text)).to_be_visible()

    page.locator(".passage", has_text="The fox").locator("mark").click()
    expect(page.get_by_text("Congruence 0.90", exact=True)).to_be_visible()
    expect(page).to_have_url(re.compile("record=3&at=14"))
    expect(selected(page)).to_have_text("Chai")
    page.go_back()
    expect(page.get_by_text("Congruence 0.60", exact=True)).to_be_visible()
    expect(selected(page)).to_have_text("chai")

    page.get_by_text("paper", exact=True).click()
    expect(page.get_by_text("Density 0.40")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Density 0.40")).to_be_visible()
    page.get_by_role("button", name="Provenance").last.click()
    expect(page.get_by_text("seed: 41")).to_be_visible()


def test_highlights_count_code_points_and_follow_the_keyboard(url, visit):
    page = visit(f"{url}&record=4")
    marks = page.locator("mark")
    expect(marks).to_have_count(len(AWKWARD_TERMS))
    assert marks.all_text_contents() == AWKWARD_TERMS
    marks.first.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Density 0.10")).to_be_visible()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Space")
    expect(page.get_by_text("Density 0.20")).to_be_visible()
    expect(selected(page)).to_have_text("baklava")


def test_markup_is_shown_as_typed(url, visit):
    page = visit(f"{url}&record=5&at=3")
    expect(page.locator(".passage")).to_have_text(f"So {MARKUP} and {MARKUP}.")
    expect(page.get_by_text("has no scores")).to_be_visible()
    typed = re.compile("\u2060?".join(map(re.escape, MARKUP)))
    expect(page.locator("strong")).to_have_text([typed, typed])
    expect(page.get_by_test_id("stMain").locator("b, img, .katex")).to_have_count(0)


@pytest.mark.slow
def test_a_judged_item_shows_its_verdicts(workspace, start_app, visit):
    tricky_study(workspace)
    start_campaign(workspace)
    judge(workspace, "A", "river", "not_csi", note="Everywhere")
    page = visit(f"{start_app().url}/inspect")
    expect(page.locator("mark[data-sign='✗']")).to_have_text("river")
    judge(workspace, "B", "river", "correct")
    page.locator("mark", has_text="river").click()
    expect(page.locator("mark[data-sign='≠']")).to_have_text("river")
    expect(page.get_by_text("not culture-specific. Everywhere")).to_be_visible()


@pytest.mark.slow
def test_a_link_scrolls_to_its_item_and_only_hard_wrapping_is_undone(url, visit):
    page = visit(f"{url}&record=6&at={LONG.text.index('lefse')}")
    expect(selected(page)).to_be_visible()
    page.wait_for_function(
        "box => box.scrollTop > 0", arg=page.locator(".passage").element_handle()
    )
    assert page.locator(".passage p").all_inner_texts()[:2] == [WRAPPED.replace("\n", " "), VERSE]


def test_a_point_leads_to_sentences_and_a_sentence_to_its_story(url, visit):
    page = visit(f"{url}&term=troll")
    expect(page.locator(".passage")).to_have_text("A troll lived by the fjord.")
    page.get_by_label(re.compile("term: chai;")).click()
    sentences = ["Asha poured chai.", "The fox drank Chai at noon.", "More chai came."]
    expect(page.locator(".passage")).to_have_text(sentences)
    page.get_by_role("button", name="The Kettle").last.click()
    expect(page.get_by_text("Congruence 0.30", exact=True)).to_be_visible()
    expect(page.locator(".passage").first).to_have_text("A troll lived by the fjord.")


@pytest.mark.slow
def test_a_searched_row_leads_to_sentences(url, visit):
    page = visit(url)
    page.get_by_role("tab", name="Terms").click()
    page.get_by_placeholder("A term or a category").fill("MOCHI")
    page.keyboard.press("Enter")
    expect(page.get_by_label(re.compile("term: "))).to_have_count(1)
    expect(page.locator("[role=gridcell]").first).to_have_text("mochi")
    page.get_by_test_id("stDataFrame").hover(position={"x": 40, "y": 52})
    page.get_by_test_id("stDataFrame").click(position={"x": 40, "y": 52}, delay=100)
    expect(page.locator("mark")).to_have_text("mochi")


@pytest.mark.slow
def test_the_pickers_change_the_texts_and_the_story(url, visit):
    page = visit(url)
    page.get_by_role("combobox", name="Compare up to").click()
    page.get_by_role("option", name="unconstrained").click()
    expect(page.locator(".passage")).to_contain_text(["A troll", "Asha", "A giant"])
    page.keyboard.press("Escape")
    page.get_by_role("combobox", name="Story").click()
    page.get_by_role("option", name="fox").click()
    expect(page.locator(".passage")).to_have_text(["The fox drank Chai at noon."])
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON Lines").click()
    lines = download.value.path().read_bytes().splitlines()
    assert [Record.model_validate_json(line) for line in lines[:6]] == small_study()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("small&record=99&at=x&texts=1,,-2", "does not have the text"),
        ("small&term=nothing", "does not use the term"),
        ("newer", "not analysed"),
        ("newer&term=", "No culture-specific item was found"),
    ],
)
def test_stale_links_and_empty_studies_say_so(url, visit, query, message):
    expect(visit(url.removesuffix("small") + query).get_by_text(message)).to_be_visible()
