"""What the vocabulary charts are drawn with. Colour is the condition, and shape the model."""

from typing import Any, Literal

import altair as alt
import pandas as pd

from .colours import GREY, colour_scale

# The selection that holds the `series` of a clicked mark.
CLICKED = "clicked"
HEIGHT = 350
MOST_BANDS = 6
LEGEND_HEIGHT = 80

_LEGEND: dict[str, Any] = {"title": None, "offset": 6, "rowPadding": 2}

Axes = Literal["log", "linear"]


def series_base(frame: pd.DataFrame, legend: bool = True) -> alt.Chart:
    below = alt.Legend(**_LEGEND, orient="bottom", columns=4, symbolOpacity=1, symbolType="square")
    scale = colour_scale(frame["condition"])
    return alt.Chart(frame).encode(
        color=alt.Color("condition:N", scale=scale, legend=below if legend else None),
        detail="series:N",
    )


def series_points(base: alt.Chart, tooltip: list[alt.Tooltip], size: int = 30) -> alt.Chart:
    points = base.mark_point(filled=True, size=size, opacity=1, cursor="pointer").encode(
        tooltip=[alt.Tooltip("series:N", title="Condition"), *tooltip]
    )
    if _has_several_models(base):
        # The sources come last and have no entry, so a model has one shape in every chart.
        written = base.data["model"] != ""
        models, others = (sorted(set(base.data["writer"][rows])) for rows in (written, ~written))
        legend = alt.Legend(**_LEGEND, orient="top", columns=2, symbolFillColor=GREY, values=models)
        shapes = alt.Scale(domain=list(dict.fromkeys(models + others)))
        points = points.encode(shape=alt.Shape("writer:N", scale=shapes, legend=legend))
    return points.add_params(alt.selection_point(CLICKED, fields=["series"]))


def number_tip(field: str, title: str, style: str = ",.0f") -> alt.Tooltip:
    return alt.Tooltip(f"{field}:Q", title=title, format=style)


def count_axis(counts: pd.Series, axes: Axes, steps: tuple[int, ...] = (1, 2, 5)) -> dict[str, Any]:
    """A log axis is marked at `steps` times each power of ten."""
    marks = [step * 10**power for power in range(-1, 10) for step in steps]
    ticks: dict[str, Any] = {"values": marks} if axes == "log" else {"tickCount": 5}
    # An axis with no extent would draw every mark on one spot.
    extent: Any = [counts.min() / 2, counts.max() * 2] if counts.nunique() == 1 else alt.Undefined
    return {
        "scale": alt.Scale(type=axes, domain=extent, nice=False, padding=8 if axes == "log" else 0),
        "axis": alt.Axis(format=",~f", labelOverlap="greedy", labelSeparation=8, **ticks),
    }


def banded_lines(base: alt.Chart, y: alt.Y, tooltip: list[alt.Tooltip]) -> alt.LayerChart:
    """Many bands would hide the lines, so then only the series under the pointer shows its own."""
    few = base.data["series"].nunique() <= MOST_BANDS
    pointed = alt.selection_point(
        "pointed", fields=["series"], on="pointerover", clear="pointerout", empty=few
    )
    shade = alt.when(pointed).then(alt.value(0.16)).otherwise(alt.value(0))
    band = base.mark_area().encode(y=alt.Y("low:Q"), y2="high:Q", opacity=shade)
    line = base.encode(y=y)
    points = series_points(line, tooltip).add_params(pointed)
    return layered(line.mark_line(), band, points)


def layered(*layers: alt.Chart) -> alt.LayerChart:
    """The height includes the legends, so a legend of models adds to it."""
    height = HEIGHT + LEGEND_HEIGHT * _has_several_models(layers[0])
    return alt.LayerChart(layer=list(layers), height=height)


def _has_several_models(chart: alt.Chart) -> bool:
    return bool(chart.data["model"].replace("", None).nunique() > 1)
