"""A report's sections on a neuron set and on a benchmark."""

from typing import Any

import pandas as pd

from ..neurons import effects
from ..neurons.benchmark import Benchmark
from ..neurons.languages import language_name
from ..neurons.masks import NeuronSet
from ..neurons.results import load_lens, load_perplexity
from ..neurons.sets import SHIPPED
from ..store.workspace import Workspace
from . import neuron_charts, neuron_tables, reasoning_charts
from .document import Blocks, Figure, Heading, Note, Table, p_values, with_intervals
from .reasoning import describe_judge, headline

_ARMS = {"masked": "each language's neurons", "control": "as many other neurons"}
_CHANGE = ["change", "low", "high"]


def neuron_set(workspace: Workspace, neurons: NeuronSet) -> Blocks:
    specific = neurons.members.any(axis=0)
    yield Heading(f"Neurons: {neurons.model}, {neurons.name}", 2)
    yield (
        f"{specific.sum():,} of {specific.size:,} feed-forward neurons fire mostly in one "
        f"language, or in a few.{' This set ships with Lorelens.' * (neurons.name == SHIPPED)}"
    )
    chart = neuron_charts.layers_chart(neuron_tables.layer_table(neurons))
    yield Figure("Language neurons in each layer.", chart)
    yield Table("Each language's neurons.", _labelled(neuron_tables.language_table(neurons)))
    if result := load_perplexity(workspace, neurons):
        yield Heading("What a mask does to perplexity")
        table = neuron_tables.perplexity_table(result)
        for arm, off in _ARMS.items():
            caption = f"Masked over unmasked perplexity of held-out text, with {off} off."
            yield Figure(caption, neuron_charts.perplexity_chart(table, arm))
        yield Table(
            "What each mask and its control do to the mask's own language.",
            _labelled(neuron_tables.own_language_table(result)),
        )
    if lens := load_lens(workspace, neurons.model):
        yield Heading("Which language each layer predicts")
        yield neuron_tables.describe_band(lens)
        code = next((code for code in lens.languages if code != "en"), "en")
        yield Figure(
            f"The logit lens on {language_name(code)} text. The shaded band comes from the mean "
            "over all languages. A layer that gives the same few words whatever the text is not "
            "readable by the lens, and its English is no sign of thinking in English.",
            neuron_charts.lens_chart(neuron_tables.lens_table(lens), lens.band, code),
        )


def benchmark(run: Benchmark) -> Blocks:
    yield Heading(f"Benchmark: {run.name}", 2)
    yield "Each figure is a change from the baseline when one language's neurons are switched off."
    yield from headline(run).splitlines()
    yield Note(describe_judge(run))
    for name in effects.available_measures(run, trusted_only=True):
        measure, scores = effects.MEASURES[name], effects.path_scores(run, name)
        table = effects.same_and_other(scores)
        if table["change"].isna().all():
            continue
        yield Heading(measure.label)
        if name == "language":
            for arm, off in _ARMS.items():
                chart = reasoning_charts.change_heatmap(effects.matrix(scores), arm)
                yield Figure(f"The change in each path, with {off} off.", chart)
        yield Table(
            f"{measure.meaning} Same is the masked language's own path, Other the rest, and "
            "Control the own path with other neurons off. p is not corrected for the many rows.",
            _labelled(table[["mask", "comparison", "questions", "baseline"]]).assign(
                Change=with_intervals(table, _CHANGE, "+.1f"), p=p_values(table["p"])
            ),
        )
    table = effects.accuracy(run)
    yield Heading("Accuracy beside the control")
    yield Figure("The experts' final answer.", reasoning_charts.accuracy_chart(table))
    columns: dict[str, Any] = {
        "Right (%)": with_intervals(table, ["accuracy", "accuracy_low", "accuracy_high"], ".0f"),
        "Change": with_intervals(table, _CHANGE, "+.0f"),
        "p": p_values(table["p"]),
        "p against the control": p_values(table["p_control"]),
        "Cut off (%)": table["cut_off"].round().astype(int),
    }
    rows = _labelled(table[["mask", "arm", "questions"]]).assign(**columns)
    yield Table("Final answers. A missing one is wrong.", rows)


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    """With the first column's language codes and every column's name written out."""
    first = table.columns[0]
    names = table[first].map(lambda code: "All" if code == effects.ALL else language_name(code))
    named = table.assign(**{first: names})
    return named.rename(columns=lambda name: name.replace("_", " ").capitalize())
