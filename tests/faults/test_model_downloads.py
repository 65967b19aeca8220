"""A model's download breaks, or there is no network, with a loopback server in the Hub's place."""

import hashlib
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.models.hub import find_checkpoint
from tests.support import ROOT, SMALL_MODEL, free_port

COMMIT = "1" * 40
FILES = {"config.json": b"{}", "tokenizer_config.json": b"{ }", "model.safetensors": b"weights"}
# The Hub's client reads its settings as it is imported. This downloads once for each line read.
DOWNLOADER = """
import sys
from core.errors import LorelensError
from core.models.hub import find_checkpoint
for _ in sys.stdin:
    try:
        print(find_checkpoint("example/model").download(), flush=True)
    except LorelensError as error:
        print(error, flush=True)
"""


class Hub(BaseHTTPRequestHandler):
    """A request whose path holds `broken` gets no answer, and weights are `cut` short."""

    def do_GET(self):
        self.server.asked.append((self.command, name := self.path.rpartition("/")[2]))
        if self.server.broken and self.server.broken in self.path:
            return
        listing = [{"type": "file", "path": n, "size": len(FILES[n]), "oid": n} for n in FILES]
        about = listing if "/tree/" in self.path else {"id": "example/model", "sha": COMMIT}
        body = FILES.get(name, json.dumps(about).encode())
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", len(body))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(b"" if self.server.cut and name == "model.safetensors" else body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.broken, server.cut = [], "", False
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


@pytest.mark.slow
def test_a_broken_download_is_never_taken_for_whole_and_resumes(hub, tmp_path):
    folder = tmp_path / "hub/models--example--model/snapshots" / COMMIT
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", DOWNLOADER], cwd=ROOT, **pipes) as downloader:

        def download(broken="", cut=False):
            hub.broken, hub.cut, hub.asked = broken, cut, []
            downloader.stdin.write("\n")
            return downloader.stdout.readline().strip()

        assert download(broken="/api/").startswith("Cannot download the model example/model")
        assert download(cut=True).startswith("Cannot download the model example/model")
        assert download() == str(folder)
        assert [name for verb, name in hub.asked if verb == "GET" and name in FILES] == [
            "model.safetensors"
        ]
        assert {name: (folder / name).read_bytes() for name in FILES} == FILES
        assert (download(), hub.asked) == (str(folder), [])

        # As another program leaves it.
        (folder / ".lorelens-complete").unlink()
        assert download(broken="/") == str(folder)


@pytest.mark.slow
def test_a_cached_model_runs_with_no_network(lorelens, monkeypatch):
    find_checkpoint(SMALL_MODEL).download()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    options = ["--model", SMALL_MODEL, "--languages", "en,fr", "--tokens", "32", "--json"]
    assert set(lorelens("neurons", "find", *options).json()["neurons"]) == {"en", "fr"}
