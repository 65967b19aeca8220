"""The Inspect page's view of a study's terms: the scatter, the table, and one term's sentences."""

import pandas as pd
import streamlit as st

from core.culture.spellings import spellings
from core.records import Profile
from core.report.terms import POINT_SELECTION, search_terms, term_scatter, term_table, term_uses

from .inspection import Inspected, main_and_panel, select, sentence_list
from .layout import draw, needs_study, tabulate
from .passage import CONGRUENCE_HELP, DENSITY_HELP
from .session import plain
from .studies import study_frames

SHOWN_ROWS = 1000


@st.cache_resource(max_entries=4, show_spinner="Counting terms")
def _terms(name: str, version: str, profile: Profile) -> pd.DataFrame:
    return term_table(study_frames(name, version), profile)


def terms_view(study: Inspected) -> None:
    table = _terms(study.name, study.version, study.profile)
    if table.empty:
        needs_study("No culture-specific item was found in this study.")
        return
    asked = st.query_params.get("term", "")
    uses = term_uses(study.frames, asked)
    term = next(iter(spellings(uses)), "")
    main, side = main_and_panel()
    with main:
        found = _filtered(study, table)
        shown = found.head(SHOWN_ROWS)
        if found.empty:
            st.info("No term matches. Try fewer letters, or more conditions.")
        else:
            _scatter(study, shown, term)
            _table(study, shown, found)
    with side:
        if asked:
            _sentences(study, table[table["term"] == term], uses)
        else:
            st.info("Select a point, or a row of the table, to read the sentences behind it.")


def _filtered(study: Inspected, table: pd.DataFrame) -> pd.DataFrame:
    with st.container(horizontal=True):
        query = st.text_input(
            "Search", type="search", placeholder="A term or a category", key="search",
            bind="query-params",
        )  # fmt: skip
        conditions = st.multiselect(
            "Conditions", sorted(table["condition"].unique()), placeholder="All", key="among",
            bind="query-params",
        )  # fmt: skip
    rows = table[table["condition"].isin(conditions)] if conditions else table
    return search_terms(study.frames, rows, query)


def _scatter(study: Inspected, rows: pd.DataFrame, term: str) -> None:
    def choose() -> None:
        for point in st.session_state["term scatter"].selection[POINT_SELECTION]:
            select(term=point["term"], within=point["condition"])

    scored = rows.dropna(subset=["density", "congruence"])
    if scored.empty:
        st.info("These terms have no scores in this profile, so there is nothing to plot.")
        return
    draw(
        term_scatter(scored, term),
        f"{study.name}-terms-{study.profile}",
        "Density against congruence for each term and condition, as in the table below",
        "A point per term and condition. Larger points have more mentions.",
        key="term scatter",
        on_select=choose,
    )


def _table(study: Inspected, rows: pd.DataFrame, found: pd.DataFrame) -> None:
    # A selected cell is a position, which means nothing once the rows change.
    key = f"term table {hash(tuple(rows['term']))}"

    def choose() -> None:
        for position, _ in st.session_state[key].selection.cells:
            select(term=rows["term"].iloc[position], within=rows["condition"].iloc[position])

    scores = {"density": DENSITY_HELP, "congruence": CONGRUENCE_HELP}
    capped = f" The commonest {len(rows):,} of {len(found):,} are shown; search for others."
    tabulate(
        rows,
        f"{study.name}-terms",
        f"{study.profile.capitalize()} profile.{capped * (len(rows) < len(found))}",
        found,
        columns={name: {"help": meaning} for name, meaning in scores.items()},
        tags={"profile": study.profile},
        key=key,
        on_select=choose,
        selection_mode="single-cell",
    )


def _sentences(study: Inspected, rows: pd.DataFrame, uses: pd.DataFrame) -> None:
    if rows.empty:
        st.warning("This study does not use the term that the link names.")
        return
    term = rows.iloc[0]
    counts = dict(zip(rows["condition"], rows["mentions"], strict=True))
    asked = st.query_params.get("within")
    within = st.session_state["uses within"] = asked if asked in counts else None
    density = "" if pd.isna(term["density"]) else f" :small[density {term['density']:.2f}]"
    st.markdown(f"**{plain(term['term'])}** :gray-badge[{plain(term['category'])}]{density}")
    st.pills(
        "Mentions by condition",
        list(counts),
        format_func=lambda condition: f"{plain(condition)} {counts[condition]:,}",
        key="uses within",
        wrap=True,
        on_change=lambda: select(term=term["term"], within=st.session_state["uses within"]),
    )
    uses = uses[uses["condition"] == within] if within else uses
    sentence_list(study, uses, f"{study.version} {term['term']} {within}")
