"""Queueing a study: stories × models × cultures, with its cost shown first."""

import streamlit as st

from core.context import describe_seconds
from core.corpora.collections import list_corpora
from core.culture.cost import estimate_cost
from core.culture.cultures import load_cultures
from core.culture.design import Design
from core.culture.studies import list_studies
from core.jobs.culture import run_study
from core.models.engine import DEFAULT_MODEL, ModelSpec

from .layout import link_to
from .models import MODEL_HELP, SUGGESTED_MODELS
from .session import jobs, plain, workspace

FIRST_STUDY_STORIES = 10


def grid_form(settings: Design) -> None:
    corpora = list_corpora(workspace()).set_index("corpus")
    cultures = load_cultures(workspace())
    stories, count, order = st.columns([2, 1, 1], vertical_alignment="bottom")
    corpus = stories.selectbox("Stories", list(corpora.index), key="corpus", bind="query-params")
    sources, outputs = corpora["sources"][corpus], corpora["outputs"][corpus]
    most = int(sources or outputs)
    limit = count.number_input(
        "How many", 1, most, most if outputs else min(most, FIRST_STUDY_STORIES)
    )
    shortest = order.toggle("Shortest first")
    left, right = st.columns(2)
    names = left.multiselect(
        "Models",
        SUGGESTED_MODELS,
        [] if outputs else [DEFAULT_MODEL],
        accept_new_options=True,
        placeholder="None: analyse the texts as they are",
        help=MODEL_HELP,
        disabled=not sources,
    )
    chosen = right.multiselect(
        "Cultures",
        list(cultures),
        settings.cultures,
        format_func=lambda name: cultures[name].label,
        help="The sources and an unconstrained rewrite are always included.",
        disabled=not names,
    )
    design = settings.model_copy(
        update={
            "corpus": corpus,
            "limit": limit,
            "shortest": shortest,
            "cultures": chosen,
            "models": [ModelSpec(name=name, engine=settings.models[0].engine) for name in names],
        }
    )
    cost = estimate_cost(workspace(), design)
    basis = "at the speed last seen here" if cost.measured else "on a two-core laptop"
    st.info(
        f"**{cost.rewrites:,} rewrites, {describe_seconds(cost.seconds)}** {basis}, with scoring. "
        "Work done before is not repeated, and you can close this tab meanwhile.",
        icon=":material/schedule:",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Name of the study", placeholder="Optional", max_chars=100, width=320
        ).strip()
        taken = name in set(list_studies(workspace())["study"])
        replace = taken and st.checkbox(f"Replace the study {plain(name)}")
        if st.button("Run the study", type="primary", disabled=taken and not replace):
            title = f"Study of {name or corpus}"
            jobs().submit(
                run_study, title, design=design.model_copy(update={"name": name}), replace=replace
            )
    for job in jobs().batch_jobs():
        if job.task == "culture.run_study" and job.state == "done":
            link_to("vocabulary", f"See the results of {plain(job.result)}", study=job.result)
