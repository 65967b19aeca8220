"""Each language's mask, and its control, against each language's held-out text."""

from collections.abc import Sequence

import numpy as np

from ..context import Context
from ..errors import LorelensError
from ..models.engine import ModelSpec, NeuronMask
from ..stats import student_margin
from ..store.cache import digest
from .masks import MaskChoice, NeuronSet
from .results import CONTROL, Perplexity, Ratio
from .texts import CREDITS, Texts

METHOD = "surprisal per token, 1"
DEFAULT_TOKENS = 256
# Neighbouring tokens are not independent, so the interval is over the means of runs of tokens.
RUNS = 10
SHORTEST_RUN = 10


def run_perplexity(
    context: Context,
    spec: ModelSpec,
    neurons: NeuronSet,
    texts: Texts,
    tokens: int,
    choice: MaskChoice,
    seed: int,
) -> Perplexity:
    """`choice` gives the band, strength and kind of control; its languages default to all."""
    masks = {}
    for language in choice.languages or neurons.languages:
        alone = choice.model_copy(update={"languages": (language,)})
        masks[language] = neurons.mask(alone)
        masks[language + CONTROL] = neurons.control(alone, seed)
    held_out = {code: texts.split(context.workspace, code).held_out for code in texts.languages}
    fingerprint = context.models.fingerprint(spec)
    scored = _score(context, spec, list(masks.values()), held_out, tokens, fingerprint)
    unmasked = scored[""]
    if not all(unmasked.values()):
        raise LorelensError("Perplexity needs at least two tokens of each language.")
    return Perplexity(
        subject=neurons.key,
        provenance=fingerprint | {"text": CREDITS[texts.kind]},
        choice=choice,
        seed=seed,
        tokens={code: len(values) for code, values in unmasked.items()},
        unmasked={code: np.exp(np.mean(values)) for code, values in unmasked.items()},
        ratios={
            name: {code: ratio(scored[mask.key][code], unmasked[code]) for code in held_out}
            for name, mask in masks.items()
        },
    )


def ratio(masked: Sequence[float], unmasked: Sequence[float]) -> Ratio:
    """The ratio of perplexities, from the two surprisals of each token."""
    rises = np.subtract(masked, unmasked)
    mean = rises.mean()
    if len(rises) < RUNS * SHORTEST_RUN:
        return Ratio(value=np.exp(mean), low=None, high=None)
    margin = student_margin(np.array([run.mean() for run in np.array_split(rises, RUNS)]))
    return Ratio(value=np.exp(mean), low=np.exp(mean - margin), high=np.exp(mean + margin))


def _score(
    context: Context,
    spec: ModelSpec,
    masks: list[NeuronMask],
    held_out: dict[str, list[str]],
    tokens: int,
    fingerprint: dict[str, str],
) -> dict[str, dict[str, list[float]]]:
    """Surprisals by mask key and language. The key "" is the unmasked model."""
    by_key = {"": None} | {mask.key: mask for mask in masks if mask.key}
    hashes = {code: digest(blocks) for code, blocks in held_out.items()}

    def score(key: str, language: str, _text_hash: str) -> list[float]:
        from . import activations

        engine = context.models.local(spec)
        values = []
        for passage in activations.passages(engine, held_out[language], tokens):
            values += activations.surprisals(engine, passage, by_key[key])
            context.listener.pause()
        return values

    cells = [(key, code, hashes[code]) for key in by_key for code in held_out]
    found = context.cached(
        "Measuring perplexity",
        (METHOD, fingerprint, tokens),
        cells,
        lambda given: [score(*cell) for cell in given],
        batch=1,
    )
    scored: dict[str, dict[str, list[float]]] = {key: {} for key in by_key}
    for (key, code, _), values in zip(cells, found, strict=True):
        scored[key][code] = values
    return scored
