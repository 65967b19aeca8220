"""The comparisons. Each yields lines of the table, and notes on how they were taken."""

import json
import random
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import numpy as np

from core.corpora.collections import FAIRYTALEQA, SAMPLE, load_corpus
from core.corpora.public import fetch
from core.culture.adapt import Sampling
from core.culture.congruence import setting_of
from core.culture.design import Design
from core.culture.prompts import fill
from core.culture.studies import load_records
from core.models.engine import DEFAULT_MODEL, ModelSpec, Request
from core.models.hub import find_checkpoint
from core.neurons.crosstot import arm_masks
from core.neurons.languages import language_name
from core.neurons.masks import MaskChoice, NeuronSet
from core.neurons.prompt import load_prompt
from core.neurons.runs import Setup
from core.neurons.sets import list_neuron_sets, load_neuron_set, save_neuron_set
from core.records import SOURCE, Record
from core.sentences import sentence_spans
from core.store.workspace import Workspace

from . import browser as in_browser
from . import heaps as heaps_law
from . import ours, peers
from .measure import NotRun, measure, measure_peer, measure_vllm

WARMING_QUESTION = "Ten birds sit on a wire and 4 fly away. How many are left?"
QUESTION = (
    "A ferry makes 6 trips with 45 people each. Then 70 more cross, and 25 go back. "
    "Each person who stays pays 3 euros. How much is paid?"
)
MENTIONS_TIMED = 12
# The plain script's extraction is cut off here, which can only flatter it.
LIST_TOKENS = 128


@dataclass
class Line:
    """`times` is the least ratio that meets the target, and `within` the most seconds."""

    work: str
    seconds: float
    peak: int
    peer: str = ""
    peer_seconds: float = 0
    peer_peak: int = 0
    times: float = 0
    within: float = 0


Results = Iterator[Line | str]


def ablation(options: Namespace, folder: Path) -> Results:
    name, mask = options.model, MaskChoice(languages=("fr",))
    setup = Setup(
        question=QUESTION, mask=mask, model=ModelSpec(name=name), max_tokens=options.ablation_tokens
    )
    masks = arm_masks(_neuron_set(Workspace(folder), name), mask, setup.seed)
    own = measure(
        ours.ablation, folder, setup.model_copy(update={"question": WARMING_QUESTION}), setup
    )

    def arms(question: str, counts: list[int]) -> list[Request]:
        messages = load_prompt().messages(question, setup.languages)
        opening = f"{language_name(setup.languages[0])}:"
        return [
            Request(messages, count, opening=opening, mask=mask)
            for count, mask in zip(counts, masks, strict=True)
        ]

    warming, asked = arms(WARMING_QUESTION, [2] * len(masks)), arms(QUESTION, own.counts)
    hooked = measure_peer(peers.hooked_ablation, name, warming, asked)
    yield (
        f"Warm models and masks, and a new question in a {hooked.prompt}-token prompt. Our arms "
        f"wrote {own.counts} tokens, and each peer writes as many. transformers: greedy "
        "`generate` on one batch, with a gain per row in a hook; default attention and cache."
    )
    peer = "transformers, batched"
    yield Line("Live ablation", own.seconds, own.peak, peer, hooked.seconds, hooked.peak, times=2)
    first = Line("A token in all arms", own.first, own.peak, peer, hooked.first, hooked.peak, 4)
    yield first
    yield replace(first, work="The same, with a newly toggled mask", seconds=own.toggled, times=0)
    vllm = measure_vllm(peers.vllm_groups, name, {}, [[r] for r in warming], [[r] for r in asked])
    yield f"{vllm.settings}. Its prefix cache is salted by mask, and warmed as ours is."
    peer = "vLLM, a mask at a time"
    yield Line("Live ablation", own.seconds, own.peak, peer, vllm.seconds, vllm.peak, times=2)


def _neuron_set(workspace: Workspace, model: str) -> NeuronSet:
    """The shipped set, or for another model every hundredth neuron."""
    if all(listed.model != model for listed in list_neuron_sets(workspace)):
        config = json.loads((find_checkpoint(model).folder / "config.json").read_bytes())
        depth, width = config["num_hidden_layers"], config["intermediate_size"]
        neurons = {
            code: (tuple(range(n, width, 100)),) * depth for n, code in enumerate(["fr", "es"])
        }
        made_up = NeuronSet(
            name="even", model=model, layer_count=depth, width=width, neurons=neurons
        )
        save_neuron_set(workspace, made_up)
    return load_neuron_set(workspace, model)


def adapt(options: Namespace, folder: Path) -> Results:
    requests = _rewrites(Workspace(folder), options.adapt_stories, options.story_tokens)
    warming = replace(requests[0], messages=[{"role": "user", "content": "Sing."}], max_tokens=4)

    def run(engine: str) -> Namespace:
        spec = ModelSpec(name=options.model, engine=engine)
        return measure(ours.adaptation, folder, spec, warming, requests)

    own = run("local")
    asked = [replace(r, max_tokens=max(n, 1)) for r, n in zip(requests, own.counts, strict=True)]
    tokens = sum(own.counts)
    yield f"{tokens:,} sampled tokens, warm models. Ours: {tokens / own.seconds:.1f} a second."
    vllm = measure_vllm(
        peers.vllm_groups, options.model, options.vllm_options, [[warming]], [asked]
    )
    yield (
        f"{vllm.settings}: {tokens / vllm.seconds:.1f} a second, for replies as long as ours, "
        "with 3 GiB of cache to our 3 GB."
    )
    work = f"Adapting {len(requests)} stories"
    yield Line(work, own.seconds, own.peak, "vLLM", vllm.seconds, vllm.peak, times=1)
    int8 = run("int8")
    rate = sum(int8.counts) / int8.seconds
    yield f"int8: {rate:.1f} a second. Its seconds are scaled to the same number of tokens."
    yield Line(
        f"{work}, int8", tokens / rate, int8.peak, "vLLM, unquantised", vllm.seconds, vllm.peak
    )


def _rewrites(workspace: Workspace, count: int, tokens: int) -> list[Request]:
    """Each sample tale once, and only then again in another condition."""
    design, tales = Design(), load_corpus(workspace, SAMPLE)
    cultures = list(design.conditions(workspace).values())
    requests = []
    for n, tale in enumerate(islice(cycle(tales), count)):
        culture = cultures[sum(divmod(n, len(tales))) % len(cultures)]
        template = design.prompts.forced if culture else design.prompts.unconstrained
        messages = fill(
            template, tale.text, **culture.model_dump(exclude={"prompt"}) if culture else {}
        )
        requests.append(Request(messages, **Sampling(max_tokens=tokens, seed=n).model_dump()))
    return requests


def extract(options: Namespace, folder: Path) -> Results:
    workspace = Workspace(folder)
    fetch(workspace, FAIRYTALEQA, options.source)
    tales = load_corpus(workspace, FAIRYTALEQA)
    tales = random.Random(0).sample(tales, min(options.stories or len(tales), len(tales)))
    own = measure(ours.extraction, folder, tales)
    peer = measure_peer(peers.reading, DEFAULT_MODEL, [t.text for t in tales], options.read_tokens)
    yield (
        f"{DEFAULT_MODEL}, warm, with a cold cache; {own.mentions:,} mentions found. The peer is "
        f"transformers with no output layer. It read {peer.read:,} tokens in full batches, and "
        f"its best batch's {peer.rate:.0f} a second is scaled to the tales' {peer.tokens:,}."
    )
    work, reader = f"Extraction, {len(tales)} FairytaleQA tales", "reading every token (scaled)"
    yield Line(work, own.seconds, own.peak, reader, peer.tokens / peer.rate, peer.peak, times=5)


def study(options: Namespace, folder: Path) -> Results:
    command = [
        "study", f"--workspace={folder}", "--name=timed", f"--model={options.model}",
        f"--limit={options.study_stories}", f"--max-tokens={options.story_tokens}",
    ]  # fmt: skip
    cold, again = measure(ours.command, *command), measure(ours.command, *command)
    yield "Ours is `lorelens study` from the start of its process, with loading and the metrics."
    yield Line(
        "The same study again", again.wall, again.peak, "its cold run", cold.wall, cold.peak, 50
    )
    yield f"The second run loaded {'a' if again.loaded else 'no'} model."
    yield from _against_plain_script(options, Workspace(folder), cold)
    if again.loaded:
        raise NotRun("the second run was to load no model")


def _against_plain_script(options: Namespace, workspace: Workspace, own: Namespace) -> Results:
    design, records = Design(), list(load_records(workspace, "timed").values())
    sources = [record for record in records if record.condition == SOURCE]
    outputs = [record for record in records if record.condition != SOURCE]
    requests = _rewrites(workspace, 1, options.story_tokens) + [
        Request(fill(design.prompts.extract, _middling(texts).text), LIST_TOKENS)
        for texts in (sources, outputs)
    ]
    mentions = [(record, item) for record in records for item in record.items or []]
    some = random.Random(0).sample(mentions, min(MENTIONS_TIMED, len(mentions)))
    settings = [setting_of(record, sentence_spans(record.text), item) for record, item in some]
    writing = measure_peer(peers.plain_writing, options.model, requests)
    scoring = measure_peer(
        peers.plain_scoring,
        design.analysis.encoders,
        design.analysis.entailment_models,
        [(s.item, s.context, s.before + s.item + s.after) for s in settings],
    )
    counts, (rewrite, source_list, output_list) = zip(*writing.replies, strict=True)
    parts = {
        "loading": writing.loading + scoring.loading,
        "writing": len(outputs) * rewrite,
        "extraction": len(sources) * source_list + len(outputs) * output_list,
        "scoring": len(mentions) * scoring.each,
    }
    yield (
        f"The plain script wrote one story and listed the items of one source and one rewrite "
        f"({list(counts)} tokens, lists cut at {LIST_TOKENS}), and scored {len(some)} mentions in "
        f"float32, in the paper's profile only, where we score both. Scaled to {len(sources)} "
        f"sources, {len(outputs)} rewrites and {len(mentions)} mentions: {_listed(parts)}."
    )
    work, peak = f"A cold study, {len(outputs)} rewrites", max(writing.peak, scoring.peak)
    yield Line(work, own.wall, own.peak, "a plain script (scaled)", sum(parts.values()), peak, 5)


def _middling(records: list[Record]) -> Record:
    return sorted(records, key=lambda record: len(record.text))[len(records) // 2]


def _listed(seconds: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.2f} s" for name, value in seconds.items())


def heaps(options: Namespace, folder: Path) -> Results:
    own, peer = (
        measure(way, options.large_stories) for way in (heaps_law.vectorised, heaps_law.looped)
    )
    yield "β and CNR: ours {:.4f} and {:.4f}, the loop's {:.4f} and {:.4f}.".format(
        *own.values, *peer.values
    )
    work = f"Heaps and CNR, {options.large_stories:,} stories"
    yield Line(work, own.seconds, own.peak, "a loop over sets", peer.seconds, peer.peak, times=20)


def browser(options: Namespace, folder: Path) -> Results:
    stored = measure(
        in_browser.fill_workspace, folder, options.large_stories, options.verdicts, options.model
    )
    own = measure(in_browser.use_app, folder, options.verdicts)
    first, *later = own.rounds
    warm = {page: median(times[page] for times in later) for page in first}
    yield (
        f"{stored.mentions:,} mentions stored, {options.verdicts} verdicts each way. Memory is "
        f"that of the app, its worker and Chromium. First visits: {_listed(first)}. "
        f"Medians of later ones: {_listed(warm)}."
    )
    for work, seconds, limit in [
        ("First page, just after the app starts", own.landing, 3),
        ("The same, by a link to the large study", own.arrivals[0], 3),
        ("That link, for the next visitor", own.arrivals[1], 3),
        ("Page change, the slowest first visit", max(first.values()), 0.5),
        ("Page change, the slowest later visit", max(warm.values()), 0.5),
        ("Verdict, p95", float(np.percentile(own.alone, 95)), 0.2),
        ("Verdict, p95, beside a running job", float(np.percentile(own.beside, 95)), 0.4),
    ]:
        yield Line(work, seconds, own.peak, within=limit)


ROWS = {row.__name__: row for row in (ablation, adapt, extract, study, heaps, browser)}
