"""The local engine: continuous batching on transformers, with a neuron mask per row."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from os.path import commonprefix
from typing import Any

import llguidance.hf
from llguidance import LLMatcher, LLTokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel

from ..errors import LorelensError
from .architecture import check_mask
from .chat import prompt_tokens
from .decoder import Decoder, Segment
from .device import device, free_bytes
from .engine import Reply, Request
from .hub import Checkpoint
from .loading import load_weights
from .memory import GROWTH, Memory
from .row import Row

MAX_ROWS = 64
# Prompts are read in pieces, so that Stop and live requests wait about a second at most.
PROMPT_TOKENS_A_STEP = {"cpu": 256, "mps": 1024, "cuda": 8192}
# Leaves a laptop room for the weights. It holds about 15 rewrites of the default model at once.
CPU_CACHE_BYTES = 3 * 10**9
# Finished rows' caches are kept for prompts that begin alike, in this share of the budget.
KEPT_SHARE = 0.5
# Up to this many rows a step is bound by reading the weights, so a wrong guess costs nothing.
CHEAP_ROWS = 4
JSON_STYLE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class LocalEngine:
    def __init__(self, name: str, model: PreTrainedModel, tokenizer: Any) -> None:
        self.name, self.model, self.tokenizer = name, model, tokenizer
        self.decoder = Decoder(model)
        config = model.config.get_text_config()
        self.context_length: int = getattr(config, "max_position_embeddings", 2048)
        ends = model.generation_config.eos_token_id
        self.end_tokens = {
            *(ends if isinstance(ends, list) else [ends]),
            tokenizer.eos_token_id,
        } - {None}
        heads = config.num_attention_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // heads
        values = (
            2 * config.num_hidden_layers * getattr(config, "num_key_value_heads", heads) * width
        )
        budget = free_bytes() // 2
        budget = budget if device().type == "cuda" else min(budget, CPU_CACHE_BYTES)
        self.cache_tokens = budget // (values * model.dtype.itemsize)
        self._kept: list[Memory] = []

    @classmethod
    def load(cls, checkpoint: Checkpoint, int8: bool = False) -> "LocalEngine":
        model = load_weights(AutoModelForCausalLM, checkpoint, int8=int8)
        tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
        return cls(checkpoint.name, model, tokenizer)

    def stream(self, requests: Sequence[Request]) -> Iterator[list[Reply]]:
        for mask in {request.mask for request in requests}:
            if mask:
                check_mask(mask, self.name, self.model)
        waiting = deque(enumerate(requests))
        rows: list[Row] = []
        while waiting or rows:
            changed = self._admit(waiting, rows) + self._step(rows)
            for row in rows:
                if row.reply.finish and self.decoder.packed:
                    self._keep(row.memory)
            rows = [row for row in rows if not row.reply.finish]
            yield changed

    def forget_prompts(self) -> None:
        """Free the kept caches, for work that needs the memory more."""
        self._kept = []

    def _admit(self, waiting: deque[tuple[int, Request]], rows: list[Row]) -> list[Reply]:
        """Start rows while there is room. Returns the replies to prompts that are too long."""
        refused = []
        while waiting and len(rows) < MAX_ROWS:
            if sum(len(row.unread) - 1 for row in rows) >= self._prompt_tokens_a_step:
                break
            index, request = waiting[0]
            prompt = prompt_tokens(self.tokenizer, request)
            room = self.cache_tokens - _size([row.tokens for row in rows] + [prompt])
            if rows and room < GROWTH * len(rows) // 2:
                break
            waiting.popleft()
            if len(prompt) >= self.context_length:
                refused.append(Reply(index, finish="too long"))
            else:
                rows.append(self._start(index, request, prompt, rows))
        self._trim_kept(self.cache_tokens - _size([row.tokens for row in rows]))
        return refused

    def _start(self, index: int, request: Request, prompt: list[int], rows: list[Row]) -> Row:
        memory = self.decoder.new_memory(request.mask.key if request.mask else "", len(prompt))
        others = [*self._kept, *(row.memory for row in rows)] if self.decoder.packed else []
        shared = {
            other: len(commonprefix([other.tokens, prompt[:-1]]))
            for other in others
            if other.mask_key == memory.mask_key
        }
        if any(shared.values()):
            best = max(shared, key=shared.__getitem__)
            memory.inherit(best, shared[best])
            # This row now holds most of it, and takes its place when it finishes.
            if best in self._kept and shared[best] > len(prompt) // 2:
                self._kept.remove(best)
        max_tokens = min(request.max_tokens, self.context_length - len(prompt))
        grammar = self._grammar(request.schema) if request.schema else None
        reply = Reply(index, request.opening)
        return Row(
            request, reply, prompt, max_tokens, self.tokenizer, self.end_tokens, memory, grammar
        )

    def _step(self, rows: list[Row]) -> list[Reply]:
        # When rows have outgrown the budget, the newest wait for the oldest to finish.
        while len(rows) > 1 and _size([row.tokens for row in rows]) > self.cache_tokens:
            rows = rows[:-1]
        segments, answering = [], []
        allowance = self._prompt_tokens_a_step
        for row in rows:
            unread = row.unread
            if len(unread) - 1 > allowance:
                if allowance:
                    segments.append(Segment(unread[:allowance], row.memory, row.request.mask, 0))
                allowance = 0
                continue
            allowance -= len(unread) - 1
            guessing = self.decoder.packed and row.reply.tokens
            draft = row.draft(2 if len(rows) <= CHEAP_ROWS else 3) if guessing else []
            segments.append(Segment(unread + draft, row.memory, row.request.mask, 1 + len(draft)))
            answering.append((row, draft))
        if not segments:
            return []
        logits = (
            self.decoder.forward(segments).cpu().split([1 + len(draft) for _, draft in answering])
        )
        return [
            row.advance(own, draft) for (row, draft), own in zip(answering, logits, strict=True)
        ]

    def _keep(self, memory: Memory) -> None:
        self._kept.append(memory)
        self._trim_kept(int(self.cache_tokens * KEPT_SHARE))

    def _trim_kept(self, tokens: int) -> None:
        while self._kept and (
            len(self._kept) > MAX_ROWS or _size([memory.tokens for memory in self._kept]) > tokens
        ):
            del self._kept[0]

    @property
    def _prompt_tokens_a_step(self) -> int:
        return PROMPT_TOKENS_A_STEP.get(self.decoder.device.type, 1024)

    def _grammar(self, schema: dict[str, Any]) -> LLMatcher:
        matcher = LLMatcher(
            self._vocabulary, LLMatcher.grammar_from_json_schema(schema, JSON_STYLE)
        )
        if matcher.is_error():
            raise LorelensError(f"Cannot hold replies to this schema: {matcher.get_error()}")
        return matcher

    @cached_property
    def _vocabulary(self) -> LLTokenizer:
        size = self.model.config.get_text_config().vocab_size
        return llguidance.hf.from_tokenizer(self.tokenizer, size, sorted(self.end_tokens))


def _size(sequences: list[list[int]]) -> int:
    """The cache that these sequences take, in tokens."""
    return sum((len(tokens) // GROWTH + 1) * GROWTH for tokens in sequences)
