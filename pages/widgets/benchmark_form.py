"""Starting a benchmark."""

import streamlit as st

from core.corpora.public import is_fetched
from core.jobs import reasoning
from core.neurons.benchmark import Plan
from core.neurons.crosstot import Method
from core.neurons.judge import Judge
from core.neurons.languages import language_name
from core.neurons.problems import DEFAULT_LANGUAGES, Dataset
from core.neurons.prompt import default_wording

from .layout import link_to
from .method import MethodForm
from .models import model_picker
from .session import jobs, showing_errors, workspace

FORM = MethodForm("benchmark")
DATASETS: dict[Dataset, str] = {
    "sample": "Sample (12 model-written)",
    "mgsm": "MGSM (arithmetic)",
    "xcopa": "XCOPA (cause and effect)",
}


def benchmark_form() -> None:
    if not FORM.is_filled:
        FORM.fill(Method())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = st.selectbox(
            "Questions",
            DATASETS,
            format_func=DATASETS.__getitem__,
            key="dataset",
            on_change=_use_default_languages,
            width=240,
        )
        limit = st.number_input("At most", 1, value=20, width=130)
        FORM.experts()
    masks, buttons = st.container(), st.container(horizontal=True)
    with buttons:
        ready = dataset == "sample" or is_fetched(workspace(), dataset)
        start = st.button("Start", type="primary", disabled=not ready)
        with st.popover("Settings", icon=":material/tune:"), st.container(width=520):
            FORM.settings()
        with st.popover("Design"):
            ask_in = st.selectbox(
                "Ask every question in",
                list(dict.fromkeys(["en", *FORM.value("languages")])),
                index=None,
                format_func=language_name,
                placeholder="the masked language",
            )
            controls = st.number_input(
                "Control masks", 1, value=None, placeholder="one for each question"
            )
        with st.popover("Judge"), st.container(width=520):
            judge, second = _judges()
        if not ready:
            link_to("stories", f"Fetch {dataset.upper()} on the Stories page")
    with masks:
        FORM.masks("Languages to switch off, one at a time. Pick none for every expert's.")
    if start:
        with showing_errors():
            plan = Plan(
                **FORM.read(),
                dataset=dataset,
                limit=limit,
                ask_in=ask_in,
                controls=controls,
                judge=judge,
                second_judge=second,
            )
            jobs().submit(reasoning.benchmark, plan.default_name, plan=plan)


def _judges() -> tuple[Judge | None, Judge | None]:
    if not st.toggle("Grade every path with an unmasked model"):
        return None, None
    model = model_picker("judge", "Judge")
    wanted = st.toggle("Compare with a second judge")
    second = model_picker("second judge", "Second judge") if wanted else None
    rubric = st.text_area("Rubric, as TOML", default_wording("judge"), height=180)
    rubric = "" if rubric == default_wording("judge") else rubric
    return Judge(model=model, rubric=rubric), Judge(model=second, rubric=rubric) if second else None


def _use_default_languages() -> None:
    st.session_state[FORM.key("languages")] = list(DEFAULT_LANGUAGES[st.session_state["dataset"]])
