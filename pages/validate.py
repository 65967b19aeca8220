import streamlit as st

from core.validation.campaigns import list_campaigns
from core.validation.desk import progress
from core.validation.invites import Seat
from core.validation.verdicts import ADJUDICATOR
from pages.widgets.layout import heading
from pages.widgets.session import workspace
from pages.widgets.studies import linked_picker
from pages.widgets.validation import setup
from pages.widgets.validation.desk import KIND_LABELS, desk, guidelines
from pages.widgets.validation.results import results

plans = list_campaigns(workspace())
row = heading("Validate", "How far can the extracted items be trusted?")
if not plans:
    setup.campaign_form(1)
    st.stop()

if changed := st.session_state.pop(setup.OPEN_NEWEST, False):
    st.query_params["campaign"] = next(iter(plans))
with row:
    name = linked_picker("Campaign", list(plans), "campaign", width=220)
    plan = plans[name]
    annotator = st.selectbox(
        "Judge as", plan.annotators, key="annotator", bind="query-params", width=180
    )

seat = Seat(name, annotator)
kinds = {KIND_LABELS[kind]: kind for kind in progress(workspace(), seat)}
views = [*kinds, "Results", "Adjudicate", "Share", "New campaign"]
if changed:
    st.session_state["view"] = views[0]
view = st.segmented_control(
    "View",
    views,
    default=None if changed else views[0],
    required=True,
    key="view",
    bind="query-params",
    label_visibility="collapsed",
)

if view in kinds:
    desk(seat, kinds[view], plan.ratings)
    guidelines(expanded=True)
elif view == "Results":
    results(plan)
elif view == "Adjudicate":
    judge = Seat(name, ADJUDICATOR)
    if disputed := list(progress(workspace(), judge)):
        kind = disputed[0]
        if len(disputed) > 1:
            kind = st.radio(
                "Disagreements in", disputed, format_func=KIND_LABELS.get, horizontal=True
            )
        desk(judge, kind, ratings=False)
        guidelines(expanded=False)
    else:
        st.info("No disagreements yet. Items on which annotators differ will wait here for you.")
elif view == "Share":
    setup.invites(plan)
    setup.exchange(plan)
    setup.removal(plan)
else:
    setup.campaign_form(len(plans) + 1)
