"""What a stage of work is handed: the store, the models, and someone to report to."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeVar

from .models.engine import ModelSpec, Reply, Request
from .models.pool import ModelPool
from .store.cache import Cache, digest
from .store.workspace import Workspace

Input = TypeVar("Input")
Output = TypeVar("Output")


@dataclass
class Progress:
    stage: str = ""
    done: float = 0
    total: float = 0
    seconds_left: float | None = None

    def __str__(self) -> str:
        count = f": {int(self.done):,} of {int(self.total):,}" if self.total > 1 else ""
        left = f", {describe_seconds(self.seconds_left)} left" if self.seconds_left else ""
        return f"{self.stage}{count}{left}"


def describe_seconds(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(seconds, 1):.0f} s"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:.1f} h"


class Listener:
    """Hears how work is going. This one ignores it; the worker and the command line show it."""

    def progress(self, progress: Progress) -> None:
        pass

    def partial(self, result: Any) -> None:
        """Take the result so far, such as text that is still being written."""

    def pause(self) -> None:
        """Work may be interrupted here, by raising `Stopped` or by running a live job first."""


@dataclass
class Context:
    workspace: Workspace = field(default_factory=Workspace)
    models: ModelPool = field(default_factory=ModelPool)
    listener: Listener = field(default_factory=Listener)
    on_cluster: ClassVar[bool] = False

    @property
    def cache(self) -> Cache:
        return Cache(self.workspace)

    def stage(self, name: str, total: float = 0) -> Callable[[float], None]:
        """Announce a stage. Call the result often with the amount done; it is also a pause."""
        started = time.monotonic()

        def report(done: float) -> None:
            left = (time.monotonic() - started) * (total - done) / done if done and total else None
            self.listener.progress(Progress(name, done, total, left))
            self.listener.pause()

        report(0)
        return report

    def map(self, compute: Callable[[Input], Output], inputs: Sequence[Input]) -> Iterator[Output]:
        """The results in order. On a cluster `compute` runs elsewhere, with no workspace."""
        return map(compute, inputs)

    def cached(
        self,
        stage: str,
        method: Any,
        inputs: Sequence[Input],
        compute: Callable[[list[Input]], Sequence[Any]],
        batch: int = 64,
    ) -> list[Any]:
        """A JSON result per input, computing only the distinct ones that are not stored.

        `method` holds all else that determines a result. Each batch is saved as it finishes.
        """
        method_key = digest(stage, method)
        keys = [digest(method_key, given) for given in inputs]
        results = self.cache.get(keys)
        missing = {
            key: given for key, given in zip(keys, inputs, strict=True) if key not in results
        }
        if missing:
            report = self.stage(stage, len(missing))
            waiting, done = list(missing), 0
            chunks = [waiting[start : start + batch] for start in range(0, len(waiting), batch)]
            computed = self.map(compute, [[missing[key] for key in chunk] for chunk in chunks])
            for chunk, values in zip(chunks, computed, strict=True):
                fresh = dict(zip(chunk, values, strict=True))
                self.cache.put(fresh)
                results |= fresh
                done += len(chunk)
                report(done)
        return [results[key] for key in keys]

    def generate(
        self,
        stage: str,
        spec: ModelSpec,
        requests: Sequence[Request],
        watch: Callable[[list[Reply]], None] | None = None,
        fresh: bool = False,
    ) -> list[Reply]:
        """A reply per request. Each is saved as it finishes, and is then not generated again.

        `watch` sees all the replies so far after every step. `fresh` generates even stored ones.
        """
        model_key = digest(self.models.fingerprint(spec))
        keys = [digest(model_key, _request_key(request)) for request in requests]
        stored = {} if fresh else self.cache.get(keys)
        replies = [Reply(**stored.get(key, {}) | {"index": n}) for n, key in enumerate(keys)]
        # Equal requests, such as a baseline and an empty mask, share one row.
        askers: dict[str, list[int]] = {}
        for key, reply in zip(keys, replies, strict=True):
            if reply.finish is None:
                askers.setdefault(key, []).append(reply.index)
        if not askers:
            return replies
        missing = list(askers)
        rows = [requests[indices[0]] for indices in askers.values()]
        self.stage(f"Loading {spec.name}")
        engine = self.models.engine(spec)
        report = self.stage(stage, len(rows))
        shares = [0.0] * len(rows)
        for step in engine.stream(rows):
            for reply in step:
                shares[reply.index] = (
                    1 if reply.finish else reply.tokens / rows[reply.index].max_tokens
                )
                for index in askers[missing[reply.index]]:
                    replies[index] = replace(reply, index=index)
            if watch and step:
                watch(replies)
            # A live rerun never replaces the stored reply that other results were built on.
            # Nor is an endpoint's "too long" kept, since a server's context can be enlarged.
            kept = ("stop", "length") if spec.is_endpoint else ("stop", "length", "too long")
            if not fresh and (whole := {missing[r.index]: r for r in step if r.finish in kept}):
                self.cache.put(whole)
            report(sum(shares))
        return replies


def _request_key(request: Request) -> tuple[Request, str, str]:
    mask = request.mask
    return replace(request, mask=None), mask.key if mask else "", mask.model if mask else ""
