"""Looking through a collection, downloading it and deleting it."""

import pandas as pd
import streamlit as st

from core.corpora.collections import SAMPLE, delete_corpus, list_corpora, load_corpus
from core.records import Record, count_words
from core.report.export import records_to_csv, records_to_jsonl

from .downloads import download
from .layout import STUDY_TAB, link_to, tabulate
from .session import plain, showing_errors, workspace

PREVIEW_CHARACTERS = 20_000
HEIGHT = 388


def browse_collections() -> None:
    listed = list_corpora(workspace()).set_index("corpus")
    with st.container(horizontal=True, vertical_alignment="center"):
        name = st.selectbox(
            "Collection",
            list(listed.index),
            key="corpus",
            bind="query-params",
            width=260,
            label_visibility="collapsed",
        )
        records = load_corpus(workspace(), name)
        st.space("stretch")
        download("Texts as JSON Lines", lambda: records_to_jsonl(records), f"{name}.jsonl")
        download("Texts as CSV", lambda: records_to_csv(records), f"{name}.csv")
        if name != SAMPLE and st.button("Delete", icon=":material/delete:", type="tertiary"):
            _confirm_delete(name, len(records))
        link_to("adapt", "Use in a study", view=STUDY_TAB, corpus=name)
    counts = " · ".join(
        f"{count:,} {noun.removesuffix('s') if count == 1 else noun}"
        for noun, count in listed.loc[name].items()
        if count
    )
    note = ". Model-written tales, built in; not a human baseline." if name == SAMPLE else ""
    st.caption(counts + note)

    table, preview = st.columns(2)
    with table:
        chosen = tabulate(
            _summary(records),
            f"{name}-contents",
            height=HEIGHT,
            key=f"texts of {name}",
            on_select="rerun",
            selection_mode="single-row-required",
        ).selection.rows
    with preview.container(border=True, height=HEIGHT):
        _preview(records[min(chosen[0] if chosen else 0, len(records) - 1)])


def _summary(records: list[Record]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "Story": record.title or record.id,
            "Model": record.model,
            "Condition": record.condition if record.model or record.source_id else "",
            "Tradition": record.tradition,
            "Words": count_words(record.text),
        }
        for record in records
    )
    return table.loc[:, (table != "").any()]


def _preview(record: Record) -> None:
    st.markdown(f"**{plain(record.title or record.id)}**")
    st.text(record.text[:PREVIEW_CHARACTERS])
    if len(record.text) > PREVIEW_CHARACTERS:
        st.caption("The preview ends here. The download has the whole text.")


@st.dialog("Delete this collection?")
def _confirm_delete(name: str, texts: int) -> None:
    st.markdown(
        f"**{plain(name)}** holds {texts:,} text{'s' * (texts != 1)}. Deleting it cannot be "
        "undone. Studies and verdicts that use its texts are kept."
    )
    with st.container(horizontal=True), showing_errors():
        if st.button("Delete collection", type="primary"):
            delete_corpus(workspace(), name)
            st.rerun()
        if st.button("Keep it"):
            st.rerun()
