"""Kills, a full disk and many writers: one clear message, nothing lost, and work resumes."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from core.cli.main import main
from core.corpora.collections import load_corpus
from core.culture.cultures import Culture, add_culture, load_cultures
from core.culture.studies import save_study
from core.errors import LorelensError
from core.jobs.culture import run_study
from core.jobs.queue import JobQueue
from core.store.settings import get_setting
from core.store.workspace import Workspace
from core.validation.desk import Answer, submit, view
from core.validation.invites import Seat
from core.validation.verdicts import load_verdicts
from tests.support import LORELENS, ROOT, wait_until
from tests.validation.support import placed, start_campaign


@contextmanager
def room_for(size):
    """No file can grow past `size`. Unlike a small disk, this needs no privilege."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def count(workspace, table):
    return workspace.rows(f"SELECT count(*) FROM {table}")[0][0]


@pytest.fixture
def stories(tmp_path):
    file = tmp_path / "tales.csv"
    file.write_text("text\n" + "".join(f"Tale {os.urandom(2000).hex()}\n" for _ in range(200)))
    return ["import", str(file), "--name", "tales"]


@pytest.mark.parametrize("size", [0, 8192])
def test_a_disk_that_fills_while_a_workspace_is_made(workspace_folder, size):
    with room_for(size), pytest.raises(LorelensError, match="File too large"):
        Workspace(workspace_folder)
    assert count(Workspace(workspace_folder), "texts") == 0


def test_a_disk_that_fills_during_an_import(workspace, stories, capsys):
    with room_for(100_000):
        assert main(stories) == 1
        assert get_setting(workspace, "demo added")
    [message] = capsys.readouterr().err.splitlines()
    assert str(workspace.file) in message and "File too large" in message
    assert count(workspace, "texts") == 0
    assert main(stories) == 0
    assert len(load_corpus(workspace, "tales")) == 200


def test_a_full_disk_leaves_no_half_written_file(workspace, tmp_path, capsys):
    (export := tmp_path / "log.csv").write_text("yesterday's")
    with room_for(5):
        assert main(["validate", "export", "-o", str(export)]) == 1
        with pytest.raises(LorelensError, match="welsh.toml"):
            add_culture(workspace, Culture(label="Welsh", place="Wales"))
    assert f"Cannot write {export}" in capsys.readouterr().err
    assert export.read_text() == "yesterday's"
    assert "welsh" not in load_cultures(workspace)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_message():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, *LORELENS, "data", "list"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, cwd=ROOT)
    [message] = done.stderr.splitlines()
    assert done.returncode == 1 and "The disk is full" in message


def test_ctrl_c_during_a_query_is_ctrl_c(workspace):
    # A test run that was started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), workspace.transaction() as db:
        db.execute("DELETE FROM settings")
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        for _ in range(1000):
            db.execute("SELECT sum(hash(n)) FROM range(10000000) numbers(n)").fetchall()
    assert get_setting(workspace, "demo added")


def test_an_import_killed_as_it_writes_is_all_or_nothing(workspace, stories):
    log = workspace.file.with_suffix(".duckdb.wal")
    with subprocess.Popen([sys.executable, *LORELENS, *stories], cwd=ROOT) as command:
        while not log.exists() and command.poll() is None:
            time.sleep(0.002)
        command.kill()
    assert count(workspace, "texts") == count(workspace, "corpus_records") in (0, 200)
    assert main(stories) == 0
    assert len(load_corpus(workspace, "tales")) == 200


@pytest.mark.slow
def test_ten_annotators_beside_a_running_job_lose_no_verdict(workspace, teller):
    names = [f"Annotator {n}" for n in range(10)]
    save_study(workspace, "study", [placed("a", "She wore a sari. " * 5, "sari")], {})
    tasks = start_campaign(workspace, annotators=names, passages=0, terms=0)

    def work(name):
        seat = Seat("Pilot", name)
        while card := view(workspace, seat, "mention")["current"]:
            # So the job saves a reply beside every verdict.
            teller.turns.release()
            submit(workspace, seat, Answer(task=card["task"], verdict="correct", note=name))

    with closing(JobQueue(workspace)) as queue:
        job = queue.submit(run_study, "Study", design=teller.design)
        wait_until(lambda: teller.asked, 300)
        with ThreadPoolExecutor(10) as pool:
            list(pool.map(work, names))
        assert queue.get(job).state == "running" and count(workspace, "cache") > 0
        teller.turns.release(10)
        wait_until(lambda: not queue.get(job).active)
        assert (queue.get(job).state, count(workspace, "cache")) == ("done", 60)
    log = [(verdict.note, verdict.item) for verdict in load_verdicts(workspace, history=True)]
    assert sorted(log) == sorted((name, task.item) for name in names for task in tasks)
