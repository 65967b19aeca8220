"""Download buttons whose files are made only when they are pressed."""

import re
from collections.abc import Callable

import pandas as pd
import streamlit as st

from core.report.export import to_csv, to_latex
from core.report.images import AnyChart, to_png, to_svg


def download(label: str, make: Callable[[], bytes | str], file_name: str) -> None:
    """One small button. `file_name` is also its key, so it is used once on a page."""
    st.download_button(
        label,
        make,
        file_name=re.sub(r"[^\w.-]+", "-", file_name),
        key=f"download {file_name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def table_downloads(frame: pd.DataFrame, name: str) -> None:
    """CSV and LaTeX buttons to put under a table."""
    with st.container(horizontal=True, horizontal_alignment="right"):
        download("CSV", lambda: to_csv(frame), f"{name}.csv")
        download("LaTeX", lambda: to_latex(frame), f"{name}.tex")


def chart_downloads(chart: AnyChart, name: str) -> None:
    """SVG and PNG buttons to put under a chart. The files are on white in either theme."""
    with st.container(horizontal=True, horizontal_alignment="right"):
        download("SVG", lambda: to_svg(chart), f"{name}.svg")
        download("PNG", lambda: to_png(chart), f"{name}.png")
