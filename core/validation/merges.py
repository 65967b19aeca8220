"""Spellings that a user has declared to be one term."""

from collections.abc import Sequence

import pandas as pd

from ..store.workspace import Workspace
from ..terms import term_key


def load_merges(workspace: Workspace) -> dict[str, str]:
    """Each merged spelling, and the one that it counts as. No term is on both sides."""
    return dict(workspace.rows("SELECT term, merged_into FROM merges ORDER BY merged_into, term"))


def merged_keys(workspace: Workspace) -> dict[str, str]:
    return {term_key(term): term_key(head) for term, head in load_merges(workspace).items()}


def merge_terms(workspace: Workspace, terms: Sequence[str], into: str) -> None:
    """Count the spellings, and all that were already merged with any of them, as `into`."""
    with workspace.transaction():
        keys = merged_keys(workspace)
        heads = {keys.get(key, key) for key in map(term_key, [*terms, into])}
        joined = {t: head for t, head in load_merges(workspace).items() if term_key(head) in heads}
        group = {term_key(term): term for term in [*joined, *joined.values(), *terms]}
        group.pop(term_key(into), None)
        unmerge_terms(workspace, [*joined, into])
        workspace.insert("merges", pd.DataFrame({"term": [*group.values()], "merged_into": into}))


def unmerge_terms(workspace: Workspace, terms: Sequence[str]) -> None:
    workspace.rows("DELETE FROM merges WHERE term IN ?", [list(terms)])
