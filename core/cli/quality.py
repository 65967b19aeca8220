"""`lorelens check` and `train`: measuring and refitting the extractor and the scores."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..corpora.checked import check_rows
from ..corpora.files import read_bytes, read_fields
from ..culture import quality
from ..culture.prompts import read_prompts
from ..errors import LorelensError
from ..paths import DATA
from .common import Arguments, Commands, add_command, open_context, print_json, print_table, warn
from .pipe import add_extraction_options, add_scoring_options, analysis_of


def check(arguments: Arguments) -> None:
    """Measure extraction, density or congruence on a labelled file.

    Its keys say which: `text` and `items`; `term` and `kind`; or `context`, `sentence`, `fitting`,
    `wrong_use` and `wrong_culture`.
    """
    kinds = (quality.LabelledPassage, quality.LabelledTerm, quality.LabelledSlot)
    data = read_bytes(arguments.file)
    rows = read_fields(arguments.file, data, ["text", "kind", "fitting"], *kinds)
    keys = rows[0].values if rows else {}
    analysis = analysis_of(arguments)
    with open_context(arguments) as context:
        if "items" in keys:
            passages = check_rows(arguments.file, rows, quality.LabelledPassage)
            prompts = read_prompts(arguments.prompts)
            table = quality.check_extraction(context, passages, analysis, prompts)
        elif "kind" in keys:
            terms = check_rows(arguments.file, rows, quality.LabelledTerm)
            table = quality.check_density(context, terms, analysis)
        elif "fitting" in keys:
            slots = check_rows(arguments.file, rows, quality.LabelledSlot)
            table = quality.check_congruence(context, slots, analysis)
        else:
            raise LorelensError(f"{arguments.file} has no labels: no `items`, `kind` or `fitting`.")
    (print_json if arguments.json else print_table)(pd.DataFrame(table))


def train(arguments: Arguments) -> None:
    """Fit the probes behind the default extractor and calibrated density."""
    from ..culture.training import train_probes

    if not arguments.output.parent.is_dir():
        raise LorelensError(f"There is no folder {arguments.output.parent}.")
    with open_context(arguments) as context:
        weights = train_probes(context, arguments.examples)
    with arguments.output.open("wb") as file:
        np.savez(file, allow_pickle=False, **weights)
    warn(f"to use these probes, set LORELENS_PROBES={arguments.output}")


def register(commands: Commands) -> None:
    parser = add_command(commands, "check", check, json_flag=True)
    parser.add_argument("file", metavar="FILE")
    add_extraction_options(parser)
    add_scoring_options(parser)
    parser = add_command(commands, "train", train)
    parser.add_argument("output", type=Path, metavar="FILE", help="the .npz file to write")
    parser.add_argument("--examples", type=Path, default=DATA / "training", metavar="DIR")
