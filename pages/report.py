import streamlit as st

from pages.widgets import backup, report_views
from pages.widgets.session import plain

VIEWS = {
    "Write a report": report_views.report,
    "Compare studies": report_views.compare,
    "Rename or delete": report_views.manage,
    "Back up": backup.backup,
}

st.title("Report")
tabs = st.tabs(list(VIEWS), key="view", bind="query-params")
for tab, view in zip(tabs, VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            if done := st.session_state.pop("just done", None):
                st.success(plain(done), icon=":material/check:")
            view()
