"""A study's figures between reruns, and the charts and tables that lead to their evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

import altair as alt
import pandas as pd
import streamlit as st

from core.corpora.collections import SAMPLE
from core.culture.studies import load_study, study_method
from core.records import DEFAULT_PROFILE, Profile
from core.report.export import to_csv, to_latex
from core.report.findings import findings
from core.report.terms import term_table
from core.report.vocabulary import MEASURES, Figures, readable
from core.report.vocabulary_marks import CLICKED
from core.validation.apply import apply_merges, validated_study, validation_version

from .downloads import download, table_downloads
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
    _ = figures.heaps
    return findings(figures)


def _fresh_key(name: str) -> str:
    """A new key after every click empties the selection, so the same mark can be clicked again."""
    return f"{name} {st.session_state.get('evidence clicks', 0)}"


def _open_evidence(series: str) -> None:
    st.session_state["clicked series"] = series
    st.session_state["evidence clicks"] = st.session_state.get("evidence clicks", 0) + 1


def series_chart(chart: alt.Chart | alt.LayerChart, name: str, description: str) -> None:
    """Clicking a mark opens the evidence of its series."""
    key = _fresh_key(name)

    def choose() -> None:
        for point in st.session_state[key].selection[CLICKED]:
            _open_evidence(point["series"])

    with st.container(key=name):
        st.altair_chart(chart, key=key, on_select=choose, selection_mode=CLICKED, alt=description)


def figure_table(shown: Shown, table: pd.DataFrame, names: Sequence[str], title: str) -> None:
    """Figures with their intervals. Clicking one opens the evidence of its series."""
    key = _fresh_key(f"{title} table")

    def choose() -> None:
        for position, _ in st.session_state[key].selection.cells:
            _open_evidence(table["series"].iloc[position])

    text = readable(table, names)
    st.dataframe(
        text,
        hide_index=True,
        column_config={
            MEASURES[name].label: st.column_config.TextColumn(
                help=MEASURES[name].meaning, alignment="right" if MEASURES[name].style else "left"
            )
            for name in names
        },
        key=key,
        on_select=choose,
        selection_mode="single-cell",
    )
    numbers = [f"{name}{end}" for name in names for end in ("", "_low", "_high")]
    exports(shown, table.filter(["model", "condition", *numbers]), text, title)


def exports(shown: Shown, numbers: pd.DataFrame, text: pd.DataFrame, title: str) -> None:
    """CSV to compute with and LaTeX to paste, both naming the profile."""
    profile, items = shown.figures.profile, shown.items
    file = f"{shown.name}-{title}-{profile}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{profile.capitalize()} profile, {items} items. Brackets are 95% intervals.")
        download("CSV", lambda: to_csv(numbers.assign(profile=profile, items=items)), f"{file}.csv")
        download(
            "LaTeX", lambda: to_latex(text.assign(Profile=profile, Items=items)), f"{file}.tex"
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
    made = {"series": series, "profile": shown.figures.profile, "items": shown.items}
    left, right = st.columns(2)
    with left:
        st.caption("The commonest terms, each with its sentences.")
        top = terms.head(SHOWN_ROWS)
        links = [shown.link(term=row.term, within=row.condition) for row in top.itertuples()]
        _linked(top[["term", "mentions", "texts", "density", "congruence"]], links)
        table_downloads(terms.assign(**made), f"{shown.name}-terms")
    with right:
        st.caption("The texts, flagged ones first.")
        links = [shown.link(record=number) for number in texts["record"].head(SHOWN_ROWS)]
        texts = texts[["story", "words", "mentions", "flags"]]
        _linked(texts.head(SHOWN_ROWS), links)
        table_downloads(texts.assign(**made), f"{shown.name}-texts")


def _linked(rows: pd.DataFrame, links: list[str]) -> None:
    score = st.column_config.NumberColumn(format="%.2f")
    link = st.column_config.LinkColumn("", display_text="Read", width=60)
    styles = {"link": link, "density": score, "congruence": score}
    rows = rows.assign(link=links)[["link", *rows.columns]]
    st.dataframe(rows, hide_index=True, column_config=styles, placeholder="–")
