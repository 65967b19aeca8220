"""What makes the pages look alike: headings, tabs, empty states, charts and tables."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.report.export import to_csv, to_latex
from core.report.images import AnyChart
from core.report.tables import column_label, fold_intervals

from .downloads import chart_downloads, download, table_downloads

# A column of links, which no file needs.
LINK = "link"
STUDY_TAB = "A whole study"
ICONS = {
    "overview": "home",
    "stories": "library_books",
    "adapt": "edit_note",
    "inspect": "search",
    "vocabulary": "trending_up",
    "validate": "fact_check",
    "neurons": "neurology",
    "ablate": "toggle_off",
    "benchmarks": "grid_on",
    "report": "description",
}


def heading(title: str, question: str) -> DeltaGenerator:
    """A page's title over the question that it answers. Its main controls go in the row."""
    row = st.container(horizontal=True, vertical_alignment="bottom", key="heading")
    with row.container(gap=None, key="title"):
        st.title(title, anchor=False)
        st.caption(question)
    return row


def link_to(page: str, label: str, **query: str) -> None:
    st.page_link(
        f"pages/{page}.py", label=label, icon=f":material/{ICONS[page]}:", query_params=query
    )


def needs_study(message: str = "There is no study in this workspace yet.") -> None:
    st.info(message)
    link_to("adapt", "Run a study on the Adapt page", view=STUDY_TAB)


def show_tabs(views: Mapping[str, Callable[..., Any]], *arguments: Any, key: str = "view") -> None:
    """Only the open tab is drawn, and the URL holds which it is."""
    tabs = st.tabs(list(views), key=key, bind="query-params")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                view(*arguments)


@contextmanager
def _footer(note: str) -> Iterator[None]:
    with st.container(horizontal=True, wrap=not note, horizontal_alignment="right"):
        if note:
            st.caption(note, width="stretch")
        with st.container(horizontal=True, width="content"):
            yield


def draw(
    chart: AnyChart,
    name: str,
    alt: str,
    note: str = "",
    data: pd.DataFrame | None = None,
    **options: Any,
) -> None:
    """A chart and its downloads. Give its `data` where no table on the page offers that."""
    with st.container(gap="xxsmall"):
        st.altair_chart(chart, alt=alt, **options)
        with _footer(note):
            with st.container(width="content"):
                chart_downloads(chart, name)
            if data is not None:
                with st.container(width="content"):
                    table_downloads(data, name)


def tabulate(
    table: pd.DataFrame,
    name: str,
    note: str = "",
    data: pd.DataFrame | None = None,
    style: str = ".2f",
    columns: Mapping[str, Any] | None = None,
    tags: Mapping[str, str] | None = None,
    **options: Any,
) -> Any:
    """A table and its downloads: LaTeX to paste, and `data`, or its own numbers, as CSV.

    `columns` gives labels or configurations. `tags` are columns that only the files get, to say
    how the figures were made. Returns what `st.dataframe` does.
    """
    text, numbers = fold_intervals(table, style), table if data is None else data
    configs = {}
    for column in text.columns:
        folded = text[column].dtype != table[column].dtype
        configs[column] = _config(text[column], style, folded, (columns or {}).get(column, {}))

    def latex() -> str:
        labels = {name: column_label(name) for name in tags or {}}
        labels |= {name: config["label"] for name, config in configs.items()}
        return to_latex(
            text.assign(**tags or {}).drop(columns=LINK, errors="ignore").rename(columns=labels)
        )

    with st.container(gap="xxsmall"):
        state = st.dataframe(
            text, hide_index=True, column_config=configs, placeholder="–", **options
        )
        with _footer(note):
            download("CSV", lambda: to_csv(numbers.assign(**tags or {})), f"{name}.csv")
            download("LaTeX", latex, f"{name}.tex")
    return state


def _config(cells: pd.Series, style: str, folded: bool, given: str | Mapping[str, Any]) -> Any:
    label = column_label(str(cells.name))
    usual = st.column_config.Column(label, alignment="right" if folded else None)
    if cells.dtype.kind in "iuf":
        number = f"%{style}" if cells.dtype.kind == "f" else "localized"
        usual = st.column_config.NumberColumn(label, format=number)
    given = {"label": given} if isinstance(given, str) else given
    return usual | {key: value for key, value in given.items() if value is not None}
