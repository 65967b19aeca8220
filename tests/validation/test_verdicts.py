import json
from datetime import datetime

import pytest
from pydantic import ValidationError

from core.culture.studies import Study, save_study
from core.errors import LorelensError
from core.store.cache import Cache
from core.validation.apply import apply_merges, validated_study, validation_version
from core.validation.desk import Answer, progress, submit, view
from core.validation.invites import Seat, invite, invited_seat, revoke
from core.validation.merges import load_merges, merge_terms, unmerge_terms
from core.validation.verdicts import ADJUDICATOR, add_missing, load_verdicts
from tests.validation.support import TRICKY, judge, mark, placed, span, start_campaign, tricky_study

A, B, JUDGE = (Seat("Pilot", name) for name in ("A", "B", ADJUDICATOR))


@pytest.fixture
def study(workspace):
    study = tricky_study(workspace)
    start_campaign(workspace)
    return study


def surfaces(workspace, study):
    mentions = validated_study(workspace, study).mentions
    assert [TRICKY[row.start : row.end] for row in mentions.itertuples()] == [*mentions["surface"]]
    return mentions["surface"].tolist()


def test_work_resumes_and_undo_keeps_the_log(workspace, study):
    first = view(workspace, A, "mention")["current"]["task"]
    for verdict in ("correct", "not_csi"):
        submit(workspace, A, Answer(task=first, verdict=verdict))
    shown = view(workspace, A, "mention")
    assert (shown["done"], shown["last"]["answer"]["verdict"]) == (1, "not_csi")
    assert shown["current"]["task"] != first
    submit(workspace, A, Answer(task=first, verdict="open"))
    assert view(workspace, A, "mention")["current"]["task"] == first
    assert load_verdicts(workspace) == []
    log = load_verdicts(workspace, history=True)
    assert [verdict.verdict for verdict in log] == ["correct", "not_csi", "open"]


def test_a_new_verdict_wins_over_one_from_a_fast_clock(workspace, study):
    judge(workspace, "A", "river", "correct")
    [verdict] = load_verdicts(workspace)
    add_missing(workspace, [verdict.model_copy(update={"created": datetime(2999, 1, 1)})])
    judge(workspace, "A", "river", "not_csi")
    assert [verdict.verdict for verdict in load_verdicts(workspace)] == ["not_csi"]


def test_annotators_are_sent_nothing_that_could_sway_them(workspace, study):
    for surface in ("mochi", "river", "chai"):
        judge(workspace, "B", surface, "not_csi", note="my reason")
    sent = json.dumps([view(workspace, A, kind) for kind in ("mention", "passage", "term")])
    for hidden in ("hidden-model", "indian", "0.625", "0.375", "not_csi", "my reason", "seen once"):
        assert hidden not in sent


def test_bad_answers_are_refused(workspace, study):
    with pytest.raises(LorelensError, match="no longer yours"):
        judge(workspace, "C", "river", "correct")
    with pytest.raises(ValidationError, match="one of correct"):
        judge(workspace, "A", "river", "marked")
    with pytest.raises(ValidationError, match="not inside"):
        mark(workspace, "A", {"start": 0, "end": 999})
    with pytest.raises(ValidationError, match="overlap"):
        mark(workspace, "A", span("chai"), span("masala  chai"))
    assert load_verdicts(workspace, history=True) == []


def test_a_disputed_item_stays_until_it_is_adjudicated(workspace, study):
    judge(workspace, "A", "river", "not_csi")
    assert surfaces(workspace, study) == ["mochi", "chai"]
    judge(workspace, "B", "river", "correct")
    assert surfaces(workspace, study) == ["mochi", "river", "chai"]
    others = view(workspace, JUDGE, "mention")["current"]["others"]
    assert [(o["annotator"], o["verdict"]) for o in others] == [("A", "not_csi"), ("B", "correct")]
    judge(workspace, ADJUDICATOR, "river", "not_csi")
    assert surfaces(workspace, study) == ["mochi", "chai"]
    assert progress(workspace, JUDGE) == {"mention": (1, 1)}


def test_fixed_and_added_spans_have_no_scores(workspace, study):
    mark(workspace, "A", span("mochi"), span("Diwali", "festival"), span("chai"))
    judge(workspace, "A", "chai", "wrong_span", spans=[span("masala  chai")])
    assert surfaces(workspace, study) == ["mochi", "Diwali", "masala  chai"]
    mentions = validated_study(workspace, study).mentions
    assert mentions["category"].tolist() == ["food", "festival", "food"]
    assert mentions["density_paper"].fillna(-1).tolist() == [0.625, -1, -1]
    assert mentions.dtypes.equals(study.mentions.dtypes)
    mark(workspace, "B", span("mochi"), span("river"))
    assert surfaces(workspace, study) == ["mochi", "river", "masala  chai"]


def test_a_rejected_term_goes_everywhere_except_where_it_was_confirmed(workspace, study):
    wider = Study.of([placed("a", TRICKY, "river"), placed("b", "The River.", "River")])
    judge(workspace, "A", "river", "not_csi", "term")
    assert validated_study(workspace, wider).mentions.empty
    judge(workspace, "A", "river", "correct")
    assert validated_study(workspace, wider).mentions["record"].tolist() == [0]


def test_verdicts_outlive_extraction_and_the_cache(workspace, study):
    judge(workspace, "A", "river", "not_csi")
    judge(workspace, "A", "mochi", "correct")
    again = [placed("new", "Another."), placed("renamed", TRICKY, "river", "Diwali")]
    save_study(workspace, "study", again, {})
    Cache(workspace).clear()
    assert surfaces(workspace, Study.of(again)) == ["mochi", "Diwali"]


def test_merges_chain_and_come_apart_and_change_the_version(workspace, study):
    versions = [validation_version(workspace)]
    merge_terms(workspace, ["chai"], into="river")
    merge_terms(workspace, ["Rivers"], into="mochi")
    versions.append(validation_version(workspace))
    assert apply_merges(workspace, study).mentions["term"].nunique() == 1
    merge_terms(workspace, ["mochi"], into="chai")
    unmerge_terms(workspace, ["Rivers"])
    assert load_merges(workspace) == {"mochi": "chai"}
    versions.append(validation_version(workspace))
    judge(workspace, "A", "river", "unsure")
    assert len({*versions, validation_version(workspace)}) == 4


def test_an_invite_is_not_stored_and_ends_when_replaced_or_revoked(workspace):
    old, new = invite(workspace, A), invite(workspace, A)
    other = invite(workspace, B)
    assert [invited_seat(workspace, token) for token in (old, new, "")] == [None, A, None]
    assert new not in str(workspace.rows("FROM invites"))
    revoke(workspace, A)
    assert [invited_seat(workspace, token) for token in (new, other)] == [None, B]
