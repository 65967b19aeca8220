"""A text with its culture-specific items highlighted, and the scores of one item."""

from collections.abc import Callable, Collection, Iterable, Sequence
from html import escape
from itertools import zip_longest
from pathlib import Path

import streamlit as st

from core.records import Item, Profile
from core.report.colours import colour
from core.validation.opinions import DISPUTED

from .session import plain

DENSITY_HELP = "How clichéd the term is, 0 to 1."
CONGRUENCE_HELP = "How well it fits its context, 0 to 1."
VERDICTS = {
    "correct": "✓ correct",
    "not_csi": "✗ not culture-specific",
    "wrong_span": "↔ wrong span",
    "unsure": "? unsure",
    DISPUTED: "≠ disputed",
}

_HTML = "<div class='passage'></div>"
_CSS = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_JS = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def passage(
    text: str,
    items: Sequence[Item],
    key: str,
    selected: int | None = None,
    height: int | None = None,
    on_select: Callable[[int], None] | None = None,
    verdicts: Sequence[str | None] = (),
) -> None:
    """Show a text, which scrolls if it is taller than `height`. `selected` indexes `items`.

    `on_select` is called with each choice before the page reruns. `verdicts` has a key of
    VERDICTS, or None, for each item.
    """

    def choose() -> None:
        chosen = st.session_state[key].get("chosen")
        # A click on the previous text can arrive after this one was drawn.
        if on_select and chosen and chosen["index"] in range(len(items)):
            on_select(chosen["index"])

    spans = [
        item.model_dump(include={"start", "end", "category"})
        | {"index": index, "colour": colour(item.category), "verdict": VERDICTS.get(verdict or "")}
        for index, (item, verdict) in enumerate(zip_longest(items, verdicts))
    ]
    data = {"text": text, "items": spans, "selected": selected, "height": height}
    # A component belongs to one Streamlit runtime, and this module can outlive that.
    mount = st.components.v2.component("passage", html=_HTML, css=_CSS, js=_JS)
    mount(key=key, data=data, on_chosen_change=choose)


def colour_key(names: Iterable[str], verdicts: Collection[str | None] = ()) -> None:
    """One line that names the colour of each category, and the sign of each verdict."""
    entries = [
        f"<span style='color: {colour(name)}'>●</span> {escape(name)}"
        for name in sorted(set(names))
    ]
    entries += [label for verdict, label in VERDICTS.items() if verdict in verdicts]
    st.html(f"<div class='key'>{''.join(f'<span>{entry}</span>' for entry in entries)}</div>")


def item_details(item: Item, profile: Profile) -> None:
    with st.container(gap="xsmall"):
        term = plain(" ".join(item.term.split()))
        st.markdown(f"**{term}** :gray-badge[{plain(item.category)}]")
        if scores := item.scores.get(profile):
            _score("Density", scores.density, DENSITY_HELP, scores.density_parts)
            _score("Congruence", scores.congruence, CONGRUENCE_HELP, scores.congruence_parts)
        else:
            st.caption(f"This item has no scores in the {profile} profile.")


def _score(name: str, value: float, meaning: str, parts: dict[str, float]) -> None:
    st.progress(value, f"{name} **{value:.2f}**")
    st.caption(meaning)
    if parts:
        rows = "".join(
            f"<tr><td>{escape(label)}</td><td style='text-align: right'>{part:.2f}</td></tr>"
            for label, part in parts.items()
        )
        st.html(f"<table style='width: 100%; font-size: 0.8rem'>{rows}</table>")
