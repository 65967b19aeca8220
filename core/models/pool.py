"""Loaded models, kept warm within a memory budget. Torch is imported only when one is needed."""

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ..errors import LorelensError
from .engine import Engine, ModelSpec
from .hub import Checkpoint, find_checkpoint

if TYPE_CHECKING:
    from .encoders import Entailment, SentenceEncoder
    from .local import LocalEngine

Loaded = TypeVar("Loaded")

LOCAL_ENGINES = ("local", "int8")
# The rest is for attention caches, activations and everything else on the machine.
WEIGHTS_SHARE_OF_MEMORY = 0.4


class ModelPool:
    def __init__(self) -> None:
        self._loaded: dict[tuple[str, ...], tuple[Any, float]] = {}
        self._share = WEIGHTS_SHARE_OF_MEMORY

    @contextmanager
    def one_at_a_time(self, on: bool = True) -> Iterator[None]:
        """Each model that loads replaces the others, for work that is done with each in turn."""
        before, self._share = self._share, 0 if on else WEIGHTS_SHARE_OF_MEMORY
        try:
            yield
        finally:
            self._share = before

    def fingerprint(self, spec: ModelSpec) -> dict[str, str]:
        """What identifies a model's results, found without loading it."""
        named = {"model": spec.name, "engine": spec.engine}
        if spec.is_endpoint:
            return named | {"revision": "unknown", "precision": "unknown"}
        from .device import precision
        from .vllm_engine import describe_settings

        named["revision"] = find_checkpoint(spec.name).revision
        if spec.engine == "vllm":
            return named | describe_settings()
        if spec.engine == "int8":
            return named | {"precision": "int8", "quantised": "weights and inputs, rotated"}
        return named | {"precision": precision()}

    def engine(self, spec: ModelSpec) -> Engine:
        if spec.is_endpoint:
            from .endpoint import EndpointEngine

            return EndpointEngine(spec)
        if spec.engine == "vllm":
            from .vllm_engine import VllmEngine

            # vLLM takes nearly all of a device's memory, so no other model stays beside it.
            return self._load("vllm", spec.name, VllmEngine, alone=True)
        return self.local(spec)

    def local(self, spec: ModelSpec) -> "LocalEngine":
        """The engine whose activations can be read."""
        from .local import LocalEngine

        if spec.engine not in LOCAL_ENGINES:
            raise LorelensError(f"This needs the local engine, not {spec.engine!r}.")
        int8 = spec.engine == "int8"
        return self._load(spec.engine, spec.name, lambda found: LocalEngine.load(found, int8))

    def encoder(self, name: str) -> "SentenceEncoder":
        from .encoders import SentenceEncoder

        return self._load("encoder", name, SentenceEncoder)

    def entailment(self, name: str) -> "Entailment":
        from .encoders import Entailment

        return self._load("entailment", name, Entailment)

    def _load(
        self, role: str, name: str, load: Callable[[Checkpoint], Loaded], alone: bool = False
    ) -> Loaded:
        checkpoint = find_checkpoint(name)
        key = (role, name, checkpoint.revision)
        if key not in self._loaded:
            from .device import total_bytes
            from .loading import weight_bytes

            size = math.inf if alone else weight_bytes(checkpoint)
            budget = self._share * total_bytes()
            while self._loaded and size + sum(s for _, s in self._loaded.values()) > budget:
                oldest = next(iter(self._loaded))
                if oldest[0] == "vllm":
                    self._loaded[oldest][0].release()
                del self._loaded[oldest]
                gc.collect()
            try:
                self._loaded[key] = (load(checkpoint), size)
            except Exception as error:  # Each file format has its own kind of error.
                raise LorelensError(f"Cannot load the model {name}: {error}") from error
        # The most recently used model goes last, and so is dropped last.
        self._loaded[key] = self._loaded.pop(key)
        return cast(Loaded, self._loaded[key][0])
