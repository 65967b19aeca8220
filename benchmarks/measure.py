"""Calling a contender in a process of its own, and watching that process's memory."""

import pickle
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from core.paths import ROOT

SAMPLE_SECONDS = 0.25
# Importing Lorelens shortens OpenMP's spin-wait. A peer keeps the usual one, and gets huge pages.
PEER = ("env", "GOMP_SPINCOUNT=300000", "THP_MEM_ALLOC_ENABLE=1")


class NotRun(Exception):
    """A contender is missing, or failed."""


def measure(
    contender: Callable[..., dict[str, Any]], *arguments: Any, python: Sequence[str] = ()
) -> Namespace:
    """What the contender returns, with its process's `wall` seconds and its tree's `peak` bytes."""
    with TemporaryDirectory() as folder:
        call, log = Path(folder, "call"), Path(folder, "log")
        call.write_bytes(pickle.dumps((contender, arguments)))
        command = [*(python or [sys.executable]), "-m", __name__, str(call)]
        started, peak = time.perf_counter(), 0
        with log.open("w") as output:
            process = psutil.Popen(command, cwd=ROOT, stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, _resident_bytes(process))
            with suppress(psutil.TimeoutExpired):
                process.wait(SAMPLE_SECONDS)
        wall = time.perf_counter() - started
        if process.returncode:
            print(log.read_text(errors="replace")[-4000:], file=sys.stderr)
            raise NotRun(f"{contender.__name__} ended with status {process.returncode}")
        return Namespace(**pickle.loads(call.read_bytes()), wall=wall, peak=peak)


def measure_peer(contender: Callable[..., dict[str, Any]], *arguments: Any) -> Namespace:
    return measure(contender, *arguments, python=[*PEER, sys.executable])


def measure_vllm(contender: Callable[..., dict[str, Any]], *arguments: Any) -> Namespace:
    if not (ROOT / ".venv-vllm/installed").exists():
        raise NotRun("vLLM's environment is missing: build it with `.ci/vllm-env`")
    settings = ["VLLM_CPU_KVCACHE_SPACE=3", "VLLM_CPU_NUM_OF_RESERVED_CPU=0"]
    return measure(contender, *arguments, python=[*PEER, *settings, ".ci/vllm-env", "python"])


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def _resident_bytes(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            total += member.memory_info().rss
    return total


if __name__ == "__main__":
    file = Path(sys.argv[1])
    function, given = pickle.loads(file.read_bytes())
    file.write_bytes(pickle.dumps(function(*given)))
