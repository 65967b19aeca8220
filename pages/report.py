import streamlit as st

from pages.widgets import backup, report_views
from pages.widgets.layout import heading, show_tabs
from pages.widgets.session import plain

VIEWS = {
    "Write a report": report_views.report,
    "Compare studies": report_views.compare,
    "Rename or delete": report_views.manage,
    "Back up": backup.backup,
}

heading("Report", "Hand in your results, compare studies, and keep your work safe.")
# The place is always taken, so that the tabs are not drawn anew when a message comes or goes.
message = st.empty()
if done := st.session_state.pop("just done", None):
    message.success(plain(done), icon=":material/check:")
show_tabs(VIEWS)
