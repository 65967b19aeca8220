"""Charts of a study's `Figures`."""

import altair as alt
import pandas as pd

from ..culture.heaps import PROJECTED_STORIES
from ..culture.metrics import ABLATION
from .colours import GREY
from .vocabulary import MEASURES, Figures, with_interval
from .vocabulary_marks import (
    CLICKED,
    HEIGHT,
    Axes,
    banded_lines,
    count_axis,
    layered,
    number_tip,
    series_base,
    series_points,
)

ROW_HEIGHT = 24


def heaps_chart(figures: Figures, axes: Axes = "log") -> alt.LayerChart:
    return banded_lines(
        series_base(figures.heaps).encode(
            x=alt.X("words:Q", title="Words read", **count_axis(figures.heaps["words"], axes))
        ),
        alt.Y("terms:Q", title="Unique terms", **count_axis(figures.heaps["terms"], axes)),
        [
            number_tip("stories", "Stories"),
            number_tip("words", "Words"),
            number_tip("terms", "Terms", ",.1f"),
        ],
    )


def projection_chart(figures: Figures, axes: Axes = "log") -> alt.LayerChart:
    """Solid where the stories exist, dashed beyond, with the interval at the far end."""
    stories, terms = (count_axis(figures.heaps[name], axes, (1,)) for name in ("stories", "terms"))
    x = alt.X("stories:Q", title="Stories (dashed is a projection)", **stories)
    y = alt.Y("terms:Q", title="Unique terms", **terms)
    ends = figures.table.assign(stories=PROJECTED_STORIES, terms=figures.table["projected"])
    ends = ends[ends["series"].isin(figures.projection["series"])]
    end = series_base(ends).encode(x=x, y=y)
    return layered(
        series_base(figures.heaps).mark_line().encode(x=x, y=y),
        series_base(figures.projection).mark_line(strokeDash=[5, 4]).encode(x=x, y=y),
        end.mark_rule(strokeWidth=5, opacity=0.3).encode(
            y="projected_low:Q", y2="projected_high:Q"
        ),
        series_points(end, [number_tip("terms", "Projected terms")], size=60),
    )


def novelty_chart(figures: Figures) -> alt.LayerChart:
    x = alt.X(
        "story:Q",
        title="Stories with items, in random order",
        scale=alt.Scale(nice=False, zero=False),
        axis=alt.Axis(format=",d", tickMinStep=1),
    )
    y = alt.Y("cnr:Q", title="Share of terms that are new", scale=alt.Scale(domain=[0, 1]))
    tooltip = [number_tip("story", "Story"), number_tip("cnr", "CNR", ".2f")]
    return banded_lines(series_base(figures.novelty).encode(x=x), y, tooltip)


def concentration_chart(figures: Figures) -> alt.LayerChart:
    base = series_base(figures.concentration).encode(
        x=alt.X("k:Q", title="k, the number of commonest terms", axis=alt.Axis(tickMinStep=1)),
        y=alt.Y("share:Q", title="CR@k", scale=alt.Scale(domain=[0, 1])),
    )
    tooltip = [
        number_tip("k", "k"),
        alt.Tooltip("term:N", title="Term k"),
        number_tip("share", "CR@k", ".2f"),
    ]
    return layered(base.mark_line(), series_points(base, tooltip))


def commonest_chart(figures: Figures, series: str) -> alt.Chart:
    top = figures.concentration
    return (
        series_base(top[top["series"] == series].head(10), legend=False)
        .mark_bar(cursor="pointer")
        .encode(
            x=alt.X("mentions:Q", title="Mentions", axis=alt.Axis(format=",d", tickMinStep=1)),
            y=alt.Y("term:N", sort=None, title=None, axis=alt.Axis(labelOverlap=False)),
            tooltip=[alt.Tooltip("term:N", title="Term"), number_tip("mentions", "Mentions")],
        )
        .add_params(alt.selection_point(CLICKED, fields=["series"]))
        .properties(height=HEIGHT - 55)
    )


def _described(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """One measure of each series where it is defined, as `value`, `low`, `high` and `text`."""
    return table[["model", "condition", "series", "writer"]].assign(
        measure=MEASURES[name].label,
        value=table[name],
        low=table[f"{name}_low"],
        high=table[f"{name}_high"],
        text=[with_interval(row, name) for _, row in table.iterrows()],
    )[table[name].notna()]


def csai_chart(table: pd.DataFrame, name: str) -> alt.LayerChart:
    """`name` is `csai` or `csai_norm`."""
    fit = table[["c", "c_low", "c_high"]]
    base = series_base(_described(table, name).join(fit)).encode(
        x=alt.X(
            "c:Q",
            title="Congruence (C)",
            axis=alt.Axis(tickCount=5),
            scale=alt.Scale(zero=False, padding=12),
        ),
        y=alt.Y("value:Q", title=MEASURES[name].label),
    )
    tooltip = [alt.Tooltip("text:N", title=MEASURES[name].label), number_tip("c", "C", ".2f")]
    return layered(
        series_points(base, tooltip, size=130),
        base.mark_rule(opacity=0.6).encode(x="c_low:Q", x2="c_high:Q"),
        base.mark_rule(opacity=0.6).encode(y="low:Q", y2="high:Q"),
    )


def bar_chart(table: pd.DataFrame, name: str) -> alt.LayerChart:
    """A bar for each series, with its interval."""
    base = series_base(_described(table, name), legend=False).encode(
        y=alt.Y("series:N", sort=list(table["series"]), title=None, axis=alt.Axis(labelLimit=260))
    )
    bars = base.mark_bar(cursor="pointer", height={"band": 0.7}).encode(
        x=alt.X("value:Q", title=MEASURES[name].label),
        tooltip=alt.Tooltip("text:N", title=MEASURES[name].label),
    )
    whiskers = base.mark_rule().encode(x="low:Q", x2="high:Q", color=alt.value("currentColor"))
    return alt.LayerChart(
        layer=[bars.add_params(alt.selection_point(CLICKED, fields=["series"])), whiskers],
        height=max(HEIGHT, ROW_HEIGHT * len(table)),
    )


def ablation_chart(table: pd.DataFrame) -> alt.LayerChart:
    """The adaptations only: the sources are the line at 1."""
    steps = pd.concat([_described(table, name) for name in ABLATION], ignore_index=True)
    steps["measure"] = steps["measure"].str.removesuffix(" ÷ sources")
    base = series_base(steps).encode(
        x=alt.X(
            "measure:N",
            sort=list(steps["measure"].unique()),
            title=None,
            axis=alt.Axis(labelAngle=0),
        ),
        xOffset=alt.XOffset(
            "series:N", sort=list(table["series"]), scale=alt.Scale(paddingOuter=1)
        ),
        y=alt.Y("value:Q", title="Times the sources' value"),
    )
    return layered(
        series_points(base, [alt.Tooltip("text:N", title="Value")], size=110),
        base.mark_rule(strokeWidth=2).encode(y="low:Q", y2="high:Q"),
        alt.Chart(steps.head(1)).mark_rule(color=GREY, strokeDash=[5, 4]).encode(y=alt.datum(1)),
    )


def grid_chart(table: pd.DataFrame, name: str) -> alt.LayerChart:
    """Models by conditions. The shades are pale in both themes, so the figures stay legible."""
    cells = _described(table, name)
    cells["lines"] = cells["text"].str.replace(" ", "\n")
    gaps = alt.Scale(paddingInner=0.05)
    top = alt.Axis(orient="top", labelAngle=0)
    base = alt.Chart(cells).encode(
        x=alt.X(
            "condition:N", sort=list(table["condition"].unique()), title=None, axis=top, scale=gaps
        ),
        y=alt.Y(
            "writer:N",
            sort=list(table["writer"].unique()),
            scale=gaps,
            title=None,
            axis=alt.Axis(labelLimit=260),
        ),
        tooltip=alt.Tooltip("text:N", title=MEASURES[name].label),
    )
    shades = alt.Scale(range=["#e3f2f3", "#55b4ba"])
    return alt.LayerChart(
        layer=[
            base.mark_rect(cursor="pointer", cornerRadius=4)
            .encode(color=alt.Color("value:Q", scale=shades, legend=None))
            .add_params(alt.selection_point(CLICKED, fields=["series"])),
            base.mark_text(color="#14262a", fontSize=13, lineBreak="\n", dy=-7).encode(
                text="lines:N"
            ),
        ],
        height=40 + 60 * cells["writer"].nunique(),
    )
