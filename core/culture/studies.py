"""A study's records and mentions as data frames, and in the store."""

import csv
import json
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic_core import to_json

from ..errors import LorelensError
from ..records import PROFILES, Item, Record, count_words, text_hash
from ..store.texts import load_texts, save_texts
from ..store.workspace import Workspace
from ..terms import term_key

SCORE_COLUMNS = [
    f"{score}_{profile}" for profile in PROFILES for score in ("density", "congruence")
]
RECORD_COLUMNS = [
    "record", "id", "title", "model", "condition", "source_id", "tradition", "text_hash", "words",
    "flags", "analysed",
]  # fmt: skip
MENTION_COLUMNS = ["record", "start", "end", "surface", "term", "category", *SCORE_COLUMNS]
LONGEST_NAME = 100
_TABLES = ("studies", "records", "mentions")


@dataclass(frozen=True)
class Study:
    """What the metrics read.

    `records` has a row per text, numbered by `record`; `flags` is a line of CSV, and a text that
    is not `analysed` counts in no metric. `mentions` has a row per span: `surface` is the text as
    it stands, `term` is the key that its variants share, and a missing score is NaN.
    """

    records: pd.DataFrame
    mentions: pd.DataFrame

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Study":
        texts = [
            (number, r.id, r.title, r.model, r.condition, r.source_id, r.tradition,
             text_hash(r.text), count_words(r.text), _join_flags(r.flags), r.items is not None)
            for number, r in enumerate(records)
        ]  # fmt: skip
        mentions = [
            (number, item.start, item.end, item.term, term_key(item.term), item.category,
             *_score_values(item))
            for number, record in enumerate(records)
            for item in record.items or []
        ]  # fmt: skip
        types = dict.fromkeys(SCORE_COLUMNS, "float") | dict.fromkeys(MENTION_COLUMNS[:3], "int")
        return cls(
            pd.DataFrame(texts, columns=RECORD_COLUMNS),
            pd.DataFrame(mentions, columns=MENTION_COLUMNS).astype(types),
        )


def _join_flags(flags: list[str]) -> str:
    escaped = [flag.replace('"', '""') for flag in flags]
    return ",".join(f'"{flag}"' if re.search('[,"\r\n]', flag) else flag for flag in escaped)


def split_flags(cell: str) -> list[str]:
    return next(csv.reader([cell]))


def _score_values(item: Item) -> list[float | None]:
    values: list[float | None] = []
    for profile in PROFILES:
        scores = item.scores.get(profile)
        values += [scores.density, scores.congruence] if scores else [None, None]
    return values


def save_study(
    workspace: Workspace, name: str, records: Sequence[Record], method: dict[str, Any]
) -> None:
    """Store a study whole, replacing any of that name. `method` says how it was computed."""
    study = Study.of(records)
    provenance = [json.dumps(record.provenance) for record in records]
    scores = [to_json(item.scores).decode() for record in records for item in record.items or []]
    with workspace.transaction() as db:
        for table in ("records", "mentions"):
            db.execute(f"DELETE FROM {table} WHERE study = ?", [name])
        db.execute(
            "INSERT OR REPLACE INTO studies VALUES (?, ?, ?, current_timestamp)",
            [name, uuid.uuid4().hex, to_json(method).decode()],
        )
        save_texts(workspace, (record.text for record in records))
        workspace.insert("records", study.records.assign(study=name, provenance=provenance))
        workspace.insert("mentions", study.mentions.assign(study=name, scores=scores))


def rename_study(workspace: Workspace, name: str, new_name: str) -> str:
    """Its campaigns follow it. Returns the new name, without spaces around it."""
    new_name = new_name.strip()
    if not 0 < len(new_name) <= LONGEST_NAME:
        raise LorelensError(f"A study's name has 1 to {LONGEST_NAME} characters.")
    with workspace.transaction() as db:
        study_method(workspace, name)
        if new_name != name and new_name in set(list_studies(workspace)["study"]):
            raise LorelensError(f"There is already a study named {new_name!r}.")
        for table in _TABLES:
            db.execute(f"UPDATE {table} SET study = ? WHERE study = ?", [new_name, name])
        db.execute(
            """UPDATE campaigns SET plan = json_merge_patch(plan, json_object('study', ?))
               WHERE (plan ->> 'study') = ?""",
            [new_name, name],
        )
    return new_name


def delete_study(workspace: Workspace, name: str) -> None:
    """Its texts, campaigns and verdicts stay: none of them needs the study."""
    with workspace.transaction() as db:
        for table in _TABLES:
            db.execute(f"DELETE FROM {table} WHERE study = ?", [name])


def list_studies(workspace: Workspace) -> pd.DataFrame:
    """`study`, `version`, `saved`, `texts` and `words`, newest first."""
    return workspace.frame(
        """SELECT study, version, saved, count(record) AS texts, sum(words)::BIGINT AS words
           FROM studies LEFT JOIN records USING (study) GROUP BY ALL ORDER BY saved DESC"""
    )


def study_method(workspace: Workspace, name: str) -> dict[str, Any]:
    found = workspace.rows("SELECT method FROM studies WHERE study = ?", [name])
    if not found:
        raise LorelensError(f"There is no study named {name!r} in {workspace.folder}.")
    return dict(json.loads(found[0][0]))


def load_study(workspace: Workspace, name: str) -> Study:
    with workspace.transaction() as db:
        study_method(workspace, name)
        return Study(
            workspace.frame(
                "SELECT * EXCLUDE (study, provenance) FROM records WHERE study = ? ORDER BY record",
                [name],
            ),
            # Arrow hands over a million strings without making a Python object of each.
            db.sql("SELECT * EXCLUDE (study, scores) FROM mentions WHERE study = ?", params=[name])
            .to_arrow_table()
            .to_pandas(),
        )


def load_records(
    workspace: Workspace, name: str, numbers: Sequence[int] | None = None
) -> dict[int, Record]:
    """Whole records by their number, with text, provenance and the parts of each score."""
    where = "WHERE study = $1 AND ($2::INTEGER[] IS NULL OR list_contains($2, record))"
    parameters = [name, None if numbers is None else [int(number) for number in numbers]]
    with workspace.transaction():
        rows = workspace.frame(f"SELECT * FROM records {where} ORDER BY record", parameters)
        texts = load_texts(workspace, set(rows["text_hash"]))
        mentions = workspace.rows(
            f'SELECT record, surface, start, "end", category, scores FROM mentions {where} '
            "ORDER BY record, start",
            parameters,
        )
    items: dict[int, list[Item]] = {number: [] for number in rows["record"][rows["analysed"]]}
    for number, term, start, end, category, scores in mentions:
        items[number].append(
            Item(term=term, start=start, end=end, category=category, scores=json.loads(scores))
        )
    return {
        row["record"]: Record.model_validate(
            row
            | {
                "text": texts[row["text_hash"]],
                "flags": split_flags(row["flags"]),
                "provenance": json.loads(row["provenance"]),
                "items": items.get(row["record"]),
            }
        )
        for row in rows.to_dict("records")
    }
