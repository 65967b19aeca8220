"""Users' settings and rows, read into models so that a fault names its file."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from ..errors import LorelensError, explain
from .files import decode, read_bytes
from .rows import LineError, Row

Checked = TypeVar("Checked")


def read_toml(file: Path, kind: type[Checked]) -> Checked:
    try:
        values = tomllib.loads(decode(read_bytes(str(file)), str(file)))
        return TypeAdapter(kind).validate_python(values)
    except tomllib.TOMLDecodeError as error:
        raise LorelensError(f"{file} is not TOML: {error}") from error
    except ValidationError as error:
        raise LorelensError(f"{file}: {explain(error)}") from error


def check_rows(name: str, rows: list[Row], kind: type[Checked]) -> list[Checked]:
    adapter, checked = TypeAdapter(kind), []
    for row in rows:
        try:
            checked.append(adapter.validate_python(row.values))
        except ValidationError as error:
            raise LineError(name, row.line, explain(error)) from error
    return checked
