"""A benchmark's tables and the judge's checks, against figures worked out by hand."""

import math

import pandas as pd
import pytest
from scipy import stats

from core.neurons import effects
from core.neurons.benchmark import Benchmark, Plan, Transcript
from core.neurons.crosstot import ARMS
from core.neurons.judge import Grades, Solution
from core.neurons.judge_check import JudgeCheck, agreement, plant_error
from core.neurons.paths import Arm, ReasoningPath
from core.report.reasoning import headline

# By question: the French path's grade under the French mask. None is a missing path.
MASKED_GRADES = [1, 2, 3, 2, 1, None]


def checked(caught, planted=20):
    return JudgeCheck(
        paths=30, ungraded=0, planted=planted, caught=caught, second_seed=None, second_judge=None
    )


def benchmark(masks=("fr",)):
    def arm(name, mask, grade):
        grades = {"fr": 4, "es": 4, "en": 4} | ({mask: grade, "en": 3} if name == "masked" else {})
        paths = [
            ReasoningPath(language=code, text="x" if given else "", soundness=given)
            for code, given in grades.items()
        ]
        answer = {1: 0, 2: 0, 3: 7, None: None}[grade] if name == "masked" else 7
        return Arm(name=name, paths=paths, answer=answer, finish="stop" if answer else "length")

    transcripts = [
        Transcript(
            question_id=str(number), mask=mask, asked_in=mask, question="?", expected=7,
            arms=[arm(name, mask, grade) for name in ARMS],
        )
        for mask in masks
        for number, grade in enumerate(MASKED_GRADES)
    ]  # fmt: skip
    return Benchmark(name="b", plan=Plan(), provenance={}, transcripts=transcripts)


def compared(measure, masks=("fr",)):
    scores = effects.path_scores(benchmark(masks), measure)
    return effects.same_and_other(scores).set_index(["mask", "comparison"])


def test_same_and_other_over_complete_pairs():
    table = compared("soundness").loc["fr"]
    interval = stats.ttest_1samp([-3, -2, -1, -2, -3], 0).confidence_interval()
    assert table.loc["Same"].tolist() == pytest.approx([5, 4, -2.2, *interval, -55, 2 / 32])
    assert table["change"].tolist() == pytest.approx([-2.2, -0.5, 0, -1.7, -2.2])
    assert math.isnan(table.loc["Control", "low"]) and table.loc["Control", "p"] == 1


def test_a_missing_path_can_count_as_the_lowest_grade():
    same = compared("soundness_floored").loc["fr", "Same"]
    assert (same["questions"], same["change"]) == (6, pytest.approx(-14 / 6))


def test_more_masks_on_the_same_questions_are_not_more_evidence():
    table = compared("soundness", ("fr", "es"))
    assert table.loc["all", "Same"].tolist() == pytest.approx(table.loc["fr", "Same"].tolist())


def test_the_matrix_and_undefined_cells():
    cells = effects.matrix(effects.path_scores(benchmark(), "soundness"))
    assert cells["change"].tolist() == pytest.approx([-2.2, 0, 0, 0, -1, 0])
    assert effects.matrix(effects.path_scores(benchmark(), "equations"))["change"].isna().all()


def test_accuracy_counts_a_missing_answer_as_wrong():
    masked = effects.accuracy(benchmark()).set_index("arm").loc["masked"]
    wilson = stats.binomtest(1, 6).proportion_ci(method="wilson")
    shown = masked[["accuracy", "accuracy_low", "accuracy_high", "change", "missing", "cut_off"]]
    assert (shown / 100).tolist() == pytest.approx([1 / 6, *wilson, -5 / 6, 1 / 6, 5 / 6], 1e-5)
    assert masked["p"] == masked["p_control"] == pytest.approx(2 / 32)


def test_the_paired_test_is_mcnemars_on_right_and_wrong():
    differences = pd.Series([-100] * 8 + [100] * 2 + [0] * 30)
    assert effects.sign_flip_p(differences) == pytest.approx(stats.binomtest(2, 10).pvalue)


@pytest.mark.parametrize(
    ("check", "shown"), [(checked(15), True), (checked(14), False), (checked(3, 3), False)]
)
def test_only_a_judge_that_catches_planted_errors_makes_the_headline(check, shown):
    graded = benchmark().model_copy(update={"judge_check": check})
    assert ("Soundness: -2.2" in headline(graded)) == shown
    assert ("not findings" in check.verdict) != shown


def test_planted_errors():
    arithmetic = Solution("How many?", "17 - 10 = 7, not 70. The answer is 7.")
    assert plant_error(arithmetic).path == "17 - 10 = 10, not 70. The answer is 10."
    assert plant_error(Solution("Why?\n1. Sun\n2. Rain", "Rain, so 2.")).path == "Rain, so 1."
    assert plant_error(Solution("How many?", "3 halves are 1.5")) is None


def test_agreement_is_undefined_for_a_judge_that_never_varies():
    def graded(grades):
        return {
            Solution("q", str(n)): Grades(soundness=g, correctness=g) for n, g in enumerate(grades)
        }

    varied = graded([1, 2, 3, 4, 5] * 2)
    assert agreement(varied, graded([5, 4, 3, 2, 1] * 2)) == pytest.approx(-1)
    assert agreement(varied, graded([5] * 10)) is None
