"""Benchmarks: each language's mask in turn over a set of questions, kept with the transcripts."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, PositiveInt

from ..context import Context
from ..errors import LorelensError
from ..store.cache import digest
from ..store.workspace import Workspace
from .crosstot import Method, Trial, arm_masks, deliberate, provenance
from .judge import Judge, Solution
from .judge_check import JudgeCheck, check_judge
from .paths import Arm, ReasoningPath
from .problems import Dataset, load_questions
from .prompt import load_prompt
from .sets import load_neuron_set


class Plan(Method):
    """`mask.languages` are masked one at a time. With none given, every expert's is."""

    dataset: Dataset = "sample"
    # The first so many questions.
    limit: PositiveInt | None = None
    # The language of every question. By default a question is asked in the masked language.
    ask_in: str | None = None
    # How many control masks the questions take in turn. By default each has its own.
    controls: PositiveInt | None = None
    judge: Judge | None = None
    second_judge: Judge | None = None

    @property
    def masked_languages(self) -> list[str]:
        return list(dict.fromkeys(self.mask.languages or self.languages))

    @property
    def default_name(self) -> str:
        model = self.model.name.rstrip("/").rpartition("/")[2]
        return f"{self.dataset}-{model}-{digest(self)[:6]}"


class Transcript(BaseModel):
    """One question under one language's mask."""

    question_id: str
    mask: str
    asked_in: str
    question: str
    expected: float
    arms: list[Arm] = []


class Benchmark(BaseModel):
    name: str
    plan: Plan
    provenance: dict[str, Any]
    transcripts: list[Transcript]
    judge_check: JudgeCheck | None = None

    def transcript_lines(self) -> str:
        return "".join(f"{transcript.model_dump_json()}\n" for transcript in self.transcripts)

    def written_paths(self) -> Iterator[tuple[Transcript, ReasoningPath]]:
        for transcript in self.transcripts:
            for arm in transcript.arms:
                yield from ((transcript, path) for path in arm.paths if path.text)


def run_benchmark(context: Context, plan: Plan, name: str = "") -> Benchmark:
    """Run and save a benchmark. Replies are cached, so running it again resumes or extends it."""
    if plan.second_judge and plan.judge in (None, plan.second_judge):
        raise LorelensError("A second judge needs a first one, and must be another model.")
    # A mistake in a judge's name or rubric shows now, not after the long part.
    judges = {
        role: context.models.fingerprint(judge.model) | {"rubric_hash": digest(judge.wording())}
        for role, judge in {"judge": plan.judge, "second_judge": plan.second_judge}.items()
        if judge
    }
    prompt = load_prompt(plan.prompt)
    neurons = load_neuron_set(context.workspace, plan.model.name, plan.neuron_set)
    transcripts, trials = [], []
    for language in plan.masked_languages:
        choice = plan.mask.model_copy(update={"languages": (language,)})
        questions = load_questions(context.workspace, plan.dataset, plan.ask_in or language)
        for number, asked in enumerate(questions[: plan.limit]):
            text = prompt.pose(asked)
            # Later experts copy earlier ones, so each takes its turn at speaking first.
            turn = number % len(plan.languages)
            order = plan.languages[turn:] + plan.languages[:turn]
            seed = plan.seed + (number % plan.controls if plan.controls else number)
            trials.append(Trial(text, order, arm_masks(neurons, choice, seed)))
            transcripts.append(
                Transcript(
                    question_id=asked.id,
                    mask=language,
                    asked_in=asked.language,
                    question=text,
                    expected=float(asked.answer),
                )
            )
    for transcript, arms in zip(transcripts, deliberate(context, plan, trials), strict=True):
        transcript.arms = arms
    benchmark = Benchmark(
        name=name.strip() or plan.default_name,
        plan=plan,
        provenance=provenance(context, plan, neurons) | judges,
        transcripts=transcripts,
    )
    if plan.judge:
        _grade(context, benchmark, plan.judge)
    context.workspace.rows(
        "INSERT OR REPLACE INTO benchmarks VALUES (?, ?, current_timestamp)",
        [benchmark.name, benchmark.model_dump_json()],
    )
    return benchmark


def _grade(context: Context, benchmark: Benchmark, judge: Judge) -> None:
    written = [
        (Solution(transcript.question, path.text), path, transcript.expected)
        for transcript, path in benchmark.written_paths()
    ]
    solutions = [solution for solution, _, _ in written]
    grades = judge.grade(context, "Judging paths", solutions)
    right = []
    for solution, path, expected in written:
        if given := grades.get(solution):
            path.soundness, path.correctness = given.soundness, given.correctness
        if path.answer == expected and all(equation.holds for equation in path.equations):
            right.append(solution)
    second = benchmark.plan.second_judge
    benchmark.judge_check = check_judge(context, judge, second, solutions, right, grades)


def list_benchmarks(workspace: Workspace) -> dict[str, str]:
    """Each name with the time that it was saved, newest first."""
    return dict(workspace.rows("SELECT name, saved::TEXT FROM benchmarks ORDER BY saved DESC"))


def load_benchmark(workspace: Workspace, name: str) -> Benchmark:
    found = workspace.rows("SELECT result FROM benchmarks WHERE name = ?", [name])
    if not found:
        known = ", ".join(list_benchmarks(workspace)) or "none"
        raise LorelensError(f"There is no benchmark named {name!r}. This workspace has: {known}.")
    return Benchmark.model_validate_json(found[0][0])


def delete_benchmark(workspace: Workspace, name: str) -> None:
    workspace.rows("DELETE FROM benchmarks WHERE name = ?", [name])
