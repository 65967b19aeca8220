"""The tasks behind the Ablate and Benchmarks pages, and the commands of those names."""

import time

from ..context import Context
from ..neurons.benchmark import Plan, run_benchmark
from ..neurons.crosstot import Method, Trial, arm_masks, deliberate, provenance
from ..neurons.detection import language_share
from ..neurons.masks import NeuronSet
from ..neurons.paths import Arm
from ..neurons.runs import Run, Setup, save_run
from ..neurons.sets import load_neuron_set


def ablate(context: Context, run: Run) -> Run:
    """Fill in a run's arms, generated afresh. One that is stopped is saved as far as it got."""
    neurons = _neurons(context, run.setup)
    trial = _trial(run.setup, neurons)
    run = run.model_copy(update={"provenance": provenance(context, run.setup, neurons)})
    _load(context, run.setup)
    started = time.perf_counter()

    def watch(trials: list[list[Arm]]) -> None:
        [run.arms] = trials
        run.seconds = time.perf_counter() - started
        if run.first_token_seconds is None and all(arm.tokens or arm.finish for arm in run.arms):
            run.first_token_seconds = run.seconds
        context.listener.partial(run)

    try:
        deliberate(context, run.setup, [trial], watch, fresh=True)
    finally:
        if any(arm.tokens for arm in run.arms):
            save_run(context.workspace, run)
    return run


def warm_up(context: Context, setup: Setup) -> None:
    """Load the model and read the prompt under each mask, so that the next run starts at once."""
    trial = _trial(setup, _neurons(context, setup))
    _load(context, setup)
    deliberate(
        context, setup.model_copy(update={"max_tokens": 1, "rounds": 1}), [trial], fresh=True
    )


def benchmark(context: Context, plan: Plan, name: str = "") -> str:
    """Run a benchmark, and give the name that it is saved under."""
    return run_benchmark(context, plan, name).name


def _neurons(context: Context, method: Method) -> NeuronSet | None:
    if method.mask.languages or method.mask.neurons:
        return load_neuron_set(context.workspace, method.model.name, method.neuron_set)
    return None


def _trial(setup: Setup, neurons: NeuronSet | None) -> Trial:
    return Trial(setup.question, setup.languages, arm_masks(neurons, setup.mask, setup.seed))


def _load(context: Context, method: Method) -> None:
    """The model and the language detector both load at first use, which is not to be timed."""
    context.stage(f"Loading {method.model.name}")
    context.models.engine(method.model)
    for language in method.languages:
        language_share("first words", language, method.languages)
