"""Every importer reads a file as it reads the clean one, however the file was saved."""

import io
import json

import pytest

from core.cli.main import main
from core.cli.pipe import _as_given
from core.corpora.checked import check_rows
from core.corpora.files import read_fields, read_numbered, read_records
from core.corpora.rows import MAX_FILE_BYTES
from core.culture import quality
from core.culture.candidates import candidate_spans
from core.culture.cultures import load_cultures
from core.culture.prompts import read_prompts
from core.culture.scored import read_scored
from core.culture.studies import load_records, save_study
from core.neurons.exchange import read_json
from core.neurons.texts import store_own_texts
from core.report.export import records_to_csv, records_to_jsonl
from core.report.verdicts import FORMATS, export_verdicts, import_verdicts
from core.store.workspace import Workspace
from core.validation.verdicts import load_verdicts
from tests.inspected import AWKWARD_TERMS, AWKWARD_TEXT, small_study
from tests.validation.support import judge, placed, start_campaign

WAYS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE": lambda text: text.encode("utf-16-be"),
    "Windows-1252": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n") + "\n").encode(),
}
STORY = "Zoë served crème brûlée at the café."


@pytest.fixture(params=WAYS)
def saved(request):
    return WAYS[request.param]


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_each_stage_of_the_pipe(saved, ending):
    extracted = placed("007", STORY, "crème brûlée")
    export = {"jsonl": records_to_jsonl, "csv": records_to_csv}[ending]
    data = saved(export([extracted]).decode("utf-8-sig").replace("\r", ""))
    [(row, record)] = read_numbered(f"a.{ending}", data)
    assert record == extracted
    assert read_records("-", json.dumps(_as_given(row, record)).encode()) == [extracted]
    study, _ = read_scored(f"a.{ending}", data)
    assert study.mentions[["surface", "density_paper"]].values.tolist() == [["crème brûlée", 0.625]]


def test_verdicts(workspace, tmp_path):
    elsewhere = Workspace(tmp_path / "elsewhere")
    with workspace.transaction(), elsewhere.transaction():
        save_study(workspace, "study", [placed("a", STORY, "café")], {})
        start_campaign(workspace)
        judge(workspace, "A", "café", "correct", cliche=True, note="déjà vu")
        texts = {
            f"a.{ending}": export_verdicts(workspace, name).decode("utf-8-sig").replace("\r", "")
            for name, (_, ending) in FORMATS.items()
        }
        header, rows = texts["a.csv"].split("\n", 1)
        excel = f"Pilot\n{header.title()}\n{rows.replace('True', 'TRUE')}"
        texts |= {
            "excel.csv": excel.replace(",", ";"),
            "excel.txt": texts["a.csv"].replace(",", "\t"),
        }
        texts["/dev/fd/63"] = texts["a.jsonl"]
        files = [(name, save(text)) for name, text in texts.items() for save in WAYS.values()]
        assert import_verdicts(elsewhere, files) == (len(files), 1)
        assert load_verdicts(elsewhere) == load_verdicts(workspace)


def test_a_neuron_set(saved):
    given = {"name": "réglé", "model": "m", "layer_count": 1, "width": 4, "neurons": {"fr": [[1]]}}
    neurons = read_json("a.json", saved(json.dumps(given, indent=2, ensure_ascii=False)))
    assert (neurons.name, neurons.neurons) == ("réglé", {"fr": ((1,),)})


def test_culture_packs_and_prompts(saved, workspace, tmp_path):
    (folder := workspace.folder / "cultures").mkdir()
    (folder / "Quebec.toml").write_bytes(saved('label = "Québécois"\nplace = "Québec"\n'))
    # macOS leaves these beside the files that it copies.
    (folder / "._Quebec.toml").write_bytes(b"\0\5\26\7")
    assert load_cultures(workspace)["quebec"].label == "Québécois"
    (file := tmp_path / "prompts.toml").write_bytes(saved(f'forced = "{STORY}"\n'))
    assert read_prompts(file).forced == STORY


def test_a_languages_text(saved, workspace):
    lines = [f"{STORY} {number}" for number in range(5)]
    texts = store_own_texts(workspace, {"fr": io.BytesIO(saved("\n".join(lines)))}, 100)
    assert texts.split(workspace, "fr") == (["\n".join(lines[:4])], lines[4:])


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("My labels\nTerm;Kind\ncafé;cliche\n", quality.LabelledTerm(term="café", kind="cliche")),
        (
            f'Text,Items,Optional\n{STORY},"[{{""term"": ""café""}}]",\n',
            quality.LabelledPassage(text=STORY, items=[{"term": "café"}]),
        ),
        (
            "Context;Sentence;Fitting;Wrong use;Wrong culture;Rare\n;A {}.;café;béret;sari;\n",
            quality.LabelledSlot(
                context="",
                sentence="A {}.",
                fitting="café",
                wrong_use="béret",
                wrong_culture="sari",
            ),
        ),
    ],
    ids=["density", "extraction", "congruence"],
)
def test_labels_for_check(saved, table, expected):
    kind = type(expected)
    for name, text in [("a.csv", table), ("a.jsonl", expected.model_dump_json() + "\n")]:
        rows = read_fields(name, saved(text), ["text", "kind", "fitting"], kind)
        assert check_rows(name, rows, kind) == [expected]


@pytest.mark.parametrize("command", ["import --name a", "extract", "metrics", "validate import"])
def test_a_file_past_the_limit_is_refused(command, tmp_path, capsys):
    with (file := tmp_path / "a.jsonl").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    assert main([*command.split(), str(file)]) == 1
    assert capsys.readouterr().err == f"lorelens: {file} is over 500 MB. Split it.\n"


def test_awkward_texts_keep_their_offsets_in_the_store_and_in_every_export(workspace):
    [given] = [record for record in small_study() if record.text == AWKWARD_TEXT]
    offered = [AWKWARD_TEXT[start:end] for start, end in candidate_spans(AWKWARD_TEXT)]
    assert [offered.count(term) for term in AWKWARD_TERMS] == [1] * len(AWKWARD_TERMS)
    with workspace.transaction():
        save_study(workspace, "study", [given], {})
        stored = list(load_records(workspace, "study").values())
        start_campaign(workspace, passages=0, terms=0)
        for term in AWKWARD_TERMS:
            judge(workspace, "A", term, "correct")
        exports = {name: export_verdicts(workspace, name) for name in FORMATS}

    tables = [("a.csv", records_to_csv(stored)), ("a.jsonl", records_to_jsonl(stored))]
    for record in [*stored, *(read_records(*file)[0] for file in tables)]:
        assert [record.text[item.start : item.end] for item in record.items] == AWKWARD_TERMS
    for name in ("csv", "jsonl"):
        rows = [row.values for row in read_fields(f"a.{name}", exports[name], ["verdict"])]
        assert [AWKWARD_TEXT[int(row["start"]) : int(row["end"])] for row in rows] == AWKWARD_TERMS
    shown = [
        task["data"]["text"][value["start"] : value["end"]]
        for task in json.loads(exports["label-studio"])
        for value in [task["annotations"][0]["result"][0]["value"]]
    ]
    assert sorted(shown) == sorted(AWKWARD_TERMS)
