"""A study's figures, a row per model and condition. docs/metrics.md gives the formulas."""

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ..records import Profile
from .heaps import PROJECTED_STORIES, Walks, draw_walks
from .intervals import TOO_FEW, bootstrap, has_enough, jackknife_margin
from .rarefaction import expected_terms, novelty_ratio, richness
from .samples import Sample, Samples, samples_of
from .studies import Study, split_flags

HEADLINE = [
    "model", "condition", "stories", "words", "mentions", "unique", "f", "d", "c", "csai", "cr5",
    "cnr", "beta",
]  # fmt: skip
ABLATION = ["f_norm", "df_norm", "fc_norm", "csai_norm"]
NORMALISED = [*ABLATION, "d_norm", "c_norm"]
BEYOND = ["unique_equal", "chao2", "singleton_share", "projected"]
WITH_INTERVALS = [*HEADLINE[5:], *NORMALISED, *BEYOND]
FLAGS = {
    flag.lower().replace(" ", "_"): flag
    for flag in (
        "cut off", "refused", "looping", "copied", "empty", "too long", "not English",
        "partly extracted",
    )
}  # fmt: skip
COLUMNS = [
    *HEADLINE, "profile", *NORMALISED,
    *(f"{name}_{end}" for name in WITH_INTERVALS for end in ("low", "high")),
    *BEYOND, "k", "equal_words", "equal_stories", "paired", "flagged", *FLAGS, "left_out", "note",
]  # fmt: skip

# Counts of terms are skewed, so their intervals are made on logs.
_TERM_COUNTS = {"unique", "unique_equal", "chao2", "projected"}
_SHARES = {"cr5", "cnr", "singleton_share"}
# Above this many stories, the jackknife of beta refits on fewer walks, which widens it a little.
_MANY_STORIES, _FEWER_WALKS = 200, 50


def metrics_table(study: Study, profile: Profile, samples: Samples | None = None) -> pd.DataFrame:
    """Every figure with its interval. An undefined one is NaN, and so is the sources' model.

    `samples` are the study's, for a caller that has made them already.
    """
    table = compare_samples(samples or samples_of(study, profile), profile)
    groups = study.records.groupby(["model", "condition"])
    faults = [
        _faults(groups.get_group(key))
        for key in table[["model", "condition"]].itertuples(False, None)
    ]
    table = table.join(pd.DataFrame(faults)).reindex(columns=COLUMNS)
    return table.assign(model=table["model"].mask(table["model"] == ""))


def compare_samples(samples: Samples, profile: Profile) -> pd.DataFrame:
    """The figures of some samples, with the smallest setting the equal volume and size."""
    read = [sample for sample in samples.values() if sample.total("words").sum()]
    equal = {
        "equal_words": min((int(sample.total("words").sum()) for sample in read), default=0),
        "equal_stories": min((len(sample) for sample in read), default=0),
    }
    rows = [
        {"model": model, "condition": condition, "profile": profile, **equal}
        | _counts(sample)
        | _score_figures(sample, profile)
        | _vocabulary_figures(sample, profile, **equal)
        for (model, condition), sample in samples.items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS[: COLUMNS.index("flagged")] + ["note"])


def score_figures(sums: np.ndarray, profile: Profile) -> dict[str, np.ndarray]:
    """F, D, C and their products, from TOTALS summed over stories along the last axis.

    D and C are means over mentions, and CSAI = D * F * C. F is mentions per story in `paper`, and
    per 1,000 words in `calibrated`, since rewrites are far shorter than their sources.
    """
    stories, words, mentions, scored, density, congruence = np.moveaxis(sums, -1, 0)
    f = ratio(mentions, stories) if profile == "paper" else ratio(1000 * mentions, words)
    d, c = ratio(density, scored), ratio(congruence, scored)
    return {"f": f, "d": d, "c": c, "df": d * f, "fc": f * c, "csai": d * f * c}


def concentration(uses: np.ndarray, k: int) -> np.ndarray:
    """CR@k: the share of mentions that the k commonest terms hold, along the last axis."""
    k = min(k, uses.shape[-1])
    # A sparse product comes in column order, which is three times slower to partition.
    top = np.partition(np.ascontiguousarray(uses), -k)[..., -k:]
    return ratio(top.sum(axis=-1), uses.sum(axis=-1))


def ratio(top: Any, bottom: Any) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


def _counts(sample: Sample) -> dict[str, Any]:
    return {
        **{name: int(sample.total(name).sum()) for name in ("stories", "words", "mentions")},
        "unique": np.count_nonzero(sample.spread),
        "paired": int(sample.source_totals[:, 0].sum()),
        "note": None if has_enough(sample) else TOO_FEW,
    }


def _faults(records: pd.DataFrame) -> dict[str, int]:
    flagged = records["flags"][records["flags"] != ""]
    counts = Counter(flag for flags in flagged for flag in split_flags(flags))
    return {
        "flagged": len(flagged),
        **{column: counts[flag] for column, flag in FLAGS.items()},
        "left_out": int(len(records) - records["analysed"].sum()),
    }


def _score_figures(sample: Sample, profile: Profile) -> dict[str, float]:
    def normalised(sums: np.ndarray) -> dict[str, np.ndarray]:
        own, source = (score_figures(half, profile) for half in np.split(sums, 2, axis=-1))
        return {f"{name}_norm": ratio(own[name], source[name]) for name in own}

    paired = sample[sample.source_totals[:, 0] > 0]
    row: dict[str, float] = {}
    for part, values, figures in [
        (sample, sample.totals, lambda sums: score_figures(sums, profile)),
        (paired, np.hstack([paired.totals, paired.source_totals]), normalised),
    ]:
        row |= {name: float(value) for name, value in figures(values.sum(axis=0)).items()}
        if has_enough(part):
            for name, (low, high) in bootstrap(part, values, figures).items():
                row |= {f"{name}_low": low, f"{name}_high": high}
    return row


def _vocabulary_figures(
    sample: Sample, profile: Profile, equal_words: int, equal_stories: int
) -> dict[str, float]:
    words = sample.total("words").sum()
    if not words:
        return {}

    def figures(walks: Walks, keep: np.ndarray) -> dict[str, float]:
        kept = sample[keep]
        beta, log_k = walks.fit(keep)
        projected_words = PROJECTED_STORIES * kept.total("words").mean()
        return {
            "unique": np.count_nonzero(kept.spread),
            "unique_equal": expected_terms(kept, np.array([equal_words / words]))[0],
            "cr5": float(concentration(kept.uses, 5)),
            "cnr": novelty_ratio(kept),
            "beta": beta,
            "k": math.exp(log_k),
            "projected": math.exp(log_k) * projected_words**beta,
            **richness(kept, equal_stories / len(sample)),
        }

    walks = Walks(sample, draw_walks(len(sample), profile))
    row = figures(walks, np.ones(len(sample), bool))
    if not has_enough(sample):
        return row
    if len(sample) > _MANY_STORIES:
        walks = Walks(sample, walks.walks[:_FEWER_WALKS])
    margins = jackknife_margin(
        sample,
        lambda keep: np.array(
            [np.log(v) if name in _TERM_COUNTS else v for name, v in figures(walks, keep).items()]
        ),
    )
    for (name, value), margin in zip(list(row.items()), margins, strict=True):
        row[f"{name}_low"], row[f"{name}_high"] = _around(name, value, margin)
    return row


def _around(name: str, value: float, margin: float) -> np.ndarray:
    sides = np.array([-margin, margin])
    if name in _TERM_COUNTS:
        return value * np.exp(sides)
    return np.clip(value + sides, 0, 1 if name in _SHARES else None)
