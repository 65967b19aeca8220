"""`lorelens paper`."""

import sys
from pathlib import Path

from ..corpora.checked import read_toml
from ..jobs.papers import CulturePaper, NeuronPaper
from ..paths import DATA
from .common import Arguments, Commands, add_command, add_ray_options, open_context, positive

PAPERS: dict[str, type[CulturePaper | NeuronPaper]] = {
    "culture": CulturePaper,
    "neurons": NeuronPaper,
}


def paper(arguments: Arguments) -> None:
    """Run a paper's whole experiment, with its models and data. It needs large GPUs.

    Finished work is kept, so the same command resumes it. Options replace parts of the preset.
    """
    kind = PAPERS[arguments.paper]
    settings = read_toml(DATA / "papers" / f"{arguments.paper}.toml", dict)
    settings |= read_toml(arguments.preset, dict) if arguments.preset else {}
    settings |= {key: given for key in kind.model_fields if (given := vars(arguments).get(key))}
    steps = kind(**settings).steps(arguments.source)
    if arguments.dry_run:
        print(*(f"{number}. {step.title}" for number, step in enumerate(steps, 1)), sep="\n")
        return
    # On Ray, standard output is diverted while the context is open.
    results = sys.stdout
    with open_context(arguments) as context:
        for number, step in enumerate(steps, 1):
            context.stage(f"Step {number} of {len(steps)}")
            outcome = step.run(context)
            # Clears the progress line.
            context.stage("")
            print(f"{number}. {step.title}: {outcome}", file=results, flush=True)


def register(commands: Commands) -> None:
    parser = add_command(commands, "paper", paper)
    option = parser.add_argument
    option("paper", choices=PAPERS)
    option("--dry-run", action="store_true", help="list the steps, and run none")
    option("--model", dest="models", nargs="+", metavar="MODEL", help="in place of the paper's")
    option("--engine", help="vllm (default), local, int8, or an endpoint's URL")
    option("--judge", metavar="MODEL", help="extracts the items, or grades the paths")
    option("--judge-engine", metavar="ENGINE", help="default: as --engine")
    option("--limit", type=positive, metavar="N", help="the first N stories or questions")
    option("--max-tokens", type=positive, metavar="N", help="for each reply")
    option("--preset", type=Path, metavar="FILE", help="TOML with any keys of data/papers/*.toml")
    option("--from", dest="source", type=Path, metavar="DIR", help="the public sets, as a folder")
    add_ray_options(parser)
