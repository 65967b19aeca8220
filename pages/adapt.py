import streamlit as st

from pages.widgets.adapt_forms import culture_form, design_settings
from pages.widgets.adapt_grid import grid_form
from pages.widgets.adapt_one import one_story
from pages.widgets.jobs import job_list
from pages.widgets.layout import STUDY_TAB, heading

with heading("Adapt", "What does a model do to a tale when it is asked for a culture?"):
    with st.popover("Add a culture", icon=":material/add:"):
        culture_form()
    with st.popover("Settings", icon=":material/tune:"):
        design = design_settings()

# Both are always drawn, so that neither form forgets its choices.
one, grid = st.tabs(["One story", STUDY_TAB], key="view", bind="query-params")
with one:
    one_story(design)
with grid:
    grid_form(design)
    job_list("culture.")
