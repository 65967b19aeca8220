"""`lorelens validate`."""

import sys
from pathlib import Path

from ..corpora.files import read_bytes
from ..report.verdicts import FORMATS, export_verdicts, import_verdicts
from ..store.disk import write_whole
from ..store.workspace import Workspace
from .common import Arguments, Commands, add_command, print_json, print_table


def export(arguments: Arguments) -> None:
    """Write the verdict log as CSV, JSON Lines or Label Studio JSON."""
    output = arguments.output
    endings = {f".{ending}": name for name, (_, ending) in FORMATS.items()}
    chosen = arguments.format or endings.get(output.suffix.lower() if output else "", "jsonl")
    data = export_verdicts(Workspace(arguments.workspace), chosen, arguments.campaign)
    if output:
        write_whole(output, data)
    else:
        sys.stdout.buffer.write(data)


def import_files(arguments: Arguments) -> None:
    """Add the verdicts in exported files. Those that are already there are skipped."""
    files = [(name, read_bytes(name)) for name in arguments.files]
    read, new = import_verdicts(Workspace(arguments.workspace), files)
    if arguments.json:
        print_json({"verdicts": read, "new": new})
    else:
        print(f"Read {read:,} verdicts, of which {new:,} were new.")


def results(arguments: Arguments) -> None:
    """Print a campaign's precision, recall, agreement and progress."""
    from ..validation.results import campaign_results

    workspace = Workspace(arguments.workspace)
    tables = campaign_results(workspace, arguments.campaign, exact=not arguments.overlap)
    if arguments.json:
        print_json({name: table.to_dict("records") for name, table in tables.items()})
        return
    for name, table in tables.items():
        if not table.empty:
            print(f"\n{name}")
            print_table(table)


def register(commands: Commands) -> None:
    group = commands.add_parser("validate", help="Exchange verdicts, and print their results.")
    actions = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parser = add_command(actions, "export", export)
    parser.add_argument("--format", choices=list(FORMATS), help="default: by ending, else jsonl")
    parser.add_argument("--campaign", metavar="NAME", help="only what bears on this campaign")
    parser.add_argument(
        "--output", "-o", type=Path, metavar="FILE", help="default: standard output"
    )
    parser = add_command(actions, "import", import_files, json_flag=True)
    parser.add_argument("files", nargs="+", metavar="FILE", help="- reads JSON from standard input")
    parser = add_command(actions, "results", results, json_flag=True)
    parser.add_argument("campaign")
    parser.add_argument("--overlap", action="store_true", help="count overlapping spans as right")
