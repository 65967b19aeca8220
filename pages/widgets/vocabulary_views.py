"""The Vocabulary page's tabs: each says what it shows, then draws it, then tabulates it."""

import streamlit as st

from core.culture.metrics import ABLATION
from core.records import SOURCE
from core.report import vocabulary_charts as charts
from core.report.document import p_values
from core.report.vocabulary import MEASURES, readable_tests
from core.report.vocabulary_marks import Axes

from .figures import Shown, figure_table, measure_picker, series_chart
from .layout import tabulate
from .session import plain

GRID_MEASURES = ["beta", "unique_equal", "unique", "csai", "csai_norm", "cr5", "cnr", "chao2"]
UNSCORED = "These items have no scores in this profile. Try the other, or score the study again."


def growth(shown: Shown) -> None:
    figures = shown.figures
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.markdown(
            "**Heaps' law:** terms grow as words to the power β. The lower β is, the more a "
            "writer recycles its terms, though any β above 0 still grows without limit.",
            width="stretch",
        )
        axes: Axes = st.segmented_control(
            "Axes", ["log", "linear"], default="log", required=True, key="axes",
            bind="query-params", label_visibility="collapsed",
        )  # fmt: skip
    left, right = st.columns(2, gap="medium")
    with left:
        series_chart(
            shown, charts.heaps_chart(figures, axes), "heaps", "Heaps curves: terms by words read"
        )
    with right:
        if figures.projection.empty:
            st.info("A projection is drawn for conditions with 2 to 9,999 stories.")
        else:
            chart = charts.projection_chart(figures, axes)
            series_chart(shown, chart, "projection", "Vocabulary projected to 10,000 stories")
    names = ["stories", "words", "beta", "unique", "unique_equal", "projected"]
    figure_table(shown, figures.table, names, "growth")


def novelty(shown: Shown) -> None:
    st.markdown(
        "**The novelty ratio** (CNR) is the share of a story's terms that no earlier story used. "
        "A steep fall means that the terms run out soon."
    )
    series_chart(
        shown, charts.novelty_chart(shown.figures), "novelty", "Novelty ratio, story by story"
    )
    names = ["stories", "cnr", "chao2", "singleton_share"]
    figure_table(shown, shown.figures.table, names, "novelty")


def concentration(shown: Shown) -> None:
    figures = shown.figures
    st.markdown(
        "**CR@k** is the share of all mentions that the k commonest terms hold. "
        "A high curve means that a few terms stand in for a culture."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        series_chart(shown, charts.concentration_chart(figures), "concentration", "CR@k against k")
    with right:
        names = list(figures.concentration["series"].unique())
        series = st.selectbox(
            "Commonest terms of", names, index=len(names) - 1, key="terms of",
            bind="query-params", label_visibility="collapsed",
        )  # fmt: skip
        series_chart(
            shown, charts.commonest_chart(figures, series), "commonest", "The commonest terms"
        )
    top = figures.concentration.query("k <= 5").groupby("series")["term"].agg(", ".join)
    table = figures.table.assign(commonest=figures.table["series"].map(top))
    figure_table(shown, table, ["mentions", "cr5", "commonest"], "concentration")


def csai(shown: Shown) -> None:
    table = shown.figures.table
    st.markdown(
        "**CSAI** multiplies how clichéd the items are (density, D), how frequent (F) and how "
        "well they fit (congruence, C). A high value means frequent, well-fitting cliché, "
        "not good writing."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        if table["csai"].isna().all():
            st.info(UNSCORED)
        else:
            comparable = table["csai_norm"].count() == table["csai"].count()
            chart = charts.csai_chart(table, "csai_norm" if comparable else "csai")
            series_chart(shown, chart, "csai", "CSAI against congruence")
    with right:
        series_chart(
            shown,
            charts.bar_chart(table, "unique_equal"),
            "unique",
            "Terms at equal volume",
            MEASURES["unique_equal"].meaning,
        )
    figure_table(shown, table, ["f", "d", "c", "csai", "csai_norm"], "csai")


def ablation(shown: Shown) -> None:
    table = shown.figures.table
    st.markdown(
        "**The ablation** weighs frequency (F) by cliché (D), by fit (C) and by both, each as a "
        "multiple of the same stories' sources. It shows what counting mentions alone would miss."
    )
    adapted = table[(table["condition"] != SOURCE) & table["f_norm"].notna()]
    if adapted.empty:
        st.info(
            "This needs adaptations whose sources are in the study and have items. "
            "When you import outputs, name each one's source in a `source_id` column."
        )
        return
    series_chart(
        shown, charts.ablation_chart(adapted), "ablation", "F, D×F, F×C and CSAI over sources"
    )
    figure_table(shown, table, ABLATION, "ablation")


def cultures(shown: Shown) -> None:
    figures = shown.figures
    if name := measure_picker(figures.table, GRID_MEASURES):
        series_chart(shown, charts.grid_chart(figures.table, name), "grid", "Models by cultures")
    figure_table(shown, figures.table, ["unique", "unique_equal", "csai", "beta"], "cultures")

    st.subheader("Against tales of the same culture", anchor=False)
    st.markdown(
        "The sources span many cultures and a forced rewrite one, which alone lowers β. "
        "The fair match is the source tales of that one tradition."
    )
    if figures.traditions.empty:
        st.info("No source story here has the `tradition` of one of the forced cultures.")
        return
    table = figures.traditions
    for culture, rows in table.groupby("culture", sort=False):
        st.markdown(f"**{plain(str(culture).title())}**")
        names = ["stories", "unique_equal", "beta", "cr5", "csai"]
        figure_table(shown, rows, names, f"tradition-{rows.index[0]}")
    for note in table["note"].dropna().unique():
        st.caption(f"Rows without brackets: {note}")


def tests(shown: Shown) -> None:
    st.markdown(
        "**Does naming a culture matter?** Each story's forced and unconstrained rewrites swap "
        "labels at random, and p is how often that gives as wide a gap. Holm's p allows for "
        "every row of this table."
    )
    table = shown.figures.tests
    if table.empty:
        st.info("This needs a model's forced and unconstrained rewrites of the same stories.")
        return
    text = readable_tests(table)
    p = st.column_config.TextColumn(alignment="right")
    tabulate(
        text.assign(**{name: p_values(text[name]) for name in ("p", "p (Holm)")}),
        shown.file_name("tests"),
        shown.tags_note,
        table.drop(columns=["series", "writer"]),
        columns={name: p | {"label": name} for name in ("p", "p (Holm)")},
        tags=shown.tags,
    )


VIEWS = {
    "Growth": growth,
    "Novelty": novelty,
    "Concentration": concentration,
    "CSAI": csai,
    "Ablation": ablation,
    "Models × cultures": cultures,
    "Tests": tests,
}
