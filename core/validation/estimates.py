"""Precision, recall and F1 of the extractor, from a campaign's stratified sample."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd
from scipy.special import stdtrit

from ..stats import Estimate, Z, wilson
from .campaigns import Task
from .verdicts import Span, Verdict

ALL = "all"
MEASURES = ("precision", "recall", "f1")
# What names a judged task in the sample behind one measure.
UNIT_COLUMNS = ["measure", "task", "stratum", "population"]


def stratified_ratio(units: pd.DataFrame) -> Estimate:
    """Σ w·hits / Σ w·trials, where w is a stratum's population over its number of judged units.

    The variance is the linearised one, with a row as the unit, so that a passage's items count as
    one cluster. The sample never counts as larger than Kish's (Σw)² / Σw² over trials, which
    keeps the interval honest when a heavy stratum happens to show no error.
    """
    judged = units.groupby("stratum")["trials"].transform("size")
    weight = units["population"] / judged
    total = (weight * units["trials"]).sum()
    if not total:
        return Estimate()
    share = (weight * units["hits"]).sum() / total
    residual = weight * (units["hits"] - share * units["trials"]) / total
    # A stratum with one unit has no spread of its own, and is measured from the overall ratio.
    centre = residual.groupby(units["stratum"]).transform("mean").where(judged > 1, 0)
    variance = ((residual - centre) ** 2 * judged / (judged - 1).clip(lower=1)).sum()
    # Few units give an unsure variance, so Student's t stands in for the normal quantile.
    used = units.loc[units["trials"] > 0, "stratum"]
    variance *= (stdtrit(max(len(used) - used.nunique(), 1), 0.975) / Z) ** 2
    return wilson(share, total**2 / (weight**2 * units["trials"]).sum(), variance)


def f1_score(precision: Estimate, recall: Estimate) -> Estimate:
    """The limits of 1/P + 1/R are recovered from those of its two independent parts (MOVER)."""

    def harmonic(p: float, r: float) -> float:
        return 2 * p * r / (p + r) if p + r else 0.0

    if not min(precision.low, recall.low) > 0 or math.isnan(recall.value):
        return Estimate(*map(harmonic, precision, recall))
    total = 1 / precision.value + 1 / recall.value
    up = math.hypot(*(1 / part.low - 1 / part.value for part in (precision, recall)))
    down = math.hypot(*(1 / part.value - 1 / part.high for part in (precision, recall)))
    return Estimate(2 / total, 2 / (total + up), 2 / (total - down))


def _found(span: Span, among: Sequence[Span], exact: bool) -> bool:
    if exact:
        return any((other.start, other.end) == (span.start, span.end) for other in among)
    return any(other.start < span.end and span.start < other.end for other in among)


def _counts(tasks: Sequence[Task], votes: Mapping[str, list[Verdict]], exact: bool) -> pd.DataFrame:
    """A row per judged task and category: `hits` of `trials` were right, as means over votes."""
    right = {"correct"} if exact else {"correct", "wrong_span"}
    reviews = any(task.kind == "mention" for task in tasks)
    rows: list[tuple] = []
    for task in tasks:
        for vote in votes.get(task.item, []):
            if task.kind == "mention":
                trials = {"precision": [(task.category, vote.verdict in right)]}
            elif task.kind == "passage":
                trials = {
                    "recall": [(s.category, _found(s, task.spans, exact)) for s in vote.spans]
                }
                if not reviews:
                    trials["precision"] = [
                        (s.category, _found(s, vote.spans, exact)) for s in task.spans
                    ]
            else:
                continue
            part = 1 / len(votes[task.item])
            for measure, outcomes in trials.items():
                unit = (measure, task.task, task.stratum, task.population, task.condition)
                # The empty row keeps a passage without items in its stratum's count.
                rows.append((*unit, None, 0.0, 0.0))
                rows += [(*unit, category, hit * part, part) for category, hit in outcomes]
    return pd.DataFrame(rows, columns=[*UNIT_COLUMNS, "condition", "category", "hits", "trials"])


def accuracy(
    tasks: Sequence[Task],
    votes: Mapping[str, list[Verdict]],
    by: str = "condition",
    exact: bool = True,
) -> pd.DataFrame:
    """A row for everything, and one for each `condition` or `category`.

    Precision comes from reviewed mentions, or from passages in a campaign that draws none. Recall
    comes from passages. Verdicts on terms are no random sample, and count in neither. `reviewed`
    and `marked` are the numbers of items behind precision and recall.
    """
    counts = _counts(tasks, votes, exact)
    rows = []
    for group in [None, *sorted(counts[by].dropna().unique())]:
        inside = counts[by] == group if group is not None else 1
        part = counts.assign(hits=counts["hits"] * inside, trials=counts["trials"] * inside)
        units = part.groupby(UNIT_COLUMNS, as_index=False)[["hits", "trials"]].sum()
        samples = [units[units["measure"] == measure] for measure in MEASURES[:2]]
        precision, recall = map(stratified_ratio, samples)
        row: dict[str, str | float] = {by: ALL if group is None else group}
        for name, e in zip(MEASURES, (precision, recall, f1_score(precision, recall)), strict=True):
            row |= {name: e.value, f"{name}_low": e.low, f"{name}_high": e.high}
        reviewed, marked = (round(sample["trials"].sum()) for sample in samples)
        rows.append(row | {"reviewed": reviewed, "marked": marked})
    return pd.DataFrame(rows)


def strata(tasks: Sequence[Task], votes: Mapping[str, list[Verdict]]) -> pd.DataFrame:
    """How much of each stratum was drawn and decided, and the share of it held correct."""
    rows = []
    for task in tasks:
        if task.kind != "term":
            heard = [vote.verdict == "correct" for vote in votes.get(task.item, [])]
            correct = sum(heard) / len(heard) if heard and task.kind == "mention" else math.nan
            rows.append((task.kind, task.stratum, task.population, bool(heard), correct))
    units = pd.DataFrame(rows, columns=["kind", "stratum", "population", "decided", "correct"])
    return units.groupby(["kind", "stratum", "population"], as_index=False).agg(
        drawn=("decided", "size"), decided=("decided", "sum"), correct=("correct", "mean")
    )
