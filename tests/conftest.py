import json
import os
import subprocess
import sys

import pytest

from core.context import Context
from core.models.pool import ModelPool
from core.store.settings import set_setting
from core.store.workspace import Workspace
from tests.support import LORELENS, ROOT, SHARED
from tests.teller import teller  # noqa: F401


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    # CI has a browser and every optional package, so only absent outside data excuses a skip.
    if report.skipped and os.environ.get("CI") and "outside data" not in str(report.longrepr):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def workspace_folder(tmp_path, monkeypatch):
    """No test can reach the user's own workspace."""
    monkeypatch.setenv("LORELENS_WORKSPACE", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


@pytest.fixture
def workspace(workspace_folder):
    """Empty: the app adds no demo study to it."""
    opened = Workspace(workspace_folder)
    set_setting(opened, "demo added", True)
    return opened


@pytest.fixture(scope="session")
def models():
    return ModelPool()


@pytest.fixture
def context(workspace, models):
    return Context(workspace, models)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the outside data in ../shared")
    return SHARED


class Finished(subprocess.CompletedProcess):
    def json(self):
        return json.loads(self.stdout)

    def json_lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


@pytest.fixture
def lorelens():
    """Run the command in its own process. `fails=True` expects one message and no traceback."""

    def run(*arguments, stdin=None, fails=False):
        command = [sys.executable, *LORELENS, *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=ROOT)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stderr
        return Finished(command, done.returncode, done.stdout, done.stderr)

    return run
