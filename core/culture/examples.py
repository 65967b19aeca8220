"""The model-written examples in `data/training`, from which the probes are fitted."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..corpora.checked import read_toml
from ..records import Item, Record
from .candidates import one_line

BORDERLINE = "?"
_MARK = re.compile(r"\[([^\[\]|]+)\|([a-z?]+)\]")


@dataclass(frozen=True)
class Term:
    text: str
    # An item's category, or for an ordinary term its kind, such as "people".
    category: str
    culture: str = ""
    cliche: bool = False


def read_terms(folder: Path) -> list[Term]:
    """Items by culture and category, with `*` before a cliché; then ordinary terms by kind."""
    items = read_toml(folder / "terms.toml", dict[str, dict[str, str]])
    ordinary = read_toml(folder / "ordinary.toml", dict[str, str])
    return [
        Term(term.lstrip("*"), category, culture, term.startswith("*"))
        for culture, categories in (items | {"": ordinary}).items()
        for category, terms in categories.items()
        for term in filter(None, map(one_line, terms.split(",")))
    ]


def read_passages(folder: Path) -> list[Record]:
    """Below its first line, each `.txt` has a passage a line, marked as `[item|category]`."""
    return [
        _unmark(f"{file.stem}:{number}", line)
        for file in sorted(folder.glob("*.txt"))
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines()[1:], 2)
        if line.strip()
    ]


def _unmark(name: str, line: str) -> Record:
    items = []
    for mark in _MARK.finditer(line):
        start = len(_MARK.sub(r"\1", line[: mark.start()]))
        items.append(Item(term=mark[1], start=start, end=start + len(mark[1]), category=mark[2]))
    return Record(id=name, text=_MARK.sub(r"\1", line), items=items)
