"""The endpoint engine's handling of faults and keys, against a scripted server on loopback."""

import json
import os
import subprocess
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.errors import LorelensError
from core.models.endpoint import key_for
from core.models.engine import ModelSpec, NeuronMask, Request
from core.neurons.benchmark import Plan, run_benchmark
from core.neurons.crosstot import Method, Trial, deliberate
from core.neurons.judge import Judge, Solution
from core.neurons.judge_check import check_judge
from tests.support import ROOT, free_port, wait_until

KEY = "sk-not-a-real-key-0123456789"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(self)
        self.server.script[min(len(self.server.seen), len(self.server.script)) - 1](self)

    def begin(self, status, kind):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()

    def event(self, **chunk):
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, *_):
        pass


def say(*pieces, finish="stop", tokens=None, then=None):
    def respond(handler):
        handler.begin(200, "text/event-stream")
        for piece in pieces:
            delta = piece if isinstance(piece, dict) else {"content": piece}
            handler.event(choices=[{"index": 0, "delta": delta}])
        if then:
            then(handler)
        if finish:
            handler.event(choices=[{"index": 0, "delta": {}, "finish_reason": finish}])
            handler.event(choices=[], usage={"completion_tokens": tokens})

    return respond


def fail(status, message="no", code=None):
    def respond(handler):
        handler.begin(status, "application/json")
        handler.wfile.write(json.dumps({"error": {"message": message, "code": code}}).encode())

    return respond


def hang(handler):
    handler.server.over.wait()


@pytest.fixture
def server(monkeypatch):
    """Set `script` to its responses in turn; the last one repeats."""
    monkeypatch.setenv("LORELENS_RETRIES", "2")
    monkeypatch.setenv("LORELENS_API_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.over = [], threading.Event()
        server.handle_error = lambda *_: None
        server.spec = ModelSpec(name="teller", engine=f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("LORELENS_API_URL", server.spec.engine)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


def ask(text="Tell a tale.", **settings):
    return Request([{"role": "user", "content": text}], **settings)


@pytest.fixture
def answer(context, server):
    def run(*script, **settings):
        server.script = script
        return context.generate("Asking", server.spec, [ask(**settings)])[0]

    return run


@pytest.mark.parametrize(
    ("script", "text", "finish"),
    [
        ([say("Once ", "upon")], "Once upon", "stop"),
        ([say("Once", finish="length")], "Once", "length"),
        ([say("Once", finish="content_filter")], "Once", "length"),
        ([say()], "", "stop"),
        ([fail(400, code="content_filter")], "", "stop"),
        ([say({"refusal": "I cannot."})], "I cannot.", "stop"),
        ([say("<thi", "nk>Hm.</think>\n", "Once")], "Once", "stop"),
        ([say("Hm.", "</think>", "Once")], "Once", "stop"),
        ([say("<think>Hm", finish="length")], "", "length"),
        ([say({"reasoning_content": "Hm."}, {"reasoning": "Hm."}, "Once")], "Once", "stop"),
        ([fail(429), fail(503), say("Once")], "Once", "stop"),
        ([say("Half a", finish=None), say("Whole")], "Whole", "stop"),
        ([fail(400, "This model's maximum context length is 8")], "", "too long"),
        ([fail(400, "the request exceeds the available context size")], "", "too long"),
        ([fail(400, "prompt is too long: 9 tokens > 8 maximum")], "", "too long"),
    ],
)
def test_replies(answer, server, script, text, finish):
    reply = answer(*script)
    assert (reply.text, reply.finish) == (text, finish)


def test_settings_are_sent_and_the_servers_token_count_is_kept(answer, server):
    schema = {"type": "object"}
    settings = {"max_tokens": 9, "temperature": 0.5, "top_p": 0.9, "seed": 7}
    reply = answer(say('```json\n{"a": 1}', "\n```", tokens=8), schema=schema, **settings)
    assert (reply.text, reply.tokens) == ('{"a": 1}', 8)
    body = server.seen[0].body
    assert body.items() >= (settings | {"model": "teller"}).items()
    assert body["response_format"]["json_schema"]["schema"] == schema


def test_stop_ends_the_answer_without_waiting_and_ignores_thinking(answer):
    reply = answer(say("<think>End: 1\n</think>", "End: 2", "\n", then=hang), stop=r"End: \d\n")
    assert (reply.text, reply.finish) == ("End: 2\n", "stop")


def test_cross_tot_reads_a_reply_that_ignores_its_opening(context, server):
    server.script = [say("**English:** 2 + 2 = 4\n**French:** Donc 4.\nFinal answer: 4\nBye")]
    method = Method(languages=("fr", "en"), model=server.spec)
    [[arm, *_]] = deliberate(context, method, [Trial("2 + 2?", method.languages, [None] * 3)])
    assert server.seen[0].body["messages"][-1]["content"].endswith("your reply with: French:")
    assert ([path.text for path in arm.paths], arm.answer) == (["Donc 4.", "2 + 2 = 4"], 4)


def test_a_second_judge_is_asked_and_compared_with_the_first(context, server):
    def respond(handler):
        asked = handler.body["messages"][-1]["content"]
        grade = 6 - int(asked[-2]) if handler.body["model"] == "contrary" else int(asked[-2])
        say(json.dumps({"soundness": grade, "correctness": 3}))(handler)

    server.script = [respond]
    first = Judge(model=server.spec)
    second = Judge(model=ModelSpec(name="contrary", engine=server.spec.engine))
    solutions = [Solution(question, f"It is {n}.") for question in "ab" for n in range(1, 6)]
    grades = first.grade(context, "Judging", solutions)
    check = check_judge(context, first, second, solutions, [], grades)
    assert (check.second_seed, check.second_judge) == pytest.approx((1, -1))
    for judges in ({"judge": first, "second_judge": first}, {"second_judge": second}):
        with pytest.raises(LorelensError, match="second judge"):
            run_benchmark(context, Plan(**judges))


def test_requests_run_together_and_keep_their_order(context, server):
    together = threading.Barrier(4, timeout=30)

    def echo(handler):
        together.wait()
        say(handler.body["messages"][0]["content"])(handler)

    server.script = [echo]
    replies = context.generate("Asking", server.spec, [ask(text) for text in "abcd"])
    assert [reply.text for reply in replies] == list("abcd")


def test_a_failure_keeps_what_was_finished(context, server, monkeypatch):
    monkeypatch.setenv("LORELENS_CONCURRENCY", "1")
    server.script = [say("A"), fail(400), say("B"), say("C")]
    requests = [ask(text) for text in "abc"]
    with pytest.raises(LorelensError, match="failed to run teller"):
        context.generate("Asking", server.spec, requests)
    assert [reply.text for reply in context.generate("Asking", server.spec, requests)] == [*"ABC"]
    assert len(server.seen) == 4


def test_dropping_the_stream_hangs_up_and_sends_no_more(models, server, monkeypatch):
    monkeypatch.setenv("LORELENS_CONCURRENCY", "1")

    def ramble(handler):
        try:
            while not server.over.wait(0.01):
                handler.event(choices=[{"index": 0, "delta": {"content": "la"}}])
        finally:
            server.over.set()

    server.script = [say(then=ramble, finish=None)]
    steps = models.engine(server.spec).stream([ask("a"), ask("b")])
    wait_until(lambda: next(steps))
    steps.close()
    assert server.over.wait(30)
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("response", "message", "tries"),
    [
        (fail(401, f"Wrong key {KEY}"), "refused the key: set LORELENS_API_KEY", 1),
        (fail(404, f"No such model for {KEY}"), r"for \[key\].*Check the model's name", 1),
        (fail(429), "Lower LORELENS_CONCURRENCY", 3),
        (fail(500, "context size exceeded"), "context size exceeded", 3),
        (say("Half", finish=None), "broke off", 3),
        (fail(200), "not a stream of chat completions", 3),
        (say(then=lambda handler: handler.event(error={"message": KEY})), r"\[key\]", 1),
    ],
)
def test_lasting_faults_are_named_without_the_key(answer, server, response, message, tries):
    with pytest.raises(LorelensError, match=message) as raised:
        answer(response)
    assert KEY not in "".join(traceback.format_exception(raised.value))
    assert len(server.seen) == tries


@pytest.mark.parametrize(("response", "message"), [(hang, "silent"), (say(then=hang), "stalled")])
def test_silence_times_out(answer, monkeypatch, response, message):
    monkeypatch.setenv("LORELENS_TIMEOUT", "1")
    monkeypatch.setenv("LORELENS_RETRIES", "0")
    with pytest.raises(LorelensError, match=message):
        answer(response)


def test_an_absent_server_a_mask_and_bad_settings_are_errors(context, answer, server, monkeypatch):
    monkeypatch.setenv("LORELENS_RETRIES", "0")
    absent = ModelSpec(engine=f"http://127.0.0.1:{free_port()}/v1")
    with pytest.raises(LorelensError, match="Cannot reach"):
        context.generate("Asking", absent, [ask()])
    with pytest.raises(LorelensError, match="cannot mask neurons"):
        answer(mask=NeuronMask("teller", ((1,),)))
    monkeypatch.setenv("LORELENS_CONCURRENCY", "0")
    with pytest.raises(LorelensError, match="LORELENS_CONCURRENCY must be"):
        answer()
    monkeypatch.setenv("LORELENS_API_KEY", "two\nlines")
    with pytest.raises(LorelensError, match="line break"):
        answer()
    assert not server.seen


@pytest.mark.parametrize(
    "engine",
    [f"http://me:{KEY}@localhost/v1", f"http://localhost/v1?key={KEY}", f"http://localhost/#{KEY}",
     KEY, "vlm", "localhost:8000", "ftp://localhost", "http://", ""],
)  # fmt: skip
def test_a_bad_engine_is_refused_without_being_quoted(engine):
    with pytest.raises(LorelensError, match="The engine must be") as raised:
        ModelSpec(engine=engine)
    assert KEY not in str(raised.value)


def test_each_key_is_chosen_for_its_own_endpoint_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    monkeypatch.setenv("LORELENS_API_KEY", "ours")
    monkeypatch.setenv("LORELENS_API_URL", " https://a.test/v1/")
    assert key_for("https://api.openai.com/v1") == "theirs"
    assert key_for("https://a.test/v1") == "ours"
    others = [
        "http://api.openai.com/v1",
        "https://api.openai.com.test",
        "https://a.test/openai.com",
        "http://a.test/v1",
        "https://a.test:8000/v1",
        "https://a.test/v1/../other",
    ]
    assert {key_for(url) for url in others} == {""}


def test_no_key_or_openai_setting_reaches_an_unnamed_server(answer, server, monkeypatch):
    monkeypatch.delenv("LORELENS_API_URL")
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nauthorization: {KEY}")
    with pytest.raises(LorelensError, match="needs a key: .* LORELENS_API_URL"):
        answer(fail(401))
    assert KEY not in str(server.seen[0].headers)
    assert server.seen[0].headers["Authorization"] == "Bearer none"


def test_a_streamlit_secret_reaches_the_server_and_nothing_else(server, workspace, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text(f'LORELENS_API_KEY = "{KEY}"')
    server.script = [say("English: 2 + 2 = 4\nFinal answer: 4\n")]
    app = f"""
import sys, time
from streamlit.web.bootstrap import prepare_streamlit_environment
from core.context import Context
from core.jobs.queue import JobQueue
from core.jobs.reasoning import ablate
from core.models.engine import ModelSpec
prepare_streamlit_environment("app.py")
context, spec = Context(), {server.spec!r}
context.models.fingerprint(spec)
assert "torch" not in sys.modules
queue = JobQueue(context.workspace)
setup = dict(question="2 + 2?", languages=["en"], model=spec)
job = queue.submit(ablate, "", run=dict(setup=setup))
while queue.get(job).active:
    time.sleep(0.05)
print(queue.get(job))
"""
    variables = os.environ | {"PYTHONPATH": str(ROOT)}
    del variables["LORELENS_API_KEY"]
    done = subprocess.run(
        [sys.executable, "-c", app], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert "state='done'" in done.stdout, done.stdout + done.stderr
    assert server.seen[0].headers["Authorization"] == f"Bearer {KEY}"
    saved = str(workspace.rows("SELECT * FROM ablations"))
    assert server.spec.engine in saved
    assert KEY not in done.stdout + done.stderr + saved
