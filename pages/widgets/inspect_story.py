"""The Inspect page's view of one story: its texts side by side, and the selected item."""

import json

import pandas as pd
import streamlit as st

from core.records import Item, Record
from core.report.terms import term_uses
from core.validation.opinions import outcome
from core.validation.verdicts import Verdict

from .inspection import (
    Inspected,
    main_and_panel,
    select,
    selected_numbers,
    sentence_list,
    short_name,
)
from .passage import VERDICTS, colour_key, item_details, passage
from .session import plain

LISTED = 200
SIDE_BY_SIDE = 3
VERDICT_SCOPES = {"mention": "", "passage": " (in a marked passage)", "term": " (the whole term)"}


def story_view(study: Inspected) -> None:
    focus = _focused_record(study.texts)
    main, side = main_and_panel()
    with main:
        with st.container(horizontal=True):
            _story_picker(study.texts, int(study.texts["story"][focus]))
            shown = _text_picker(study.texts, focus)
        records = study.records(shown)
        said = {number: study.opinions(record) for number, record in records.items()}
        verdicts = {number: list(map(outcome, each)) for number, each in said.items()}
        categories = [item.category for record in records.values() for item in record.items or []]
        colour_key(categories, set().union(*verdicts.values()))
        chosen = None
        for number, column in zip(shown, st.columns(len(shown)), strict=True):
            with column, st.container(gap="xsmall"):
                selected = _text(records[number], number, shown, number == focus, verdicts[number])
                chosen = chosen if selected is None else selected
    with side:
        if chosen is not None:
            item = (records[focus].items or [])[chosen]
            item_details(item, study.profile)
            _verdict_list(said[focus][chosen])
            _other_uses(study, focus, item)
        else:
            st.info(
                "Select a highlighted item for its scores, verdicts and other uses. By keyboard: "
                "Tab to a text, move with the arrows, and press Enter."
            )


def _focused_record(texts: pd.DataFrame) -> int:
    for number in selected_numbers("record"):
        if number in texts.index:
            return number
    if "record" in st.query_params:
        st.warning("This study does not have the text that the link names. Here is its first.")
    return int(texts["story"].iloc[0])


def _story_picker(texts: pd.DataFrame, current: int) -> None:
    names = texts.loc[texts["story"] == texts.index, "name"]
    found, label = names, "Story"
    if len(names) > LISTED:
        query = st.text_input("Find a title", type="search", width=130).strip()
        found = names[names.str.contains(query, case=False, regex=False)]
        label = f"Story ({min(len(found), LISTED)} of {len(found):,})"
    numbers = sorted({current, *found.index[:LISTED]})
    labels = _distinct(names[numbers])
    st.session_state["inspected story"] = current
    st.selectbox(
        label,
        numbers,
        format_func=labels.__getitem__,
        key="inspected story",
        on_change=lambda: select(record=st.session_state["inspected story"]),
    )


def _text_picker(texts: pd.DataFrame, focus: int) -> list[int]:
    """The records to show. At first: the source, and the focus or else the richest adaptation."""
    story = int(texts["story"][focus])
    versions = texts[texts["story"] == story]
    if len(versions) == 1:
        return [focus]
    richest = versions["mentions"].drop(story).nlargest(1).index.tolist()
    asked = [number for number in selected_numbers("texts") if number in versions.index]
    shown = asked[:SIDE_BY_SIDE] or ([story, *richest] if focus == story else [story, focus])
    listed = versions.loc[sorted({*shown, *versions.index[:LISTED]})]
    names = listed["condition"]
    if len(set(listed["model"]) - {""}) > 1:
        names = (names + " · " + listed["model"].map(short_name)).str.removesuffix(" · ")
    labels = _distinct(names)

    def compare() -> None:
        numbers = st.session_state["inspected texts"]
        at = st.query_params.get("at") if focus in numbers else None
        select(record=focus, at=at, texts=",".join(map(str, numbers or [story])))

    st.session_state["inspected texts"] = shown
    capped = f" ({len(listed)} of {len(versions):,})" if len(listed) < len(versions) else ""
    st.multiselect(
        f"Compare up to {SIDE_BY_SIDE}{capped}",
        list(labels),
        format_func=labels.__getitem__,
        max_selections=SIDE_BY_SIDE,
        key="inspected texts",
        on_change=compare,
    )
    return shown


def _distinct(names: pd.Series) -> dict[int, str]:
    """A picker tells options apart by their labels, so equal ones get their record's number."""
    numbered = names + " (record " + names.index.astype("str") + ")"
    labels = names.mask(names.duplicated(keep=False), numbered)
    return dict(zip(labels.index.tolist(), labels, strict=True))


def _text(
    record: Record, number: int, shown: list[int], focused: bool, verdicts: list[str | None]
) -> int | None:
    """Returns the index of the selected item."""
    items = record.items or []
    flags = "".join(f" :orange-badge[{plain(flag)}]" for flag in record.flags)
    count = "not analysed" if record.items is None else f"{len(items):,} highlighted"
    st.markdown(f"**{plain(record.condition)}** :gray[:small[{count}]]{flags}")
    at = selected_numbers("at") if focused else []
    selected = next((index for index, item in enumerate(items) if item.start in at), None)

    def choose(index: int) -> None:
        select(record=number, at=items[index].start, texts=",".join(map(str, shown)))

    with st.container(border=True):
        passage(record.text, items, f"text {shown.index(number)}", selected, 300, choose, verdicts)
    footer = st.container(horizontal=True, vertical_alignment="center")
    footer.caption(plain(short_name(record.model) or record.tradition), wrap=False)
    with footer.popover("Provenance", type="tertiary", key=f"provenance {number}"):
        facts = record.model_dump(include={"id", "model", "source_id", "tradition"})
        stated = {name: value for name, value in facts.items() if value} | record.provenance
        st.text("\n".join(f"{name}: {_as_text(value)}" for name, value in stated.items()))
    return selected


def _verdict_list(said: list[Verdict]) -> None:
    lines = [
        f"{v.annotator}: {VERDICTS[v.verdict]}{VERDICT_SCOPES[v.kind]}{v.note and f'. {v.note}'}"
        for v in said
    ]
    if lines:
        st.markdown(
            "  \n".join(["**Verdicts**", *(plain(" ".join(line.split())) for line in lines)])
        )


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _other_uses(study: Inspected, number: int, item: Item) -> None:
    uses = term_uses(study.frames, item.term)
    others = uses[(uses["record"] != number) | (uses["start"] != item.start)]
    if others.empty:
        st.caption("This is the term's only use in the study.")
        return
    st.markdown(f"**Other uses in the study: {len(others):,}**")
    sentence_list(study, others, f"{study.version} {item.term}")
