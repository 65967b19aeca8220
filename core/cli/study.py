"""`lorelens study`, `studies` and `demo`."""

import argparse
from pathlib import Path

from ..corpora.collections import load_corpus
from ..culture.adapt import Sampling
from ..culture.demo import DEMO, DEMO_FILE, write_demo
from ..culture.design import Design
from ..culture.metrics import metrics_table
from ..culture.prompts import read_prompts
from ..culture.studies import delete_study, list_studies, load_study, rename_study, study_method
from ..jobs.culture import run_study
from ..models.engine import DEFAULT_MODEL, ModelSpec
from ..records import DEFAULT_PROFILE, PROFILES, SOURCE
from ..store.workspace import Workspace
from ..validation.apply import corrected_study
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
    workspace_for,
)
from .metrics import print_metrics
from .pipe import add_extraction_options, add_scoring_options, analysis_of


def study(arguments: Arguments) -> None:
    """Adapt a corpus, extract and score its items, and print the metrics.

    Finished work is kept, so the same command resumes a study that was stopped.
    """
    with open_context(arguments) as context:
        design = _design(arguments, context.workspace)
        name = run_study(context, design, arguments.replace, scores=not arguments.no_scores)
    warn(f"saved as the study {name!r}")
    table = metrics_table(corrected_study(context.workspace, name), arguments.profile)
    (print_json if arguments.json else print_metrics)(table)


def _design(arguments: Arguments, workspace: Workspace) -> Design:
    finished = any(
        record.condition != SOURCE for record in load_corpus(workspace, arguments.corpus)
    )
    generate = not arguments.no_generate and (arguments.culture or not finished)
    names = _flat(arguments.model) or ([DEFAULT_MODEL] if generate else [])
    return Design(
        name=arguments.name,
        corpus=arguments.corpus,
        models=[ModelSpec(name=name, engine=arguments.engine) for name in names],
        cultures=[name.lower() for name in _flat(arguments.culture)] or Design().cultures,
        limit=arguments.limit,
        shortest=arguments.shortest,
        sampling=Sampling(**{name: getattr(arguments, name) for name in Sampling.model_fields}),
        prompts=read_prompts(arguments.prompts),
        analysis=analysis_of(arguments),
    )


def _flat(lists: list[list[str]]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names))


def studies(arguments: Arguments) -> None:
    """List the workspace's studies, or rename or delete one. Verdicts and stories are kept."""
    workspace = workspace_for(arguments, (arguments.rename or [arguments.delete])[:1])
    if arguments.rename:
        rename_study(workspace, *arguments.rename)
    if arguments.delete:
        study_method(workspace, arguments.delete)
        delete_study(workspace, arguments.delete)
        warn(f"deleted the study {arguments.delete!r}. Any campaigns and verdicts are kept.")
    table = list_studies(workspace)[["study", "texts", "words"]]
    (print_json if arguments.json else print_table)(table)


def demo(arguments: Arguments) -> None:
    """Rebuild the demo study from the sample tales."""
    with open_context(arguments) as context:
        run_study(context, DEMO, replace=True)
    write_demo(context.workspace, arguments.output)
    print_metrics(metrics_table(load_study(context.workspace, DEMO.name), DEFAULT_PROFILE))


def register(commands: Commands) -> None:
    parser = add_command(commands, "study", study, json_flag=True)
    add_ray_options(parser)
    parser.add_argument("--corpus", default="sample", metavar="NAME", help="default: sample")
    writers = parser.add_mutually_exclusive_group()
    _add_names(
        writers, "--model", f"default: {DEFAULT_MODEL}, or none for a corpus of finished outputs"
    )
    writers.add_argument("--no-generate", action="store_true", help="analyse the corpus as it is")
    _add_names(parser, "--culture", "culture packs; default: indian japanese")
    add_engine_option(parser)
    parser.add_argument("--limit", type=positive, metavar="N", help="take the first N stories")
    parser.add_argument("--shortest", action="store_true", help="with --limit, take the shortest")
    for name, default in Sampling():
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=type(default),
            default=default,
            help=f"default: {default}",
        )
    parser.add_argument("--name", default="", help="default: the corpus and a hash of the settings")
    parser.add_argument(
        "--replace", action="store_true", help="overwrite another study of this name"
    )
    parser.add_argument(
        "--no-scores", action="store_true", help="measure vocabulary only, with no D, C or CSAI"
    )
    parser.add_argument("--profile", choices=PROFILES, default=DEFAULT_PROFILE)
    add_extraction_options(parser)
    add_scoring_options(parser)

    change = add_command(commands, "studies", studies, True).add_mutually_exclusive_group()
    change.add_argument("--rename", nargs=2, metavar=("NAME", "NEW"))
    change.add_argument("--delete", metavar="NAME")
    add_command(commands, "demo", demo).add_argument("--output", type=Path, default=DEMO_FILE)


def _add_names(parser: argparse._ActionsContainer, option: str, help: str) -> None:
    """Names may be given as `--x a b`, `--x a,b` or `--x a --x b`."""
    parser.add_argument(option, nargs="+", action="extend", type=comma_list, default=[], help=help)
