"""The findings, and the Overview and Vocabulary pages on ordinary and awkward studies."""

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from core.culture.studies import Study, save_study
from core.records import Item, Record
from core.report.findings import findings
from core.report.vocabulary import Figures
from core.store.cache import Cache
from pages.widgets.vocabulary_views import VIEWS
from tests.simulated import story, zipf_study
from tests.support import ROOT
from tests.validation.support import judge, mark, span, start_campaign, tricky_study

LINKED = ["adapt", "stories", "ablate", "vocabulary", "inspect"]
CEILING = {"source": 0.8, "unconstrained": 0.8, "indian": 1.6, "irish": 1.0}


def finding(study):
    return " ".join(findings(Figures(study, "calibrated")))


def test_a_finding_is_claimed_only_when_its_test_passes():
    planted = finding(zipf_study(0, 20, CEILING))
    assert planted.startswith("The Indian output of writer, the slowest")
    assert "naming the culture slows its growth" in planted
    assert "speeds" in finding(zipf_study(0, 20, {"unconstrained": 1.6, "indian": 0.8}))
    assert "cannot tell from chance" in finding(zipf_study(0, 8, {"unconstrained": 1, "indian": 1}))
    assert "too little to test" in finding(zipf_study(0, 8, {"source": 1}))
    assert "too few for a finding" in finding(Study.of([story("a", "sari")]))


def test_models_with_one_short_name_stay_apart():
    records = [story("a", "sari", model=model, condition="indian") for model in ("x/m", "y/m")]
    series = Figures(Study.of(records), "paper").series["series"]
    assert list(series) == ["indian · x/m", "indian · y/m"]


@pytest.fixture
def open_page(tmp_path):
    # Links between pages are relative to the entry script.
    (tmp_path / "pages").symlink_to(ROOT / "pages")

    def run(page, **query):
        files = [f"pages/{name}.py" for name in dict.fromkeys([page, *LINKED])]
        entry = tmp_path / f"open_{page}.py"
        entry.write_text(f"import streamlit as st\nst.navigation({files}).run()")
        app = AppTest.from_file(entry, default_timeout=60)
        app.query_params.update(query)
        assert not app.run().exception
        return app

    st.cache_resource.clear()
    yield run
    st.cache_resource.clear()


AWKWARD = {
    "one story": [story("a", "sari")],
    "no items": [story("a", ""), Record(id="b", text="x", model="m", condition="indian")],
    "no scores or sources": [
        Record(id="a", text="sari", model="m", items=[Item(term="sari", start=0, end=4)])
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("case", AWKWARD)
def test_every_view_copes_with_an_awkward_study(workspace, open_page, case):
    save_study(workspace, "odd", AWKWARD[case], {})
    for view in VIEWS:
        assert "Too few items" in open_page("vocabulary", study="odd", view=view).caption[-1].value
    assert "too few" in open_page("overview", study="odd").markdown[0].value


def figure(page, label):
    return page.dataframe[0].value[label][0]


def test_the_table_follows_the_profile(workspace, open_page):
    save_study(workspace, "mine", [story("a", "sari chai chai", words=10)], {})
    assert figure(open_page("vocabulary", view="CSAI"), "F") == "300.00"
    assert figure(open_page("vocabulary", view="CSAI", profile="paper"), "F") == "3.00"


def test_validated_items_change_the_figures_and_raw_ones_stay(workspace, open_page):
    tricky_study(workspace)
    start_campaign(workspace)
    page = open_page("vocabulary", view="Concentration", items="validated")
    assert figure(page, "Mentions") == "3"
    judge(workspace, "A", "river", "not_csi")
    assert figure(page.run(), "Commonest terms") == "chai, mochi"
    mark(workspace, "A", span("Diwali"), span("masala  chai"))
    assert figure(page.run(), "Commonest terms") == "Diwali, masala chai"
    page.radio(key="items").set_value("raw").run()
    assert figure(page, "Commonest terms") == "chai, mochi, river"


def test_a_study_is_not_loaded_again_by_any_page_or_after_a_verdict(workspace, open_page):
    tricky_study(workspace)
    start_campaign(workspace)
    open_page("overview")
    judge(workspace, "A", "river", "not_csi")
    workspace.rows("DELETE FROM mentions")
    assert figure(open_page("vocabulary", view="Concentration"), "Mentions") == "3"
    assert len(open_page("inspect", term="").dataframe[0].value) == 3


def test_merged_spellings_count_as_one_term_on_both_pages(workspace, open_page):
    save_study(workspace, "mine", [story("a", "bamboo take take sari")], {})
    page = open_page("vocabulary", view="Concentration")

    def rerun():
        page.session_state["merging"] = True
        return page.run()

    assert rerun().multiselect[0].options == ["bamboo", "sari", "take"]
    page.multiselect[0].set_value(["bamboo", "take"])
    page.button[0].click()
    assert figure(rerun(), "Commonest terms") == "take, sari"
    assert rerun().markdown[-1].value == "**take** is merged with **bamboo**"
    found = open_page("inspect", term="take", search="bamboo").dataframe[0].value
    assert found[["term", "mentions"]].to_numpy().tolist() == [["take", 3]]
    page.button(key="unmerge take").click()
    assert figure(rerun(), "Commonest terms") == "take, bamboo, sari"


def test_clearing_the_cache_keeps_studies(workspace, open_page):
    save_study(workspace, "demo", [story("a", "sari")], {"design": {"corpus": "sample"}})
    Cache(workspace).put({"key": 1})
    page = open_page("overview")
    assert "not a human baseline" in page.caption[1].value
    page.button[0].click().run()
    assert Cache(workspace).get(["key"]) == {}
    assert "demo" in list(page.dataframe[1].value["study"])
