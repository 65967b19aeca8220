"""A context whose models are on the actors, so that the stages run on a cluster unchanged."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from ..context import Context, Input, Listener, Output
from ..errors import LorelensError
from ..models.engine import Engine, ModelSpec, Reply, Request
from ..models.pool import ModelPool
from .actors import Actors

# A batch fills an engine, and is the most that a lost node can cost.
REQUESTS_A_BATCH = {"local": 64, "int8": 64, "vllm": 256}
# Results wait in memory for those before them, up to this many for each actor.
BATCHES_AHEAD = 4


class ClusterPool(ModelPool):
    """Endpoints need no actor, so they and their keys stay with the driver."""

    def __init__(self, actors: Actors) -> None:
        super().__init__()
        self.actors = actors
        self._fingerprints: dict[ModelSpec, dict[str, str]] = {}

    def fingerprint(self, spec: ModelSpec) -> dict[str, str]:
        """The actors' own revision and precision, which may not be this machine's."""
        if spec.is_endpoint:
            return super().fingerprint(spec)
        if spec not in self._fingerprints:
            first, *others = self.actors.ask_all(_fingerprint, spec)
            for other in others:
                for name in {*first, *other}:
                    if first.get(name) != other.get(name):
                        raise LorelensError(
                            f"The Ray nodes differ in the {name} of {spec.name}: {first.get(name)} "
                            f"and {other.get(name)}. Give them the same files and settings, such "
                            "as LORELENS_PRECISION."
                        )
            self._fingerprints[spec] = first
        return dict(self._fingerprints[spec])

    def engine(self, spec: ModelSpec) -> Engine:
        return super().engine(spec) if spec.is_endpoint else ClusterEngine(self.actors, spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return _own_pool, ()


@dataclass
class ClusterEngine:
    actors: Actors
    spec: ModelSpec

    def stream(self, requests: Sequence[Request]) -> Iterator[list[Reply]]:
        # Neighbours stay together, as they tend to share a mask and a prefix.
        half_a_share = math.ceil(len(requests) / len(self.actors.handles) / 2)
        size = max(min(half_a_share, REQUESTS_A_BATCH[self.spec.engine]), 1)
        batches = [requests[start : start + size] for start in range(0, len(requests), size)]
        for results in self.actors.spread(partial(_generate, self.spec), batches):
            yield [
                replace(reply, index=number * size + reply.index)
                for number, replies in results.items()
                for reply in replies
            ]


class ClusterContext(Context):
    models: ClusterPool
    on_cluster = True

    def map(self, compute: Callable[[Input], Output], inputs: Sequence[Input]) -> Iterator[Output]:
        actors, position = self.models.actors, 0
        early: dict[int, Output] = {}
        for results in actors.spread(compute, inputs, BATCHES_AHEAD * len(actors.handles)):
            early |= results
            while position in early:
                yield early.pop(position)
                position += 1

    def __reduce__(self) -> tuple[Any, ...]:
        """On an actor, a function that holds this context finds the models there, and no store."""
        return partial(SimpleNamespace, models=self.models, listener=Listener()), ()


@cache
def _own_pool() -> ModelPool:
    return ModelPool()


def _fingerprint(spec: ModelSpec) -> dict[str, str]:
    return _own_pool().fingerprint(spec)


def _generate(spec: ModelSpec, requests: Sequence[Request]) -> list[Reply]:
    steps = _own_pool().engine(spec).stream(requests)
    return [reply for step in steps for reply in step if reply.finish]
