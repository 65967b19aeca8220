"""Charts as SVG and PNG files, drawn without a browser and without the network."""

import json
import re
from typing import Any

import altair as alt
import pandas as pd

AnyChart = alt.Chart | alt.LayerChart

WIDTH = 680
PNG_SCALE = 3
_INK = "#31333f"
_TEXT = {
    "labelLimit": 260,
    "labelFontSize": 12,
    "titleFontSize": 12,
    "labelColor": _INK,
    "titleColor": _INK,
}
_NOT_XML = re.compile(r"(?P<backslash>\\\\)|\\u00[01].|\\[bf]|[\ufffe\uffff]")
_LOOK = {
    # A label on every point would be most of the file.
    "aria": False,
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": _TEXT | {"gridColor": "#e6e8eb", "domain": False, "titleFontWeight": "normal"},
    "axisX": {"labelFlush": False, "labelSeparation": 6},
    "legend": _TEXT,
}


def to_svg(chart: AnyChart) -> str:
    import vl_convert

    size = {"width": WIDTH, "autosize": {"type": "fit", "contains": "padding"}}
    spec = size | _spec(chart) | {"config": _LOOK}
    return vl_convert.vegalite_to_svg(_drawable(spec), allowed_base_urls=[])


def to_png(chart: AnyChart) -> bytes:
    import vl_convert

    return vl_convert.svg_to_png(to_svg(chart), scale=PNG_SCALE)


def _drawable(spec: dict[str, Any]) -> str:
    """The spec as JSON, without the two things that vl-convert cannot measure.

    A character that XML forbids aborts the whole process. Shortening a label can cut an emoji
    in half, which fails the chart, so labels stay whole in a chart that has one.
    """
    text = json.dumps(spec, ensure_ascii=False)
    text = _NOT_XML.sub(lambda found: found["backslash"] or " ", text)
    return re.sub(r'(?<=[lL]imit": )\d+', "0", text) if max(text) > "\uffff" else text


def _spec(chart: Any, outer: Any = None) -> dict[str, Any]:
    """Altair writes data through a setting that all threads share, and Streamlit changes it
    whenever it draws. So the data is taken out, and written in here.
    """
    bare, own = chart.copy(deep=False), isinstance(chart.data, pd.DataFrame)
    frame = chart.data if own else outer
    bare.data = alt.Undefined
    if isinstance(bare, alt.LayerChart):
        bare.layer = []
    spec = bare.to_dict(validate=False, context={"data": frame, "top_level": False})
    if isinstance(chart, alt.LayerChart):
        spec["layer"] = [_spec(layer, frame) for layer in chart.layer]
    if own or outer is None:
        spec["data"] = alt.to_values(frame) if own else {"values": [{}]}
    return spec
