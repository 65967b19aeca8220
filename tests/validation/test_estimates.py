import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from core.culture.studies import SCORE_COLUMNS
from core.stats import Estimate
from core.validation.agreement import alphas, auc, pairwise, score_agreement
from core.validation.estimates import f1_score, stratified_ratio
from core.validation.results import campaign_results
from core.validation.verdicts import ADJUDICATOR, Verdict
from tests.validation.support import judge, mark, span, start_campaign, tricky_study


def units(*strata):
    """Each stratum is its population, and the hits and trials of each judged unit."""
    rows = [(n, size, *unit) for n, (size, judged) in enumerate(strata) for unit in judged]
    return pd.DataFrame(rows, columns=["stratum", "population", "hits", "trials"])


def test_strata_are_weighted_by_their_population():
    common, rare = (900, [(1, 1)] * 9 + [(0, 1)]), (100, [(1, 1)] * 2 + [(0, 1)] * 8)
    assert stratified_ratio(units(common, rare)).value == approx(0.9 * 0.9 + 0.1 * 0.2)


def test_a_sample_without_errors_gets_the_wilson_interval():
    expected = binomtest(20, 20).proportion_ci(method="wilson")
    assert stratified_ratio(units((500, [(1, 1)] * 20))) == approx((1, *expected))


def test_f1_is_undefined_without_both_parts_and_zero_with_a_zero():
    known = Estimate(0.5, 0.4, 0.6)
    assert np.isnan([f1_score(known, Estimate()), f1_score(Estimate(), known)]).all()
    assert f1_score(known, Estimate(0, 0, 0.2)) == approx((0, 0, 0.3))


def test_intervals_cover_the_truth():
    random = np.random.default_rng(0)
    precision, recall = 0.9 * 0.95 + 0.1 * 0.5, 0.75
    truths = precision, recall, 2 * precision * recall / (precision + recall)
    covered = []
    for _ in range(200):
        mentions = [
            (size, [(hit, 1) for hit in random.binomial(1, share, 40)])
            for size, share in [(9000, 0.95), (1000, 0.5)]
        ]
        # Misses cluster in passages, whose own recall varies about the true one.
        items = random.poisson(5, 30)
        passages = (800, zip(random.binomial(items, random.beta(3, 1, 30)), items, strict=True))
        p, r = stratified_ratio(units(*mentions)), stratified_ratio(units(passages))
        estimates = zip((p, r, f1_score(p, r)), truths, strict=True)
        covered.append([estimate.low <= truth <= estimate.high for estimate, truth in estimates])
    assert min(np.mean(covered, axis=0)) >= 0.92
    assert max(estimate.high - estimate.low for estimate in (p, r)) < 0.25


def coded(**annotators):
    rows = [
        ("mention", name, item, 0, label)
        for name, given in annotators.items()
        for item, label in enumerate(given)
        if label != "."
    ]
    return pd.DataFrame(rows, columns=["question", "annotator", "item", "unit", "label"])


def test_alpha_and_kappa():
    # Eight pairable labels, 3 y and 5 n, and one disagreement: α = 1 - 7 × 2 / (2 × 3 × 5).
    given = coded(A="yynny", B="ynnn.")
    assert alphas(given).loc[0, ["alpha", "items"]].tolist() == approx([1 - 14 / 30, 4])
    pair = pairwise(given).loc[0, ["agreement", "kappa", "items"]].tolist()
    assert pair == approx([0.75, cohen_kappa_score(list("yynn"), list("ynnn")), 4])
    assert math.isnan(alphas(coded(A="yy", B="yy")).loc[0, "alpha"])
    assert math.isnan(pairwise(coded(A="yy", B="yy")).loc[0, "kappa"])


def test_auc_with_ties():
    yes, no = pd.Series([0.9, 0.5, 0.4, 0.7]), pd.Series([0.5, 0.1, 0.8])
    estimate = auc(yes, no)
    assert estimate.value == approx(roc_auc_score([1] * 4 + [0] * 3, [*yes, *no]))
    assert 0 < estimate.low < estimate.value < estimate.high < 1
    assert math.isnan(auc(yes, no[:2]).value)


def test_density_is_held_against_cliche_and_congruence_against_fit():
    place = {"kind": "mention", "start": 0, "end": 1, "context": "x", "context_start": 0}
    verdicts = [
        Verdict(**place, text_hash=n, annotator="A", verdict="correct", cliche=n > 2, fits=n < 3)
        for n in range(6)
    ]
    scores = pd.DataFrame(dict.fromkeys(SCORE_COLUMNS, range(6)))
    table = score_agreement(scores.assign(item=[v.item for v in verdicts]), verdicts)
    assert table.groupby("score")["auc"].mean().to_dict() == {"density": 1, "congruence": 0}


@pytest.fixture
def overall(workspace):
    tricky_study(workspace)

    def figures(exact=True):
        table = campaign_results(workspace, "Pilot", exact)["condition"]
        return table.loc[0, ["precision", "recall", "f1"]].tolist()

    return figures


def test_a_campaign_from_first_verdict_to_adjudication(workspace, overall):
    start_campaign(workspace)
    judge(workspace, "A", "mochi", "not_csi", "term")
    assert np.isnan(overall()).all()
    judge(workspace, "A", "mochi", "correct")
    judge(workspace, "B", "mochi", "unsure")
    judge(workspace, "A", "chai", "wrong_span")
    judge(workspace, "A", "river", "not_csi")
    judge(workspace, "B", "river", "correct")
    mark(workspace, "A", span("mochi"), span("Diwali", "festival"), span("masala  chai"))
    assert overall() == approx([1.5 / 3, 1 / 3, 0.4])
    judge(workspace, ADJUDICATOR, "river", "not_csi")
    assert overall() == approx([1 / 3] * 3)
    assert overall(exact=False) == approx([2 / 3] * 3)
    by_category = campaign_results(workspace, "Pilot")["category"].set_index("category")
    assert by_category["recall"].to_dict() == approx({"all": 1 / 3, "festival": 0, "food": 0.5})
    assert math.isnan(by_category.loc["festival", "precision"])


def test_passages_alone_give_precision_too(workspace, overall):
    start_campaign(workspace, mentions=0)
    mark(workspace, "A", span("mochi"), span("Diwali"))
    assert overall() == approx([1 / 3, 1 / 2, 0.4])
