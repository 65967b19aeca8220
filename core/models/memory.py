"""One sequence's attention cache. It grows in steps, and only its filled part is read."""

import mmap
from functools import lru_cache
from math import prod
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, scaled_dot_product_attention

GROWTH = 128
BLOCK = 64
# Above this many new tokens, matrix products are the faster way.
FEW_TOKENS = 12
QUERIES_AT_ONCE = 128


def attend(
    query: Tensor,
    keys: Tensor,
    values: Tensor,
    visible: Tensor | None,
    scale: float,
    cap: float | None,
) -> Tensor:
    """Attention over [heads, tokens, width] tensors. `cap` is Gemma's soft limit on scores."""
    if visible is not None and len(visible) == keys.shape[1] > QUERIES_AT_ONCE and query.is_cpu:
        # The kernel computes hidden scores too, and in a tree of texts most are hidden.
        parts = []
        for queries, sight in zip(
            query.split(QUERIES_AT_ONCE, 1), visible.split(QUERIES_AT_ONCE), strict=True
        ):
            seen = sight.any(0).nonzero()[:, 0]
            some_keys, some_values = keys.index_select(1, seen), values.index_select(1, seen)
            parts.append(attend(queries, some_keys, some_values, sight[:, seen], scale, cap))
        return torch.cat(parts, 1)
    if cap is None:
        return scaled_dot_product_attention(
            query[None], keys[None], values[None], visible, scale=scale, enable_gqa=True
        )[0]
    return _by_products(query, keys, values, visible, scale, cap)


def _by_products(
    query: Tensor, keys: Tensor, values: Tensor,
    visible: Tensor | None, scale: float, cap: float | None,
) -> Tensor:  # fmt: skip
    grouped = (query * scale).reshape(len(keys), -1, query.shape[2])
    weights = _weights((grouped @ keys.mT).view(*query.shape[:2], -1), visible, cap)
    return (weights.view(len(keys), -1, keys.shape[1]) @ values).view(query.shape)


def _weights(scores: Tensor, visible: Tensor | None, cap: float | None) -> Tensor:
    scores = scores if cap is None else (scores / cap).tanh() * cap
    if visible is not None:
        # Adding a mask to every head is several times faster than filling each by it.
        scores += scores.new_zeros(visible.shape).masked_fill_(~visible, -torch.inf)
    return scores.softmax(-1)


class Memory:
    """Keys and values of `tokens`, computed under the mask with the key `mask_key`."""

    def __init__(self, mask_key: str = "") -> None:
        self.mask_key = mask_key
        self.tokens: list[int] = []

    def inherit(self, other: Self, length: int) -> None:
        """Start from the first tokens of another sequence, if this kind of memory can."""


class BlockedMemory(Memory):
    """For CPUs, where torch attends to one new token at a sixth of the memory's speed.

    Both products of attention are weighted sums of rows, which `embedding_bag` computes at full
    speed. For that, each block of 64 keys is stored transposed.
    """

    def __init__(self, mask_key: str = "", expected_tokens: int = 0) -> None:
        super().__init__(mask_key)
        self.expected_tokens = expected_tokens
        # By layer: keys and values, each [heads, capacity, width].
        self.layers: dict[int, tuple[Tensor, Tensor]] = {}

    def inherit(self, other: Self, length: int) -> None:
        self.tokens = other.tokens[:length]
        for layer, tensors in other.layers.items():
            self._allocate(layer, tensors, length, length)

    def attend(
        self, layer: int, query: Tensor, keys: Tensor, values: Tensor,
        visible: Tensor | None, scale: float, cap: float | None,
    ) -> Tensor:  # fmt: skip
        """Add the new tokens' keys and values after `tokens`, and attend to all of them."""
        start, end = len(self.tokens), len(self.tokens) + keys.shape[1]
        if layer not in self.layers or self.layers[layer][0].shape[1] < end:
            self._allocate(layer, self.layers.get(layer, (keys, values)), start, end)
        all_keys, all_values = self.layers[layer]
        all_values[:, start:end] = values
        blocks = _blocks(all_keys)
        for block in range(start // BLOCK, (end - 1) // BLOCK + 1):
            base = block * BLOCK
            low, high = max(start, base), min(end, base + BLOCK)
            blocks[:, block, low - base : high - base] = keys[:, low - start : high - start]
        return self._attend(query, all_keys, all_values, end, visible, scale, cap)

    def _allocate(self, layer: int, old: tuple[Tensor, Tensor], filled: int, needed: int) -> None:
        heads, _, width = old[0].shape
        shape = (2, heads, (max(needed, self.expected_tokens) // GROWTH + 1) * GROWTH, width)
        # Straight from the system: outgrown caches leave a gigabyte of holes in the heap.
        pages = mmap.mmap(-1, prod(shape) * old[0].element_size(), access=mmap.ACCESS_COPY)
        keys, values = torch.frombuffer(pages, dtype=old[0].dtype).view(shape)
        kept = -(-filled // BLOCK) * BLOCK
        keys[:, :kept], values[:, :kept] = old[0][:, :kept], old[1][:, :kept]
        self.layers[layer] = keys, values

    def _attend(
        self, query: Tensor, keys: Tensor, values: Tensor, end: int,
        visible: Tensor | None, scale: float, cap: float | None,
    ) -> Tensor:  # fmt: skip
        heads, count, width = query.shape
        blocks = -(-end // BLOCK)
        if count > FEW_TOKENS:
            plain_keys = _blocks(keys)[:, :blocks].contiguous().flatten(1, 2)
            # Torch's own kernel makes no use of bfloat16 instructions, but its products do.
            run = _by_products if query.dtype == torch.bfloat16 else attend
            return run(query, plain_keys[:, :end], values[:, :end], visible, scale, cap)
        queries = heads * count // len(keys)
        spread = (query * scale)[:, :, None].expand(-1, -1, blocks, -1)
        scores = _sum_rows(keys.view(len(keys), -1, BLOCK), queries, spread.reshape(-1, width))
        weights = _weights(scores.view(heads, count, -1)[..., :end], visible, cap)
        return _sum_rows(values, queries, weights.reshape(-1, end)).view(heads, count, width)


def _blocks(keys: Tensor) -> Tensor:
    """Blocked keys, seen as [heads, blocks, keys in a block, width]."""
    return keys.view(len(keys), -1, keys.shape[2], BLOCK).mT


def _sum_rows(table: Tensor, queries: int, weights: Tensor) -> Tensor:
    """Each row of `weights` times a run of a head's rows; each head is read `queries` times."""
    heads, capacity, width = table.shape
    rows, starts = _row_numbers(heads, capacity, queries, *weights.shape)
    return embedding_bag(
        rows, table.view(-1, width), starts, mode="sum", per_sample_weights=weights.reshape(-1)
    )


@lru_cache(maxsize=128)
def _row_numbers(
    heads: int, capacity: int, queries: int, bags: int, size: int
) -> tuple[Tensor, Tensor]:
    used = torch.arange(bags * size // (heads * queries), dtype=torch.int32)
    firsts = torch.arange(heads, dtype=torch.int32).repeat_interleave(queries) * capacity
    return (firsts[:, None] + used).view(-1), torch.arange(bags, dtype=torch.int32) * size
