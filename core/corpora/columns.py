"""From a file's rows to records: which column is which, and what is filled in."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo

from ..errors import explain
from ..records import SOURCE, Record, text_hash
from .cells import restore_cell
from .json_rows import parse_json
from .rows import MAX_TEXT_CHARACTERS, LineError, Row, column_key

TEXT_COLUMNS = (
    "text", "story", "storytext", "tale", "content", "body", "output", "modeloutput", "response",
    "completion", "generation", "generatedtext", "adaptation", "adaptedtext", "adaptedstory",
)  # fmt: skip
# For each label, the headings that can hold it, best first.
LABEL_COLUMNS = {
    "id": ("id", "storyid", "taleid", "textid", "recordid", "docid", "uid"),
    "title": ("title", "storytitle"),
    "model": ("model", "modelname", "modelid", "gptmodel", "llm"),
    "condition": ("condition",),
    "source_id": ("sourceid", "sourcestoryid", "originalid"),
    "tradition": ("tradition", "origin"),
    "culture": ("culture", "targetculture", "demonym", "nationality"),
}
JSON_COLUMNS = ("flags", "provenance", "items")
PROVENANCE_COLUMNS = ("prompt", "temperature", "seed", "date")


@dataclass(frozen=True)
class Columns:
    """What the user says of a file. `model` and `condition` fill the rows that give none."""

    model: str = ""
    condition: str = ""
    text_column: str = ""
    condition_column: str = ""

    @property
    def text_names(self) -> tuple[str, ...]:
        return (self.text_column,) if self.text_column else TEXT_COLUMNS


def identity(record: Record) -> tuple[str, str, str]:
    """An id need only be unique among the texts of one model and condition."""
    return record.model, record.condition, record.id


def to_records(name: str, rows: Sequence[Row], columns: Columns, from_json: bool) -> list[Record]:
    """A record for each row, in order."""
    records = []
    repeats: Counter[tuple[str, str, str]] = Counter()
    for line, values in rows:
        try:
            record = _record(values, columns, from_json)
        except ValueError as error:
            raise LineError(name, line, explain(error)) from error
        if not record.id:
            # An id made from the text survives sorting the file and adding to it.
            record.id = text_hash(record.text)[:10]
            repeats[identity(record)] += 1
            record.id += f"-{repeats[identity(record)]}" if repeats[identity(record)] > 1 else ""
        records.append(record)
    return records


def to_fields(name: str, row: Row, fields: dict[str, FieldInfo]) -> Row:
    """A table's row as JSON would give it: under the fields' own names, with lists read."""
    names = {column_key(field): field for field in fields}
    values = {}
    for heading, cell in row.values.items():
        key = names.get(column_key(heading), heading)
        if key not in fields:
            values[key] = restore_cell(cell)
        elif cell or fields[key].is_required():
            kind = fields[key].annotation
            nested = {list, dict} & set(map(get_origin, [kind, *get_args(kind)]))
            try:
                values[key] = _json_cell(key, cell) if nested else restore_cell(cell)
            except ValueError as error:
                raise LineError(name, row.line, str(error)) from error
    return Row(row.line, values)


def _record(values: dict[str, Any], columns: Columns, from_json: bool) -> Record:
    if not from_json:
        values = {heading: restore_cell(cell) for heading, cell in values.items()}
    cells = {column_key(heading): cell for heading, cell in values.items()} | values
    text = _text(values, columns)
    labels = {field: _label(cells, headings) for field, headings in LABEL_COLUMNS.items()}
    extras = {field: cells[field] for field in JSON_COLUMNS if cells.get(field) not in (None, "")}
    # Offsets refer to the text as it stands, so JSON and tables with `items` are never tidied.
    if not from_json and "items" not in cells:
        text = re.sub(r"\r+\n?", "\n", text).strip()
        labels["condition"] = labels["condition"].lower()
    if not from_json:
        extras = {field: _json_cell(field, cell) for field, cell in extras.items()}
    if columns.condition_column:
        if (key := column_key(columns.condition_column)) not in cells:
            raise ValueError(f"there is no column {columns.condition_column!r}. {_found(values)}")
        labels["condition"] = _label(cells, [key]).lower()
    # A culture is what a model was asked for, or where a source story comes from.
    culture = labels.pop("culture")
    labels["condition"] = labels["condition"] or columns.condition.strip().lower()
    if labels["condition"] != SOURCE:
        labels["model"] = labels["model"] or columns.model.strip()
    if labels["model"]:
        labels["condition"] = labels["condition"] or culture.lower()
        settings = {key: cells[key] for key in PROVENANCE_COLUMNS if cells.get(key, "") != ""}
        extras.setdefault("provenance", settings)
    else:
        labels["tradition"] = labels["tradition"] or culture
    return Record.model_validate({"text": text} | labels | extras)


def _text(values: dict[str, Any], columns: Columns) -> str:
    wanted = [column_key(name) for name in columns.text_names]
    headings = [heading for heading in values if column_key(heading) in wanted]
    headings = [heading for heading in headings if column_key(heading) == wanted[0]] or headings
    if columns.text_names[0] in headings:
        headings = [columns.text_names[0]]
    if not headings:
        missing = f"column {columns.text_column!r}" if columns.text_column else "column of text"
        raise ValueError(
            f"there is no {missing}. {_found(values)} Call it 'text', or use --text-column."
        )
    if len(headings) > 1:
        raise ValueError(
            f"{' and '.join(map(repr, headings))} could each be the text. "
            "Call one 'text', or name it with --text-column."
        )
    text = values[headings[0]]
    if not isinstance(text, str):
        raise ValueError(f"{headings[0]!r} must be a string, in quotation marks.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"the text is over {MAX_TEXT_CHARACTERS:,} characters long. Split it.")
    return text


def _label(cells: dict[str, Any], headings: Sequence[str]) -> str:
    heading = next((heading for heading in headings if heading in cells), "")
    value = cells[heading] if heading else None
    if isinstance(value, list | dict):
        raise ValueError(f"{heading!r} must be a string or a number.")
    # pandas writes whole numbers as floats in a column that has gaps.
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def _json_cell(field: str, cell: str) -> Any:
    try:
        return parse_json(cell)
    except ValueError as error:
        raise ValueError(
            f"the column {field!r} must hold JSON. Rename it if it is yours."
        ) from error


def _found(values: dict[str, Any]) -> str:
    return f"Found: {', '.join(repr(heading[:30]) for heading in list(values)[:12]) or 'none'}."
