"""What every reader gives back, and the limits that they keep."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from ..errors import LorelensError

MAX_FILE_BYTES = 500 * 2**20
MAX_TEXT_CHARACTERS = 2_000_000
MAX_ROWS = 500_000
MAX_NESTING = 32
MAX_WORKBOOK_BYTES = 100 * 2**20
MAX_WORKBOOK_CELLS = 5_000_000

Entry = TypeVar("Entry")


class Row(NamedTuple):
    """A table's row or a JSON object, and the line on which it starts. A table's cells are text."""

    line: int
    values: dict[str, Any]


class LineError(LorelensError):
    """A fault at one line of a file."""

    def __init__(self, name: str, line: int, cause: str) -> None:
        super().__init__(f"{file_label(name)}, line {line}: {cause}")


def limited(name: str, rows: Iterable[Entry]) -> list[Entry]:
    found = list(islice(rows, MAX_ROWS + 1))
    if len(found) > MAX_ROWS:
        raise LorelensError(f"{file_label(name)} has over {MAX_ROWS:,} rows. Split it.")
    return found


def file_label(name: str) -> str:
    return "standard input" if name == "-" else name


def column_key(name: str) -> str:
    """What `Story_ID`, `story id` and `storyId` have in common."""
    return re.sub(r"[\W_]+", "", name).casefold() or name
