"""The manual: its commands are run or at least parsed, and what it names exists."""

import argparse
import io
import json
import re
import shlex
import sys
from contextlib import redirect_stdout
from itertools import dropwhile, groupby
from pathlib import Path

import pytest

from core.cli.main import build_parser
from core.context import Context
from core.culture import judge_extractor
from core.culture.demo import ensure_demo
from core.culture.studies import list_studies, save_study
from core.jobs import neurons
from core.models.engine import ModelSpec
from core.models.hub import Checkpoint
from core.neurons.lape import Thresholds
from core.neurons.texts import Texts
from core.validation.campaigns import Plan, create_campaign, list_campaigns
from tests.simulated import story
from tests.support import ROOT
from tests.tiny import tiny_model

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", *MANUAL, *sorted(ROOT.glob("data/*/README.md"))]
# Their commands reproduce measurements, which takes the real models and data.
ONLY_PARSED = ("findings.md", "performance.md")
# These serve the app, or read the default model's states.
NOT_RUN = ("serve", "check", "train", "demo", "presets")
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)```", re.S | re.M)
PARSER = build_parser()


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return [code for kind, code in BLOCK.findall(page.read_text("utf-8")) if kind == language]


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def quoted(page):
    return re.findall(r"`([^`]+)`", prose(page))


def split_at(words, mark):
    return [list(part) for is_mark, part in groupby(words, mark.__eq__) if not is_mark]


def pipes(script):
    """Each pipe as a list of commands, each as its words after any variables."""
    for line in re.sub(r"\\\n|(?<=\|)\n", " ", script).splitlines():
        for pipe in split_at(shlex.split(line, comments=True), "&&"):
            commands = split_at(pipe, "|")
            yield [list(dropwhile(re.compile(r"\w+=").match, words)) for words in commands]


def page_pipes(page):
    return [pipe for script in blocks(page, "sh") for pipe in pipes(script)]


def arguments_of(words):
    """What the parser is given, or None for another program and for `./run`'s own uses."""
    if len(words) < 2 or Path(words[0]).name not in ("lorelens", "run") or words[1] == "test":
        return None
    return words[1 : words.index(">") if ">" in words else None]


def options(parser):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from options(command)


@each(PAGES)
def test_the_parser_accepts_every_command_and_option(page, capsys):
    unmarked = "".join(blocks(page, ""))
    assert not re.search(r"^(lorelens|\./run) ", unmarked, re.M), "mark the block as sh"
    for words in (words for pipe in page_pipes(page) for words in pipe):
        if arguments := arguments_of(words):
            PARSER.parse_args(arguments)
    for phrase in quoted(page):
        if phrase.startswith("--"):
            assert phrase.split()[0] in set(options(PARSER))
        elif " ARGS" not in phrase and re.match(r"(\w+=\S+ )?(lorelens|\./run) ", phrase):
            # A sentence may name a command without its arguments.
            try:
                [[words]] = pipes(phrase)
                PARSER.parse_args(arguments_of(words) or ["app"])
            except SystemExit:
                assert "required" in capsys.readouterr().err.splitlines()[-1], phrase


@each(PAGES)
def test_links_files_and_variables_exist(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", prose(linked), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    text = page.read_text("utf-8")
    for path in re.findall(r"(?<![\w/.-])(?:core|data|docs|pages|tests|\.ci)/[\w/.-]*\w", text):
        assert (ROOT / path).exists(), path
    for module in re.findall(r"-m (benchmarks\.\w+)", text):
        assert (ROOT / f"{module.replace('.', '/')}.py").is_file(), module
    files = (file for part in ("core", "pages", "tests") for file in ROOT.glob(f"{part}/**/*.py"))
    source = "".join(file.read_text("utf-8") for file in files)
    for variable in re.findall(r"LORELENS_\w+", text):
        assert f'"{variable}"' in source, variable


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []


def test_the_python_example_that_needs_no_model(capsys):
    """The other is run by the test of an installed Lorelens."""
    example = blocks(ROOT / "docs" / "python.md", "python")[0]
    exec(example.replace("from lorelens.", "from "), {})
    rows = [line.split()[1:3] for line in capsys.readouterr().out.splitlines()[1:]]
    assert rows == [[name, "24"] for name in ("source", "unconstrained", "indian", "japanese")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("tiny"), max_position_embeddings=8192)


class Reader:
    """Follows a page in a new workspace, with a tiny model, little work and files of their own."""

    def __init__(self, request, model):
        self.request, self.context, self.model = request, Context(), model

    def run(self, words, given):
        if words[0] == "echo":
            return words[1].encode()
        arguments = PARSER.parse_args(arguments_of(words))
        self.shrink(vars(arguments))
        self.prepare(arguments)
        printed = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(printed):
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
            arguments.run(arguments)
        output = printed.buffer.getvalue()
        if vars(arguments).get("json"):
            assert json.loads(output)
        if ">" in words:
            Path(words[-1]).write_bytes(output)
        return output

    def shrink(self, settings):
        small = {"limit": 1, "max_tokens": 2, "tokens": 32, "extractor": self.model}
        if settings.get("layers"):
            small["layers"] = (0, 1)
        if settings.get("judge"):
            small["judge"] = self.model
        if settings["run"].__name__ != "study":
            small["model"] = self.model
        elif settings["model"] or settings["culture"] or settings["corpus"] == "sample":
            small["model"] = [[self.model]]
        settings |= {name: value for name, value in small.items() if name in settings}

    def prepare(self, arguments):
        workspace, command = self.context.workspace, arguments.run.__name__
        if command == "fetch_set":
            arguments.source = self.request.getfixturevalue("shared") / "data"
        if command in ("ablate", "benchmark"):
            neurons.find(self.context, ModelSpec(name=self.model), Texts(), 16, Thresholds(keep=20))
        campaign = vars(arguments).get("campaign")
        if campaign and campaign not in list_campaigns(workspace):
            ensure_demo(workspace)
            plan = Plan(name=campaign, study="demo", annotators=["A"], mentions=4, passages=1)
            create_campaign(workspace, plan)
        for name in set(vars(arguments).get("studies", [])) - set(list_studies(workspace)["study"]):
            save_study(workspace, name, [story("a", "sari")], {})
        if command == "import_stories":
            write_stories(arguments.files)
        if command == "extract" and arguments.file != "-":
            write_stories([arguments.file])
        if command == "find":
            for _, file in arguments.file or []:
                file.write_bytes((ROOT / "data" / "text" / "en.txt").read_bytes())


def write_stories(names):
    contents = {".csv": "text\nA fox ran.\n", ".jsonl": '{"text": "A fox ran."}\n'}
    for name in names:
        file = Path(name) if Path(name).suffix else Path(name, "fox.txt")
        file.parent.mkdir(exist_ok=True)
        if not file.exists():
            file.write_text(contents.get(file.suffix, "A fox ran."))


def can_run(words):
    if words[:1] == ["echo"]:
        return True
    if not (given := arguments_of(words)):
        return False
    settings = vars(PARSER.parse_args(given))
    elsewhere = settings.get("ray") or settings.get("engine", "local") != "local"
    whole_paper = "paper" in settings
    return settings.get("dry_run") or not (
        elsewhere or whole_paper or settings["run"].__name__ in NOT_RUN
    )


def runnable(page):
    return [pipe for pipe in page_pipes(page) if all(map(can_run, pipe))]


@each([page for page in MANUAL if page.name not in ONLY_PARSED and runnable(page)])
def test_the_commands_run_in_order(page, request, model, tmp_path, monkeypatch):
    def only_the_tiny_model(checkpoint):
        assert checkpoint.name == model
        return checkpoint.folder

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Checkpoint, "download", only_the_tiny_model)
    # Too short a reply to name an item, so that no scoring model is needed.
    monkeypatch.setattr(judge_extractor, "REPLY_TOKENS", 1)
    reader = Reader(request, model)
    for pipe in runnable(page):
        output = b""
        for words in pipe:
            print(shlex.join(words))
            output = reader.run(words, output)
