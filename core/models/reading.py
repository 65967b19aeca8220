"""Reading many short texts with a decoder, computing whatever they begin with in common once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from os.path import commonprefix
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import LorelensError
from .decoder import Segment
from .local import LocalEngine

TREE_TOKENS = 1024


class _DeepEnough(Exception):
    """The layers above the last one wanted need not run."""


def mean_embeddings(engine: LocalEngine, texts: Sequence[str]) -> np.ndarray:
    """[text, width]: the mean of each text's token embeddings."""
    table = engine.model.get_parameter("model.embed_tokens.weight")
    encoded = _encode(engine, texts)
    tokens = torch.tensor([token for tokens in encoded for token in tokens], device=table.device)
    starts = torch.tensor([0, *map(len, encoded[:-1])], device=table.device).cumsum(0)
    return torch.nn.functional.embedding_bag(tokens, table, starts).float().cpu().numpy()


def hidden_states(engine: LocalEngine, texts: Sequence[str], depth: int) -> np.ndarray:
    """[text, width]: the state at each text's last token, after `depth` layers of a Llama."""
    states = np.empty((len(texts), engine.model.config.hidden_size), np.float32)
    layer: Any = engine.model.get_submodule(f"model.layers.{depth - 1}")
    norm = layer.post_attention_layernorm

    def finish(paths: dict[int, list[int]], _: Any, inputs: tuple[Tensor]) -> None:
        # The last feed-forward block is needed only for the tokens whose states are wanted.
        attended = inputs[0][0, [path[-1] for path in paths.values()]]
        states[list(paths)] = (attended + layer.mlp(norm.forward(attended))).float().cpu().numpy()
        raise _DeepEnough

    for tree, paths in _trees(_encode(engine, texts)):
        with norm.register_forward_pre_hook(partial(finish, paths)), suppress(_DeepEnough):
            engine.decoder.forward([tree])
    return states


def read_ahead(
    engine: LocalEngine,
    pairs: Sequence[tuple[str, str]],
    questions: Sequence[str] = (),
    count: int = 1,
) -> tuple[list[float], list[dict[str, float]]]:
    """log p(continuation given beginning) for each pair, and each question's likeliest next tokens.

    They are asked together because they tend to begin alike.
    """
    whole = _encode(engine, [beginning + continuation for beginning, continuation in pairs])
    beginnings = _encode(engine, [beginning for beginning, _ in pairs])
    # A token that straddles the join counts with the continuation.
    joins = [max(len(commonprefix(pair)), 1) for pair in zip(whole, beginnings, strict=True)]
    totals = [0.0] * len(pairs)
    guesses: list[dict[str, float]] = [{} for _ in questions]
    # Nothing is predicted from a pair's last token, so it is not read.
    for tree, paths in _trees([tokens[:-1] for tokens in whole] + _encode(engine, questions)):
        asked = {n: path[joins[n] - 1 if n < len(pairs) else -1 :] for n, path in paths.items()}
        tree.logits = sorted({node for nodes in asked.values() for node in nodes})
        row_of = {node: row for row, node in enumerate(tree.logits)}
        logs = engine.decoder.forward([tree]).log_softmax(1)
        for n, nodes in asked.items():
            rows = [row_of[node] for node in nodes]
            if n < len(pairs):
                totals[n] = float(logs[rows, whole[n][joins[n] :]].sum())
            else:
                likely = logs[rows[0]].topk(count)
                words = engine.tokenizer.batch_decode(likely.indices[:, None].tolist())
                guesses[n - len(pairs)] = dict(
                    zip(words, likely.values.exp().tolist(), strict=True)
                )
    return totals, guesses


def _encode(engine: LocalEngine, texts: Sequence[str]) -> list[list[int]]:
    if not engine.decoder.packed:
        raise LorelensError(f"{engine.name} cannot score text: its attention cannot be packed.")
    # Reading comes after writing, and the encoders that follow it need the memory.
    engine.forget_prompts()
    return engine.tokenizer(list(texts), split_special_tokens=True)["input_ids"] if texts else []


def _trees(sequences: list[list[int]]) -> Iterator[tuple[Segment, dict[int, list[int]]]]:
    """Prefix trees of bounded size, each with its sequences' paths through it, by their index."""
    tokens: list[int] = []
    paths: dict[int, list[int]] = {}
    previous: list[int] = []
    path: list[int] = []
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[index]
        shared = len(commonprefix([previous, sequence]))
        # Cut where little is shared, since the next tree has to read that part again.
        if tokens and len(tokens) >= TREE_TOKENS + 4 * shared:
            yield _tree(tokens, paths), paths
            tokens, paths, shared = [], {}, 0
        path = path[:shared] + list(range(len(tokens), len(tokens) + len(sequence) - shared))
        tokens += sequence[shared:]
        paths[index], previous = path, sequence
    if tokens:
        yield _tree(tokens, paths), paths


def _tree(tokens: list[int], paths: dict[int, list[int]]) -> Segment:
    on_one_path = np.zeros((len(tokens), len(tokens)), bool)
    for path in paths.values():
        on_one_path[np.ix_(path, path)] = True
    return Segment(tokens, ancestry=torch.from_numpy(np.tril(on_one_path)))
