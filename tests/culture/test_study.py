"""The culture study from the command line."""

import json
import subprocess
import sys
from collections import Counter
from statistics import fmean

import pytest

from core.corpora.collections import save_corpus
from core.culture.demo import ensure_demo
from core.culture.design import Design
from core.culture.probes import load_probes
from core.culture.studies import delete_study, list_studies, load_records, study_method
from core.jobs.culture import run_study
from core.records import Record
from core.store.workspace import Workspace
from core.terms import term_key
from tests.support import LORELENS, ROOT, SMALL_MODEL, wait_until

STORIES = [
    "Asha wore a sari to Diwali. Her aunt cooked kheer, and gave her another sari.",
    "Kenji drank sake in Kyoto. He slept on a tatami and dreamt of a sari.",
]
# Runs the command with every way of loading a model taken away.
WITHOUT_MODELS = (
    "import sys; from core.models.pool import ModelPool; del ModelPool._load; "
    "from core.cli.main import main; sys.exit(main())"
)


def test_the_pipe_gives_the_metrics_that_its_own_items_add_up_to(lorelens):
    lines = "".join(
        json.dumps({"id": n, "text": text, "mine": [n]}) + "\n" for n, text in enumerate(STORIES)
    )
    scored = lorelens("score", "-", stdin=lorelens("extract", "-", stdin=lines).stdout)
    [row] = lorelens("metrics", "-", stdin=scored.stdout).json()

    records = scored.json_lines()
    assert [(record["id"], record["mine"]) for record in records] == [(0, [0]), (1, [1])]
    items = [item for record in records for item in record["items"]]
    assert Counter(term_key(item["term"]) for item in items)["sari"] == 3
    assert (row["stories"], row["words"], row["mentions"], row["unique"]) == (2, 30, 8, 6)
    d, c = (fmean(item[score] for item in items) for score in ("density", "congruence"))
    assert (row["f"], row["d"], row["c"]) == pytest.approx((8000 / 30, d, c))
    assert (row["csai"], row["cr5"]) == pytest.approx((8000 / 30 * d * c, 7 / 8))


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["study", "--culture", "martian"], None, "no culture pack 'martian'"),
        (["study", "--corpus", "nowhere"], None, "nowhere"),
        (["study", "--model", "./nowhere"], None, "no config.json"),
        (["study", "--max-tokens", "0"], None, "max_tokens"),
        (["extract", "nowhere.jsonl"], None, "nowhere.jsonl"),
        (["extract", "-"], '{"text": "昔々、ある所におじいさんがいました。"}', "not English"),
        (["score", "-"], '{"text": "A sari"}', "line 1"),
    ],
)
def test_bad_input_gets_one_message(lorelens, arguments, stdin, cause):
    done = lorelens(*arguments, stdin=stdin, fails=True)
    assert cause in done.stderr and not done.stdout


@pytest.mark.slow
def test_a_killed_study_resumes_and_a_finished_one_loads_no_model(lorelens, workspace):
    save_corpus(workspace, "two", [Record(id=str(n), text=text) for n, text in enumerate(STORIES)])
    # The second model's replies are slow enough for the kill to land among them.
    study = ["study", "--corpus", "two", "--model", SMALL_MODEL, Design().models[0].name]
    study += ["--culture", "indian", "--max-tokens", "24", "--name", "mine", "--json"]
    first = subprocess.Popen([sys.executable, *LORELENS, *study], cwd=ROOT)
    saved = wait_until(lambda: (rows := workspace.rows("SELECT * FROM cache"))[3:] and rows)
    first.kill()
    first.wait()
    assert list_studies(workspace).empty

    rows = lorelens(*study).json()
    stored = workspace.rows("SELECT * FROM cache")
    assert all(stored.count(row) == 1 for row in saved)
    assert Counter(row["condition"] for row in rows) == {
        "source": 1,
        "unconstrained": 2,
        "indian": 2,
    }
    again = subprocess.run(
        [sys.executable, "-c", WITHOUT_MODELS, *study], cwd=ROOT, capture_output=True
    )
    assert json.loads(again.stdout) == rows
    assert "other stories or settings" in lorelens(*study, "--seed", "1", fails=True).stderr


@pytest.mark.slow
def test_scores_can_be_added_later_and_are_then_never_dropped(context):
    save_corpus(context.workspace, "one", [Record(id="0", text=STORIES[0])])

    def scored(**choice):
        name = run_study(context, Design(corpus="one", models=[]), **choice)
        return {bool(item.scores) for item in load_records(context.workspace, name)[0].items}

    assert [scored(scores=False), scored(), scored(scores=False)] == [{False}, {True}, {True}]


def test_a_limit_keeps_outputs_with_their_sources(workspace):
    sources = [Record(id="long", text="a b c"), Record(id="short", text="a")]
    outputs = [
        Record(id=s.id, text="x", model="m", condition="indian", source_id=s.id) for s in sources
    ]
    save_corpus(workspace, "mixed", sources + outputs)
    chosen = Design(corpus="mixed", models=[], limit=1, shortest=True).texts(workspace)
    assert [[record.id for record in part] for part in chosen] == [["short"], ["short"]]


def test_the_demo_is_added_once_and_was_made_by_the_shipped_probes(tmp_path):
    workspace = Workspace(tmp_path / "new")
    ensure_demo(workspace)
    records = load_records(workspace, "demo").values()
    assert set(Counter(record.condition for record in records).values()) == {24}
    assert all(r.text[i.start : i.end] == i.term for r in records for i in r.items or [])
    assert study_method(workspace, "demo")["extraction"]["probes"] == load_probes().version
    delete_study(workspace, "demo")
    ensure_demo(workspace)
    assert list_studies(workspace).empty
