"""What every page needs: the workspace, the job queue, and safe ways to show text and errors."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from core.culture.demo import ensure_demo
from core.errors import USERS_ERRORS, explain
from core.jobs.queue import JobQueue
from core.store.workspace import Workspace


@st.cache_resource(show_spinner=False)
def workspace() -> Workspace:
    opened = Workspace()
    ensure_demo(opened)
    return opened


@st.cache_resource(show_spinner=False)
def jobs() -> JobQueue:
    return JobQueue(workspace())


def plain(text: str) -> str:
    """Users' or models' text, made inert for a label or anything else that reads Markdown."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)
    # Streamlit finds links, emoji and arrows after unescaping, so a word joiner breaks them up.
    return re.sub(r"(\\[:@]|www|\\[-<>~](?=\\[-=>]))", "\\1\u2060", escaped)


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except USERS_ERRORS as error:
        st.error(plain(explain(error)), icon=":material/error:")
