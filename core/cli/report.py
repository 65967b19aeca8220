"""`lorelens report` and `compare`."""

import argparse
import sys
from pathlib import Path

from ..culture.demo import ensure_demo
from ..culture.studies import list_studies
from ..errors import LorelensError
from ..records import DEFAULT_PROFILE, PROFILES
from ..store.disk import write_whole
from .common import Arguments, Commands, add_command, print_json, print_table, warn, workspace_for

PARTS = ("studies", "neurons", "benchmarks")


def report(arguments: Arguments) -> None:
    """Write one self-contained HTML report: findings, figures, tables, validation and methods."""
    from ..report.contents import report_html, worked_parts

    workspace = workspace_for(arguments, arguments.study or [])
    if not worked_parts(workspace):
        ensure_demo(workspace)
    parts = arguments.include or worked_parts(workspace)
    newest = list(list_studies(workspace)["study"][:1]) if "studies" in parts else []
    html = report_html(
        workspace, arguments.study or newest, parts, arguments.profile, arguments.validated
    )
    if arguments.output:
        write_whole(arguments.output, html.encode())
    else:
        sys.stdout.buffer.write(html.encode())


def compare(arguments: Arguments) -> None:
    """Set studies side by side, and each forced culture beside the source tales of that culture."""
    from ..report.comparison import COMPARED, compare_studies, comparison_warnings
    from ..report.vocabulary import caveats, readable

    names = list(dict.fromkeys(arguments.studies))
    workspace = workspace_for(arguments, names)
    if len(names) < 2:
        raise LorelensError("Name two or more different studies. `lorelens studies` lists them.")
    figures = compare_studies(workspace, names, arguments.profile, arguments.validated)
    warnings = comparison_warnings(workspace, names, arguments.profile)
    for warning in warnings:
        warn(warning)
    if arguments.json:
        tables = {"figures": figures.table, "traditions": figures.traditions}
        rows = {name: figures.numbers(table).to_dict("records") for name, table in tables.items()}
        print_json(rows | {"warnings": warnings})
        return
    print_table(readable(figures.table, COMPARED))
    if not figures.traditions.empty:
        for culture, table in figures.traditions.groupby("culture", sort=False):
            print(f"\nAgainst the {culture} source tales")
            print_table(readable(table, COMPARED))
    print(f"\nProfile: {arguments.profile}. Brackets are 95% intervals.")
    print(*caveats(figures.table), sep="\n")


def register(commands: Commands) -> None:
    parser = add_command(commands, "report", report)
    parser.add_argument(
        "--study",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="default: the newest; several are also compared",
    )
    parser.add_argument(
        "--include", nargs="+", choices=PARTS, help="default: the parts that hold work of yours"
    )
    parser.add_argument(
        "--output", "-o", type=Path, metavar="FILE", help="default: standard output"
    )
    _add_figure_options(parser)
    parser = add_command(commands, "compare", compare, json_flag=True)
    parser.add_argument("studies", nargs="+", metavar="STUDY")
    _add_figure_options(parser)


def _add_figure_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", choices=PROFILES, default=DEFAULT_PROFILE)
    parser.add_argument("--validated", action="store_true", help="apply verdicts first")
