"""How far a judge's grades can be trusted: planted errors, a second seed and a second judge."""

import random
import re
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from ..context import Context
from .judge import Grades, Judge, Solution
from .prompt import is_choice

# The checks use at most this many paths each, and say nothing from fewer than the least.
CHECKED_PATHS = 24
LEAST_PATHS = 8
# To be trusted, a judge must lower the soundness of this share of the paths with a planted error.
CATCH_RATE = 0.75


class JudgeCheck(BaseModel):
    """Correlations are Spearman's, of soundness, and None where either judge never varies."""

    paths: int
    ungraded: int
    planted: int
    caught: int
    second_seed: float | None
    second_judge: float | None

    @property
    def trusted(self) -> bool:
        return self.planted >= LEAST_PATHS and self.caught >= CATCH_RATE * self.planted

    @property
    def verdict(self) -> str:
        if self.planted < LEAST_PATHS:
            return (
                f"The judge is unchecked: errors could be planted in only {self.planted} right "
                f"paths, and the check takes {LEAST_PATHS}. Its grades are not findings."
            )
        found = f"The judge caught {self.caught} of {self.planted} planted errors"
        if self.trusted:
            return f"{found}."
        return f"{found}, under the {CATCH_RATE:.0%} required. Its grades are not findings."


def plant_error(solution: Solution) -> Solution | None:
    """The solution with its last number changed, wherever that is given as a result."""
    numbers = list(re.finditer(r"(?<![\d.,])\d+(?![.,]?\d)", solution.path))
    if not numbers or re.search(r"\d", solution.path[numbers[-1].end() :]):
        return None
    last = numbers[-1]
    right = int(last[0])
    wrong = (1 if right > 1 else 2) if is_choice(solution.question) else right + 3
    before = re.sub(rf"(= *){last[0]}(?![.,]?\d)", rf"\g<1>{wrong}", solution.path[: last.start()])
    return solution._replace(path=f"{before}{wrong}{solution.path[last.end() :]}")


def check_judge(
    context: Context,
    judge: Judge,
    second: Judge | None,
    solutions: Sequence[Solution],
    right: Sequence[Solution],
    grades: dict[Solution, Grades],
) -> JudgeCheck:
    """Test the `grades` given to `solutions`. Errors are planted in those known to be `right`."""
    spoiled = {one: planted for one in right if one in grades and (planted := plant_error(one))}
    originals, sample = _sample(list(spoiled)), _sample(list(grades))
    regraded = judge.grade(context, "Planting errors", [spoiled[one] for one in originals])
    resampled = judge.grade(context, "Judging with a second seed", sample, seed=1)
    opinions = second.grade(context, "Asking the second judge", sample) if second else {}
    return JudgeCheck(
        paths=len(set(solutions)),
        ungraded=len(set(solutions) - grades.keys()),
        planted=len(originals),
        caught=sum(
            regraded.get(spoiled[one], grades[one]).soundness < grades[one].soundness
            for one in originals
        ),
        second_seed=agreement(grades, resampled),
        second_judge=agreement(grades, opinions),
    )


def agreement(first: dict[Solution, Grades], second: dict[Solution, Grades]) -> float | None:
    from scipy.stats import spearmanr

    pairs = np.array([(first[one].soundness, second[one].soundness) for one in second])
    if len(pairs) < LEAST_PATHS or not np.ptp(pairs, axis=0).all():
        return None
    return float(spearmanr(pairs).statistic)


def _sample(solutions: list[Solution]) -> list[Solution]:
    return random.Random(0).sample(sorted(solutions), min(len(solutions), CHECKED_PATHS))
