"""What Streamlit calls when the server starts, and when a run fails."""

import os
import socket
import sys
import threading
import uuid
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from core.errors import USERS_ERRORS, explain

from .session import plain
from .warming import start_warming

EVERY_INTERFACE = (None, "", "0.0.0.0", "::")


@asynccontextmanager
async def announce(app: st.App) -> AsyncIterator[None]:
    """In place of Streamlit's greeting, which asks an outside service for the machine's address."""
    address, port = st.get_option("server.address"), st.get_option("server.port")
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    hosts = ["localhost", socket.gethostname()] if address in EVERY_INTERFACE else [address]
    urls = [f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}" for host in hosts]
    print(f"Lorelens is at {' and '.join(urls)}. Ctrl+C stops it.", file=sys.stderr, flush=True)
    if os.environ.pop("LORELENS_OPEN_BROWSER", None):
        threading.Thread(target=webbrowser.open, args=urls[:1], daemon=True).start()
    start_warming()
    yield


def show_error(error: Exception) -> bool:
    """For fragments and callbacks, which run outside `main`. Other errors stay redacted."""
    if expected := isinstance(error, USERS_ERRORS):
        st.error(plain(explain(error)), icon=":material/error:")
        # A failed callback ends the run before the page is drawn, and any button starts another.
        st.button("Continue", key=uuid.uuid4().hex)
    return expected
