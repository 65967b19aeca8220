"""Choosing a study and a profile, and holding the study's frames between reruns."""

from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.culture.studies import Study, list_studies, load_study
from core.records import PROFILES, Profile
from core.store.cache import digest
from core.validation.apply import apply_merges
from core.validation.merges import load_merges

from .layout import heading, needs_study
from .session import plain, workspace


def linked_picker(
    label: str, names: list[str], key: str, width: int | Literal["stretch"] = "stretch"
) -> str:
    """A picker whose choice is always in the URL, for a list whose first entry changes.

    A widget that is bound to the URL would leave its default out.
    """
    if (asked := st.query_params.get(key)) not in names:
        held = st.session_state.get(f"last {key}")
        st.query_params[key] = shown = held if held in names else names[0]
        if asked:
            st.toast(f"This workspace has no {plain(asked)}, so this is {plain(shown)}.")
    st.session_state[key] = st.session_state[f"last {key}"] = st.query_params[key]

    def choose() -> None:
        st.query_params[key] = st.session_state[key]

    return st.selectbox(label, names, key=key, on_change=choose, width=width)


def study_versions() -> dict[str, str]:
    """Newest first. A version changes with the study, and with any merge of spellings."""
    with workspace().transaction():
        studies, merges = list_studies(workspace()), load_merges(workspace())
    return dict(zip(studies["study"], studies["version"] + digest(merges), strict=True))


def study_heading(title: str, question: str) -> tuple[DeltaGenerator, str, str]:
    """The heading's row, and the chosen study's name and version. With no study, ends the page."""
    row, versions = heading(title, question), study_versions()
    if not versions:
        needs_study()
        st.stop()
    with row:
        name = linked_picker("Study", list(versions), "study")
    return row, name, versions[name]


def items_picker() -> str:
    return st.radio(
        "Items",
        ["raw", "validated"],
        key="items",
        bind="query-params",
        horizontal=True,
        help="`validated` applies the Validate page's verdicts. Unjudged items stay as extracted.",
    )


def profile_picker() -> Profile:
    return st.radio(
        "Profile",
        PROFILES,
        key="profile",
        bind="query-params",
        horizontal=True,
        help="How items are scored and counted. `paper` follows the paper's formulas, and "
        "`calibrated` agrees better with labelled examples.",
    )


@st.cache_resource(max_entries=4, show_spinner=False)
def study_frames(name: str, version: str) -> Study:
    """With spellings merged. Shared by all visitors: never change the frames in place."""
    return apply_merges(workspace(), load_study(workspace(), name))
