"""The default extractor. Each of three probes reads only the phrases that the one before kept.

The screen reads a phrase's token embeddings, which costs next to nothing. The term probe reads
each distinct phrase once. The context probe reads a phrase in its sentence, and decides.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ..context import Context
from ..models.pool import ModelPool
from ..records import CATEGORIES, Item
from ..sentences import Span, sentence_spans, span_around
from .candidates import candidate_spans, one_line, without_overlaps
from .probes import (
    ITEM,
    NO_ITEM,
    Probes,
    commonness,
    context_features,
    probe_method,
    screen_features,
    term_features,
)

# This loses about 1% of the training items, in cross-validation.
SCREEN_CUT = 0.04
# The context probe all but never accepts a phrase under these, and reading it is most of the work.
READING_CUT, EVERYDAY_READING_CUT = 0.05, 0.2
# Lower-case phrases whose every word is commoner than this are everyday ones.
EVERYDAY_COMMONNESS = 2.5
# The least chances that a mention is cultural, and that it is an item with the right ends.
CULTURAL_CUT = 0.35
EXACT_CUT = 0.2
CONTEXT_CHARACTERS = 200
# A name keeps its meaning through a story, so its first uses decide for all.
NAME_USES_READ = 3
PHRASES_SCREENED_AT_ONCE = 5000
METHOD_VERSION = 1

_CAPITAL_BEFORE = re.compile(r"[A-Z]\w*[\s-]$")
_CAPITAL_AFTER = re.compile(r"[\s-][A-Z]|-")


class _Candidate(NamedTuple):
    span: Span
    phrase: str
    # What the context probe reads for it: sentences, each with the phrase.
    uses: list[tuple[str, str]]


def probe_texts(context: Context, probes: Probes, texts: Sequence[str]) -> list[list[Item]]:
    models = context.models
    method = (probe_method(models, probes), METHOD_VERSION)

    def read(stage: str, inputs: Iterable[Any], compute: Callable[..., Any], batch: int) -> dict:
        # In order, neighbours begin alike and share that work.
        distinct = sorted(set(inputs))
        results = context.cached(stage, method, distinct, compute, batch)
        return dict(zip(distinct, results, strict=True))

    def screen(batch: list[str]) -> list[list[Span]]:
        return [_screen(models, probes, text) for text in batch]

    def read_terms(batch: list[str]) -> list[tuple[list[float], str]]:
        features = term_features(models, batch)
        chances = probes.chances("term", features).round(5).tolist()
        categories = [CATEGORIES[n] for n in probes.chances("category", features).argmax(axis=1)]
        return list(zip(chances, categories, strict=True))

    def read_uses(batch: list[tuple[str, str]]) -> list[list[float]]:
        uses = [(sentence, phrase, terms[phrase][0]) for sentence, phrase in batch]
        return probes.chances("context", context_features(models, uses)).round(5).tolist()

    screened = read("Screening texts", texts, screen, 16)
    phrases = (one_line(text[start:end]) for text in screened for start, end in screened[text])
    terms = read("Reading phrases", phrases, read_terms, 600)
    likely = {phrase for phrase, (chances, _) in terms.items() if _worth_reading(phrase, chances)}
    candidates = {text: _candidates(text, spans, likely) for text, spans in screened.items()}
    uses = (use for found in candidates.values() for candidate in found for use in candidate.uses)
    verdicts = read("Reading phrases in context", uses, read_uses, 150)

    def choose(text: str) -> list[Item]:
        ranked = []
        for (start, end), phrase, own_uses in candidates[text]:
            chances = np.mean([verdicts[use] for use in own_uses], axis=0)
            if 1 - chances[NO_ITEM] > CULTURAL_CUT and chances[ITEM] > EXACT_CUT:
                item = Item(term=text[start:end], start=start, end=end, category=terms[phrase][1])
                ranked.append((chances[ITEM], item))
        return without_overlaps(item for _, item in sorted(ranked, key=lambda pair: -pair[0]))

    return list(map(choose, texts))


def _screen(models: ModelPool, probes: Probes, text: str) -> list[Span]:
    spans = {span: one_line(text[slice(*span)]) for span in candidate_spans(text)}
    phrases = list(set(spans.values()))
    kept: set[str] = set()
    for start in range(0, len(phrases), PHRASES_SCREENED_AT_ONCE):
        some = phrases[start : start + PHRASES_SCREENED_AT_ONCE]
        chances = probes.chances("screen", screen_features(models, some))[:, ITEM]
        kept.update(compress(some, map(passes_screen, some, chances)))
    return [span for span, phrase in spans.items() if phrase in kept]


def passes_screen(phrase: str, chance: float) -> bool:
    """Single words recur, so that reading nearly all of them costs little."""
    return chance > (SCREEN_CUT / 4 if phrase.isalpha() else SCREEN_CUT)


def _worth_reading(phrase: str, chances: list[float]) -> bool:
    rarest = min(map(commonness, re.split("[ -]", phrase)))
    everyday = phrase.islower() and rarest > EVERYDAY_COMMONNESS
    return chances[ITEM] > (EVERYDAY_READING_CUT if everyday else READING_CUT)


def _candidates(text: str, spans: list[Span], likely: set[str]) -> list[_Candidate]:
    sentences = sentence_spans(text)
    name_uses: dict[tuple[str, bool], list[tuple[str, str]]] = defaultdict(list)
    found = []
    for start, end in spans:
        if (phrase := one_line(text[start:end])) in likely:
            # "Fuji" alone and "Fuji" inside "Mount Fuji" have different right answers.
            inside = _CAPITAL_BEFORE.search(
                text, max(start - 30, 0), start
            ) or _CAPITAL_AFTER.match(text, end)
            read = name_uses[phrase, bool(inside)] if phrase[0].isupper() else []
            if len(read) < NAME_USES_READ:
                read.append((sentence_of(text, sentences, start, end), phrase))
            found.append(_Candidate((start, end), phrase, read))
    return found


def sentence_of(text: str, sentences: list[Span], start: int, end: int) -> str:
    first, last = span_around(sentences, start, end)
    return one_line(
        text[max(first, start - CONTEXT_CHARACTERS) : min(last, end + CONTEXT_CHARACTERS)]
    )
