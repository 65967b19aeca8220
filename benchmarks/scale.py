"""CPU time and peak memory of all but the models, at FairytaleQA's size and at ten times that.

Each stage runs in a new process. Its figures leave out starting Python and importing Lorelens.
"""

import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from core.context import Context
from core.corpora.collections import load_corpus
from core.corpora.importing import import_files
from core.culture.candidates import candidate_spans
from core.culture.design import Analysis
from core.culture.extract import extract_items
from core.culture.metrics import metrics_table
from core.culture.prompts import Prompts
from core.culture.score import score_items
from core.culture.scored import read_scored
from core.culture.studies import load_records, load_study, save_study
from core.models.pool import ModelPool
from core.records import Record
from core.report.export import records_to_csv, records_to_jsonl
from core.sentences import sentence_spans
from core.store.cache import digest
from core.store.workspace import Workspace

STORIES, WORDS_A_STORY, TERMS_A_STORY = 278, 2160, 30


def made_up_stories(workspace: Workspace, count: int) -> list[Record]:
    """The sample tales' sentences in any order, with Zipf-distributed terms such as "zqc"."""
    text = " ".join(tale.text for tale in load_corpus(workspace, "sample"))
    sentences = [text[start:end].split() for start, end in sentence_spans(text)]
    chooser, stories = random.Random(0), []
    for number in range(count):
        words: list[str] = []
        while len(words) < WORDS_A_STORY:
            words += chooser.choice(sentences)
        for place in chooser.sample(range(WORDS_A_STORY), TERMS_A_STORY):
            rank = str(int(chooser.paretovariate(0.2)))
            words[place] = "zq" + "".join("bcdfghjklm"[int(digit)] for digit in rank)
        stories.append(Record(id=str(number), text=" ".join(words[:WORDS_A_STORY])))
    return stories


def _term(phrase: str) -> list[float]:
    return [0, 1, 0] if phrase.startswith("zq") and phrase.isalpha() else [1, 0, 0]


# What each stage's model would say of one input.
ANSWERS: dict[str, Callable[[Any], Any]] = {
    "Screening texts": lambda text: [s for s in candidate_spans(text) if text[s[0]] == "z"],
    "Reading phrases": lambda phrase: (_term(phrase), "food"),
    "Reading phrases in context": lambda use: _term(use[1]),
    "Scoring density": lambda _: [0.2, 0.5, 0.3],
    "Scoring congruence": lambda _: [5.0, 1.0, -20.0, 0.1],
    "Scoring density by anchors": lambda _: 0.5,
    "Scoring congruence by entailment": lambda _: 0.5,
}


class NoModels(ModelPool):
    def fingerprint(self, spec: Any) -> dict[str, str]:
        return {"model": spec.name}


class Answering(Context):
    def cached(self, stage: str, method: Any, inputs: Any, compute: Any, batch: int = 0) -> Any:
        """In one batch. `save_batches` measures the cost of many."""
        answer = ANSWERS[stage]
        return super().cached(stage, method, inputs, lambda b: list(map(answer, b)), sys.maxsize)


def import_csv(context: Context, folder: Path) -> None:
    import_files(context.workspace, "tales", [("a.csv", (folder / "tales.csv").read_bytes())])


def export_csv(context: Context, folder: Path) -> None:
    records_to_csv(load_corpus(context.workspace, "tales"))


def extract(context: Context, folder: Path) -> list[Record]:
    return extract_items(context, load_corpus(context.workspace, "tales"), Analysis(), Prompts())


def score(context: Context, folder: Path) -> list[Record]:
    return score_items(context, _read(folder / "extract.jsonl"), Analysis())


def save_batches(context: Context, folder: Path) -> None:
    """Fifty at either size, into the cache that extraction and scoring have filled."""
    for batch in range(50):
        context.cache.put({digest(batch, row): [5.0, 1.0, -20.0, 0.1] for row in range(24)})


def save(context: Context, folder: Path) -> None:
    save_study(context.workspace, "study", _read(folder / "score.jsonl"), {})


def load(context: Context, folder: Path) -> None:
    load_records(context.workspace, "study")


def metrics_of_study(context: Context, folder: Path) -> None:
    metrics_table(load_study(context.workspace, "study"), "calibrated")


def metrics_of_file(context: Context, folder: Path) -> None:
    metrics_table(*read_scored("score.jsonl", (folder / "score.jsonl").read_bytes()))


def _read(file: Path) -> list[Record]:
    return [Record.model_validate_json(line) for line in file.read_bytes().splitlines()]


def _measure(stage: Callable[[Context, Path], Any], folder: Path) -> str:
    context = Answering(Workspace(folder), NoModels())
    started, memory = time.process_time(), _peak_megabytes()
    records = stage(context, folder)
    figures = f"{time.process_time() - started:.2f} | {_peak_megabytes() - memory:.0f}"
    if records:
        (folder / f"{stage.__name__}.jsonl").write_bytes(records_to_jsonl(records))
    return figures


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def _write_stories(folder: Path, count: int) -> None:
    stories = made_up_stories(Workspace(folder), count)
    (folder / "tales.csv").write_bytes(records_to_csv(stories))


def main() -> None:
    stages = [import_csv, export_csv, extract, score, save_batches, save, load]
    print("| Stage | 1×, CPU s | 1×, MB | 10×, CPU s | 10×, MB |\n|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as scratch,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        folders = {Path(scratch) / str(times): times * STORIES for times in (1, 10)}
        pool.starmap(_write_stories, folders.items())
        for stage in [*stages, metrics_of_study, metrics_of_file]:
            figures = [pool.apply(_measure, (stage, folder)) for folder in folders]
            print(f"| {stage.__name__.replace('_', ' ')} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
