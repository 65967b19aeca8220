"""`lorelens extract` and `score`, which read and write JSON Lines."""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

from ..corpora.columns import JSON_COLUMNS
from ..corpora.files import read_bytes, read_numbered
from ..corpora.rows import LineError, Row, column_key, file_label
from ..culture.design import Analysis
from ..culture.extract import extract_items
from ..culture.prompts import read_prompts
from ..culture.score import score_items
from ..errors import LorelensError
from ..models.engine import ModelSpec
from ..records import DEFAULT_PROFILE, PROFILES, Record
from .common import Arguments, Commands, add_command, open_context, print_json, warn


def extract(arguments: Arguments) -> None:
    """Find the culture-specific items of each record."""
    rows, records = _read(arguments.file)
    if not records:
        raise LorelensError(f"There are no records in {file_label(arguments.file)}.")
    with open_context(arguments) as context:
        records = extract_items(
            context, records, analysis_of(arguments), read_prompts(arguments.prompts)
        )
    unread = Counter(", ".join(record.flags) for record in records if record.items is None)
    causes = "; ".join(f"{count} {cause}" for cause, count in unread.items())
    if unread.total() == len(records):
        raise LorelensError(
            f"No record could be read ({causes}). The default extractor reads English."
        )
    if unread:
        warn(f"records left out, with null for items: {causes}")
    for row, record in zip(rows, records, strict=True):
        print_json(_as_given(row, record))


def score(arguments: Arguments) -> None:
    """Add density and congruence to each item that `extract` found."""
    rows, records = _read(arguments.file)
    for row in rows:
        if "items" not in map(column_key, row.values):
            raise LineError(arguments.file, row.line, "no `items`. Run `lorelens extract` first.")
    with open_context(arguments) as context, context.models.one_at_a_time():
        records = score_items(context, records, analysis_of(arguments))
    for row, record in zip(rows, records, strict=True):
        line = _as_given(row, record) | {"profile": arguments.profile}
        for item, shown in zip(record.items or [], line["items"] or [], strict=True):
            shown |= item.scores[arguments.profile].model_dump(include={"density", "congruence"})
        print_json(line)


def _read(file: str) -> tuple[list[Row], list[Record]]:
    numbered = read_numbered(file, read_bytes(file))
    return [row for row, _ in numbered], [record for _, record in numbered]


def _as_given(row: Row, record: Record) -> dict[str, Any]:
    """The record and its items, with any other keys of the user's passed through."""
    given = {key: cell for key, cell in row.values.items() if column_key(key) not in JSON_COLUMNS}
    line = given | record.model_dump(exclude_defaults=True, exclude={"items"})
    # An id that was given as a number stays one.
    line |= {
        key: row.values[key] for key in ("id", "source_id") if isinstance(row.values.get(key), int)
    }
    items = [
        item.model_dump(exclude=None if item.scores else {"scores"}) for item in record.items or []
    ]
    return line | {"items": None if record.items is None else items}


def add_extraction_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--extractor",
        metavar="MODEL",
        help="a strong chat model that lists the items, as in the paper",
    )
    parser.add_argument("--extractor-engine", default="local", metavar="ENGINE")
    parser.add_argument(
        "--prompts", type=Path, metavar="TOML", help="your own wording of any prompt"
    )


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoders", nargs="+", metavar="MODEL", help="for the paper's density")
    parser.add_argument(
        "--entailment-models", nargs="+", metavar="MODEL", help="for the paper's congruence"
    )
    parser.add_argument("--scorer", metavar="MODEL", help="for calibrated congruence")


def analysis_of(arguments: Arguments) -> Analysis:
    chosen = {
        name: value for name in Analysis.model_fields if (value := getattr(arguments, name, None))
    }
    if "extractor" in chosen:
        chosen["extractor"] = ModelSpec(name=arguments.extractor, engine=arguments.extractor_engine)
    return Analysis(**chosen)


def register(commands: Commands) -> None:
    extracting, scoring = (
        add_command(commands, "extract", extract),
        add_command(commands, "score", score),
    )
    for parser in (extracting, scoring):
        parser.add_argument(
            "file", metavar="FILE", help="a file of records, or - for standard input"
        )
    add_extraction_options(extracting)
    add_scoring_options(scoring)
    scoring.add_argument("--profile", choices=PROFILES, default=DEFAULT_PROFILE)
