"""One adaptation, streamed beside its source and then scored."""

from functools import partial
from statistics import fmean

import streamlit as st

from core.corpora.collections import list_corpora, load_corpus
from core.culture.cultures import load_cultures
from core.culture.design import Design
from core.jobs.culture import adapt_story
from core.jobs.messages import Job
from core.models.engine import ModelSpec
from core.records import DEFAULT_PROFILE, SOURCE, UNCONSTRAINED, Record, count_words

from .jobs import job_status
from .models import MODEL_HELP, SUGGESTED_MODELS
from .passage import colour_key, item_details, passage
from .session import jobs, plain, workspace

PASTED = "Paste a story"
HEIGHT = 330
STATUS_HEIGHT = 56
# Leaves the summary under a text in sight.
SCORED_HEIGHT = 310


def one_story(settings: Design) -> None:
    corpora = list_corpora(workspace()).query("sources > 0")
    cultures = {name: culture.label for name, culture in load_cultures(workspace()).items()}
    labels = cultures | {UNCONSTRAINED: "Unconstrained"}
    first, second, third, fourth, fifth = st.columns([2, 3, 2, 3, 1.6], vertical_alignment="bottom")
    corpus = first.selectbox("From", [*corpora["corpus"], PASTED])
    if corpus == PASTED:
        source = Record(id="pasted", text=st.text_area("Your story", max_chars=100_000).strip())
    else:
        sources = [
            record for record in load_corpus(workspace(), corpus) if record.condition == SOURCE
        ]
        number = second.selectbox(
            "Story", range(len(sources)), format_func=lambda n: sources[n].title or sources[n].id
        )
        source = sources[number]
    condition = third.selectbox(
        "Culture", list(labels), list(labels).index("indian"), format_func=labels.__getitem__
    )
    model = fourth.selectbox(
        "Model",
        SUGGESTED_MODELS,
        accept_new_options=True,
        help=MODEL_HELP,
        format_func=lambda name: name.rpartition("/")[2],
    )
    spec = ModelSpec(name=model, engine=settings.models[0].engine)
    design = settings.model_copy(
        update={"models": [spec], "cultures": [condition] if condition in cultures else []}
    )
    # A result is shown only beside the choices that it was made from.
    asked = (design, source, condition)
    job_id, was_asked = st.session_state.get("adaptation", ("", None))
    if fifth.button("Adapt", type="primary", width="stretch", disabled=not source.text):
        jobs().stop(job_id)
        job_id = jobs().submit(
            adapt_story, "Adapt", live=True, design=design, source=source, condition=condition
        )
        st.session_state["adaptation"] = job_id, was_asked = job_id, asked
    job = jobs().get(job_id) if was_asked == asked else None
    if job and job.state == "done":
        _scored(job.result, labels[condition])
    else:
        st.fragment(_streaming, run_every=0.25 if job and job.active else None)(
            source, labels[condition], job
        )


def _streaming(source: Record, label: str, started: Job | None) -> None:
    job = started and jobs().get(started.id)
    if job and started and job.active != started.active:
        st.rerun()
    left, right = st.columns(2, border=True)
    with left:
        st.markdown(f"**Source** :gray[· {count_words(source.text):,} words]")
        passage(source.text, [], "adapt source", height=HEIGHT)
    with right:
        st.markdown(f"**{plain(label)}**")
        if not job:
            st.caption("Press **Adapt**. The first use downloads the models, about 6 GB.")
            return
        job_status(job)
        with st.container(
            height=HEIGHT - STATUS_HEIGHT, border=False, autoscroll=True, key="written"
        ):
            st.text(job.result or "")


def _scored(records: list[Record], label: str) -> None:
    """The two texts share one selection, whose scores stand beside them."""
    made = hash(tuple(record.model_dump_json() for record in records))
    chosen = st.session_state.setdefault(f"adapted item {made}", {})
    *columns, panel = st.columns([4, 4, 3])
    for position, (column, record) in enumerate(zip(columns, records, strict=True)):
        with column.container(border=True, gap="xsmall"):
            flags = "".join(f" :orange-badge[{plain(flag)}]" for flag in record.flags)
            st.markdown(f"**{plain(label) if position else 'Source'}**{flags}")
            selected = chosen["index"] if chosen.get("text") == position else None
            choose = partial(_choose, chosen, position)
            passage(
                record.text,
                record.items or [],
                f"adapted {position}",
                selected,
                SCORED_HEIGHT,
                choose,
            )
            st.caption(_summary(record))
    with panel:
        colour_key(item.category for record in records for item in record.items or [])
        if chosen:
            item_details((records[chosen["text"]].items or [])[chosen["index"]], DEFAULT_PROFILE)
        else:
            st.info(
                "Select an item for its scores. Change the seed under Settings for another telling."
            )


def _choose(chosen: dict[str, int], text: int, index: int) -> None:
    chosen.update(text=text, index=index)


def _summary(record: Record) -> str:
    words = f"{count_words(record.text):,} words"
    if record.items is None:
        return f"{words}, not analysed"
    scores = [item.scores[DEFAULT_PROFILE] for item in record.items]
    if not scores:
        return f"{words}, no items"
    density, congruence = fmean(s.density for s in scores), fmean(s.congruence for s in scores)
    return f"{words} · {len(scores)} items · density {density:.2f} · congruence {congruence:.2f}"
