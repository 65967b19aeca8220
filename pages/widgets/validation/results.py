"""A campaign's estimates, agreement and progress."""

from collections.abc import Callable
from functools import partial

import altair as alt
import pandas as pd
import streamlit as st

from core.report.colours import colour_scale
from core.validation.apply import validation_version
from core.validation.campaigns import Plan
from core.validation.estimates import MEASURES
from core.validation.results import campaign_results

from ..layout import draw, show_tabs, tabulate
from ..passage import VERDICTS
from ..session import workspace
from .desk import KIND_LABELS

QUESTIONS = KIND_LABELS | {"cliche": "Cliché?", "fits": "Fits here?"}
LABELS = {
    "alpha": "Krippendorff's α",
    "kappa": "Cohen's κ",
    "auc": "AUC",
    "yes": "Rated yes",
    "no": "Rated no",
    "kind": "Task",
}
HEADLINES = {
    "precision": ("Precision", "Extracted items that are right.", "Review some"),
    "recall": ("Recall", "Real items that were extracted.", "Mark some passages"),
    "f1": ("F1", "The harmonic mean of the two.", "Needs both"),
    "alpha": ("Krippendorff's α", "1 is full agreement, and 0 is chance.", "Needs shared items"),
}


@st.cache_data(max_entries=8, show_spinner=False)
def _tables(plan: str, campaign: str, exact: bool, version: str) -> dict[str, pd.DataFrame]:
    """The plan is part of the key, since a deleted campaign's name can be used again."""
    return campaign_results(workspace(), campaign, exact)


def _table(frame: pd.DataFrame, name: str, note: str = "", empty: str = "") -> None:
    if frame.empty:
        if empty:
            st.info(empty)
        return
    named = frame.replace({"question": QUESTIONS, "kind": QUESTIONS, "verdict": VERDICTS})
    tabulate(named, name, note, frame, columns=LABELS)


def _interval(low: float, high: float) -> str:
    return "" if pd.isna(low) else f"{low:.2f} to {high:.2f}"


def _headlines(overall: pd.Series, alphas: pd.DataFrame) -> None:
    figures = {m: overall[[m, f"{m}_low", f"{m}_high"]].tolist() for m in MEASURES}
    review = alphas.loc[alphas["question"] == "mention", ["alpha", "low", "high"]]
    figures["alpha"] = review.iloc[0].tolist() if len(review) else [None] * 3
    for column, (name, (value, low, high)) in zip(st.columns(4), figures.items(), strict=True):
        label, meaning, missing = HEADLINES[name]
        shown, under = ("–", missing) if pd.isna(value) else (f"{value:.2f}", _interval(low, high))
        with column.container(gap="xxsmall"):
            st.metric(label, shown, under or None, "off", delta_arrow="off")
            st.caption(meaning)


def _chart(table: pd.DataFrame, by: str, measure: str) -> alt.LayerChart:
    base = alt.Chart(table, title=HEADLINES[measure][0], height=alt.Step(24)).encode(
        y=alt.Y(f"{by}:N", title=None, scale=alt.Scale(domain=table[by].tolist())),
        color=alt.Color(f"{by}:N", scale=colour_scale(table[by]), legend=None),
        tooltip=[by, alt.Tooltip(f"{measure}:Q", format=".2f"), "reviewed", "marked"],
    )
    low = alt.X(f"{measure}_low:Q").title(None).scale(domain=[0, 1]).axis(tickCount=5)
    bars = base.mark_rule(size=2).encode(x=low, x2=f"{measure}_high:Q")
    return bars + base.mark_circle(size=90, opacity=1).encode(x=f"{measure}:Q")


def _accuracy(tables: dict[str, pd.DataFrame], by: str) -> None:
    table = tables[by]
    if len(table) == 1:
        st.info("No verdicts yet. Judge some items under Review, and some passages under Mark.")
        return
    for column, measure in zip(st.columns(3), MEASURES, strict=True):
        if table[measure].notna().any():
            with column:
                chart = _chart(table.iloc[1:], by, measure)
                draw(chart, f"{measure}-by-{by}", f"{HEADLINES[measure][0]} by {by}")
    _table(
        table,
        f"accuracy-by-{by}",
        "Precision rests on the reviewed items, and recall on the marked ones.",
    )


def _agreement(tables: dict[str, pd.DataFrame]) -> None:
    note = "Both α and κ are 1 when annotators always agree, and 0 when only by chance."
    _table(tables["alpha"], "alpha", note, "No item has been judged by two annotators yet.")
    _table(tables["pairs"], "pairwise-agreement")


def _scores(tables: dict[str, pd.DataFrame]) -> None:
    st.markdown(
        "**The AUC** is the chance that an item rated yes scores above one rated no: cliché for "
        "density (D), fits here for congruence (C). 0.5 is chance. It needs three of each."
    )
    _table(tables["scores"], "scores-against-ratings")


def _progress(tables: dict[str, pd.DataFrame]) -> None:
    _table(tables["progress"], "progress")
    _table(tables["strata"], "strata", "A stratum is a part of the study that is sampled apart.")


def _notes(tables: dict[str, pd.DataFrame]) -> None:
    _table(tables["notes"], "notes", empty="No annotator has left a note.")


VIEWS: dict[str, Callable[[dict[str, pd.DataFrame]], None]] = {
    "By condition": partial(_accuracy, by="condition"),
    "By category": partial(_accuracy, by="category"),
    "Agreement": _agreement,
    "D and C": _scores,
    "Progress": _progress,
    "Notes": _notes,
}


def results(plan: Plan) -> None:
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Weighted to the whole study, with 95% intervals.")
        exact = not st.toggle(
            "Count overlapping spans as right", key="lenient", bind="query-params"
        )
    tables = _tables(plan.model_dump_json(), plan.name, exact, validation_version(workspace()))
    with top:
        _headlines(tables["condition"].iloc[0], tables["alpha"])
    for kind, strata in tables["strata"].groupby("kind"):
        covered = strata["population"][strata["decided"] > 0].sum() / strata["population"].sum()
        if 0 < covered < 1:
            st.warning(
                f"Parts of the sample have no verdict yet: this covers {covered:.0%} of {kind}s."
            )
    show_tabs(VIEWS, tables, key="results")
