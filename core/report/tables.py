"""Tables of numbers, put as a reader wants them."""

import pandas as pd

from .document import with_intervals


def fold_intervals(table: pd.DataFrame, style: str) -> pd.DataFrame:
    """Each figure with its limits as one text. `low` and `high` follow the figure's column."""
    folded, names = table.copy(), list(table.columns)
    for position, low in enumerate(names):
        if low == "low" or low.endswith("_low"):
            value = low.removesuffix("_low") if low != "low" else names[position - 1]
            high = low.removesuffix("low") + "high"
            folded[value] = with_intervals(table, [value, low, high], style)
            folded = folded.drop(columns=[low, high])
    return folded


def column_label(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
