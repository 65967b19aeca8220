"""A study's figures between reruns, and the charts and tables that lead to their evidence."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from core.corpora.collections import SAMPLE
from core.culture.studies import load_study, study_method
from core.records import DEFAULT_PROFILE, Profile
from core.report.findings import findings
from core.report.images import AnyChart
from core.report.terms import term_table
from core.report.vocabulary import MEASURES, Figures, readable
from core.report.vocabulary_marks import CLICKED
from core.validation.apply import apply_merges, validated_study, validation_version

from .layout import LINK, draw, tabulate
from .session import plain, workspace
from .studies import study_frames

SHOWN_ROWS = 500


@dataclass(frozen=True)
class Shown:
    """What a page shows: its figures, and the choices that they follow from."""

    name: str
    items: str
    figures: Figures

    @property
    def source_note(self) -> str:
        sample = study_method(workspace(), self.name).get("design", {}).get("corpus") == SAMPLE
        return "The sources are model-written tales, not a human baseline." if sample else ""

    @property
    def tags(self) -> dict[str, str]:
        return {"profile": self.figures.profile, "items": self.items}

    @property
    def tags_note(self) -> str:
        return f"{self.figures.profile.capitalize()} profile, {self.items} items."

    def file_name(self, title: str) -> str:
        return f"{self.name}-{title}-{self.figures.profile}"

    def link(self, **selection: object) -> str:
        """The Inspect page's address for a `term` or a `record` of this study."""
        query = {"study": self.name, "profile": self.figures.profile, **selection}
        return f"inspect?{urlencode(query)}"


def shown_study(name: str, version: str, profile: Profile, items: str = "raw") -> Shown:
    """Raw figures outlive new verdicts."""
    if items == "raw":
        return _raw(name, version, profile)
    return _validated(name, version, profile, validation_version(workspace()))


@st.cache_resource(max_entries=8, show_spinner=False)
def _raw(name: str, version: str, profile: Profile) -> Shown:
    return Shown(name, "raw", Figures(study_frames(name, version), profile))


@st.cache_resource(max_entries=2, show_spinner=False)
def _validated(name: str, version: str, profile: Profile, verdicts: str) -> Shown:
    study = validated_study(workspace(), load_study(workspace(), name))
    return Shown(name, "validated", Figures(apply_merges(workspace(), study), profile))


@st.cache_resource(max_entries=8, show_spinner=False)
def study_findings(name: str, version: str) -> tuple[str, str]:
    """Computes all that the Overview shows, so that a second caller waits for the first."""
    figures = shown_study(name, version, DEFAULT_PROFILE).figures
    _ = figures.series
    # The tests take as long as all the rest, and numpy lets them run on another core.
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: figures.tests)
        _ = figures.table, figures.heaps, figures.concentration
    return findings(figures)


def measure_picker(table: pd.DataFrame, names: Sequence[str]) -> str | None:
    """The chosen measure, shown with its meaning. None if no row has a value to draw."""
    with st.container(horizontal=True, vertical_alignment="center"):
        name = st.selectbox(
            "Measure", names, format_func=lambda name: MEASURES[name].label, width=230,
            key="measure", bind="query-params", label_visibility="collapsed",
        )  # fmt: skip
        st.markdown(MEASURES[name].meaning, width="stretch")
    if table[name].notna().any():
        return name
    st.info("This measure is undefined for every condition here.")
    return None


def _fresh_key(name: str) -> str:
    """A new key after every click empties the selection, so the same mark can be clicked again."""
    return f"{name} {st.session_state.get('evidence clicks', 0)}"


def _open_evidence(series: str) -> None:
    st.session_state["clicked series"] = series
    st.session_state["evidence clicks"] = st.session_state.get("evidence clicks", 0) + 1


def series_chart(shown: Shown, chart: AnyChart, name: str, alt: str, note: str = "") -> None:
    """Clicking a mark opens the evidence of its series."""
    key = _fresh_key(name)

    def choose() -> None:
        for point in st.session_state[key].selection[CLICKED]:
            _open_evidence(point["series"])

    with st.container(key=name):
        draw(
            chart,
            shown.file_name(name),
            alt,
            note,
            key=key,
            on_select=choose,
            selection_mode=CLICKED,
        )


def figure_table(shown: Shown, table: pd.DataFrame, names: Sequence[str], title: str) -> None:
    """Figures with their intervals. Clicking one opens the evidence of its series."""
    key = _fresh_key(f"{title} table")

    def choose() -> None:
        for position, _ in st.session_state[key].selection.cells:
            _open_evidence(table["series"].iloc[position])

    numbers = [f"{name}{end}" for name in names for end in ("", "_low", "_high")]
    tabulate(
        readable(table, names),
        shown.file_name(title),
        f"{shown.tags_note} Brackets are 95% intervals. Point at a heading for its meaning.",
        table.filter(["model", "condition", *numbers]),
        columns={
            measure.label: st.column_config.TextColumn(
                measure.label, help=measure.meaning, alignment="right" if measure.style else "left"
            )
            for measure in map(MEASURES.__getitem__, names)
        },
        tags=shown.tags,
        key=key,
        on_select=choose,
        selection_mode="single-cell",
    )


def evidence(shown: Shown) -> None:
    """The terms and texts behind the series that was just clicked, if any."""
    series = st.session_state.pop("clicked series", None)
    if series in set(shown.figures.series["series"]):
        st.dialog(f"Behind {plain(series)}", width="large")(_evidence)(shown, series)


def _evidence(shown: Shown, series: str) -> None:
    part = shown.figures.part(series)
    terms = term_table(part, shown.figures.profile)
    texts = part.records.assign(
        story=part.records["title"].mask(part.records["title"] == "", part.records["id"]),
        mentions=part.records["record"].map(part.mentions["record"].value_counts()),
    )
    texts["mentions"] = texts["mentions"].fillna(0).where(texts["analysed"])
    texts = texts.sort_values(["flags", "mentions"], ascending=False)
    tags = {"series": series, **shown.tags}
    left, right = st.columns(2)
    with left:
        st.caption("The commonest terms, each with its sentences.")
        top = terms.head(SHOWN_ROWS)
        links = [shown.link(term=row.term, within=row.condition) for row in top.itertuples()]
        top = top[["term", "mentions", "texts", "density", "congruence"]]
        _linked(top, links, f"{shown.name}-terms", terms, tags)
    with right:
        st.caption("The texts, flagged ones first.")
        links = [shown.link(record=number) for number in texts["record"].head(SHOWN_ROWS)]
        texts = texts[["story", "words", "mentions", "flags"]].astype({"mentions": "Int64"})
        _linked(texts.head(SHOWN_ROWS), links, f"{shown.name}-texts", texts, tags)


def _linked(
    rows: pd.DataFrame, links: list[str], name: str, data: pd.DataFrame, tags: dict[str, str]
) -> None:
    link = st.column_config.LinkColumn("", display_text="Read", width=60)
    rows = rows.assign(**{LINK: links})[[LINK, *rows.columns]]
    tabulate(rows, name, data=data, columns={LINK: link}, tags=tags)
