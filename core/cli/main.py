"""The `lorelens` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import USERS_ERRORS, explain

# Each has `register(commands)`. Their order is the order in `--help`.
COMMAND_MODULES = (
    "app",
    "data",
    "study",
    "pipe",
    "metrics",
    "quality",
    "neurons",
    "ablate",
    "validate",
    "paper",
    "report",
    "backup",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lorelens", description="See what a language model does with culture and language."
    )
    parser.add_argument("--workspace", metavar="DIR", help="the folder that holds your work")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMAND_MODULES:
        import_module(f".{name}", __package__).register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = build_parser().parse_args(argv)
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader of a pipe, such as `head`, has had enough.
        return 1
    except USERS_ERRORS as error:
        print(f"lorelens: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("lorelens: stopped. Run the command again to resume.", file=sys.stderr)
        return 130
    finally:
        _flush_or_drop_output()
    return 0


def _flush_or_drop_output() -> None:
    """Python would try a closed pipe or a full disk again as it exits, and print its own error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


if __name__ == "__main__":
    sys.exit(main())
