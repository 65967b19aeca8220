"""Languages' codes and names."""

from functools import cache
from typing import Annotated

from langcodes.registry_parser import parse_registry
from pydantic import AfterValidator

from ..errors import LorelensError


@cache
def _names() -> dict[str, str]:
    return {
        entry["Subtag"]: entry["Description"][0].partition(" (")[0].removeprefix("Modern ")
        for entry in parse_registry()
        if entry.get("Type") == "language"
        and len(entry["Subtag"]) == 2
        and "Deprecated" not in entry
    }


def language_codes() -> list[str]:
    return list(_names())


def language_name(code: str) -> str:
    """The English name for an ISO 639-1 code."""
    if code not in _names():
        raise LorelensError(
            f"{code!r} is not a language code. Use two-letter ISO 639-1 codes, such as fr or ja."
        )
    return _names()[code]


def _distinct_codes(codes: tuple[str, ...]) -> tuple[str, ...]:
    if not codes:
        raise LorelensError("Name at least one language.")
    for code in codes:
        if codes.count(code) > 1:
            raise LorelensError(f"{language_name(code)} is named twice.")
        language_name(code)
    return codes


Languages = Annotated[tuple[str, ...], AfterValidator(_distinct_codes)]
