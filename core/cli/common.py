"""What the commands share: options, progress on standard error, results on standard output."""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, TypeAlias

import pandas as pd
from pydantic_core import to_jsonable_python

from ..context import Context, Listener, Progress
from ..errors import LorelensError
from ..store.workspace import Workspace

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Arguments = argparse.Namespace

LOG_SECONDS = 20


def add_command(
    commands: Commands, name: str, run: Callable[[Arguments], None], json_flag: bool = False
) -> argparse.ArgumentParser:
    """A command that calls `run`, whose docstring is its help."""
    summary = (run.__doc__ or "").partition("\n")[0]
    parser = commands.add_parser(name, help=summary, description=run.__doc__)
    parser.set_defaults(run=run)
    parser.add_argument(
        "--workspace",
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="the folder that holds your work",
    )
    if json_flag:
        parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    return parser


def add_engine_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine", default="local", help="local (default), int8, vllm, or an endpoint's URL"
    )


def add_ray_options(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--ray", metavar="ADDRESS", help="run the models on a Ray cluster: HOST:PORT, or auto")
    option("--ray-gpus", type=positive, default=1, metavar="N", help="for each copy (default 1)")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def layer_band(text: str) -> tuple[int, int]:
    first, _, last = text.partition("-")
    if not (first.isdecimal() and last.isdecimal()):
        raise argparse.ArgumentTypeError(f"{text!r} is not FIRST-LAST, such as 8-19")
    return int(first), int(last)


def print_json(value: Any) -> None:
    """One line of JSON. A data frame is a list of rows, and NaN is null."""
    rows = value.to_dict("records") if isinstance(value, pd.DataFrame) else value
    print(json.dumps(to_jsonable_python(rows, inf_nan_mode="null")))


def print_table(table: pd.DataFrame) -> None:
    print(table.to_string(index=False, na_rep="-", float_format=lambda number: f"{number:.3f}"))


def warn(message: str) -> None:
    print(f"lorelens: {message}", file=sys.stderr)


class ProgressLine(Listener):
    """A line that is redrawn on a terminal, and written now and then to a log."""

    def __init__(self) -> None:
        self.redraw = sys.stderr.isatty()
        self.stage = ""
        self.shown = 0.0

    def progress(self, progress: Progress) -> None:
        due = time.monotonic() - self.shown > (0.1 if self.redraw else LOG_SECONDS)
        if due or progress.stage != self.stage:
            self.stage, self.shown = progress.stage, time.monotonic()
            print(
                f"\r\033[K{progress}" if self.redraw else f"{progress}\n", end="", file=sys.stderr
            )

    def close(self) -> None:
        if self.redraw and self.stage:
            print("\r\033[K", end="", file=sys.stderr)


def workspace_for(arguments: Arguments, studies: Sequence[str]) -> Workspace:
    """The workspace, which gets the demo study once a command names it."""
    from ..culture.demo import DEMO, ensure_demo

    workspace = Workspace(arguments.workspace)
    if DEMO.name in studies:
        ensure_demo(workspace)
    return workspace


@contextmanager
def open_context(arguments: Arguments) -> Iterator[Context]:
    line = ProgressLine()
    try:
        workspace = Workspace(arguments.workspace)
        if not getattr(arguments, "ray", None):
            yield Context(workspace, listener=line)
            return
        if not find_spec("ray"):
            raise LorelensError("Ray is not installed. Install Lorelens with its `ray` extra.")
        from ..cluster.actors import connect
        from ..cluster.context import ClusterContext, ClusterPool

        with connect(arguments.ray, arguments.ray_gpus, warn) as actors:
            yield ClusterContext(workspace, ClusterPool(actors), line)
    finally:
        line.close()
