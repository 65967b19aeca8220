"""Lorelens as users install it, outside the checkout."""

import json
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import ROOT, SMALL_MODEL


def run(*command, cwd):
    return subprocess.run(
        list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.PIPE
    ).stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_app_and_a_study(source, tmp_path, start_app, visit):
    venv.create(tmp_path / "venv", with_pip=True)
    python, lorelens = (tmp_path / "venv" / "bin" / name for name in ("python", "lorelens"))
    # The dependencies are borrowed. A plain path does not bring the checkout's editable install.
    packages = Path(sysconfig.get_path("purelib", vars={"base": tmp_path / "venv"}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", target, cwd=tmp_path)
        [target] = tmp_path.glob("*.whl")
        tops = {name.partition("/")[0] for name in zipfile.ZipFile(target).namelist()}
        assert {top for top in tops if not top.endswith(".dist-info")} == {"lorelens"}
    run(
        python,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--ignore-installed",
        target,
        cwd=tmp_path,
    )

    (tmp_path / "tale.txt").write_text("Asha wore a sari to the well, and met a talking crane.")
    run(lorelens, "import", "tale.txt", "--name", "mine", cwd=tmp_path)
    study = ["study", "--corpus", "mine", "--model", SMALL_MODEL, "--max-tokens", "12", "--json"]
    rows = json.loads(run(lorelens, *study, cwd=tmp_path))
    assert {row["condition"] for row in rows} == {"source", "unconstrained", "indian", "japanese"}

    page = visit(start_app(command=[lorelens], cwd=tmp_path).url + "/inspect")
    expect(page.get_by_text("Asha wore a").first).to_be_visible()

    if source == "wheel":
        manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
        example = manual.rpartition("```python")[2].partition("```")[0]
        assert run(python, "-c", example, cwd=tmp_path).strip() == b"['sari', 'Diwali']"
