"""Each paper's whole experiment, as a list of the tasks that the other commands run singly."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from ..context import Context
from ..corpora.catalogue import PUBLIC_SETS
from ..corpora.public import fetch, is_fetched
from ..culture.adapt import Sampling
from ..culture.design import Analysis, Design
from ..errors import LorelensError
from ..models.engine import ModelSpec
from ..neurons.benchmark import Plan
from ..neurons.judge import Judge
from ..neurons.languages import Languages
from ..neurons.lape import Thresholds
from ..neurons.masks import MaskChoice
from ..neurons.problems import Dataset
from ..neurons.texts import Texts
from . import culture, neurons, reasoning


class Step(NamedTuple):
    title: str
    # Returns a line that says what came of it.
    run: Callable[[Context], str]


class Paper(BaseModel):
    """The keys of data/papers/*.toml, which explains them."""

    model_config = ConfigDict(extra="forbid")

    models: list[str] = Field(min_length=1)
    engine: str
    judge: str
    # By default, the models' engine.
    judge_engine: str | None = None
    # The first so many stories or questions.
    limit: PositiveInt | None = None
    max_tokens: PositiveInt

    @property
    def specs(self) -> list[ModelSpec]:
        return [ModelSpec(name=name, engine=self.engine) for name in self.models]

    @property
    def judge_spec(self) -> ModelSpec:
        return ModelSpec(name=self.judge, engine=self.judge_engine or self.engine)

    def preparation(self, sets: list[str], source: Path | None) -> list[Step]:
        """A misspelt or gated model, or missing data, shows now and not hours later."""
        specs = dict.fromkeys([*self.specs, self.judge_spec])
        return [
            *(Step(f"Look up {s.name} for {s.engine}", partial(_look_up, s)) for s in specs),
            *(Step(f"Fetch {n}", partial(_fetch, n, source)) for n in sets if n in PUBLIC_SETS),
        ]


class CulturePaper(Paper):
    corpus: str
    cultures: list[str]
    encoders: list[str]
    entailment_models: list[str] = Analysis().entailment_models
    scorer: str = Analysis().scorer

    def steps(self, source: Path | None) -> list[Step]:
        design = Design(
            **self.model_dump(include={"corpus", "cultures", "limit"}),
            models=self.specs,
            sampling=Sampling(max_tokens=self.max_tokens),
            analysis=Analysis(
                **self.model_dump(include={"encoders", "entailment_models", "scorer"}),
                extractor=self.judge_spec,
            ),
        )
        study = Step(
            f"Adapt {self.limit or 'all'} stories of {self.corpus} with each model (unconstrained, "
            f"{', '.join(self.cultures)}), extract items with {self.judge}, and score them",
            lambda context: f"saved as the study {culture.run_study(context, design)}",
        )
        return [*self.preparation([self.corpus], source), study]


class NeuronPaper(Paper):
    text: Literal["sample", "ntrex"]
    languages: Languages
    tokens: PositiveInt
    test_tokens: PositiveInt
    layers: Literal["lens", "all"]
    flat_control: PositiveInt
    controls: PositiveInt
    benchmarks: dict[Dataset, Languages]

    def steps(self, source: Path | None) -> list[Step]:
        if self.specs[0].is_endpoint:
            raise LorelensError("An endpoint cannot mask neurons. It can judge: --judge-engine.")
        if unknown := set().union(*self.benchmarks.values()) - set(self.languages):
            raise LorelensError(f"The benchmarks mask {min(unknown)}, so add it to `languages`.")
        steps = self.preparation([self.text, *self.benchmarks], source)
        for spec in self.specs:
            run = _NeuronRun(self, spec)
            steps += [
                Step(f"Find the language neurons of {spec.name} on {self.text}", run.find),
                Step(f"Read the logit lens of {spec.name}", run.lens),
                Step(f"Test the masks of {spec.name} by perplexity", run.perplexity),
            ]
            for dataset, languages in self.benchmarks.items():
                title = (
                    f"Benchmark {spec.name} on {self.limit or 'all'} questions of {dataset}, "
                    f"masking {', '.join(languages)} in turn, judged by {self.judge}"
                )
                steps.append(Step(title, partial(run.benchmark, dataset)))
        return steps


class _NeuronRun:
    """One model's steps. The first two settle the set and the band that the others use."""

    def __init__(self, paper: NeuronPaper, spec: ModelSpec) -> None:
        self.paper, self.spec = paper, spec
        self.local = ModelSpec(name=spec.name) if spec.engine == "vllm" else spec
        self.texts = Texts(kind=paper.text, languages=paper.languages)
        self.set_name = ""
        self.choice = MaskChoice(flat_control=paper.flat_control)

    def find(self, context: Context) -> str:
        found = neurons.find(context, self.local, self.texts, self.paper.tokens, Thresholds())
        self.set_name = found.name
        return f"saved as the set {found.name}"

    def lens(self, context: Context) -> str:
        band = neurons.lens(context, self.local, self.texts, self.paper.test_tokens).band
        if self.paper.layers == "all":
            return "masks cover all layers"
        if not band:
            raise LorelensError(
                f"English leads in no layer of {self.spec.name}, so there is no band to mask. "
                'Give a --preset with layers = "all".'
            )
        self.choice = self.choice.model_copy(update={"layers": band})
        return f"masks cover layers {band[0]} to {band[1]}"

    def perplexity(self, context: Context) -> str:
        ratios = neurons.perplexity(
            context, self.local, self.set_name, self.texts, self.paper.test_tokens, self.choice
        ).values()
        return ", ".join(f"{code} ×{ratios[code][code]:.2f}" for code in self.paper.languages)

    def benchmark(self, dataset: Dataset, context: Context) -> str:
        plan = Plan(
            **self.paper.model_dump(include={"limit", "controls", "max_tokens"}),
            dataset=dataset,
            languages=self.paper.benchmarks[dataset],
            model=self.spec,
            neuron_set=self.set_name,
            mask=self.choice,
            judge=Judge(model=self.paper.judge_spec),
        )
        return f"saved as the benchmark {reasoning.benchmark(context, plan)}"


def _look_up(spec: ModelSpec, context: Context) -> str:
    return "revision {revision}, precision {precision}".format(**context.models.fingerprint(spec))


def _fetch(name: str, source: Path | None, context: Context) -> str:
    fetched = is_fetched(context.workspace, name)
    warnings = [] if fetched else fetch(context.workspace, name, source).warnings
    return " ".join([f"{PUBLIC_SETS[name].credit}. {PUBLIC_SETS[name].licence}.", *warnings])
