"""A model endpoint whose pace a test sets, for a real study that loads no model."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.corpora.collections import save_corpus
from core.culture.design import Design
from core.models.engine import ModelSpec
from core.records import Record

# The default extractor leaves out what is not English, so a study of this loads no model.
JAPANESE = "昔々、ある所におじいさんとおばあさんがいました。"


class Teller(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.asked.append(self.path)
        self.server.turns.acquire()
        choice = {"index": 0, "delta": {"content": JAPANESE}, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def teller(workspace, monkeypatch):
    """An endpoint, with a `design` that asks it 60 times. It answers once for each of `turns`."""
    save_corpus(workspace, "tales", [Record(id=str(n), text=f"{JAPANESE}{n}") for n in range(30)])
    monkeypatch.setenv("LORELENS_CONCURRENCY", "1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Teller) as server:
        server.asked, server.turns = [], threading.Semaphore(0)
        server.handle_error = lambda *_: None
        model = ModelSpec(name="teller", engine=f"http://127.0.0.1:{server.server_port}/v1")
        server.design = Design(name="told", corpus="tales", models=[model], cultures=["indian"])
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.turns.release(1000)
        server.shutdown()
