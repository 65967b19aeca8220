"""A benchmark's charts, drawn from the tables of `neurons.effects`."""

import altair as alt
import pandas as pd

from ..neurons.crosstot import ARMS
from ..neurons.effects import ALL
from ..neurons.languages import language_name
from .colours import GREY, PALETTE

CELL = "cell"
# No language has this colour.
_MASKED = PALETTE[9]


def change_heatmap(matrix: pd.DataFrame, arm: str) -> alt.LayerChart:
    """Mask by path language. Both arms share one colour scale, and a click selects a `CELL`."""
    reach = max(0.5, matrix["change"].abs().max())
    cells = _named(matrix[matrix["arm"] == arm]).assign(
        Path=lambda frame: frame["path"].map(language_name),
        label=lambda frame: frame["change"].map("{:+.1f}".format, na_action="ignore").fillna("–"),
    )
    masks = list(dict.fromkeys(cells["Mask"]))
    base = alt.Chart(cells).encode(
        alt.X("Path:N", sort=list(dict.fromkeys([*masks, *cells["Path"]])), title="Path language")
        .axis(labelAngle=0, labelFlush=False, orient="top"),
        alt.Y("Mask:N", sort=masks, title="Mask" if arm == "masked" else "Control for"),
        tooltip=["Mask", "Path", "questions", *_decimals("baseline", "change", "low", "high")],
    )  # fmt: skip
    scale = alt.Scale(
        domain=[-reach, 0, reach], range=[PALETTE[4], "#f1f1f1", PALETTE[0]], interpolate="rgb"
    )
    picked = alt.selection_point(CELL, fields=["mask", "path"], toggle=False)
    tiles = (
        base.mark_rect(cursor="pointer", stroke=GREY, strokeWidth=0.5, invalid="show")
        .encode(alt.Color("change:Q", scale=scale, legend=None))
        .add_params(picked)
    )
    ink = alt.when(f"datum.change > {0.8 * reach}").then(alt.value("white"))
    labels = base.mark_text(fontSize=16, cursor="pointer").encode(
        text="label:N", color=ink.otherwise(alt.value("black"))
    )
    return (tiles + labels).properties(height=70 + 52 * len(masks))


def same_other_chart(table: pd.DataFrame) -> alt.LayerChart:
    colours = {"Same": _MASKED, "Other": PALETTE[8], "Control": GREY}
    shown = _named(table[table["comparison"].isin(colours)])
    dots = _dots(
        shown, "comparison", colours, ("change", "low", "high"), "Change from the baseline"
    )
    return alt.Chart().mark_rule(color=GREY).encode(x=alt.datum(0)) + dots


def accuracy_chart(table: pd.DataFrame) -> alt.LayerChart:
    colours = dict(zip(ARMS, (PALETTE[6], _MASKED, GREY), strict=True))
    columns = ("accuracy", "accuracy_low", "accuracy_high")
    return _dots(_named(table), "arm", colours, columns, "Final answers that are right (%)")


def _dots(
    table: pd.DataFrame, series: str, colours: dict[str, str], columns: tuple[str, ...], title: str
) -> alt.LayerChart:
    """A dot with its interval for each mask and series."""
    value, low, high = columns
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    base = alt.Chart(table).encode(
        alt.Y("Mask:N", sort=list(dict.fromkeys(table["Mask"])), title=None).scale(
            paddingInner=0.35
        ),
        alt.YOffset(f"{series}:N", sort=list(colours)),
        alt.Color(f"{series}:N", scale=scale, title=None).legend(orient="top"),
        tooltip=["Mask", series, "questions", *_decimals(*columns)],
    )
    ranges = base.mark_rule(strokeWidth=2).encode(alt.X(f"{low}:Q", title=title), alt.X2(high))
    dots = base.mark_circle(size=110, opacity=1).encode(alt.X(f"{value}:Q", title=title))
    return (ranges + dots).properties(height=100 + 62 * table["mask"].nunique())


def _named(table: pd.DataFrame) -> pd.DataFrame:
    names = table["mask"].map(lambda code: "All masks" if code == ALL else language_name(code))
    return table.assign(Mask=names)


def _decimals(*columns: str) -> list[alt.Tooltip]:
    return [alt.Tooltip(f"{column}:Q", format=".2f") for column in columns]
