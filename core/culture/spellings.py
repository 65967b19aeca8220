"""Between a term's key, which is never shown, and the spellings that people read and type."""

import pandas as pd

from ..terms import term_key


def commonest(mentions: pd.DataFrame, column: str) -> pd.Series:
    """Each term's commonest value, by key. A tie goes to the shorter, then to lower case."""
    counts = mentions.groupby(["term", column], as_index=False).size()
    values = counts[column].astype("str")
    ranked = counts.assign(length=values.str.len(), case=values.str.swapcase()).sort_values(
        ["size", "length", "case"], ascending=[False, True, True]
    )
    return ranked.drop_duplicates("term").set_index("term")[column].astype("str")


def spellings(mentions: pd.DataFrame) -> pd.Series:
    """What each term is called wherever it is shown, by key."""
    return commonest(mentions, "surface").str.replace(r"\s+", " ", regex=True)


def mentions_of(mentions: pd.DataFrame, spelling: str) -> pd.DataFrame:
    """Every mention of the term that has this spelling, with all that were merged with it."""
    forms = mentions.drop_duplicates("surface")
    keys = forms["term"][forms["surface"].map(term_key) == term_key(spelling)]
    return mentions[mentions["term"].isin(keys)]
