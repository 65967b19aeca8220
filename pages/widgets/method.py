"""The Cross-ToT settings that the Ablate and Benchmarks pages share."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from core.models.engine import ModelSpec
from core.neurons.crosstot import TOKENS_PER_PATH, Method, parse_neurons
from core.neurons.languages import language_codes, language_name
from core.neurons.masks import MaskChoice, NeuronSet
from core.neurons.prompt import default_wording
from core.neurons.sets import list_neuron_sets
from core.neurons.texts import LANGUAGES

from .layout import link_to
from .models import model_picker
from .neuron_sets import saved_set
from .session import showing_errors, workspace

DEFAULT_SET = "(default)"


@dataclass(frozen=True)
class MethodForm:
    """Its widgets keep their values in the session, under keys that start with `page`.

    Each also has the right default, since one first drawn in a busy browser can fall back to it.
    """

    page: str

    def key(self, name: str) -> str:
        return f"{self.page} {name}"

    def value(self, name: str) -> Any:
        return st.session_state[self.key(name)]

    @property
    def is_filled(self) -> bool:
        """Streamlit forgets widgets' values when a visitor leaves their page."""
        return self.key("rounds") in st.session_state

    def fill(self, method: Method) -> None:
        mask = method.mask
        values = {
            "languages": list(method.languages),
            "mask": list(mask.languages),
            "model": method.model.name,
            "model engine": method.model.engine,
            "set": method.neuron_set or DEFAULT_SET,
            "first layer": mask.layers[0] if mask.layers else None,
            "last layer": mask.layers[1] if mask.layers else None,
            "neurons": ", ".join(f"{layer}:{index}" for layer, index in mask.neurons),
            "strength": mask.strength,
            "flat control": mask.flat_control,
            "seed": method.seed,
            "max tokens": method.max_tokens,
            "rounds": method.rounds,
            "prompt": method.prompt or default_wording("crosstot"),
        }
        st.session_state.update({self.key(name): value for name, value in values.items()})

    def experts(self) -> None:
        others = sorted(set(language_codes()) - set(LANGUAGES), key=language_name)
        st.multiselect(
            "Experts' languages, in speaking order",
            [*LANGUAGES, *others],
            Method().languages,
            format_func=language_name,
            key=self.key("languages"),
        )

    def masks(self, label: str, **options: Any) -> None:
        """A pill for each language of the chosen model's neuron set. Call `settings` first."""
        neurons = self._neuron_set()
        offered = neurons.languages if neurons else ()
        chosen = self.value("mask") if self.key("mask") in st.session_state else []
        st.session_state[self.key("mask")] = [code for code in chosen if code in offered]
        if neurons is None:
            link_to("neurons", "Find this model's language neurons first")
            return
        st.pills(
            label,
            offered,
            selection_mode="multi",
            format_func=language_name,
            key=self.key("mask"),
            **options,
        )

    def settings(self) -> None:
        model, mask, prompt = st.tabs(["Model", "Mask and control", "Prompt"])
        with model:
            # A mistyped engine must not end the page, or the widgets below lose their values.
            with showing_errors():
                model_picker(self.key("model"))
            st.selectbox("Neuron set", [DEFAULT_SET, *self._sets()], key=self.key("set"))
        with mask:
            with st.container(horizontal=True):
                self._number("First layer", "first layer", 0, "all")
                self._number("Last layer", "last layer", 0, "all")
            st.slider("Strength", 0.0, 1.0, 1.0, step=0.05, key=self.key("strength"))
            st.text_input(
                "Single neurons too", key=self.key("neurons"), placeholder="21:4096, 3:17"
            )
            with st.container(horizontal=True):
                self._number("Neurons in the control", "flat control", 1, "as in the mask")
                st.number_input("Control's seed", 0, key=self.key("seed"))
        with prompt:
            with st.container(horizontal=True):
                self._number("Most tokens", "max tokens", 1, f"{TOKENS_PER_PATH} an expert")
                st.number_input("Rounds", 1, key=self.key("rounds"), help="For larger models.")
            st.text_area(
                "Wording, as TOML", default_wording("crosstot"), key=self.key("prompt"), height=220
            )

    def read(self) -> dict[str, Any]:
        """The fields of a `Method`."""
        prompt, name = self.value("prompt"), self.value("set")
        return {
            "languages": self.value("languages"),
            "mask": MaskChoice(
                languages=self.value("mask"),
                layers=self._band(),
                neurons=parse_neurons(self.value("neurons")),
                strength=self.value("strength"),
                flat_control=self.value("flat control"),
            ),
            "model": ModelSpec(name=self.value("model"), engine=self.value("model engine")),
            "neuron_set": None if name == DEFAULT_SET else name,
            "max_tokens": self.value("max tokens"),
            "rounds": self.value("rounds"),
            "seed": self.value("seed"),
            "prompt": "" if prompt == default_wording("crosstot") else prompt,
        }

    def _number(self, label: str, name: str, least: int, unset: str) -> None:
        st.number_input(label, least, value=None, placeholder=unset, key=self.key(name))

    def _band(self) -> tuple[int, int] | None:
        first, last = self.value("first layer"), self.value("last layer")
        if first is None and last is None or not (neurons := self._neuron_set()):
            return None
        return first or 0, neurons.layer_count - 1 if last is None else last

    def _sets(self) -> dict[str, str]:
        """The chosen model's neuron sets, the default first, with their keys."""
        listed = list_neuron_sets(workspace())
        return {one.name: one.key for one in listed if one.model == self.value("model")}

    def _neuron_set(self) -> NeuronSet | None:
        for name, key in self._sets().items():
            if self.value("set") in (DEFAULT_SET, name):
                return saved_set(self.value("model"), name, key)
        return None
