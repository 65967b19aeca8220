"""The verdict log as files, and back."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd

from ..corpora.files import read_fields
from ..corpora.rows import LineError
from ..errors import explain
from ..store.texts import load_texts
from ..store.workspace import Workspace
from ..validation.campaigns import load_plan, load_tasks
from ..validation.label_studio import from_label_studio, to_label_studio
from ..validation.verdicts import Verdict, add_missing, load_verdicts
from .export import to_csv

# Each format's label and file ending.
FORMATS = {
    "csv": ("CSV", "csv"),
    "jsonl": ("JSON Lines", "jsonl"),
    "label-studio": ("Label Studio", "json"),
}
COLUMNS = [
    "annotator", "kind", "surface", "verdict", "category", "cliche", "fits", "note", "created",
    "text_hash", "start", "end", "spans", "context_start", "context",
]  # fmt: skip


def export_verdicts(workspace: Workspace, format_name: str, campaign: str | None = None) -> bytes:
    """The whole log, or what bears on one campaign. Label Studio gets current verdicts only."""
    if campaign is not None:
        load_plan(workspace, campaign)
    if format_name == "label-studio":
        tasks = to_label_studio(load_tasks(workspace, campaign), load_verdicts(workspace, campaign))
        return json.dumps(tasks, ensure_ascii=False).encode()
    rows = [_row(verdict) for verdict in load_verdicts(workspace, campaign, history=True)]
    if format_name == "csv":
        return to_csv(pd.DataFrame(rows, columns=COLUMNS))
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def _row(verdict: Verdict) -> dict[str, Any]:
    spans = [s.model_dump() | {"surface": verdict.cut(s.start, s.end)} for s in verdict.spans]
    created = f"{verdict.created.isoformat()}Z"
    row = verdict.model_dump() | {"surface": verdict.surface, "spans": spans, "created": created}
    return {column: row[column] for column in COLUMNS}


def import_verdicts(workspace: Workspace, files: Iterable[tuple[str, bytes]]) -> tuple[int, int]:
    """The numbers of verdicts read and new, from files' names and bytes. All go in, or none."""
    found = []
    for name, data in files:
        for line, values in read_fields(name, data, ["annotator", "verdict"], Verdict):
            try:
                found += [(name, line, verdict) for verdict in _read(values)]
            except ValueError as error:
                raise LineError(name, line, explain(error)) from error
    texts = load_texts(workspace, {verdict.text_hash for _, _, verdict in found})
    for name, line, verdict in found:
        text = texts.get(verdict.text_hash)
        if text is not None and not text.startswith(verdict.context, verdict.context_start):
            raise LineError(name, line, "the context differs from the text that it names.")
    return len(found), add_missing(workspace, [verdict for _, _, verdict in found])


def _read(values: dict[str, Any]) -> list[Verdict]:
    if "data" in values:
        return from_label_studio(values)
    # Without its own time, a row would be a new verdict at every import.
    verdict = Verdict.model_validate({"created": None} | values)
    if (values.get("surface") or verdict.surface) != verdict.surface:
        raise ValueError(f"the text from {verdict.start} to {verdict.end} is not the `surface`.")
    return [verdict]
