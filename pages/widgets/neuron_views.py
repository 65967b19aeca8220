"""The Neurons page's views of a set: each a picture, with its table under it."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from core.neurons.languages import language_name
from core.neurons.lape import entropy, percentile
from core.neurons.masks import NeuronSet
from core.neurons.results import load_lens, load_perplexity
from core.report import neuron_charts as charts
from core.report import neuron_tables as tables

from .layout import draw, link_to, tabulate
from .session import plain, workspace


def _stored_note(provenance: dict[str, Any], *details: str) -> str:
    parts = [*details, *(provenance.get(key) for key in ("text", "imported_from", "precision"))]
    if revision := provenance.get("revision"):
        parts.append(f"model revision {str(revision)[:7]}")
    return plain(" \u00b7 ".join(["Stored", *(str(part) for part in parts if part)]))


def _named(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(language=table["language"].map(language_name))


def layers(neurons: NeuronSet) -> None:
    specific = neurons.members.any(axis=0)
    st.markdown(
        f"**{specific.sum():,}** of {specific.size:,} feed-forward neurons fire mostly in one "
        "language, or in a few. Click a language in the legend to see it alone."
    )
    by_layer = tables.layer_table(neurons)
    chart, note = charts.layers_chart(by_layer), _stored_note(neurons.provenance)
    draw(chart, "neurons-by-layer", "Each language's neurons in each layer", note, by_layer)
    note = "Unshared neurons belong to no other language."
    tabulate(_named(tables.language_table(neurons)), "neurons-by-language", note)
    link_to("ablate", "Switch a language off")


def overlap(neurons: NeuronSet) -> None:
    st.markdown("A neuron can belong to several languages, so masking one can hurt another.")
    table = tables.overlap_table(neurons)
    chart, note = charts.overlap_chart(table), _stored_note(neurons.provenance)
    draw(chart, "neuron-overlap", "The neurons that each two languages share", note, table)


def single_neuron(neurons: NeuronSet) -> None:
    listing, detail = st.columns([2, 3], gap="large")
    language = listing.selectbox(
        "Neurons of",
        neurons.languages,
        index=max(range(len(neurons.languages)), key=lambda row: neurons.members[row].sum()),
        format_func=language_name,
        key="language",
        bind="query-params",
    )
    table = tables.neuron_table(neurons, language)
    table_key = f"neurons of {language} {neurons.key}"

    def pick() -> None:
        for row, _ in st.session_state[table_key].selection.cells:
            st.session_state["neuron"] = "{}:{}".format(
                *table.loc[row, ["layer", "index"]].map(int)
            )

    with listing:
        fires = st.column_config.NumberColumn("Fires on", format="percent", step=0.001)
        tabulate(
            table,
            f"neurons-{language}",
            style=".3f",
            columns={"index": st.column_config.NumberColumn(format="%d"), "active": fires},
            height=282,
            key=table_key,
            on_select=pick,
            selection_mode="single-cell",
        )
    with detail:
        first = "0:0" if table.empty else f"{table['layer'][0]}:{table['index'][0]}"
        typed = st.text_input(
            "Click a neuron in the table, or type its layer:index",
            placeholder=first,
            key="neuron",
            bind="query-params",
        )
        _activation(neurons, typed or first)


def _activation(neurons: NeuronSet, address: str) -> None:
    if neurons.counts is None or neurons.thresholds is None:
        st.info("This set came as bare indices. Find neurons for its model to see their activity.")
        return
    try:
        layer, index = map(int, address.split(":"))
        np.ravel_multi_index((layer, index), (neurons.layer_count, neurons.width))
    except (ValueError, TypeError):
        st.error(plain(f"Type a neuron from 0:0 to {neurons.layer_count - 1}:{neurons.width - 1}."))
        return
    everywhere = neurons.counts.probabilities
    shares = everywhere[:, layer, index]
    bar = percentile(everywhere, neurons.thresholds.assign)
    by_language = dict(zip(neurons.languages, shares, strict=True))
    chart = charts.activation_chart(by_language, bar)
    draw(chart, f"neuron-{layer}-{index}", "How often the neuron fires in each language")
    owners = np.array(neurons.languages)[neurons.members[:, layer, index]]
    spread = f"Its entropy is {entropy(shares):.2f}" if shares.any() else "It never fired"
    st.caption(
        f"Neuron {index} of layer {layer} belongs to "
        f"{', '.join(map(language_name, owners)) or 'no language'}. {spread}; 0 is one language "
        f"alone and {np.log(len(shares)):.2f} is all alike. The line is the language cut-off."
    )


def lens(neurons: NeuronSet) -> bool:
    """Returns whether there was a result to show."""
    result = load_lens(workspace(), neurons.model)
    question = "The lens reads each layer as if it were the last. Which language does it predict?"
    if result is None:
        st.info(f"{question} Run the lens on this model to see.")
        return False
    text, picker = st.columns([4, 1], vertical_alignment="center")
    text.markdown(f"{question} **{tables.describe_band(result)}**")
    options = list(result.languages)
    language = picker.selectbox(
        "Language of the text",
        options,
        index=options.index("fr") if "fr" in options else 0,
        format_func=language_name,
        key="reading",
        bind="query-params",
        label_visibility="collapsed",
    )
    table, reading = tables.lens_table(result), result.languages[language]
    draw(
        charts.lens_chart(table, result.band, language),
        f"logit-lens-{language}",
        "The share of each layer's predictions in English and in the text's language",
        "The shaded band comes from the mean over all languages.",
        table,
    )
    st.markdown(
        "**Each layer's guess at the next token.** A layer that gives the same few words whatever "
        "the text is not readable by the lens, and its English is no sign of thinking in English."
    )
    draw(
        charts.tokens_chart(reading, language),
        f"logit-lens-tokens-{language}",
        "Each layer's guess at each token",
        "Grey tokens count for neither language, and \u25a1 is a part of a character.",
    )
    st.caption(_stored_note(result.provenance, f"{reading.tokens:,} tokens"))
    return True


def perplexity(saved: NeuronSet, shown: NeuronSet) -> bool:
    """Returns whether there was a result to show."""
    result = load_perplexity(workspace(), saved)
    question = (
        "**Perplexity** is the model's surprise at new text. "
        "By what factor does each mask raise it?"
    )
    if result is None:
        st.info(f"{question} Measure it for this set to see.")
        return False
    st.markdown(f"{question} A control masks other neurons instead.")
    if shown is not saved:
        st.warning("This was measured at the set's saved thresholds, not at the sliders'.")
    table = tables.perplexity_table(result)
    for column, arm in zip(st.columns(2), ("masked", "control"), strict=True):
        with column:
            chart = charts.perplexity_chart(table, arm)
            draw(chart, f"perplexity-{arm}", f"The rise in perplexity, {arm}")
    figure = st.column_config.TextColumn(alignment="right")
    tabulate(
        _named(tables.own_language_table(result)),
        "perplexity",
        _stored_note(result.provenance, tables.describe_settings(result)),
        table,
        style=".1f",
        columns={
            "masked": figure | {"label": "Its mask (95% interval)"},
            "control": figure | {"label": "Its control (95% interval)"},
        },
    )
    return True
