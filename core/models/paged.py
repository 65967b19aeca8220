"""Attention caches for accelerators, where starting a kernel costs more than running it.

All sequences keep their keys and values in pages of one table, so a few calls attend for all.
"""

import weakref
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from .memory import GROWTH, Memory

LEAST_NEW_PAGES = 16


class Pages:
    def __init__(self) -> None:
        self.count = 0
        self.free: list[int] = []
        # By layer: [keys and values, heads, pages, tokens in a page, width].
        self.tables: dict[int, Tensor] = {}

    def take(self) -> int:
        if not self.free:
            self.free += range(self.count, self.count + max(self.count // 4, LEAST_NEW_PAGES))
            self.count += len(self.free)
        return self.free.pop()

    def give_back(self, pages: list[int]) -> None:
        self.free += pages
        if len(self.free) == self.count:
            self.count, self.free, self.tables = 0, [], {}

    def table(self, layer: int) -> Tensor:
        """New pages are zeroed, since a hidden value that is not a number would still count."""
        if missing := self.count - self.tables[layer].shape[2]:
            self.tables[layer] = pad(self.tables[layer], (0, 0, 0, 0, 0, missing))
        return self.tables[layer]


class PagedMemory(Memory):
    def __init__(self, mask_key: str, pages: Pages) -> None:
        super().__init__(mask_key)
        self.pages = pages
        self._owned: list[int] = []
        weakref.finalize(self, pages.give_back, self._owned)

    def pages_for(self, tokens: int) -> list[int]:
        needed = -(-tokens // GROWTH)
        while len(self._owned) < needed:
            self._owned.append(self.pages.take())
        return self._owned[:needed]

    @torch.inference_mode()
    def inherit(self, other: Self, length: int) -> None:
        self.tokens = other.tokens[:length]
        own, theirs = self.pages_for(length), other.pages_for(length)
        for table in map(self.pages.table, list(self.pages.tables)):
            table[:, :, own] = table[:, :, theirs]


class PagedRows:
    """Sequences that attend together in one pass, each with a count of new tokens."""

    def __init__(self, rows: Sequence[tuple[PagedMemory, int]], device: torch.device) -> None:
        self.pages = rows[0][0].pages
        lists = [memory.pages_for(len(memory.tokens) + count) for memory, count in rows]
        longest = max(map(len, lists))
        held = torch.tensor([pages + pages[:1] * (longest - len(pages)) for pages in lists])
        starts, counts = torch.tensor([(len(memory.tokens), count) for memory, count in rows]).T
        # A row with fewer new tokens than another repeats its last, and the repeats are dropped.
        steps = torch.arange(int(counts.max()))
        real = (steps < counts[:, None]).flatten().nonzero()[:, 0]
        offsets = steps.minimum(counts[:, None] - 1)
        positions = starts[:, None] + offsets
        slots = held.gather(1, positions // GROWTH) * GROWTH + positions % GROWTH
        asking = (counts.cumsum(0) - counts)[:, None] + offsets
        self.held, self.positions, self.asking, self.slots, self.real = (
            tensor.to(device) for tensor in (held, positions, asking, slots.flatten()[real], real)
        )
        self._biases: dict[int | None, Tensor] = {}

    def attend(
        self, layer: int, query: Tensor, keys: Tensor, values: Tensor,
        window: int | None, scale: float, cap: float | None,
    ) -> Tensor:  # fmt: skip
        """Store the new keys and values, and attend. Tensors are [heads, tokens, width]."""
        heads, _, width = keys.shape
        if layer not in self.pages.tables:
            self.pages.tables[layer] = keys.new_empty(2, heads, 0, GROWTH, width)
        table = self.pages.table(layer)
        table.flatten(2, 3).index_copy_(2, self.slots, torch.stack([keys, values]))
        keys, values = table[:, :, self.held].flatten(3, 4).transpose(1, 2)
        # Heads that share keys become further queries of one head, which every kernel accepts.
        rows, count = self.asking.shape
        grouped = query[:, self.asking].transpose(0, 1).reshape(rows, heads, -1, width)
        bias = self._bias(window, len(query) // heads, query.dtype)
        if cap is None:
            mixed = scaled_dot_product_attention(grouped, keys, values, bias, scale=scale)
        else:
            mixed = ((grouped @ keys.mT * (scale / cap)).tanh() * cap + bias).softmax(-1) @ values
        return mixed.reshape(rows, -1, count, width).transpose(0, 1).flatten(1, 2)[:, self.real]

    def _bias(self, window: int | None, shared: int, dtype: torch.dtype) -> Tensor:
        if window not in self._biases:
            seen = torch.arange(self.held.shape[1] * GROWTH, device=self.held.device)
            own = self.positions[:, None, :, None]
            hidden = (seen > own) | (seen <= own - window) if window else seen > own
            bias = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, -torch.inf)
            self._biases[window] = bias.repeat(1, 1, shared, 1)
        return self._biases[window]
