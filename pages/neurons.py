import streamlit as st

from pages.widgets import neuron_forms as forms
from pages.widgets import neuron_sets as sets
from pages.widgets import neuron_views as views
from pages.widgets.jobs import job_list
from pages.widgets.layout import heading, show_tabs

heading("Neurons", "Which of a model's neurons serve one language?")
saved, shown = sets.set_and_thresholds()
job_list("neurons.")
sets.offer_new_sets(saved)


def manage() -> None:
    finding, files = st.columns([3, 2], gap="large")
    with finding:
        forms.find_form()
    with files:
        sets.import_form()
        sets.export_and_delete(saved, shown)


show_tabs(
    {
        "By layer": lambda: views.layers(shown),
        "Overlap": lambda: views.overlap(shown),
        "One neuron": lambda: views.single_neuron(shown),
        "Logit lens": lambda: forms.lens_form(saved, expanded=not views.lens(saved)),
        "Perplexity": lambda: forms.perplexity_form(saved, not views.perplexity(saved, shown)),
        "Find, import, export": manage,
    }
)
