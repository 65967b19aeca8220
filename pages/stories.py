import streamlit as st

from pages.widgets.collections import browse_collections
from pages.widgets.layout import heading
from pages.widgets.story_forms import paste_form, public_sets, show_notices, upload_form

heading("Stories", "Which tales will a model adapt, and which finished outputs will you analyse?")
show_notices()

browse, upload, paste, public = st.tabs(
    ["Collections", "Upload files", "Paste a story", "Public sets"],
    key="stories tab",
    on_change="rerun",
)
with browse:
    browse_collections()
with upload:
    upload_form()
with paste:
    paste_form()
with public:
    public_sets()
