"""`lorelens metrics`, and the files that it reads."""

import json

import pytest
from pytest import approx

from core.cli.main import main
from core.cli.metrics import print_metrics
from core.culture.metrics import HEADLINE, metrics_table
from core.culture.studies import Study, save_study
from core.terms import term_key
from core.validation.merges import merge_terms
from tests.simulated import story


def record(*items, **fields):
    return {"id": "1", "text": "one two three four", "items": list(items)} | fields


SARI = {"term": "sari", "density": 0.8, "congruence": 0.5}
BOTH = SARI | {"scores": {"calibrated": {"density": 0.2, "congruence": 1.0}}}


@pytest.fixture
def run(tmp_path, capsys):
    """The rows that the command prints for some records, or else its message."""

    def command(records, *options):
        file = tmp_path / "scored.jsonl"
        file.write_text("".join(json.dumps(record) + "\n" for record in records))
        failed = main(["metrics", str(file), *options])
        printed = capsys.readouterr()
        return printed.err if failed else json.loads(printed.out)

    return command


def test_a_pipe_of_hand_written_records(lorelens):
    records = [record(SARI), record(SARI, SARI, model="m", condition="indian", source_id=1)]
    done = lorelens("metrics", "-", stdin="\n".join(map(json.dumps, records)))
    source, indian = done.json()
    assert list(source)[: len(HEADLINE)] == HEADLINE
    assert (source["model"], source["condition"], source["beta"]) == (None, "source", None)
    assert (indian["f"], indian["csai"], indian["csai_norm"]) == approx((500, 200, 2))
    assert "NaN" not in done.stdout and '"mentions": 2,' in done.stdout


@pytest.mark.parametrize(
    ("given", "options", "expected"),
    [
        (record(SARI), [], ("calibrated", 0.8)),
        (record(SARI), ["--profile", "paper"], ("paper", 0.8)),
        (record(BOTH, profile="paper"), [], ("paper", 0.8)),
        (record(BOTH, profile="paper"), ["--profile", "calibrated"], ("calibrated", 0.2)),
        (record(SARI, profile="paper"), ["--profile", "calibrated"], ("calibrated", None)),
        (record({"term": "sari"}), [], ("calibrated", None)),
    ],
)
def test_flat_scores_count_for_their_own_profile(run, given, options, expected):
    (row,) = run([given], *options)
    assert (row["profile"], row["d"]) == expected
    assert row["mentions"] == 1


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "lorelens extract"),
        ([{"id": "1", "text": "x"}], "lorelens extract"),
        ([record(), record(SARI | {"density": 7})], "line 2: items.0.density"),
        ([record({"term": "sari", "density": 0.5})], "both density and congruence"),
        ([record("sari")], "line 1: items.0"),
        ([record(profile="paper"), record(profile="calibrated")], "--profile"),
        ([{"id": "1", "items": []}], "no column of text"),
    ],
)
def test_bad_input_names_its_cause(run, records, message):
    assert message in run(records)


def test_a_stored_study_counts_merged_spellings_once(workspace, capsys):
    save_study(workspace, "mine", [story("a", "diwali deepavali")], {})
    merge_terms(workspace, [term_key("deepavali")], into=term_key("diwali"))
    assert main(["metrics", "--study", "mine"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["unique"] == 1
    assert main(["metrics", "--study", "absent"]) == 1


def test_the_readable_table_names_its_profile_and_caveats(capsys):
    records = [story("a", "sari", model="m", condition="indian", flags=["cut off"])]
    print_metrics(metrics_table(Study.of(records), "paper"))
    printed = capsys.readouterr().out
    assert "Profile: paper." in printed
    assert "indian · m: Flagged texts: 1 cut off. Too few items" in printed
