"""`lorelens metrics`."""

import pandas as pd

from ..corpora.files import read_bytes
from ..culture.scored import read_scored
from ..errors import LorelensError
from ..records import DEFAULT_PROFILE, PROFILES
from .common import Arguments, Commands, add_command, print_json, print_table, warn, workspace_for


def metrics(arguments: Arguments) -> None:
    """Print the figures of scored records, or of a stored study, as a JSON list.

    There is a row per model and condition. An undefined figure is null.
    """
    from ..culture.metrics import metrics_table
    from ..validation.apply import corrected_study

    if arguments.study is None:
        if arguments.validated:
            raise LorelensError("--validated goes with --study.")
        study, profile = read_scored(arguments.file, read_bytes(arguments.file), arguments.profile)
    else:
        workspace = workspace_for(arguments, [arguments.study])
        study = corrected_study(workspace, arguments.study, arguments.validated)
        profile = arguments.profile or DEFAULT_PROFILE
    if unscored := study.mentions[f"density_{profile}"].isna().sum():
        warn(
            f"{unscored:,} of {len(study.mentions):,} mentions have no {profile} scores, "
            "so D and C leave them out."
        )
    print_json(metrics_table(study, profile))


def print_metrics(table: pd.DataFrame) -> None:
    """The main columns of `metrics_table` for a person to read, with what qualifies them."""
    from ..culture.metrics import HEADLINE
    from ..report.vocabulary import caveats

    print_table(table[[*HEADLINE, "csai_norm", "beta_low", "beta_high"]])
    print(
        "", *(f"Profile: {name}." for name in table["profile"].unique()), *caveats(table), sep="\n"
    )


def register(commands: Commands) -> None:
    parser = add_command(commands, "metrics", metrics)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "file", nargs="?", metavar="FILE", help="JSON Lines from `score` or `extract`; - for a pipe"
    )
    source.add_argument("--study", metavar="NAME", help="a study in the workspace")
    parser.add_argument(
        "--profile", choices=PROFILES, help=f"default: the file's own, or else {DEFAULT_PROFILE}"
    )
    parser.add_argument(
        "--validated", action="store_true", help="apply verdicts to the study first"
    )
    # Accepted so that scripts can pass it to every command.
    parser.add_argument("--json", action="store_true", help="the output is always JSON")
