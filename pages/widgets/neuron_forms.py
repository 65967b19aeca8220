"""Starting the Neurons page's jobs: finding neurons, the logit lens and perplexity."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import streamlit as st

from core.corpora import public
from core.corpora.catalogue import NTREX_FILES
from core.errors import LorelensError
from core.jobs import neurons as tasks
from core.models.engine import ModelSpec
from core.neurons import finding, lens, perplexity
from core.neurons.languages import language_codes, language_name
from core.neurons.lape import Thresholds
from core.neurons.masks import MaskChoice, NeuronSet
from core.neurons.texts import LANGUAGES, TextKind, Texts, store_own_texts, texts_for_testing

from .layout import link_to
from .models import MODEL_HELP, SUGGESTED_MODELS
from .session import jobs, plain, showing_errors, workspace

TEXT_LABELS: dict[TextKind, str] = {
    "sample": "Built-in sample",
    "ntrex": "NTREX news",
    "own": "Your own",
}


def _submit(task: Callable[..., Any], title: str, **arguments: Any) -> None:
    jobs().submit(task, title, **arguments)
    st.rerun()


def _tokens(default: int) -> int:
    return st.number_input("Tokens a language", 16, None, default, 100, width=180)


def _text_picker(kinds: list[TextKind], default: TextKind) -> tuple[TextKind, bool]:
    """The chosen kind of text, and whether it is here to be used."""
    kind = st.radio(
        "Text", kinds, kinds.index(default), format_func=TEXT_LABELS.__getitem__, horizontal=True
    )
    ready = kind != "ntrex" or public.is_fetched(workspace(), "ntrex")
    if not ready:
        link_to("stories", "Fetch NTREX on the Stories page")
    return kind, ready


def _testing_texts(neurons: NeuronSet) -> tuple[Texts, bool]:
    default = texts_for_testing(neurons).kind
    kind, ready = _text_picker(list(dict.fromkeys([default, "sample", "ntrex"])), default)
    return texts_for_testing(neurons, kind), ready


def _language_files() -> list[tuple[str | None, Any]]:
    files = st.file_uploader("A plain text file for each language", accept_multiple_files=True)
    codes = sorted(language_codes(), key=language_name)
    chosen = []
    for file in files:
        stem = PurePath(file.name).stem.lower()
        language = st.selectbox(
            f"Language of {plain(file.name)}",
            codes,
            codes.index(stem) if stem in codes else None,
            format_func=language_name,
            key=f"language of {file.file_id}",
        )
        file.seek(0)
        chosen.append((language, file))
    return chosen


def find_form() -> None:
    st.markdown("**Find a model's language neurons**")
    model = st.selectbox("Model", SUGGESTED_MODELS, accept_new_options=True, help=MODEL_HELP)
    kind, ready = _text_picker(list(TEXT_LABELS), "sample")
    if kind == "own":
        files = _language_files()
    else:
        offered = LANGUAGES if kind == "sample" else sorted(NTREX_FILES, key=language_name)
        languages = st.multiselect(
            "Languages", offered, LANGUAGES, format_func=language_name, wrap=True
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tokens = _tokens(finding.DEFAULT_TOKENS)
        name = st.text_input("Name of the set", placeholder=kind)
        if not st.button("Find neurons", type="primary", disabled=not ready):
            return
    with showing_errors():
        if kind != "own":
            texts = Texts(kind=kind, languages=tuple(languages))
        elif len(named := {code: file for code, file in files if code}) == len(files) > 0:
            texts = store_own_texts(workspace(), named, tokens)
        else:
            raise LorelensError("Add a file for each language, and give each a different language.")
        _submit(
            tasks.find,
            f"Find the neurons of {model}",
            spec=ModelSpec(name=model),
            texts=texts,
            tokens=tokens,
            thresholds=Thresholds(),
            name=name,
        )


def lens_form(neurons: NeuronSet, expanded: bool) -> None:
    with st.expander("Run the lens", expanded):
        texts, ready = _testing_texts(neurons)
        tokens = _tokens(lens.DEFAULT_TOKENS)
        if st.button("Run", type="primary", disabled=not ready):
            spec = ModelSpec(name=neurons.model)
            _submit(tasks.lens, f"Logit lens of {spec.name}", spec=spec, texts=texts, tokens=tokens)


def perplexity_form(neurons: NeuronSet, expanded: bool) -> None:
    with st.expander("Measure perplexity", expanded):
        texts, ready = _testing_texts(neurons)
        every = list(range(neurons.layer_count))
        with st.container(horizontal=True, gap="large"):
            tokens = _tokens(perplexity.DEFAULT_TOKENS)
            band = st.select_slider("Layers to mask", every, (0, every[-1]))
            strength = st.slider("Strength", 0.0, 1.0, 1.0, 0.05)
            seed = st.number_input("Seed of the controls", 0, width=160)
        if st.button("Measure", type="primary", disabled=not ready):
            _submit(
                tasks.perplexity,
                f"Perplexity under the masks of {neurons.name}",
                spec=ModelSpec(name=neurons.model),
                name=neurons.name,
                texts=texts,
                tokens=tokens,
                choice=MaskChoice(
                    layers=None if band == (0, every[-1]) else band, strength=strength
                ),
                seed=seed,
            )
