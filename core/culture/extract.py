"""Finding the culture-specific items of records, with either extractor."""

from collections.abc import Sequence
from typing import Any

from ..context import Context
from ..records import Record
from .design import Analysis
from .english import is_english
from .judge_extractor import Judgement, judge_texts
from .probe_extractor import EVERYDAY_READING_CUT, READING_CUT, probe_texts
from .probes import load_probes, probe_method
from .prompts import Prompts

NOT_ENGLISH = "not English"
PARTLY_EXTRACTED = "partly extracted"


def extract_items(
    context: Context, records: Sequence[Record], analysis: Analysis, prompts: Prompts
) -> list[Record]:
    """The records with their `items`, which stay None for a text that cannot be read.

    The extractor sees the text alone, never which model wrote it or what culture was asked for.
    """
    causes = [_why_unread(record, analysis) for record in records]
    texts = [record.text for record, cause in zip(records, causes, strict=True) if not cause]
    if not texts:
        judgements = iter(list[Judgement]())
    elif analysis.extractor:
        judgements = iter(judge_texts(context, analysis.extractor, prompts.extract, texts))
    else:
        judgements = map(Judgement, probe_texts(context, load_probes(), texts))
    return [
        record.flagged(cause).model_copy(update={"items": None})
        if cause
        else _with_items(record, next(judgements))
        for record, cause in zip(records, causes, strict=True)
    ]


def extraction_method(context: Context, analysis: Analysis, prompts: Prompts) -> dict[str, Any]:
    if analysis.extractor:
        return context.models.fingerprint(analysis.extractor) | {"prompt": prompts.extract}
    cuts = {"reading cuts": [READING_CUT, EVERYDAY_READING_CUT]}
    return probe_method(context.models, load_probes()) | cuts


def _why_unread(record: Record, analysis: Analysis) -> str:
    if not record.text.strip():
        return "too long" if "too long" in record.flags else "empty"
    return "" if analysis.extractor or is_english(record.text) else NOT_ENGLISH


def _with_items(record: Record, judgement: Judgement) -> Record:
    dropped = {"terms named but not in the text": judgement.dropped} if judgement.dropped else {}
    flags = [flag for flag in record.flags if flag not in (NOT_ENGLISH, PARTLY_EXTRACTED)]
    flags += [PARTLY_EXTRACTED] if judgement.unread else []
    return record.model_copy(
        update={"items": judgement.items, "flags": flags, "provenance": record.provenance | dropped}
    )
