"""One forward pass over many sequences, packed into a single row with no padding.

The model's code is transformers' own. Only its attention function is ours, so that each sequence
can have its own cache, and a hook gives each its own neuron mask.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, zip_longest
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, PreTrainedModel

from .architecture import down_projections, neuron_count
from .engine import NeuronMask
from .memory import FEW_TOKENS, BlockedMemory, Memory, attend
from .paged import PagedMemory, PagedRows, Pages

# Architectures that tests hold to transformers' own attention. Others run a sequence at a time.
PACKED_TYPES = {
    "llama",
    "qwen2",
    "qwen3",
    "mistral",
    "gemma",
    "gemma2",
    "gemma3_text",
    "phi3",
    "gpt2",
}
# These rotations depend on the longest sequence in the pass, so one row would change another.
LENGTH_DEPENDENT_ROPE = ("dynamic", "longrope")
MASKS_KEPT = 32
# Rows that attend together are copied, each as long as the longest. This bounds the copy.
PADDED_TOKENS = 65_536


class StockMemory(Memory):
    """Holds transformers' own cache, for architectures that cannot be packed."""

    cache: Any = None


@dataclass
class Segment:
    """Tokens that continue `memory`, or that stand alone without one."""

    tokens: Sequence[int]
    memory: Memory | None = None
    mask: NeuronMask | None = None
    # Logits are computed for this many last tokens, or for the tokens at these indices.
    logits: int | Sequence[int] = 1
    # For a tree of texts that begin alike: [token, token], true for itself and its ancestors.
    ancestry: Tensor | None = None
    _visible: dict[int | None, Tensor | None] = field(default_factory=dict, repr=False)

    def positions(self) -> Tensor:
        if self.ancestry is not None:
            return self.ancestry.sum(1) - 1
        start = len(self.memory.tokens) if self.memory else 0
        return torch.arange(start, start + len(self.tokens))

    def wanted(self) -> Sequence[int]:
        count = len(self.tokens)
        return range(count - self.logits, count) if isinstance(self.logits, int) else self.logits

    def attend(
        self, layer: int, query: Tensor, keys: Tensor, values: Tensor,
        window: int | None, scale: float, cap: float | None,
    ) -> Tensor:  # fmt: skip
        visible = self.visible(window, query.device)
        if isinstance(self.memory, BlockedMemory):
            return self.memory.attend(layer, query, keys, values, visible, scale, cap)
        return attend(query, keys, values, visible, scale, cap)

    def visible(self, window: int | None, device: torch.device) -> Tensor | None:
        """Which keys each token may see; None for all of them."""
        if window not in self._visible:
            own = self.positions()
            seen = own if self.ancestry is not None else torch.arange(int(own[-1]) + 1)
            distance = own[:, None] - seen
            allowed = distance >= 0 if self.ancestry is None else self.ancestry
            allowed = allowed & (distance < window) if window else allowed
            self._visible[window] = None if allowed.all() else allowed.to(device)
        return self._visible[window]


def _packed_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: None, *,
    parts: list[tuple[Segment | PagedRows, slice]], scaling: float,
    sliding_window: int | None = None, softcap: float | None = None, **_: Any,
) -> tuple[Tensor, None]:  # fmt: skip
    outputs = [
        part.attend(
            module.layer_idx, query[0, :, own], key[0, :, own], value[0, :, own],
            sliding_window, scaling, softcap,
        ).transpose(0, 1)
        for part, own in parts
    ]  # fmt: skip
    return torch.cat(outputs)[None], None


def _attending_parts(
    placed: list[tuple[Segment, slice]], device: torch.device
) -> list[tuple[Segment | PagedRows, slice]]:
    """Neighbouring paged sequences attend together if they add few tokens, and all else alone."""
    parts: list[tuple[Segment | PagedRows, slice]] = []
    waiting: list[tuple[PagedMemory, int]] = []
    for (segment, own), following in zip_longest(placed, [segment for segment, _ in placed[1:]]):
        if not isinstance(segment.memory, PagedMemory):
            parts.append((segment, own))
            continue
        waiting.append((segment.memory, len(segment.tokens)))
        if not (following and len(segment.tokens) <= FEW_TOKENS and _can_join(following, waiting)):
            start = parts[-1][1].stop if parts else 0
            parts.append((PagedRows(waiting, device), slice(start, own.stop)))
            waiting = []
    return parts


def _can_join(segment: Segment, rows: list[tuple[PagedMemory, int]]) -> bool:
    if not isinstance(segment.memory, PagedMemory) or len(segment.tokens) > FEW_TOKENS:
        return False
    longest = max(len(segment.memory.tokens), *(len(memory.tokens) for memory, _ in rows))
    return (len(rows) + 1) * longest <= PADDED_TOKENS


AttentionInterface.register("lorelens", _packed_attention)


class Decoder:
    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model
        self.device = model.device
        rope = getattr(model.config, "rope_parameters", None) or {}
        self.packed = (
            model.config.model_type in PACKED_TYPES
            and rope.get("rope_type") not in LENGTH_DEPENDENT_ROPE
        )
        if self.packed:
            model.set_attn_implementation("lorelens")
        self.pages = None if self.device.type == "cpu" else Pages()
        self._gains: dict[str, dict[nn.Module, Tensor]] = {}

    def new_memory(self, mask_key: str = "", expected_tokens: int = 0) -> Memory:
        if not self.packed:
            return StockMemory(mask_key)
        if self.pages:
            return PagedMemory(mask_key, self.pages)
        return BlockedMemory(mask_key, expected_tokens)

    @torch.inference_mode()
    def forward(self, segments: Sequence[Segment]) -> Tensor:
        """The wanted logits of each segment in turn, as float32 [tokens, vocabulary]."""
        groups = [segments] if self.packed else [[segment] for segment in segments]
        return torch.cat([self._forward(group) for group in groups]).float()

    def _forward(self, segments: Sequence[Segment]) -> Tensor:
        starts = list(accumulate((len(segment.tokens) for segment in segments), initial=0))
        placed = list(zip(segments, map(slice, starts, starts[1:]), strict=True))
        tokens = [token for segment in segments for token in segment.tokens]
        wanted = [part.start + index for segment, part in placed for index in segment.wanted()]
        inputs: dict[str, Any] = {
            "input_ids": torch.tensor([tokens], device=self.device),
            # The output layer cannot be given no tokens at all.
            "logits_to_keep": torch.tensor(wanted or [0], device=self.device),
            "use_cache": False,
        }
        stock = segments[0].memory
        if self.packed:
            positions = torch.cat([segment.positions() for segment in segments])
            inputs["position_ids"] = positions[None].to(self.device)
            inputs["parts"] = _attending_parts(placed, self.device)
        elif isinstance(stock, StockMemory):
            inputs |= {"cache": stock.cache, "use_cache": True}
        with self._masking(placed):
            output = self.model(**inputs)
        if isinstance(stock, StockMemory):
            stock.cache = output.cache
        for segment in segments:
            if segment.memory:
                segment.memory.tokens.extend(segment.tokens)
        return output.logits[0, : len(wanted)]

    @contextmanager
    def _masking(self, placed: list[tuple[Segment, slice]]) -> Iterator[None]:
        """Hooks live for one pass, so a mask cannot outlast the request that it came with."""
        by_layer: dict[nn.Module, list[tuple[slice, Tensor]]] = {}
        for segment, part in placed:
            if segment.mask and segment.mask.key:
                for projection, gain in self._gains_of(segment.mask).items():
                    by_layer.setdefault(projection, []).append((part, gain))

        def scale(projection: nn.Module, inputs: tuple[Tensor]) -> None:
            for part, gain in by_layer[projection]:
                inputs[0][0, part].mul_(gain)

        with ExitStack() as hooks:
            for projection in by_layer:
                hooks.enter_context(projection.register_forward_pre_hook(scale))
            yield

    def _gains_of(self, mask: NeuronMask) -> dict[nn.Module, Tensor]:
        gains = self._gains.pop(mask.key, {})
        if not gains:
            for projection, neurons in zip(down_projections(self.model), mask.neurons, strict=True):
                if neurons:
                    gains[projection] = torch.ones(neuron_count(projection), device=self.device)
                    gains[projection][list(neurons)] = 1 - mask.strength
        self._gains = dict(list(self._gains.items())[-MASKS_KEPT:]) | {mask.key: gains}
        return gains
