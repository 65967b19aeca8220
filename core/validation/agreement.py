"""How far annotators agree with each other, and the scores D and C with their ratings."""

import math
import re
from collections.abc import Sequence
from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd

from ..records import PROFILES
from ..stats import Estimate, chance_above, wilson
from .verdicts import ADJUDICATOR, Verdict

RESAMPLES = 400
RATED_SCORES = {"cliche": "density", "fits": "congruence"}
FEWEST_RATINGS = 3


def labels(verdicts: Sequence[Verdict]) -> pd.DataFrame:
    """Each annotator's `label` for each `unit` of each `question`. "Unsure" is no label."""
    rows: list[tuple] = []
    for v in verdicts:
        if v.annotator == ADJUDICATOR:
            continue
        who = (v.annotator, v.item)
        if v.kind == "passage":
            for word in re.finditer(r"\w+", v.surface):
                start, end = v.start + word.start(), v.start + word.end()
                marked = any(span.start < end and start < span.end for span in v.spans)
                rows.append((v.kind, *who, start, str(marked)))
        elif v.verdict != "unsure":
            rows.append((v.kind, *who, 0, v.verdict))
        ratings = {question: getattr(v, question) for question in RATED_SCORES}
        rows += [
            (name, *who, 0, str(given)) for name, given in ratings.items() if given is not None
        ]
    return pd.DataFrame(rows, columns=["question", "annotator", "item", "unit", "label"])


def _alpha(counts: np.ndarray) -> float:
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return math.nan
    return float(krippendorff.alpha(value_counts=counts, level_of_measurement="nominal"))


def alphas(given: pd.DataFrame) -> pd.DataFrame:
    """Krippendorff's nominal α for each question, with a bootstrap interval over items."""
    rows = []
    for question, answers in given.groupby("question"):
        counts = answers.groupby(["item", "unit", "label"]).size().unstack(fill_value=0)
        counts = counts[counts.sum(axis=1) > 1]
        items = [group.to_numpy() for _, group in counts.groupby("item")]
        if not items:
            continue
        picks = np.random.default_rng(0).integers(len(items), size=(RESAMPLES, len(items)))
        again = pd.Series([_alpha(np.vstack([items[i] for i in pick])) for pick in picks])
        # When every resample gives the same figure, the bootstrap knows nothing of its spread.
        limits = again.quantile([0.025, 0.975]) if again.nunique() > 1 else (math.nan, math.nan)
        rows.append((question, _alpha(counts.to_numpy()), *limits, len(items)))
    return pd.DataFrame(rows, columns=["question", "alpha", "low", "high", "items"])


def pairwise(given: pd.DataFrame) -> pd.DataFrame:
    """For each two annotators, the share of common units with the same label, and Cohen's κ."""
    rows = []
    for question, answers in given.groupby("question"):
        table = answers.pivot(index=["item", "unit"], columns="annotator", values="label")
        for first, second in combinations(table.columns, 2):
            a, b = (column for _, column in table[[first, second]].dropna().items())
            if len(a):
                same = (a == b).mean()
                chance = (a.value_counts(normalize=True) * b.value_counts(normalize=True)).sum()
                kappa = (same - chance) / (1 - chance) if chance < 1 else math.nan
                rows.append((question, first, second, same, kappa, a.index.unique("item").size))
    columns = ["question", "first", "second", "agreement", "kappa", "items"]
    return pd.DataFrame(rows, columns=columns)


def auc(yes: pd.Series, no: pd.Series) -> Estimate:
    """The chance that a "yes" outscores a "no", with Hanley and McNeil's variance."""
    m, n = len(yes), len(no)
    if min(m, n) < FEWEST_RATINGS:
        return Estimate()
    area = chance_above(yes, no)
    variance = (
        area * (1 - area)
        + (m - 1) * (area / (2 - area) - area**2)
        + (n - 1) * (2 * area**2 / (1 + area) - area**2)
    ) / (m * n)
    return wilson(area, m * n if 0 < area < 1 else min(m, n), variance)


def score_agreement(scores: pd.DataFrame, verdicts: Sequence[Verdict]) -> pd.DataFrame:
    """The AUC of D against "cliché?" and of C against "fits here?", for each profile.

    `scores` has a row per `item`. An item's rating is its raters' majority; ties are left out.
    """
    rows = []
    for question, score in RATED_SCORES.items():
        rated = [(v.item, getattr(v, question)) for v in verdicts if v.kind == "mention"]
        ratings = pd.DataFrame(rated, columns=["item", "yes"]).astype({"yes": float})
        share = scores["item"].map(ratings.groupby("item")["yes"].mean())
        for profile in PROFILES:
            values = scores[f"{score}_{profile}"]
            yes, no = values[share > 0.5].dropna(), values[share < 0.5].dropna()
            rows.append((score, profile, *auc(yes, no), len(yes), len(no)))
    return pd.DataFrame(rows, columns=["score", "profile", "auc", "low", "high", "yes", "no"])
