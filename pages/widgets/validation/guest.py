"""All that an invite link opens."""

import streamlit as st

from core.validation.campaigns import load_plan
from core.validation.desk import progress
from core.validation.invites import invited_seat

from ..layout import heading
from ..session import plain, workspace
from .desk import KIND_LABELS, desk, guidelines


def guest_page(token: str) -> None:
    st.set_page_config(page_title="Validate · Lorelens")
    with workspace().transaction():
        if seat := invited_seat(workspace(), token):
            plan, kinds = load_plan(workspace(), seat.campaign), list(progress(workspace(), seat))
    if seat is None:
        st.error("This invite link is no longer valid. Ask the organiser for a new one.")
        return
    row = heading("Validate", "Which words belong to one culture? Each verdict is saved at once.")
    labels = {KIND_LABELS[kind]: kind for kind in kinds}
    if not labels:
        st.info("Nothing in this campaign was dealt to you.")
        return
    with row.container(horizontal=True, vertical_alignment="center", gap="medium", width="content"):
        label = st.segmented_control(
            "Task",
            list(labels),
            default=next(iter(labels)),
            required=True,
            key="view",
            bind="query-params",
            label_visibility="collapsed",
        )
        st.markdown(f":material/person: {plain(seat.annotator)}", width="content")
    desk(seat, labels[label], plan.ratings, token)
    guidelines(expanded=True)
