"""Backing a workspace up, and restoring it."""

import io
import threading
from zipfile import ZipFile

import duckdb
import pytest

from core.culture.cultures import Culture, add_culture, load_cultures
from core.culture.studies import delete_study, list_studies, rename_study
from core.errors import LorelensError
from core.store.backup import restore, write_backup
from core.store.cache import Cache
from core.store.workspace import Workspace
from core.validation.invites import Seat, invite, invited_seats, revoke
from tests.validation.support import judge, start_campaign, tricky_study


def contents(workspace):
    tables = workspace.rows("SELECT table_name FROM duckdb_tables()")
    return {name: workspace.rows(f"FROM {name} ORDER BY ALL") for (name,) in tables}


def backup_of(workspace):
    write_backup(workspace, file := io.BytesIO())
    return file.getvalue()


def zipped(name, data):
    with ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, data)
    return file.getvalue()


@pytest.fixture
def full(workspace):
    tricky_study(workspace)
    start_campaign(workspace)
    judge(workspace, "A", "mochi", "correct")
    for annotator in "AB":
        invite(workspace, Seat("Pilot", annotator))
    add_culture(workspace, Culture(label="Sámi", place="Sápmi"))
    Cache(workspace).put({"key": [1]})
    return workspace


def test_a_workspace_comes_back_whole(full, lorelens, tmp_path):
    (full.folder / "notes.txt").write_text("not ours")
    file, folder = tmp_path / "it's.zip", tmp_path / "Ann's"
    lorelens("backup", file)
    lorelens("restore", file, "--workspace", folder)

    assert contents(Workspace(folder)) == contents(full)
    assert load_cultures(Workspace(folder))["sámi"].place == "Sápmi"
    assert ZipFile(file).namelist() == ["lorelens.duckdb", "cultures/sámi.toml"]
    assert "already exists" in lorelens("backup", file, fails=True).stderr
    assert "--replace" in lorelens("restore", file, fails=True).stderr


def test_replaced_work_is_kept_and_a_revoked_link_stays_revoked(full, tmp_path):
    earlier = backup_of(full)
    rename_study(full, "study", "later")
    judge(full, "A", "river", "not_csi")
    revoke(full, Seat("Pilot", "B"))
    later = contents(full)

    kept = restore(full, io.BytesIO(earlier), "earlier", replace=True)
    assert list(list_studies(full)["study"]) == ["study"]
    assert invited_seats(full) == {Seat("Pilot", "A")}
    assert restore(full, kept, "kept", replace=True) != kept
    assert contents(full) == later


def test_a_bad_backup_changes_nothing(full, tmp_path):
    good = backup_of(full)
    duckdb.connect(tmp_path / "other.duckdb").execute("CREATE TABLE t (x INT)").close()
    newer, partial = Workspace(tmp_path / "newer"), Workspace(tmp_path / "partial")
    newer.rows("INSERT INTO migrations VALUES ('999_future.sql')")
    partial.rows("DROP TABLE texts")
    delete_study(full, "study")
    before = contents(full)
    for data, cause in [
        (good[: len(good) // 2], "cut short"),
        (good[:200] + bytes(50) + good[250:], "damaged"),
        (zipped("photo.png", "x"), "is not a Lorelens backup"),
        (zipped("lorelens.duckdb", "x"), "damaged"),
        (zipped("lorelens.duckdb", (tmp_path / "other.duckdb").read_bytes()), "is not a Lorelens"),
        (backup_of(newer), "newer Lorelens"),
        (backup_of(partial), "damaged"),
    ]:
        with pytest.raises(LorelensError, match=f"^bad.zip.*{cause}"):
            restore(full, io.BytesIO(data), "bad.zip", replace=True)
    assert contents(full) == before
    assert not list(full.folder.glob(".lorelens-*"))


def test_a_backup_beside_a_writer_holds_whole_transactions(workspace, tmp_path):
    wrote, stop = threading.Event(), threading.Event()

    def write():
        while not stop.is_set():
            with workspace.transaction():
                for half in "ab":
                    workspace.rows("INSERT INTO merges VALUES (?, 'x')", [half])
            wrote.set()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        wrote.wait(60)
        data = backup_of(workspace)
    finally:
        stop.set()
        writer.join()
    restore(copy := Workspace(tmp_path / "copy"), io.BytesIO(data), "copy")
    [(a,), (b,)] = copy.rows("SELECT count(*) FROM merges GROUP BY term")
    assert a == b


def test_a_mistyped_workspace_gives_no_backup(lorelens, tmp_path):
    done = lorelens("backup", tmp_path / "b.zip", "--workspace", tmp_path / "typo", fails=True)
    assert "no workspace" in done.stderr
    assert not (tmp_path / "b.zip").exists() and not (tmp_path / "typo").exists()
