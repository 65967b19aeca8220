"""Fitting the probes to labelled examples."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from ..context import Context
from ..errors import LorelensError
from ..records import CATEGORIES, Record
from ..sentences import sentence_spans
from ..terms import term_key
from .candidates import candidate_spans, one_line
from .density import CLICHE, GENERIC, NUANCED, plain_form
from .examples import BORDERLINE, Term, read_passages, read_terms
from .probe_extractor import passes_screen, sentence_of
from .probes import ITEM, NO_ITEM, PARTIAL, Probes, context_features, screen_features, term_features

STATE_WIDTH = 2048
# The features after the state are few and sturdy, so their weights are penalised less.
PLAIN_FEATURE_SCALE = 8
# The inverse of each probe's penalty, chosen by cross-validation.
FREEDOM = {"screen": 0.002, "term": 0.003, "category": 0.003, "context": 0.001, "density": 0.001}
# The context probe learns from phrases that the term probe gives at least this chance.
TERM_CUT = 0.03
FOLDS = 5
BATCH = 500

# A sentence, a phrase in it, and its label.
Use = tuple[str, str, int]


def train_probes(context: Context, folder: Path) -> dict[str, np.ndarray]:
    terms, passages = read_terms(folder), read_passages(folder)
    uses = [use for passage in passages for use in _uses(passage)]
    labels = _phrase_labels(terms, uses)
    weights: dict[str, np.ndarray] = {}

    def read(stage: str, features: Callable[..., np.ndarray], inputs: Sequence[Any]) -> np.ndarray:
        report, parts = context.stage(stage, len(inputs)), []
        for start in range(0, len(inputs), BATCH):
            parts.append(features(context.models, inputs[start : start + BATCH]))
            report(start + len(parts[-1]))
        return np.vstack(parts)

    phrases = sorted(labels)
    embedded = read("Screening phrases", screen_features, phrases)
    whole = [labels[phrase] != PARTIAL for phrase in phrases]
    weights["screen"] = _fit(
        "screen", embedded[whole], np.array([labels[p] for p in phrases])[whole], 2
    )
    chances = Probes(weights, "").chances("screen", embedded)[:, ITEM]
    listed = {term.text for term in terms}
    phrases = [
        p
        for p, chance in zip(phrases, chances, strict=True)
        if p in listed or passes_screen(p, chance)
    ]

    fame = {
        plain_form(term.text): CLICHE if term.cliche else NUANCED if term.culture else GENERIC
        for term in terms
        if term.culture or term.category == "generic"
    }
    every = sorted({*phrases, *fame})
    states = dict(zip(every, read("Reading phrases", term_features, every), strict=True))
    items = [(one_line(i.term), i.category) for p in passages for i in p.items or []]
    categories = {
        text: CATEGORIES.index(category)
        for text, category in [*items, *((term.text, term.category) for term in terms)]
        if category in CATEGORIES and text in states
    }
    kept = {phrase: labels[phrase] for phrase in phrases}
    for name, known, classes in (
        ("term", kept, 3),
        ("category", categories, len(CATEGORIES)),
        ("density", fame, 3),
    ):
        weights[name] = _fit(
            name, np.array([states[text] for text in known]), np.array([*known.values()]), classes
        )

    unseen = _as_if_unseen(kept, states)
    uses = sorted(use for use in uses if use[1] in unseen and unseen[use[1]][ITEM] > TERM_CUT)
    in_context = read(
        "Reading phrases in context", context_features, [(s, p, unseen[p]) for s, p, _ in uses]
    )
    weights["context"] = _fit("context", in_context, np.array([label for *_, label in uses]), 3)
    return weights


def _uses(passage: Record) -> list[Use]:
    sentences = sentence_spans(passage.text)
    uses = []
    for start, end in candidate_spans(passage.text):
        touched = [item for item in passage.items or [] if item.start < end and start < item.end]
        if all(item.category != BORDERLINE for item in touched):
            exact = any((item.start, item.end) == (start, end) for item in touched)
            label = ITEM if exact else PARTIAL if touched else NO_ITEM
            uses.append(
                (
                    sentence_of(passage.text, sentences, start, end),
                    one_line(passage.text[start:end]),
                    label,
                )
            )
    return uses


def _phrase_labels(terms: list[Term], uses: list[Use]) -> dict[str, int]:
    """A phrase that is ever an item counts as one; its sentence then decides."""
    seen = defaultdict(set)
    for _, phrase, label in uses:
        seen[phrase].add(label)
    for term in terms:
        seen[term.text].add(ITEM if term.culture else NO_ITEM)
    return {phrase: ITEM if ITEM in labels else min(labels) for phrase, labels in seen.items()}


def _as_if_unseen(labels: dict[str, int], states: dict[str, np.ndarray]) -> dict[str, list[float]]:
    """The term probe's chances out of fold, so that the context probe does not trust it too far."""
    features, classes = np.array([states[text] for text in labels]), np.array([*labels.values()])
    chances = np.empty((len(labels), 3))
    for seen, unseen in GroupKFold(FOLDS).split(features, groups=[*map(term_key, labels)]):
        probe = Probes({"term": _fit("term", features[seen], classes[seen], 3)}, "")
        chances[unseen] = probe.chances("term", features[unseen])
    return dict(zip(labels, chances.tolist(), strict=True))


def _fit(name: str, features: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """A logistic regression on standardised features, with the standardising folded in."""
    if len(set(labels)) < classes:
        raise LorelensError(f"The examples lack one of the {classes} classes of the {name} probe.")
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    spread[STATE_WIDTH:] /= PLAIN_FEATURE_SCALE
    fitted = LogisticRegression(C=FREEDOM[name], max_iter=300, tol=1e-3).fit(
        (features - centre) / spread, labels
    )
    slopes = (fitted.coef_ / spread).T
    weights = np.vstack([slopes, fitted.intercept_ - centre @ slopes])
    # With two classes, scikit-learn gives the second one's log odds alone.
    return np.pad(weights, ((0, 0), (classes - weights.shape[1], 0))).astype(np.float32)
