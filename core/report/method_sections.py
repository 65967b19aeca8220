"""A report's methods, from what each run recorded."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ..culture.comparisons import MOST_PAIRS, SWAPS
from ..culture.intervals import RESAMPLES
from ..culture.prompts import fill
from ..culture.studies import study_method
from ..models.engine import ENGINES
from ..neurons.benchmark import Benchmark
from ..neurons.crosstot import TOKENS_PER_PATH
from ..neurons.languages import language_name
from ..neurons.masks import NeuronSet
from ..neurons.prompt import load_prompt
from ..neurons.results import load_lens, load_perplexity
from ..records import SOURCE, Profile
from ..store.cache import digest
from ..store.workspace import Workspace
from .document import Blocks, Heading, Note, Quoted, Table
from .neuron_tables import describe_settings
from .vocabulary import MEASURES, Figures

Facts = Mapping[str, Any]

# Only these are shown, since an imported record's provenance can hold anything, even a key.
_SETTINGS = ("temperature", "top_p", "max_tokens", "seed", "probes", "rubric_hash")
_MOST_VARIANTS = 3
_PROFILES = {
    "calibrated": "Density is a probe's chance that a term is a cliché. Congruence is how well a "
    "language model finds that the item suits its sentence and the story's culture. F counts "
    "mentions per 1,000 words, and β is averaged over random orders of the stories.",
    "paper": "Density compares a term's embedding with a cliché anchor and a neutral one. "
    "Congruence is the entailment of the item's sentence by its context. F counts mentions per "
    "story, and β is averaged over resamples of the stories with replacement.",
}


def study(workspace: Workspace, name: str, figures: Figures) -> Blocks:
    method = study_method(workspace, name)
    design, extraction = method.get("design", {}), method.get("extraction", {})
    sources = int((figures.study.records["condition"] == SOURCE).sum())
    chosen = f", the {'shortest' if design.get('shortest') else 'first'} in it"
    yield Heading(f"The study “{name}”")
    yield (
        f"It has {sources:,} source texts from the collection {design.get('corpus', 'given')}"
        f"{chosen if design.get('limit') and sources else ''}, and "
        f"{len(figures.study.records) - sources:,} model outputs. Items were found by "
        f"{'a chat model' if 'prompt' in extraction else 'probes on hidden states'}. The analysis "
        "saw the text alone, never its writer or the culture that was asked for."
    )
    written = workspace.rows(
        """SELECT DISTINCT model, condition, provenance FROM records
           WHERE study = ? AND condition <> ? ORDER BY ALL""",
        [name, SOURCE],
    )
    outputs = [(c, json.loads(facts) | {"model": model}) for model, c, facts in written]
    used = [("Writer", facts) for _, facts in outputs] + [("Extraction", extraction)]
    for score, models in method.get("scoring", {}).items():
        if score.startswith(figures.profile):
            role = score.split()[-1].capitalize()
            used += [(role, facts) for facts in (models if isinstance(models, list) else [models])]
    yield _models(used)
    if design.get("models"):
        yield "Each rewrite has its own seed, a hash of the study's seed, its source and condition."
    prompts: dict[str, dict[str, None]] = {}
    for condition, facts in outputs:
        if facts.get("prompt"):
            fields = {key: str(facts[key]) for key in ("label", "place") if key in facts}
            [message] = fill(str(facts["prompt"]), "{story}", **fields)
            prompts.setdefault(condition, {})[message["content"]] = None
    for condition, texts in prompts.items():
        among = f", one of {len(texts):,}" if len(texts) > 1 else ""
        yield from (Quoted(f"The {condition} prompt{among}", t) for t in [*texts][:_MOST_VARIANTS])
    if "prompt" in extraction:
        yield Quoted("The extraction prompt", extraction["prompt"])


def measures(profile: Profile) -> Blocks:
    yield Heading("Measures and statistics")
    yield (
        "A culture-specific item is a noun phrase that an outsider would see as belonging to one "
        f"culture. A mention is one use of it, and a term is what its spellings share. "
        f"{_PROFILES[profile]}"
    )
    meanings = [(m.label, m.meaning) for key, m in MEASURES.items() if key != "singleton_share"]
    yield Table("The measures.", pd.DataFrame(meanings[2:], columns=["Measure", "Meaning"]))
    yield (
        f"Intervals for F, D, C and their products come from {RESAMPLES:,} bootstrap resamples of "
        "the stories, and the others from a jackknife. They cover the draw of stories, not the "
        "extractor's or the scorers' mistakes. The tests are two-sided: they swap the labels of a "
        f"story's forced and unconstrained rewrites, up to {SWAPS:,} times on up to {MOST_PAIRS} "
        "pairs. All resampling is seeded. The probes were fitted on model-labelled examples."
    )


def neuron_set(workspace: Workspace, neurons: NeuronSet) -> Blocks:
    yield Heading(f"The neuron set “{neurons.name}”")
    if cut := neurons.thresholds:
        yield (
            "Neurons were chosen by the entropy of their activation probabilities over languages "
            f"(LAPE), on this text: {neurons.provenance.get('text', 'not recorded')}. Of those "
            f"active above percentile {cut.active:g}, the lowest in entropy were kept, up to "
            f"{cut.keep:g}% of all neurons. Each belongs to the languages in which it is active "
            f"above percentile {cut.assign:g}."
        )
    else:
        yield "The set was imported as bare indices, so how they were chosen is not recorded."
    used = [("Finding neurons", {"model": neurons.model} | neurons.provenance)]
    if result := load_perplexity(workspace, neurons):
        used.append(("Perplexity", result.provenance))
        text = result.provenance.get("text", "not recorded")
        yield f"Perplexity was measured with {describe_settings(result)}, on this text: {text}."
    if lens := load_lens(workspace, neurons.model):
        used.append(("Logit lens", lens.provenance))
    yield _models(used)


def benchmark(run: Benchmark) -> Blocks:
    plan, made = run.plan, run.provenance
    questions = len({one.question_id for one in run.transcripts})
    asked_in = language_name(plan.ask_in) if plan.ask_in else "the masked language"
    band = "layers {} to {}".format(*plan.mask.layers) if plan.mask.layers else "all layers"
    size = plan.mask.flat_control
    controls = f"{size:,} random neurons" if size else "as many other neurons as each mask has"
    yield Heading(f"The benchmark “{run.name}”")
    yield (
        f"{questions:,} {plan.dataset} questions were asked in {asked_in}. Experts in "
        f"{', '.join(map(language_name, plan.languages))} answered by Cross-ToT in {plan.rounds} "
        f"round{'s' * (plan.rounds > 1)}, taking turns to speak first. Decoding was greedy, up to "
        f"{plan.max_tokens or TOKENS_PER_PATH * len(plan.languages):,} tokens. Masks came from the "
        f"set {made.get('neuron_set')} ({made.get('neuron_set_hash')}), in {band} at strength "
        f"{plan.mask.strength:g}. Controls were {controls}, with seeds from {plan.seed}. "
        "Intervals are Student's over questions, or Wilson's for accuracy, "
        "and p is from a two-sided paired permutation test."
    )
    judges = [(key.replace("_", " ").capitalize(), made[key]) for key in made if "judge" in key]
    yield _models([("Experts", made), *judges])
    prompt = load_prompt(plan.prompt)
    if digest(prompt) != made.get("prompt_hash"):
        yield Note(f"The prompt had the hash {made.get('prompt_hash')}, and has changed since.")
        return
    turns = prompt.messages(run.transcripts[0].question, plan.languages)
    text = "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in turns)
    yield Quoted("The prompt, with the first question", text)


def sources(culture: bool, language: bool) -> Blocks:
    yield Heading("Sources")
    if culture:
        yield (
            "The culture study follows Bharati, Mandal and Mukherjee, “The Mirage of Diversity: "
            "Unmasking the Cultural Vocabulary Ceiling in LLMs”. The intervals, tests, equal "
            "volume and calibrated profile are Lorelens's own."
        )
    if language:
        yield (
            "The neuron study follows Tran, Vu, O'Sullivan and Nguyen, “Disentangling Language "
            "Understanding and Reasoning Structures in Cross-lingual Chain-of-Thought Prompting”."
        )


def _models(used: Iterable[tuple[str, Facts]]) -> Table:
    """An endpoint's address is left out: it is private, and of no use to a reader."""
    rows = [
        {
            "Role": role,
            "Model": facts.get("model") or None,
            "Revision": facts.get("revision"),
            "Engine": engine if (engine := facts.get("engine")) in (*ENGINES, None) else "endpoint",
            "Precision": facts.get("precision"),
            "Settings": ", ".join(f"{key} {facts[key]}" for key in _SETTINGS if key in facts),
        }
        for role, facts in used
    ]
    table = pd.DataFrame(rows).map(str, na_action="ignore").drop_duplicates()
    # Imported outputs can each have settings of their own.
    table = table.groupby(["Role", "Model"], dropna=False).head(_MOST_VARIANTS)
    gaps = " A dash marks what was not recorded." if table.isna().any(axis=None) else ""
    return Table(f"The models.{gaps}", table.loc[:, table.ne("").any()])
