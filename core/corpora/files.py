"""Users' files: bytes to text, to rows, to records. The name's ending gives the format."""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from ..errors import LorelensError
from ..records import Record
from .columns import Columns, to_fields, to_records
from .json_rows import json_rows
from .rows import MAX_FILE_BYTES, LineError, Row, column_key, file_label
from .tables import delimited_rows, workbook_rows

STORY_ENDINGS = (".txt", ".md", ".markdown")
TABLE_ENDINGS = (".csv", ".tsv", ".xlsx")
JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
ENDINGS = STORY_ENDINGS + TABLE_ENDINGS + JSON_ENDINGS


def read_bytes(name: str) -> bytes:
    """A file, or standard input for "-", read no further than shows that it is too large."""
    try:
        if name == "-":
            data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        else:
            _check_size(name, Path(name).stat().st_size)
            with Path(name).open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise LorelensError(f"Cannot read {name}: {error.strerror}.") from error
    _check_size(name, len(data))
    return data


def decode(data: bytes, name: str = "The file") -> str:
    """UTF-8, -16 or -32, or else Windows-1252 if that reads sensibly. Line ends are kept."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        from charset_normalizer import from_bytes

        # Read as Windows-1252, the UTF-8 in a file that mixes the two would be garbled silently.
        loose = data.decode(errors="replace")
        if len(loose) - len(loose.encode("ascii", "ignore")) >= 2 * loose.count("\ufffd") > 0:
            line = data.count(b"\n", 0, error.start) + 1
            raise LineError(name, line, "this line is not UTF-8. Save it as UTF-8.") from None
        # Guessing among all the old code pages misreads short files silently.
        text = str(from_bytes(data, cp_isolation=["cp1252"], enable_fallback=False).best() or "")
        if not text:
            raise LorelensError(
                f"{file_label(name)} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8."
            ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise LineError(name, line, "there is a NUL byte, so the file is damaged or is not text.")
    return text


def read_rows(name: str, data: bytes, expect: Iterable[str] = ()) -> list[Row]:
    """Every row with all its keys. A txt or md file is one row; "-" is JSON Lines.

    `expect` names columns of which the file has at least one, which finds the header under any
    title, the right sheet of a workbook, and the list inside a JSON object.
    """
    _check_size(name, len(data))
    keys = {column_key(column) for column in expect}
    ending = _ending(name)
    if ending == ".xlsx":
        return workbook_rows(name, data, keys)
    text = decode(data, name)
    # Excel saves a table as "Unicode Text", with tabs and the ending .txt.
    first_cells = text[:1000].lstrip("\r\n").partition("\n")[0].split("\t")
    is_table = len(first_cells) > 1 and not keys.isdisjoint(map(column_key, first_cells))
    if ending in STORY_ENDINGS and not is_table:
        heading = re.match(r"\s*# +([^\r\n]+)", text)
        stem = Path(name).stem
        return [Row(1, {"id": stem, "title": heading[1] if heading else stem, "text": text})]
    return (json_rows if ending in JSON_ENDINGS else delimited_rows)(name, text, keys)


def read_fields(
    name: str, data: bytes, expect: Iterable[str], *kinds: type[BaseModel]
) -> list[Row]:
    """Rows ready for any of `kinds` to check, whether the file is JSON or a table."""
    rows = read_rows(name, data, expect)
    fields = {key: field for kind in kinds for key, field in kind.model_fields.items()}
    return rows if _ending(name) in JSON_ENDINGS else [to_fields(name, r, fields) for r in rows]


def read_numbered(
    name: str, data: bytes, columns: Columns | None = None
) -> list[tuple[Row, Record]]:
    """Each record beside the row that it came from, which has its line and any other keys."""
    columns = columns or Columns()
    rows = read_rows(name, data, columns.text_names)
    records = to_records(name, rows, columns, from_json=_ending(name) in JSON_ENDINGS)
    return list(zip(rows, records, strict=True))


def read_records(name: str, data: bytes, columns: Columns | None = None) -> list[Record]:
    """A record for each row. JSON keeps its `text` exactly, with `items`, `flags`, `provenance`."""
    return [record for _, record in read_numbered(name, data, columns)]


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LorelensError(f"{file_label(name)} is over {MAX_FILE_BYTES >> 20} MB. Split it.")


def _ending(name: str) -> str:
    """A name with no ending, such as a pipe's, is JSON Lines."""
    ending = Path(name).suffix.lower() or ".jsonl"
    if ending not in ENDINGS:
        raise LorelensError(f"{name}: cannot read {ending} files. Use {', '.join(ENDINGS)}.")
    return ending
