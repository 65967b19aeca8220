"""A benchmark's tables. The question is the unit of every interval and test."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..stats import Estimate, student_margin, wilson
from .benchmark import Benchmark
from .crosstot import ARMS
from .judge import LOWEST
from .paths import ReasoningPath

ALL = "all"
RESAMPLES = 9999


class Measure(NamedTuple):
    label: str
    meaning: str
    # From a path and the right answer. None leaves the pair out.
    score: Callable[[ReasoningPath, float], float | None]
    judged: bool = False


def _per_cent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def _judged(grade: str, subject: str) -> dict[str, Measure]:
    meaning = f"The judge's grade for {subject}, from 1 to 5,"
    return {
        grade: Measure(
            grade.capitalize(),
            f"{meaning} where the path was written in both arms.",
            lambda path, _: getattr(path, grade),
            judged=True,
        ),
        f"{grade}_floored": Measure(
            f"{grade.capitalize()}, missing as 1",
            f"{meaning} with a missing path graded 1.",
            lambda path, _: getattr(path, grade) if path.text else LOWEST,
            judged=True,
        ),
    }


MEASURES = {
    "language": Measure(
        "Language kept",
        "The percentage of a path's letters that are in its expert's language.",
        lambda path, _: _per_cent(path.language_share),
    ),
    "equations": Measure(
        "Equations hold",
        "The percentage of a path's equations that are true, where both arms have some.",
        lambda path, _: _per_cent(path.equations_holding),
    ),
    "answer": Measure(
        "Own answer right",
        "The percentage of paths that end on the right answer. A missing one is wrong.",
        lambda path, expected: 100 * (path.answer == expected),
    ),
    **_judged("soundness", "whether each step follows"),
    **_judged("correctness", "facts, calculations and conclusion"),
}


def available_measures(benchmark: Benchmark, trusted_only: bool = False) -> list[str]:
    check = benchmark.judge_check
    judged = check is not None and (check.trusted or not trusted_only)
    return [name for name, measure in MEASURES.items() if judged or not measure.judged]


def path_scores(benchmark: Benchmark, measure: str) -> pd.DataFrame:
    """A row per `mask`, `path` language and `question`, with a column of scores per arm."""
    score = MEASURES[measure].score
    rows = [
        (one.mask, paths[0].language, one.question_id, *(score(p, one.expected) for p in paths))
        for one in benchmark.transcripts
        for paths in zip(*(arm.paths for arm in one.arms), strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["mask", "path", "question", *ARMS])
    return frame.astype(dict.fromkeys(ARMS, "float"))


def matrix(scores: pd.DataFrame) -> pd.DataFrame:
    """The change from the baseline for each mask, path language and arm."""
    return pd.DataFrame(
        {"mask": mask, "path": path, "arm": arm}
        | _change(cell[arm] - cell["baseline"], cell["baseline"])
        for (mask, path), cell in scores.groupby(["mask", "path"], sort=False)
        for arm in ARMS[1:]
    )


def same_and_other(scores: pd.DataFrame) -> pd.DataFrame:
    """The paper's Tables 1 and 2, with the control, for each mask and for all together.

    Same is the change in the masked language's own path, and Other the mean change in the rest.
    Cells are averaged within a question first, since they are not independent.
    """
    rows = []
    for mask, part in _by_mask(scores):
        own = part["mask"] == part["path"]
        same, other = _by_question(part[own], "masked"), _by_question(part[~own], "masked")
        comparisons = {
            "Same": same,
            "Other": other,
            "Control": _by_question(part[own], "control"),
            "Same - Other": (same - other).assign(baseline=np.nan),
            "Same - Control": _by_question(part[own], "masked", "control").assign(baseline=np.nan),
        }
        rows += [
            {"mask": mask, "comparison": name}
            | _change(paired["change"], paired["baseline"])
            | {"p": sign_flip_p(paired["change"])}
            for name, paired in comparisons.items()
        ]
    return pd.DataFrame(rows)


def accuracy(benchmark: Benchmark) -> pd.DataFrame:
    """The paper's Tables 3 and 4, in per cent. A missing answer is wrong."""
    outcomes = pd.DataFrame(
        {
            "mask": one.mask,
            "question": one.question_id,
            "arm": arm.name,
            "accuracy": 100.0 * (arm.answer == one.expected),
            "missing": 100.0 * (arm.answer is None),
            "cut_off": 100.0 * arm.cut_off,
            "missing_paths": 100 * np.mean([not path.text for path in arm.paths]),
        }
        for one in benchmark.transcripts
        for arm in one.arms
    )
    rows = []
    for mask, part in _by_mask(outcomes):
        right = part.pivot_table("accuracy", "question", "arm")
        rates = part.groupby("arm")[["missing", "cut_off", "missing_paths"]].mean()
        for arm in ARMS:
            row = {"mask": mask, "arm": arm, "questions": len(right), "accuracy": right[arm].mean()}
            share = wilson(right[arm].mean() / 100, len(right))
            row |= {"accuracy_low": 100 * share.low, "accuracy_high": 100 * share.high}
            if arm != "baseline":
                change = right[arm] - right["baseline"]
                row["change"], row["low"], row["high"] = _mean_interval(change)
                row["p"] = sign_flip_p(change)
            if arm == "masked":
                row["p_control"] = sign_flip_p(right[arm] - right["control"])
            rows.append(row | rates.loc[arm].to_dict())
    return pd.DataFrame(rows)[list(rows[1])]


def sign_flip_p(differences: pd.Series) -> float:
    """A two-sided paired permutation test. On right and wrong answers it is McNemar's."""
    from scipy.stats import permutation_test

    if differences.count() < 2:
        return np.nan
    moved = differences[differences.abs() > 1e-9].to_numpy()
    if len(moved) < 2:
        return 1.0
    found = permutation_test(
        (moved,), np.sum, permutation_type="samples", n_resamples=RESAMPLES, rng=0
    )
    return float(found.pvalue)


def _by_mask(frame: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    parts = [(str(mask), part) for mask, part in frame.groupby("mask", sort=False)]
    return [*parts, (ALL, frame)] if len(parts) > 1 else parts


def _by_question(scores: pd.DataFrame, arm: str, against: str = "baseline") -> pd.DataFrame:
    paired = scores.assign(change=scores[arm] - scores[against]).dropna(subset="change")
    return paired.groupby("question")[["change", "baseline"]].mean()


def _change(differences: pd.Series, baseline: pd.Series) -> dict[str, float]:
    """`relative` is the change as a percentage of the baseline, as the paper gives it."""
    change, low, high = _mean_interval(differences)
    base = baseline[differences.notna()].mean()
    return {
        "questions": int(differences.count()),
        "baseline": base,
        "change": change,
        "low": low,
        "high": high,
        "relative": 100 * change / base if base else np.nan,
    }


def _mean_interval(values: pd.Series) -> Estimate:
    """Student's 95% interval. Values that never vary say nothing of their spread."""
    mean, margin = values.mean(), student_margin(values.dropna().to_numpy())
    return Estimate(mean, mean - margin, mean + margin) if margin > 1e-9 else Estimate(mean)
