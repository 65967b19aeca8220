"""The append-only log of verdicts. Each names a text and a span, and no study or campaign."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    StringConstraints,
    model_validator,
)

from ..store.cache import digest
from ..store.workspace import Workspace
from ..terms import term_key

Kind = Literal["mention", "passage", "term"]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Offset = Annotated[int, Field(ge=0, lt=2**31)]

ADJUDICATOR = "adjudicator"
# A verdict that was undone, or a passage that is still being marked.
OPEN = "open"
CHOICES: dict[Kind, tuple[str, ...]] = {
    "mention": ("correct", "not_csi", "wrong_span", "unsure"),
    "passage": ("marked",),
    "term": ("correct", "not_csi", "unsure"),
}


def _decoded(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _naive_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


class Span(BaseModel, frozen=True):
    start: Offset
    end: Offset
    category: Name = "concept"


class Excerpt(BaseModel, coerce_numbers_to_str=True):
    """Something to judge, with the text around it. Offsets count code points in the whole text."""

    kind: Kind
    text_hash: Name
    start: Offset
    end: Offset
    context: str
    context_start: Offset
    category: str = ""
    # A passage's items, or the right boundaries of a mention.
    spans: Annotated[list[Span], BeforeValidator(_decoded)] = []

    @model_validator(mode="after")
    def _check_spans(self) -> Self:
        self.spans.sort(key=lambda span: span.start)
        limit = self.context_start + len(self.context)
        for start, end in [(self.start, self.end), *((s.start, s.end) for s in self.spans)]:
            if not self.context_start <= start < end <= limit:
                raise ValueError(f"the span {start} to {end} is not inside its context")
        if any(a.end > b.start for a, b in zip(self.spans, self.spans[1:], strict=False)):
            raise ValueError("two spans overlap")
        return self

    def cut(self, start: int, end: int) -> str:
        return self.context[start - self.context_start : end - self.context_start]

    @property
    def surface(self) -> str:
        return self.cut(self.start, self.end)

    @property
    def item(self) -> str:
        """What all verdicts on the same thing share."""
        if self.kind == "term":
            return f"term {term_key(self.surface)}"
        return f"{self.kind} {self.text_hash} {self.start} {self.end}"

    def row(self) -> dict[str, Any]:
        spans = json.dumps([span.model_dump() for span in self.spans])
        return self.model_dump() | {"item": self.item, "spans": spans}


class Verdict(Excerpt):
    annotator: Name
    verdict: str
    cliche: bool | None = None
    fits: bool | None = None
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)] = ""
    created: Annotated[datetime, AfterValidator(_naive_utc)] = Field(
        default_factory=lambda: _naive_utc(datetime.now(UTC))
    )

    @model_validator(mode="after")
    def _check_verdict(self) -> Self:
        if self.verdict not in (*CHOICES[self.kind], OPEN):
            choices = ", ".join(CHOICES[self.kind])
            raise ValueError(f"the verdict on a {self.kind} is one of {choices}")
        return self

    @property
    def id(self) -> str:
        return digest(self)


def record(workspace: Workspace, verdict: Verdict) -> None:
    """Log a verdict as its annotator's latest on the item, whatever the clock has done."""
    with workspace.transaction():
        [(latest,)] = workspace.rows(
            "SELECT max(created) FROM verdicts WHERE item = ? AND annotator = ?",
            [verdict.item, verdict.annotator],
        )
        if latest is not None and latest >= verdict.created:
            verdict = verdict.model_copy(update={"created": latest + timedelta(microseconds=1)})
        _insert(workspace, [verdict])


def add_missing(workspace: Workspace, verdicts: Iterable[Verdict]) -> int:
    """Log those that are not in the log yet, with their own times, and count them."""
    fresh = {verdict.id: verdict for verdict in verdicts}
    with workspace.transaction():
        for (known,) in workspace.rows("SELECT id FROM verdicts"):
            fresh.pop(known, None)
        _insert(workspace, fresh.values())
    return len(fresh)


def _insert(workspace: Workspace, verdicts: Iterable[Verdict]) -> None:
    workspace.insert("verdicts", pd.DataFrame([v.row() | {"id": v.id} for v in verdicts]))


def select(workspace: Workspace, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
    """Rows as plain values, which pydantic reads more surely than a data frame's."""
    with workspace.transaction() as db:
        result = db.execute(sql, parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def load_verdicts(
    workspace: Workspace, campaign: str | None = None, history: bool = False
) -> list[Verdict]:
    """Each annotator's finished verdict on each item, or the whole log, oldest first."""
    source = "verdicts" if history else f"(FROM current_verdicts WHERE verdict <> '{OPEN}')"
    rows = select(
        workspace,
        f"""SELECT * FROM {source}
            WHERE $1::TEXT IS NULL OR item IN (SELECT item FROM tasks WHERE campaign = $1)
            ORDER BY created, id""",
        [campaign],
    )
    return [Verdict(**row) for row in rows]


def deciding(verdicts: Iterable[Verdict]) -> dict[str, list[Verdict]]:
    """The verdicts that count for each item: the adjudicator's, else everyone's, less "unsure"."""
    groups, votes = defaultdict(list), {}
    for verdict in verdicts:
        groups[verdict.item].append(verdict)
    for item, group in groups.items():
        heard = [verdict for verdict in group if verdict.annotator == ADJUDICATOR] or group
        if sure := [verdict for verdict in heard if verdict.verdict != "unsure"]:
            votes[item] = sure
    return votes
