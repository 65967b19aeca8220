import io
import json

import openpyxl
import pytest

from core.corpora.columns import Columns
from core.corpora.files import decode, read_records, read_rows
from core.corpora.rows import MAX_FILE_BYTES, MAX_TEXT_CHARACTERS
from core.errors import LorelensError

FIRST = "Zoë said, “Come; eat.”\nThe café served crème brûlée."
STORIES = [("007", FIRST), ("NA", "None")]
CLEAN = f'id,text\n007,"{FIRST}"\nNA,None\n'
OBJECTS = [{"id": id, "text": text} for id, text in STORIES]


def read(name, data, **columns):
    data = data.encode() if isinstance(data, str) else data
    return read_records(name, data, Columns(**columns))


def workbook(sheets, change=lambda book: None):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf-16.csv": CLEAN.encode("utf-16"),
    "utf-16-be.csv": CLEAN.encode("utf-16-be"),
    "windows.CSV": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": f'sep=;\nid;text\n007;"{FIRST}"\nNA;None',
    "title.csv": f"Story\nExported,today\n\n{CLEAN}",
    "blank-rows.csv": f'id,text,\n,,\n007,"{FIRST}",\n\nNA,None,\n,,\n',
    "synonyms.csv": CLEAN.replace("id,text", " Story_ID ,Text"),
    "padded.csv": f'id, text\n007, "{FIRST}"\nNA, None\n',
    "pandas.csv": f',id,output\n0,007,"{FIRST}"\n1,NA,None\n',
    "joined.csv": CLEAN.replace("NA,", "id,text\nNA,"),
    "joined-boms.csv": "\ufeff" + CLEAN.replace("NA,", "\ufeffid,text\nNA,"),
    "tabs.tsv": f'id\ttext\n007\t"{FIRST}"\nNA\tNone\n',
    "excel-unicode.txt": f'id\ttext\n007\t"{FIRST}"\nNA\tNone\n'.encode("utf-16"),
    "short-rows.csv": CLEAN.replace("id,text", "id,text,note,score"),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, OBJECTS)),
    "-": "\n".join(map(json.dumps, OBJECTS)),
    "list.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "stories": OBJECTS}),
    "book.xlsx": workbook({"Notes": [["Read me"]], "Data": [["Tales"], ["ID", "Story"], *STORIES]}),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_gives_the_same_stories_however_it_was_saved(name):
    assert [(record.id, record.text) for record in read(name, SAVED[name])] == STORIES


FAULTS = [
    ("a.jsonl", '{"text": "a"}\n{"text": "b\nc"}', "a.jsonl, line 2: .*raw line break"),
    ("a.json", '[\n{"text": "a"},\n{"id": 2}]', "line 3: there is no column of text. Found: 'id'"),
    ("-", '{"text": "a"}\n{"text": null}', "standard input, line 2: 'text' must be a string"),
    ("a.jsonl", '{"text": "a", "text": "b"}', "line 1: .*'text' twice"),
    ("a.jsonl", '{"text": "\\ud83e"}', "half of a character"),
    ("a.jsonl", '{"text": "a", "items": [{"term": "a"}]}', "line 1: items.0.start"),
    ("a.json", "[1]", "expected an object"),
    ("a.json", "[" * 100_000, "nested more than 32"),
    ("a.json", '{"text": "a", "x": ' + "[" * 32 + "]" * 32 + "}", "nested more than 32"),
    ("a.csv", "id,words\n1,2\n", "a.csv, line 2: there is no column of text"),
    ("a.csv", "story,output\na,b\n", "'story' and 'output' could each be the text"),
    ("a.csv", "text,text\na,b\n", "line 1: two columns are named 'text'"),
    ("a.csv", 'id,text\n1,"a\nb"\n2,Once, long ago\n', "line 4: .*2 cells and this row has 3"),
    ("a.csv", 'id,text\n1,"never closed\n2,b\n', "line 2: a quoted cell is not closed"),
    ("a.csv", "id,text,model\n1,cut by a\nline break,m\n", "line 3: .*3 cells and this row has 2"),
    ("a.txt", "a" * (MAX_TEXT_CHARACTERS + 1), "over 2,000,000 characters"),
    ("a.txt", "昔々、おじいさんは山へ柴刈りに行きました。".encode("cp932"), "Save it as UTF-8"),
    ("a.txt", "Жили-были старик со старухой у моря.".encode("cp1251"), "Save it as UTF-8"),
    ("a.csv", "text\nZoë ran.\n".encode() + b"The caf\xe9 shut.\n", "line 3: .*not UTF-8"),
    ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.txt"),
    ("a.csv", "text\nabc\0", "line 2: there is a NUL byte"),
    ("a.csv", "text\n" + "a\n" * 500_001, "over 500,000 rows"),
    ("a.xlsx", "id,text", "not a readable xlsx"),
    ("a.xlsx", workbook({"A": [["text"], ["a"]], "B": [["text"], ["b"]]}), "'A' and 'B'"),
    ("a.docx", "", "cannot read .docx"),
]


@pytest.mark.parametrize(("name", "data", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_named(name, data, message):
    with pytest.raises(LorelensError, match=message):
        read(name, data)


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(LorelensError, match="over 500 MB"):
        read("a.csv", bytes(MAX_FILE_BYTES + 1))


@pytest.mark.parametrize("text", ["café", "It’s", "Pay £5 – “naïve” Åsa"])
def test_short_windows_text_is_read(text):
    assert decode(text.encode("cp1252")) == text


def test_rows_keep_their_lines_and_every_key():
    table = read_rows("a.csv", b'Verdicts\n\nterm;note\nsari;"a\nb"\nghee;\n')
    assert table == [(4, {"term": "sari", "note": "a\nb"}), (6, {"term": "ghee", "note": ""})]
    assert read_rows("-", b'\n{"a": [1]}\n\n{"b": NaN}') == [(2, {"a": [1]}), (4, {"b": None})]


def test_json_is_kept_exactly():
    given = {
        "id": "1",
        "text": " Raja.\r\nHe ate\u2028kheer ",
        "flags": ["copied"],
        "provenance": {"seed": 1},
        "items": [{"term": "kheer", "start": 15, "end": 20, "category": "food", "scores": {}}],
    }
    [record] = read("-", json.dumps(given, ensure_ascii=False))
    assert record.model_dump(include=set(given)) == given


def test_a_long_cell_and_unquoted_tsv():
    assert read("a.csv", "text\n" + "a" * 500_000)[0].text == "a" * 500_000
    assert read("a.tsv", 'id\ttext\n1\t"Go," she said.\n')[0].text == '"Go," she said.'


def test_a_markdown_file_is_one_story():
    [story] = read("tales/fox.md", "# The Fox\r\n\r\nIt ran.\r\n")
    assert (story.id, story.title, story.text) == ("fox", "The Fox", "# The Fox\n\nIt ran.")
    assert story.condition == "source"


def test_a_workbook_is_read_as_it_is_shown():
    def change(book):
        book["A"]["A2"].number_format = "000"
        book["A"].merge_cells("B2:B3")

    rows = [["id", "model", "text"], [7, "m", "a_x000D_\nb"], [8.0, None, "c"]]
    records = read("a.xlsx", workbook({"A": rows}, change))
    assert [(r.id, r.model, r.text) for r in records] == [("007", "m", "a\nb"), ("8", "m", "c")]


def test_options_name_and_fill_columns():
    table = "text,answer,Asked,model\nq,a,Indian,\nq,b,,given\nq,c,Source,\n"
    options = {"text_column": "Answer", "condition_column": "asked"}
    records = read("a.csv", table, model="filled", condition="free", **options)
    assert [(r.text, r.model, r.condition) for r in records] == [
        ("a", "filled", "indian"),
        ("b", "given", "free"),
        ("c", "", "source"),
    ]
    with pytest.raises(LorelensError, match="no column 'absent'"):
        read("a.csv", table, condition_column="absent")


def test_made_ids_are_distinct_and_survive_reordering():
    a, b, again = (record.id for record in read("a.csv", "text\na\nb\na\n"))
    assert len({a, b, again}) == 3
    assert [record.id for record in read("other.csv", "text\nb\na\n")] == [b, a]
