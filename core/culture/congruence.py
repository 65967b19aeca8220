"""Congruence, 0 to 1: how well a mention fits where it stands. `fit` has the calibrated one."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ..context import Context
from ..models.engine import ModelSpec
from ..records import Item, Record
from ..sentences import Span, span_around
from ..terms import term_key
from .candidates import one_line
from .density import Score, averaged

CONTEXT_SENTENCES = 2
# How far back to look for sentences that do not use the term.
SENTENCES_SEARCHED = 12
SIDE_CHARACTERS = 400
METHOD_VERSION = 1


class Setting(NamedTuple):
    """A mention in its sentence, after the sentences that lead up to it."""

    context: str
    before: str
    item: str
    after: str


def setting_of(record: Record, sentences: list[Span], item: Item) -> Setting:
    """A model expects any word that it has just read, so the term's other uses are left out."""
    text, key = record.text, term_key(item.term)
    uses = [other for other in record.items or [] if term_key(other.term) == key]
    start, end = span_around(sentences, item.start, item.end)
    # A second use in one sentence is scored as the first.
    first = min(
        (use for use in uses if start <= use.start <= item.start), key=lambda use: use.start
    )
    spelt = re.compile(rf"\b{re.escape(one_line(item.term))}", re.I)
    earliest = span_around(sentences, item.start, item.end, before=SENTENCES_SEARCHED)[0]
    leading = [
        one_line(text[a:b])
        for a, b in sentences
        if earliest <= a < start and not any(a <= use.start < b for use in uses)
    ]
    context = " ".join(
        [sentence for sentence in leading if not spelt.search(sentence)][-CONTEXT_SENTENCES:]
    )
    return Setting(
        context[-SIDE_CHARACTERS:],
        re.sub(r"\s+", " ", text[start : first.start][-SIDE_CHARACTERS:]),
        one_line(first.term),
        re.sub(r"\s+", " ", text[first.end : end][:SIDE_CHARACTERS]),
    )


def paper_congruence(
    context: Context, models: Sequence[str], settings: Sequence[Setting]
) -> list[Score]:
    """Whether the context entails or contradicts the mention's sentence, averaged over models."""

    def support(name: str, batch: list[tuple[str, str]]) -> list[float]:
        return context.models.entailment(name).support(batch)

    pairs = [
        (setting.context, setting.before + setting.item + setting.after) for setting in settings
    ]
    return averaged(
        {
            name: context.cached(
                "Scoring congruence by entailment",
                (context.models.fingerprint(ModelSpec(name=name)), METHOD_VERSION),
                pairs,
                partial(support, name),
                96,
            )
            for name in models
        }
    )
