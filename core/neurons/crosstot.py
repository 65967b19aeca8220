"""Running Cross-ToT under three masks: none, the chosen neurons, and their matched control."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from ..context import Context
from ..errors import LorelensError
from ..models.engine import ModelSpec, NeuronMask, Reply, Request
from ..store.cache import digest
from .languages import Languages, language_name
from .masks import MaskChoice, NeuronSet
from .paths import Arm, PathReader, first_departure
from .prompt import load_prompt

ARMS = ("baseline", "masked", "control")
TOKENS_PER_PATH = 130


class Method(BaseModel):
    """How Cross-ToT is run, for one question or for a benchmark."""

    model_config = ConfigDict(frozen=True)

    # The experts' languages, in the order in which they speak.
    languages: Languages = ("fr", "es", "en")
    mask: MaskChoice = MaskChoice()
    model: ModelSpec = ModelSpec()
    neuron_set: str | None = None
    # For each round. None allows `TOKENS_PER_PATH` for each expert.
    max_tokens: PositiveInt | None = None
    rounds: PositiveInt = 1
    # Picks the control's neurons.
    seed: int = Field(default=0, ge=0)
    # TOML that replaces parts of the default prompt.
    prompt: str = ""


@dataclass(frozen=True)
class Trial:
    """A question, the order of its experts, and a mask for each of `ARMS`."""

    question: str
    languages: Sequence[str]
    masks: Sequence[NeuronMask | None]


def parse_neurons(text: str) -> tuple[tuple[int, int], ...]:
    """Single neurons, written like `21:4096, 3:17`."""
    neurons = []
    for word in re.findall(r"[^\s,]+", text):
        if not (found := re.fullmatch(r"(\d+):(\d+)", word)):
            raise LorelensError(f"{word!r} is not a neuron. Write LAYER:INDEX, such as 21:4096.")
        neurons.append((int(found[1]), int(found[2])))
    return tuple(neurons)


def arm_masks(neurons: NeuronSet | None, choice: MaskChoice, seed: int) -> list[NeuronMask | None]:
    if neurons is None:
        return [None] * len(ARMS)
    pair = (neurons.mask(choice), neurons.control(choice, seed))
    return [None, *(mask if mask.key else None for mask in pair)]


def provenance(context: Context, method: Method, neurons: NeuronSet | None) -> dict[str, Any]:
    """What determines the replies besides the settings themselves."""
    return context.models.fingerprint(method.model) | {
        "neuron_set": neurons.name if neurons else None,
        "neuron_set_hash": neurons.key if neurons else None,
        "prompt_hash": digest(load_prompt(method.prompt)),
    }


def deliberate(
    context: Context,
    method: Method,
    trials: Sequence[Trial],
    watch: Callable[[list[list[Arm]]], None] | None = None,
    fresh: bool = False,
) -> list[list[Arm]]:
    """The arms of each trial, all generated greedily as rows of one batch."""
    prompt = load_prompt(method.prompt)
    orders = {tuple(trial.languages) for trial in trials}
    readers = {order: PathReader(prompt, order) for order in orders}
    requests = [
        Request(
            prompt.messages(trial.question, trial.languages),
            max_tokens=method.max_tokens or TOKENS_PER_PATH * len(trial.languages),
            opening=f"{language_name(trial.languages[0])}:",
            stop=readers[tuple(trial.languages)].stop,
            mask=mask,
        )
        for trial in trials
        for mask in trial.masks
    ]
    rounds: list[list[Reply]] = []

    def read(replies: list[Reply]) -> list[list[Arm]]:
        by_row = list(zip(*rounds, replies, strict=True))
        return [
            _arms(trial, readers[tuple(trial.languages)], by_row[first : first + len(ARMS)])
            for trial, first in zip(trials, range(0, len(by_row), len(ARMS)), strict=True)
        ]

    show = (lambda replies: watch(read(replies))) if watch else None
    while True:
        stage = f"Round {len(rounds) + 1} of {method.rounds}" if method.rounds > 1 else "Reasoning"
        replies = _generate_sorted(context, stage, method.model, requests, show, fresh)
        if any(reply.finish == "too long" for reply in replies):
            raise LorelensError(
                f"The prompt is too long for {method.model.name}. Use a shorter question, fewer "
                "experts or fewer rounds."
            )
        if len(rounds) + 1 == method.rounds:
            return read(replies)
        rounds.append(replies)
        requests = [
            _next_round(request, reply, prompt.revise)
            for request, reply in zip(requests, replies, strict=True)
        ]


def _next_round(request: Request, reply: Reply, revise: str) -> Request:
    turns = [{"role": "assistant", "content": reply.text}, {"role": "user", "content": revise}]
    return replace(request, messages=[*request.messages, *turns])


def _generate_sorted(
    context: Context,
    stage: str,
    spec: ModelSpec,
    requests: Sequence[Request],
    watch: Callable[[list[Reply]], None] | None,
    fresh: bool,
) -> list[Reply]:
    """Requests with one mask and one prefix run side by side, so that they share its cache."""
    keys = [(r.mask.key if r.mask else "", str(r.messages)) for r in requests]
    order = sorted(range(len(requests)), key=keys.__getitem__)

    def unsort(replies: list[Reply]) -> list[Reply]:
        return sorted(replies, key=lambda reply: order[reply.index])

    show = (lambda replies: watch(unsort(replies))) if watch else None
    return unsort(context.generate(stage, spec, [requests[n] for n in order], show, fresh))


def _arms(trial: Trial, reader: PathReader, rounds_by_arm: Sequence[Sequence[Reply]]) -> list[Arm]:
    arms = []
    for name, mask, (*earlier, reply) in zip(ARMS, trial.masks, rounds_by_arm, strict=True):
        arm = reader.read(name, reply)
        arm.neurons = sum(map(len, mask.neurons)) if mask else 0
        arm.earlier_rounds = [before.text for before in earlier]
        arm.tokens += sum(before.tokens for before in earlier)
        if departure := first_departure(reply, rounds_by_arm[0][-1]):
            arm.departure, arm.departure_span = departure
        arms.append(arm)
    return arms
