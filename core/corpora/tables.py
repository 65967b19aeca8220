"""Rows of CSV, TSV and xlsx files, whatever their separator and wherever their header is."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Set
from itertools import islice, pairwise, zip_longest
from statistics import median_high
from typing import Any

from ..errors import LorelensError
from .rows import (
    MAX_FILE_BYTES,
    MAX_WORKBOOK_BYTES,
    MAX_WORKBOOK_CELLS,
    LineError,
    Row,
    column_key,
    limited,
)

Line = tuple[int, list[str]]

SEPARATORS = ",;\t|"
HEADER_SEARCH_ROWS = 20
HEADER_SEARCH_CHARACTERS = 200_000
MAX_HEADING_CHARACTERS = 200

csv.field_size_limit(MAX_FILE_BYTES)


def delimited_rows(name: str, text: str, expect: Set[str]) -> list[Row]:
    # Files that were joined end to end each bring their byte-order mark.
    text = text.replace("\n\ufeff", "\n")
    separators = "\t" if name.lower().endswith(".tsv") else ""
    separator = max(separators + SEPARATORS, key=lambda mark: _fit(name, text, mark, expect))
    try:
        lines = limited(name, _split(name, text, separator, strict=True))
    except LineError:
        # Many programs write TSV with no quoting, so that a quotation mark is only text.
        lines = limited(name, _split(name, text, separator, quoting=csv.QUOTE_NONE))
        if separator != "\t" or len({len(cells) for _, cells in lines}) > 1:
            raise
    return _name_cells(name, lines, expect)


def workbook_rows(name: str, data: bytes, expect: Set[str]) -> list[Row]:
    """The rows of the one sheet that has an expected column, or else of the first with any rows."""
    sheets = {
        sheet.title: lines
        for sheet in _open_workbook(name, data).worksheets
        if sheet.sheet_state == "visible" and (lines := _sheet_lines(name, sheet))
    }
    fitting = [title for title, lines in sheets.items() if _expected_headers(lines, expect)]
    if len(fitting) > 1:
        raise LorelensError(
            f"{name}: the sheets {' and '.join(map(repr, fitting))} could each be the table. "
            "Hide all but one, or save each as its own file."
        )
    return _name_cells(name, sheets[(fitting or list(sheets))[0]], expect) if sheets else []


def _split(name: str, text: str, separator: str, **dialect: Any) -> Iterator[Line]:
    """The rows that are not blank, each with its first line."""
    first_line = text.lstrip().partition("\n")[0]
    padded = separator != "\t" and f"{separator} " in first_line
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=padded, **dialect
    )
    line = 1
    try:
        for cells in reader:
            if _width(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise LineError(
            name, line, "a quoted cell is not closed, or a quotation mark in it is not doubled."
        ) from error


def _fit(name: str, text: str, separator: str, expect: Set[str]) -> tuple[bool, int]:
    """Whether a separator reveals the header, and how many first rows it cuts to one width."""
    head = list(
        islice(_split(name, text[:HEADER_SEARCH_CHARACTERS], separator), HEADER_SEARCH_ROWS)
    )
    headers = _expected_headers(head, expect)
    widths = Counter(len(cells) for _, cells in head if len(cells) > 1)
    if headers:
        return True, max(len(cells) for _, cells in headers)
    return False, max(widths.values(), default=0)


def _width(cells: list[str]) -> int:
    return max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _expected_headers(lines: list[Line], expect: Set[str]) -> list[Line]:
    return [
        (line, cells)
        for line, cells in lines[:HEADER_SEARCH_ROWS]
        if any(len(cell) < MAX_HEADING_CHARACTERS and column_key(cell) in expect for cell in cells)
    ]


def _header(lines: list[Line], expect: Set[str]) -> Line:
    """Titles and notes above a header are narrower than it, and lack the expected columns."""
    if headers := _expected_headers(lines, expect):
        return max(headers, key=lambda header: _width(header[1]))
    head = [cells for _, cells in lines[:HEADER_SEARCH_ROWS]]
    usual = min(median_high(map(len, head)), max(map(_width, head)))
    return next(line for line in lines if _width(line[1]) >= usual)


def _name_cells(name: str, lines: list[Line], expect: Set[str]) -> list[Row]:
    if not lines:
        return []
    header_line, header = _header(lines, expect)
    columns = [cell.strip() for cell in header[: _width(header)]]
    for column, count in Counter(filter(None, columns)).items():
        if count > 1:
            raise LineError(name, header_line, f"two columns are named {column[:40]!r}.")
    rows = []
    for (_, before), (line, cells) in pairwise(lines):
        # Files that were joined end to end repeat their header.
        if line <= header_line or cells == header:
            continue
        # A row may leave out its last empty cells, unless it looks like the rest of the one before.
        broken = len(cells) == 1 < len(columns) or (
            len(cells) < len(columns) == len(before) + len(cells) - 1
        )
        if broken or _width(cells) > len(columns):
            raise LineError(
                name,
                line,
                f"the header has {len(columns)} cells and this row has {_width(cells)}. Name every "
                "column, and put quotation marks around text with a separator or a line break.",
            )
        pairs = zip_longest(columns, cells, fillvalue="")
        rows.append(Row(line, {column: cell for column, cell in pairs if column}))
    return rows


def _open_workbook(name: str, data: bytes) -> Any:
    import openpyxl

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked <= MAX_WORKBOOK_BYTES:
            return openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    # A damaged workbook fails in the zip, XML or cell layer, each with errors of its own.
    except Exception as error:
        raise LorelensError(
            f"{name} is not a readable xlsx workbook ({error}). Save it again with no password."
        ) from error
    raise LorelensError(f"{name} unpacks to over {MAX_WORKBOOK_BYTES >> 20} MB. Save it as CSV.")


def _sheet_lines(name: str, sheet: Any) -> list[Line]:
    if sheet.max_row * sheet.max_column > MAX_WORKBOOK_CELLS:
        raise LorelensError(
            f"{name}: sheet {sheet.title!r} has over {MAX_WORKBOOK_CELLS:,} cells. Save it as CSV."
        )
    grid = [[_cell_text(cell) for cell in row] for row in sheet.iter_rows()]
    # A cell merged down several rows, such as a model's name, belongs to each of them.
    for merged in sheet.merged_cells.ranges:
        column = merged.min_col - 1
        for cells in grid[merged.min_row : merged.max_row]:
            if _width(cells):
                cells[column] = grid[merged.min_row - 1][column]
    return [(line, cells) for line, cells in enumerate(grid, 1) if _width(cells)]


def _cell_text(cell: Any) -> str:
    """A cell as the spreadsheet shows it, with the zeros of a format such as `000`."""
    from openpyxl.utils.escape import unescape

    value = cell.value
    if type(value) in (int, float) and value % 1 == 0:
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(value)).zfill(digits)
    return "" if value is None else str(unescape(str(value))).removesuffix(" 00:00:00")
