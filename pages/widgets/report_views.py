"""The Report page's views of studies: writing them up, comparing them, and managing them."""

import pandas as pd
import streamlit as st

from core.culture.studies import LONGEST_NAME, delete_study, list_studies, rename_study
from core.records import DEFAULT_PROFILE, Profile
from core.report import vocabulary_charts as charts
from core.report.comparison import COMPARED, Comparison, compare_studies, comparison_warnings
from core.report.contents import report_html, worked_parts
from core.report.findings import findings
from core.report.validation_sections import study_campaigns
from core.report.vocabulary import MEASURES, caveats, readable
from core.validation.apply import validation_version

from .figures import measure_picker, shown_study
from .layout import draw, needs_study, tabulate
from .session import plain, showing_errors, workspace
from .studies import items_picker, linked_picker, profile_picker, study_versions

CHARTED = ["unique_equal", "beta", "cr5", "cnr", "csai", "f", "d", "c"]


def report() -> None:
    store, versions = workspace(), study_versions()
    names, profile, items = _choices(list(versions), "studies", 1)
    worked = worked_parts(store)
    with st.container(horizontal=True, gap="medium"):
        wanted = {
            "neurons": _part("Neuron results", "neurons", "neurons" in worked),
            "benchmarks": "benchmarks" in worked and _part("Benchmarks", "benchmarks", True),
        }
    parts = [part for part in wanted if wanted[part]]
    st.download_button(
        "Download the report",
        lambda: report_html(store, names, parts, profile, items == "validated"),
        file_name="lorelens-report.html",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
        disabled=not (names or parts),
    )
    st.caption(
        "One HTML file that opens offline and prints: findings, figures, tables with intervals, "
        "validation results, and methods with every model, revision, prompt and seed."
    )
    if not versions:
        needs_study(
            "There is no study to report yet. The shipped neuron results can be reported now."
        )
    for name in names:
        with st.container(border=True):
            figures = shown_study(name, versions[name], profile, items).figures
            st.markdown(f"**{plain(name)}**\n\n{plain(' '.join(findings(figures)))}")
            campaigns = ", ".join(plan.name for plan in study_campaigns(store, name))
            st.caption(plain(f"Validation campaigns: {campaigns or 'none yet'}."))


def compare() -> None:
    versions = study_versions()
    if len(versions) < 2:
        needs_study("A comparison takes two studies, such as a model's rewrites and human tales.")
        return
    names, profile, items = _choices(list(versions), "compared", 2)
    if len(names) < 2:
        st.info("Choose two or more studies.")
        return
    verdicts = validation_version(workspace()) if items == "validated" else ""
    figures = _comparison({name: versions[name] for name in names}, profile, verdicts)
    for warning in comparison_warnings(workspace(), names, profile):
        st.warning(plain(warning), icon=":material/warning:")
    if measure := measure_picker(figures.table, CHARTED):
        chart = charts.bar_chart(figures.table, measure)
        draw(chart, f"comparison-{measure}", f"{MEASURES[measure].label} by study and condition")
    tags = {"profile": profile, "items": items}
    columns = COMPARED if measure in (None, *COMPARED) else [*COMPARED, str(measure)]
    _table(figures, figures.table, columns, "comparison", tags)
    st.caption("  \n".join(map(plain, caveats(figures.table))))

    st.subheader("Against tales of the same culture")
    if figures.traditions.empty:
        st.info("No source story in these studies has the `tradition` of a forced culture.")
        return
    for culture, rows in figures.traditions.groupby("culture", sort=False):
        st.markdown(f"**{plain(str(culture).title())}** source tales, beside the forced rewrites.")
        _table(figures, rows, COMPARED, f"tradition-{rows.index[0]}", tags)
    for note in figures.traditions["note"].dropna().unique():
        st.caption(f"Rows without brackets: {note}")


def manage() -> None:
    store = workspace()
    table = list_studies(store)[["study", "texts", "words"]]
    if table.empty:
        needs_study()
        return
    left, right = st.columns(2, gap="large")
    with right:
        tabulate(table, "studies")
    with left, showing_errors():
        name = linked_picker("Study", list(table["study"]), "study")
        with st.form(f"rename {name}", border=False):
            row = st.container(horizontal=True, vertical_alignment="bottom")
            typed = row.text_input("New name", name, max_chars=LONGEST_NAME)
            renaming = row.form_submit_button("Rename")
        with st.popover("Delete", icon=":material/delete:", key=f"delete {name}"):
            going = plain(", ".join(plan.name for plan in study_campaigns(store, name)))
            st.markdown(
                f"The rewrites, items and scores of **{plain(name)}** go for good. Collections and "
                f"every verdict stay.{f' Annotators can go on with {going}.' if going else ''}"
            )
            deleting = st.button("Delete this study", type="primary")
        if renaming:
            st.query_params["study"] = renamed = rename_study(store, name, typed)
            st.session_state["just done"] = f"Renamed {name} to {renamed}."
            st.rerun()
        if deleting:
            delete_study(store, name)
            del st.query_params["study"]
            st.session_state["just done"] = f"Deleted {name}. Every verdict is kept."
            st.rerun()


def _part(label: str, key: str, default: bool) -> bool:
    return st.checkbox(label, default, key=key, bind="query-params")


def _choices(known: list[str], key: str, newest: int) -> tuple[list[str], Profile, str]:
    """The studies are always in the URL, since the default changes with every new study."""
    if not known:
        return [], DEFAULT_PROFILE, "raw"
    asked = st.session_state.get(key, st.query_params.get_all(key) or known[:newest])
    st.session_state[key] = [name for name in asked if name in known]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.query_params[key] = names = st.multiselect("Studies", known, key=key)
        profile = profile_picker()
        items = items_picker()
    return names, profile, items


@st.cache_resource(max_entries=4, show_spinner=False)
def _comparison(versions: dict[str, str], profile: Profile, verdicts: str) -> Comparison:
    return compare_studies(workspace(), list(versions), profile, validated=bool(verdicts))


def _table(
    figures: Comparison, rows: pd.DataFrame, measures: list[str], name: str, tags: dict[str, str]
) -> None:
    note = f"Equal volume is {rows['equal_words'].iloc[0]:,} words. Brackets are 95% intervals."
    columns = {
        measure.label: {"label": measure.label, "help": measure.meaning, "alignment": "right"}
        for measure in map(MEASURES.__getitem__, measures)
    }
    tabulate(
        readable(rows, measures), name, note, figures.numbers(rows), columns=columns, tags=tags
    )
