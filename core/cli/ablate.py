"""`lorelens ablate`, `benchmark` and `presets`: Cross-ToT with language neurons switched off."""

import argparse
from pathlib import Path
from typing import Any

from ..corpora.files import decode
from ..errors import LorelensError
from ..jobs import reasoning as tasks
from ..models.engine import DEFAULT_MODEL, ModelSpec
from ..neurons import effects
from ..neurons.benchmark import Benchmark, Plan, load_benchmark, run_benchmark
from ..neurons.crosstot import TOKENS_PER_PATH, parse_neurons
from ..neurons.judge import Judge
from ..neurons.problems import DEFAULT_LANGUAGES
from ..neurons.runs import Run, Runs, Setup, find_saved_run, planned_presets
from ..report.reasoning import describe_arm, describe_judge, describe_path, headline
from ..store.disk import write_whole
from .common import (
    Arguments,
    Commands,
    add_command,
    add_engine_option,
    add_ray_options,
    comma_list,
    open_context,
    positive,
    print_json,
    print_table,
    warn,
)
from .neurons import add_mask_options, mask_choice


def ablate(arguments: Arguments) -> None:
    """Answer a question with Cross-ToT three times: unmasked, masked, and under a control."""
    setup = Setup(question=arguments.question, **_method(arguments, DEFAULT_LANGUAGES["sample"]))
    with open_context(arguments) as context:
        run = tasks.ablate(context, Run(setup=setup))
    if arguments.json:
        print_json(run)
        return
    for arm in run.arms:
        print(f"== {arm.name}: {describe_arm(arm)}\n{arm.text.strip()}\n")
        print(*map(describe_path, arm.paths), "", sep="\n")
    print(f"{run.seconds:.1f} s, with a token in every arm after {run.first_token_seconds:.1f} s")


def benchmark(arguments: Arguments) -> None:
    """Mask each language in turn over a set of questions. Run it again to resume or extend it."""
    with open_context(arguments) as context:
        if arguments.show:
            result = load_benchmark(context.workspace, arguments.show)
        else:
            result = run_benchmark(context, _plan(arguments), arguments.name)
    if arguments.transcripts:
        write_whole(arguments.transcripts, result.transcript_lines().encode())
    (_print_benchmark_json if arguments.json else _print_benchmark)(result)
    warn(f"saved as {result.name}; the Benchmarks page has its charts and transcripts")


def presets(arguments: Arguments) -> None:
    """Rebuild the Ablate page's stored runs from data/presets.toml."""
    runs: list[Run] = []
    with open_context(arguments) as context:
        for planned in planned_presets():
            saved = find_saved_run(context.workspace, planned.id) if arguments.resume else None
            finished = saved and saved.setup == planned.setup and saved.finished
            runs.append(saved if saved and finished else tasks.ablate(context, planned))
    arguments.file.write_bytes(Runs.dump_json(runs) + b"\n")


def _print_benchmark(result: Benchmark) -> None:
    print(headline(result), describe_judge(result), sep="\n")
    for name in effects.available_measures(result):
        measure, scores = effects.MEASURES[name], effects.path_scores(result, name)
        trusted = name in effects.available_measures(result, trusted_only=True)
        print(f"\n== {measure.label}{'' if trusted else ' (not a finding)'}\n{measure.meaning}")
        cells = effects.matrix(scores).pivot(index=["arm", "mask"], columns="path", values="change")
        print_table(cells.reset_index())
        print()
        print_table(effects.same_and_other(scores))
    print("\n== Accuracy of the final answer, in per cent")
    print_table(effects.accuracy(result))


def _print_benchmark_json(result: Benchmark) -> None:
    measures = {
        name: {
            "trusted": name in effects.available_measures(result, trusted_only=True),
            "matrix": effects.matrix(scores).to_dict("records"),
            "same_and_other": effects.same_and_other(scores).to_dict("records"),
        }
        for name in effects.available_measures(result)
        for scores in [effects.path_scores(result, name)]
    }
    tables = {"measures": measures, "accuracy": effects.accuracy(result).to_dict("records")}
    print_json(result.model_dump(exclude={"transcripts"}) | {"headline": headline(result)} | tables)


def _method(arguments: Arguments, languages: tuple[str, ...]) -> dict[str, Any]:
    return {
        "languages": languages if arguments.languages is None else arguments.languages,
        "mask": mask_choice(arguments, parse_neurons(arguments.neurons)),
        "model": ModelSpec(name=arguments.model, engine=arguments.engine),
        "neuron_set": arguments.set,
        "max_tokens": arguments.max_tokens,
        "rounds": arguments.rounds,
        "seed": arguments.seed,
        "prompt": _read(arguments.prompt),
    }


def _plan(arguments: Arguments) -> Plan:
    if (arguments.judge_prompt or arguments.judge_engine) and not arguments.judge:
        raise LorelensError("--judge-prompt and --judge-engine need --judge.")
    if arguments.second_judge_engine and not arguments.second_judge:
        raise LorelensError("--second-judge-engine needs --second-judge.")

    def judge(name: str | None, engine: str | None) -> Judge | None:
        if name is None:
            return None
        model = ModelSpec(name=name, engine=engine or "local")
        return Judge(model=model, rubric=_read(arguments.judge_prompt))

    return Plan(
        **_method(arguments, DEFAULT_LANGUAGES[arguments.dataset]),
        dataset=arguments.dataset,
        limit=arguments.limit,
        ask_in=arguments.ask_in,
        controls=arguments.controls,
        judge=judge(arguments.judge, arguments.judge_engine),
        second_judge=judge(arguments.second_judge, arguments.second_judge_engine),
    )


def _read(file: Path | None) -> str:
    return decode(file.read_bytes(), str(file)) if file else ""


def _add_method_options(parser: argparse.ArgumentParser, mask_help: str) -> None:
    option = parser.add_argument
    option("--languages", type=comma_list, metavar="CODES", help="the experts', such as fr,es,en")
    option("--model", default=DEFAULT_MODEL, help="a Hub name or a folder")
    add_engine_option(parser)
    option("--set", help="the neuron set (default: the shipped one, or else the model's newest)")
    add_mask_options(parser, mask_help)
    option("--neurons", default="", metavar="LAYER:INDEX,...", help="mask these neurons too")
    option("--max-tokens", type=positive, metavar="N", help=f"default {TOKENS_PER_PATH} an expert")
    option("--rounds", type=positive, default=1, metavar="N", help="for larger models (default 1)")
    option("--prompt", type=Path, metavar="FILE", help="TOML like data/prompts/crosstot.toml")


def register(commands: Commands) -> None:
    parser = add_command(commands, "ablate", ablate, json_flag=True)
    parser.add_argument("question", metavar="QUESTION")
    _add_method_options(parser, "the languages whose neurons are switched off (default: none)")

    parser = add_command(commands, "benchmark", benchmark, json_flag=True)
    add_ray_options(parser)
    option = parser.add_argument
    option("dataset", nargs="?", default="sample", choices=DEFAULT_LANGUAGES)
    _add_method_options(parser, "the languages to mask, one at a time (default: every expert's)")
    option("--limit", type=positive, metavar="N", help="the first N questions (default: all)")
    option("--ask-in", metavar="CODE", help="the questions' language (default: the masked one)")
    option("--controls", type=positive, metavar="N", help="default: a new one for each question")
    option("--judge", nargs="?", const=DEFAULT_MODEL, metavar="MODEL", help="grade every path")
    option("--judge-engine", metavar="ENGINE", help="as --engine (default local)")
    option("--judge-prompt", type=Path, metavar="FILE", help="TOML like data/prompts/judge.toml")
    option("--second-judge", metavar="MODEL", help="grades a sample, to measure agreement")
    option("--second-judge-engine", metavar="ENGINE", help="as --engine (default local)")
    option("--name", default="", help="what to save it as, replacing any benchmark of that name")
    option("--show", metavar="NAME", help="print a saved benchmark instead of running one")
    option("--transcripts", type=Path, metavar="FILE", help="write every reply as JSON Lines")

    parser = add_command(commands, "presets", presets)
    parser.add_argument("file", type=Path, metavar="FILE", help="such as data/preset_runs.json")
    parser.add_argument("--resume", action="store_true", help="keep those that were finished")
