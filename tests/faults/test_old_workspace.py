"""A workspace that release 0.1.0 saved, with a little of everything, opens whole."""

import gzip
from pathlib import Path

import pytest

from core.corpora.collections import load_corpus
from core.culture.design import Design
from core.culture.studies import load_records, load_study, save_study, study_method
from core.jobs.queue import JobQueue
from core.neurons.benchmark import load_benchmark
from core.neurons.results import load_lens, load_perplexity
from core.neurons.runs import recent_runs
from core.neurons.sets import load_neuron_set
from core.store.cache import Cache, digest
from core.store.workspace import Workspace
from core.validation.desk import progress
from core.validation.invites import Seat, invited_seat
from core.validation.merges import load_merges
from core.validation.verdicts import load_verdicts
from tests.validation.support import TRICKY, judge, placed, start_campaign

SAVED = Path(__file__).with_name("workspace-0.1.0.duckdb.gz")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "lorelens.duckdb").write_bytes(gzip.decompress(SAVED.read_bytes()))
    return Workspace(tmp_path)


def test_it_gets_the_tables_of_a_new_workspace(old, workspace):
    """This fails when a released migration is edited, and not followed by a new one."""
    schema = "SELECT sql FROM duckdb_tables UNION SELECT sql FROM duckdb_views ORDER BY sql"
    assert old.rows(schema) == workspace.rows(schema)


def test_everything_in_it_is_read(old):
    with old.transaction():
        assert [(r.text, r.model, r.condition) for r in load_corpus(old, "tales")] == [
            ("A fox ran.", "", "source"),
            ("A jackal ran.", "m", "indian"),
        ]
        assert load_records(old, "study") == {0: placed("a", TRICKY, "mochi", "river", "chai")}
        [job] = JobQueue(old).batch_jobs()
        for saved in (study_method(old, "study"), job.arguments):
            assert Design(**saved["design"]).corpus == "tales"
        assert Cache(old).get([key := digest("Doubling", 2)]) == {key: 4}

        log = [(v.annotator, v.verdict, v.note) for v in load_verdicts(old, "Pilot", history=True)]
        assert log == [("A", "correct", ""), ("A", "not_csi", "plain"), ("B", "marked", "")]
        assert progress(old, invited_seat(old, "example"))["mention"] == (1, 3)
        assert load_merges(old) == {"chai": "mochi"}

        neurons = load_neuron_set(old, "m", "mine")
        assert neurons.neurons == {"fr": ((1,),)}
        assert load_perplexity(old, neurons).values() == {"fr": {"fr": 2}}
        assert load_lens(old, "m").band == (0, 0)
        [run], [transcript] = recent_runs(old), load_benchmark(old, "bench").transcripts
        assert [arm.name for arm in run.arms] == ["baseline", "masked", "control"]
        assert run.finished and transcript.arms == run.arms


def test_terms_and_their_verdicts_get_the_present_keys(workspace):
    save_study(workspace, "study", [placed("a", "👩🏽‍🍳 𠮷田 ate cloves.", "cloves")], {})
    start_campaign(workspace)
    judge(workspace, "A", "cloves", "not_csi", "term")
    workspace.rows(
        """UPDATE mentions SET term = 'clof';
           UPDATE tasks SET item = 'term clof' WHERE kind = 'term';
           UPDATE verdicts SET item = 'term clof';
           DELETE FROM migrations WHERE name = '007_term_keys.sql'"""
    )
    opened = Workspace(workspace.folder)
    assert list(load_study(opened, "study").mentions["term"]) == ["clove"]
    assert opened.rows("SELECT item FROM verdicts") == [("term clove",)]
    assert progress(opened, Seat("Pilot", "A"))["term"] == (1, 1)
