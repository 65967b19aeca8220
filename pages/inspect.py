from functools import partial

import streamlit as st

from core.report.stories import records_as_json_lines
from core.validation.apply import validation_version
from pages.widgets.inspect_story import story_view
from pages.widgets.inspect_terms import terms_view
from pages.widgets.inspection import Inspected, select
from pages.widgets.layout import needs_study
from pages.widgets.session import workspace
from pages.widgets.studies import profile_picker, study_heading


def switch_view() -> None:
    """Leave the story in the URL, so that coming back to it finds it as it was."""
    story = {name: st.query_params.get(name) for name in ("record", "at", "texts")}
    select(**story, term="" if st.session_state["inspected view"] == "Terms" else None)


row, name, version = study_heading("Inspect", "Which words carry the culture, and how well?")
with row:
    study = Inspected(name, version, profile_picker(), validation_version(workspace()))
    st.download_button(
        "JSON Lines",
        partial(records_as_json_lines, workspace(), study.name, study.texts.index.tolist()),
        "records.jsonl",
        "application/jsonl",
        help="Every text of the study, with its provenance, items and scores.",
        icon=":material/download:",
        on_click="ignore",
    )

if study.texts.empty:
    needs_study("This study has no texts.")
    st.stop()

st.session_state["inspected view"] = "Terms" if "term" in st.query_params else "Stories"
stories, terms = st.tabs(["Stories", "Terms"], key="inspected view", on_change=switch_view)
if terms.open:
    with terms:
        terms_view(study)
else:
    with stories:
        story_view(study)
