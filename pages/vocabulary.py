import streamlit as st

from core.report.vocabulary import caveats
from pages.widgets.figures import evidence, shown_study
from pages.widgets.layout import needs_study, show_tabs
from pages.widgets.merges import merge_spellings
from pages.widgets.session import plain
from pages.widgets.studies import items_picker, profile_picker, study_heading
from pages.widgets.vocabulary_views import VIEWS

row, name, version = study_heading("Vocabulary", "How soon do the terms run out?")
with row:
    shown = shown_study(name, version, profile_picker(), items_picker())

if shown.figures.heaps.empty:
    needs_study("This study has no culture-specific items, so it has no vocabulary to measure.")
else:
    show_tabs(VIEWS, shown)

notes = [f"Select a point or a figure to see the terms and texts behind it. {shown.source_note}"]
st.caption("  \n".join(map(plain, notes + caveats(shown.figures.table))))

merging = st.expander("Merge spellings", icon=":material/merge:", key="merging", on_change="rerun")
if merging.open:
    with merging:
        merge_spellings(shown.figures.study)

evidence(shown)
