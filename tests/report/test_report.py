"""The report, comparisons, and renaming and deleting studies."""

import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import altair as alt
import pandas as pd
import pytest
from PIL import Image

from core.culture.metrics import metrics_table
from core.culture.studies import list_studies, load_study, rename_study, save_study
from core.errors import LorelensError
from core.neurons.prompt import load_prompt
from core.report.comparison import compare_studies, comparison_warnings
from core.report.contents import report_html
from core.report.images import to_png, to_svg
from core.report.validation_sections import study_campaigns
from core.store.cache import digest
from core.validation.campaigns import load_plan
from core.validation.verdicts import load_verdicts
from tests.reasoning.test_effects import benchmark
from tests.report.reported import MARKUP, READER, save_two_studies
from tests.simulated import story
from tests.validation.support import TRICKY, judge, placed, start_campaign, tricky_study


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(html)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, value in attributes if not value.startswith("#")}

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() else []


def test_the_report_is_of_the_newest_study_and_holds_text_as_text(workspace, lorelens):
    save_two_studies(workspace, MARKUP)
    html = lorelens("report").stdout
    page = Page(html)

    assert f"Study: {MARKUP}" in page.texts and "Study: tales" not in page.texts
    assert page.tags.count("svg") == 5
    assert not {"script", "link", "img"} & set(page.tags)
    assert not {"src", "href", "xlink:href"} & page.attributes
    assert "Writer writer feed42 endpoint – seed 7" in page.text
    assert "Extraction org/reader abc123 local bfloat16" in page.text
    assert "Move {story} to <Japan>." in page.texts
    assert "sk-never-shown" not in html and "private.example" not in html
    assert "no study named 'lost'" in lorelens("report", "--study", "lost", fails=True).stderr


def test_a_new_workspace_reports_the_demo(lorelens, tmp_path):
    lorelens("report", "--include", "studies", "neurons", "-o", tmp_path / "report.html")
    text = Page((tmp_path / "report.html").read_text(encoding="utf-8")).text
    assert "not a human baseline" in text and "This set ships with Lorelens." in text
    assert "Of 8 paired tests" in text
    assert "for the Japanese cultural context. Move it to Japan" in text


def test_validation_is_reported_only_for_the_study_that_was_judged(workspace):
    tricky_study(workspace)
    start_campaign(workspace, annotators=["Ann"], passages=0, terms=0)
    for surface, verdict in {"mochi": "correct", "river": "not_csi", "chai": "correct"}.items():
        judge(workspace, "Ann", surface, verdict)

    text = Page(report_html(workspace, ["study"], [], "paper")).text
    assert "all 0.67 (" in text and "3 of the 3 verdicts are in" in text and "Ann " not in text
    assert "indian 1 17 2 2" in Page(report_html(workspace, ["study"], [], "paper", True)).text

    save_study(workspace, "study", [placed("a", TRICKY, "Diwali")], {})
    assert study_campaigns(workspace, "study") == []


def test_benchmarks_are_reported_without_a_study(workspace):
    with pytest.raises(LorelensError, match="nothing to report"):
        report_html(workspace, [], ["benchmarks"], "paper")
    run = benchmark(("fr", "es"))
    run.provenance = READER | {"prompt_hash": digest(load_prompt())}
    workspace.rows("INSERT INTO benchmarks (name, result) VALUES ('b', ?)", [run.model_dump_json()])

    text = Page(report_html(workspace, [], ["benchmarks"], "paper")).text
    # Wilson's interval for 1 of 6.
    assert "French masked 6 17 (3 to 56)" in text
    assert "Experts org/reader abc123" in text and "Experts solve a problem together." in text


def test_compared_studies_keep_their_own_figures_and_share_a_volume(workspace, lorelens):
    save_two_studies(workspace)
    done = lorelens("compare", "rewrites", "tales", "--json")
    rows = pd.DataFrame(done.json()["figures"])

    columns = ["mentions", "beta", "beta_low", "csai_norm", "csai_norm_high"]
    for name in ("rewrites", "tales"):
        alone = metrics_table(load_study(workspace, name), "calibrated")
        assert rows[rows["study"] == name][columns].to_numpy(float) == pytest.approx(
            alone[columns].to_numpy(float), nan_ok=True
        )
    assert set(rows["equal_words"]) == {100}
    tales, forced = done.json()["traditions"]
    assert [tales[key] for key in ("study", "model", "stories", "unique")] == ["tales", None, 6, 7]
    assert [forced[key] for key in ("study", "model", "equal_words")] == ["rewrites", "writer", 60]
    assert "extracted differently (precision)" in done.stderr
    assert "two or more" in lorelens("compare", "tales", "tales", fails=True).stderr


def test_a_tale_in_two_studies_stands_for_its_tradition_once(workspace):
    save_two_studies(workspace, precision="bfloat16")
    again = [story(f"tale {n}", f"kimono own{n}", tradition="Japanese") for n in range(5)]
    save_study(workspace, "few", [*again, story("new", "obi", tradition="japanese")], {})
    compared = compare_studies(workspace, ["few", "rewrites", "tales"], "paper")

    assert list(compared.traditions["series"]) == ["source · tales", "japanese · rewrites"]
    assert comparison_warnings(workspace, ["rewrites", "tales"], "paper") == []
    assert "source · few" in Page(report_html(workspace, ["few", "tales"], [], "paper")).texts


def test_campaigns_follow_a_renamed_study_and_outlive_a_deleted_one(workspace, lorelens):
    tricky_study(workspace)
    save_two_studies(workspace)
    start_campaign(workspace)
    judge(workspace, "A", "mochi", "correct")
    for taken, cause in {"tales": "already a study", " ": "1 to 100 characters"}.items():
        with pytest.raises(LorelensError, match=cause):
            rename_study(workspace, "study", taken)

    lorelens("studies", "--rename", "study", MARKUP)
    assert load_plan(workspace, "Pilot").study == MARKUP
    assert len(load_study(workspace, MARKUP).mentions) == 3

    lorelens("studies", "--delete", MARKUP)
    judge(workspace, "A", "river", "not_csi")
    assert set(list_studies(workspace)["study"]) == {"tales", "rewrites"}
    assert [verdict.surface for verdict in load_verdicts(workspace)] == ["mochi", "river"]


def test_a_chart_of_any_size_and_text_becomes_an_image():
    label = "<b>&\x01\\b" + "🪔" * 24
    frame = pd.DataFrame({"x": range(6000), "name": label})
    chart = alt.Chart(frame).mark_bar().encode(x="max(x)", y="name")
    texts = [node.text for node in ElementTree.fromstring(to_svg(chart)).iter()]
    assert label.replace("\x01", " ") in texts and "6,000" in texts
    assert Image.open(io.BytesIO(to_png(chart))).width == pytest.approx(3 * 680, rel=0.03)
