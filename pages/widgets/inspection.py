"""What both views of the Inspect page share: the study, the selection, and a term's sentences.

The URL is the only holder of the selection. With `term` (and `within`, a condition) the page shows
terms. Otherwise it shows the story of `record`, with the item that starts at offset `at` selected
and the records listed in `texts` side by side.
"""

from dataclasses import dataclass
from functools import partial
from math import ceil

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.culture.studies import Study, load_records
from core.records import Item, Profile, Record
from core.report.stories import story_index
from core.sentences import sentence_spans, span_around
from core.validation.opinions import opinions, outcome
from core.validation.verdicts import Verdict, load_verdicts

from .passage import passage
from .session import plain, workspace
from .studies import study_frames

USES_PER_PAGE = 4
SENTENCE_REACH = 160


@dataclass(frozen=True)
class Inspected:
    name: str
    version: str
    profile: Profile
    verdicts_version: str

    @property
    def frames(self) -> Study:
        return study_frames(self.name, self.version)

    @property
    def texts(self) -> pd.DataFrame:
        return _story_index(self.name, self.version)

    def records(self, numbers: list[int]) -> dict[int, Record]:
        return _records(self.name, self.version, sorted(set(numbers)))

    def opinions(self, record: Record) -> list[list[Verdict]]:
        """The verdicts that bear on each of a text's items."""
        return opinions(_verdicts(self.verdicts_version), record)


@st.cache_resource(max_entries=1, show_spinner=False)
def _verdicts(version: str) -> list[Verdict]:
    return load_verdicts(workspace())


@st.cache_resource(max_entries=4, show_spinner=False)
def _story_index(name: str, version: str) -> pd.DataFrame:
    return story_index(study_frames(name, version))


@st.cache_resource(max_entries=200, show_spinner=False)
def _records(name: str, version: str, numbers: list[int]) -> dict[int, Record]:
    return load_records(workspace(), name, numbers)


def select(**selection: object) -> None:
    """Replace the selection in one step, so that Back undoes it in one."""
    selection = {"study": st.query_params.get("study"), **selection}
    chosen = {name: str(value) for name, value in selection.items() if value is not None}
    st.query_params.from_dict(chosen)


def selected_numbers(name: str) -> list[int]:
    """The comma-separated numbers in a query parameter, passing over anything else."""
    parts = st.query_params.get(name, "").split(",")
    return list(dict.fromkeys(int(part) for part in parts if part.isdecimal() and len(part) < 10))


def main_and_panel() -> tuple[DeltaGenerator, DeltaGenerator]:
    """A wide column, and a panel that stays in sight and starts at its top for each selection."""
    main, side = st.columns([7, 3], gap="medium")
    return main, side.container(key=f"panel {hash(tuple(st.query_params.items()))}")


def sentence_list(study: Inspected, uses: pd.DataFrame, key: str) -> None:
    """Rows of `term_uses` as sentences, a page at a time, each leading to its story."""
    sentences = st.container()
    pages = ceil(len(uses) / USES_PER_PAGE)
    page = st.pagination(pages, max_visible_pages=3, key=f"page {key}") if pages > 1 else 1
    shown = uses.iloc[(page - 1) * USES_PER_PAGE : page * USES_PER_PAGE]
    records = study.records(shown["record"].tolist())
    for position, use in enumerate(shown.to_dict("records")):
        with sentences.container(gap="xxsmall"):
            record = records[use["record"]]
            open_story = partial(_open_use, use["record"], use["start"])
            st.button(
                f"**{plain(study.texts['name'][use['record']])}**",
                key=f"open {use['record']} {use['start']} {position}",
                on_click=open_story,
                type="tertiary",
                icon=":material/arrow_forward:",
                icon_position="right",
            )
            text, item = _sentence(record.text, use["start"], use["end"], use["category"])
            starts = [each.start for each in record.items or []]
            said = outcome(study.opinions(record)[starts.index(use["start"])])
            passage(text, [item], f"use {position}", on_select=open_story, verdicts=[said])
            congruence = use[f"congruence_{study.profile}"]
            fit = "" if pd.isna(congruence) else f"congruence {congruence:.2f}"
            facts = [record.condition, fit, short_name(record.model)]
            st.caption(plain(" · ".join(filter(None, facts))))


def _open_use(record: int, start: int, _item: int = 0) -> None:
    select(record=record, at=start)


def short_name(model: str) -> str:
    return model.rstrip("/").rpartition("/")[2]


def _sentence(text: str, start: int, end: int, category: str) -> tuple[str, Item]:
    """The sentence around a span, shortened if it is very long, and the span within it."""
    opening, closing = span_around(sentence_spans(text), start, end)
    first, last = max(opening, start - SENTENCE_REACH), min(closing, end + SENTENCE_REACH)
    before = "…" * (first > opening) + text[first:start]
    after = text[end:last] + "…" * (last < closing)
    term = text[start:end]
    item = Item(term=term, start=len(before), end=len(before + term), category=category)
    return before + term + after, item
