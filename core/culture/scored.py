"""Reading what `extract` and `score` write, or the same written by hand."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from ..corpora.checked import check_rows
from ..corpora.columns import Columns, to_records
from ..corpora.files import read_fields
from ..corpora.rows import Row, file_label
from ..errors import LorelensError
from ..records import DEFAULT_PROFILE, Item, Profile, Record, Scores
from .studies import Study


class _FlatItem(Item):
    """No metric needs offsets. The flat scores are those of the record's own profile."""

    start: int = 0
    end: int = 0
    density: float | None = Field(None, ge=0, le=1)
    congruence: float | None = Field(None, ge=0, le=1)

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.density is None) != (self.congruence is None):
            raise ValueError("give both density and congruence, or neither.")
        return self

    def under(self, profile: Profile) -> Item:
        if self.density is not None and self.congruence is not None:
            self.scores[profile] = Scores(density=self.density, congruence=self.congruence)
        return self


class _Scoring(BaseModel):
    profile: Profile | None = None
    items: list[_FlatItem] | None = None


def read_scored(name: str, data: bytes, asked: Profile | None = None) -> tuple[Study, Profile]:
    """A file's study, and the profile to measure it in: the one asked for, or else the file's."""
    rows = read_fields(name, data, ["items"], Record, _Scoring)
    if not any("items" in row.values for row in rows):
        raise LorelensError(
            f"No record in {file_label(name)} has items. Pass it through `lorelens extract` first."
        )
    scorings = check_rows(name, rows, _Scoring)
    named = {scoring.profile for scoring in scorings if scoring.profile}
    if not asked and len(named) > 1:
        raise LorelensError(f"{file_label(name)} mixes profiles. Choose one with --profile.")
    profile = asked or next(iter(named), DEFAULT_PROFILE)

    without_items = [Row(line, values | {"items": None}) for line, values in rows]
    records = to_records(name, without_items, Columns(), from_json=True)
    for record, scoring in zip(records, scorings, strict=True):
        if scoring.items is not None:
            record.items = [item.under(scoring.profile or profile) for item in scoring.items]
    return Study.of(records), profile
