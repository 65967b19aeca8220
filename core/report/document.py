"""The pieces that a report is made of, and the one HTML file that holds them."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from .images import AnyChart, to_svg


class Heading(NamedTuple):
    text: str
    level: int = 3


class Note(NamedTuple):
    """What a reader should know before trusting the figures."""

    text: str


class Figure(NamedTuple):
    caption: str
    chart: AnyChart


class Table(NamedTuple):
    caption: str
    rows: pd.DataFrame


class Quoted(NamedTuple):
    caption: str
    text: str


# A string is a paragraph.
Block = str | Heading | Note | Figure | Table | Quoted
Blocks = Iterator[Block]


def render(title: str, blocks: Iterable[Block]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"svg": _inline, "cell": _cell, "alignment": _alignment}
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    kinds = [(type(block).__name__, block) for block in blocks]
    return environment.from_string(template).render(title=title, blocks=kinds, day=date.today())


def with_intervals(table: pd.DataFrame, columns: Iterable[str], style: str) -> list[str]:
    """Three columns, a value and its limits, as one of text."""
    return [
        "–"
        if pd.isna(value)
        else f"{value:{style}}" + ("" if pd.isna(low) else f" ({low:{style}} to {high:{style}})")
        for value, low, high in table[list(columns)].itertuples(index=False)
    ]


def p_values(column: pd.Series) -> pd.Series:
    return column.map(lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}", na_action="ignore")


def _inline(chart: AnyChart, number: int) -> Markup:
    """Vega escapes the text that it draws. Its ids must differ from those of the other figures."""
    return Markup(re.sub(r'(id="|url\(#)(?=clip\d|gradient_\d)', rf"\1f{number}-", to_svg(chart)))


def _cell(value: object) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _alignment(rows: pd.DataFrame) -> list[dict[str, str]]:
    """Each column's attributes. Figures stand to the right, even those with intervals as text."""
    figures = rows.map(lambda value: bool(re.fullmatch(r"([-+×<–\d., ()%]|to)*", _cell(value))))
    kinds = dict.fromkeys(rows.columns[figures.all()], "number") | {"Revision": "hash"}
    return [{"class": kinds[name]} if name in kinds else {} for name in rows]
