"""Backing the workspace up, and restoring it."""

from io import BytesIO

import streamlit as st

from core.store.backup import backup_name, restore, write_backup

from .session import jobs, plain, showing_errors, workspace


def backup() -> None:
    left, right = st.columns(2, border=True)
    with left:
        _save()
    with right, showing_errors():
        _restore()


def _save() -> None:
    store = workspace()

    def archive() -> bytes:
        write_backup(store, file := BytesIO())
        return file.getvalue()

    st.subheader("Back up")
    st.markdown(
        "One zip file holds every story, study, verdict, neuron set, benchmark and culture pack, "
        "and the cache. It holds no model, API key or sign-in secret. Work can go on meanwhile."
    )
    st.download_button(
        "Download a backup",
        archive,
        file_name=backup_name(),
        key="backup",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
    st.caption(plain(f"This workspace is {store.folder}"))


def _restore() -> None:
    st.subheader("Restore")
    st.markdown(
        "The backup replaces the work here, which is first saved in the workspace's `backups` "
        "folder. For a file too large to upload, run `lorelens restore FILE`."
    )
    restores = st.session_state.get("restores", 0)
    file = st.file_uploader(
        "A backup", "zip", key=f"restore {restores}", label_visibility="collapsed"
    )
    if busy := any(job.active for job in jobs().batch_jobs()):
        st.caption("A job is running. Stop it, or let it finish, before you restore.")
    if st.button("Replace this workspace", disabled=busy or not file) and file:
        with st.spinner("Restoring"):
            kept = restore(workspace(), file, file.name, replace=True)
        jobs().close()
        st.cache_resource.clear()
        st.cache_data.clear()
        st.session_state["restores"] = restores + 1
        st.session_state["just done"] = f"Restored {file.name}. What was here is in {kept}"
        st.rerun()
