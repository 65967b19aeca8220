import streamlit as st

from core.corpora.collections import list_corpora
from core.culture.demo import DEMO
from core.culture.studies import list_studies
from core.records import DEFAULT_PROFILE
from core.report.vocabulary_charts import heaps_chart
from core.store.cache import Cache
from pages.widgets.figures import evidence, series_chart, shown_study, study_findings
from pages.widgets.jobs import job_list
from pages.widgets.layout import heading, link_to, needs_study, tabulate
from pages.widgets.session import jobs, plain, workspace
from pages.widgets.studies import linked_picker, study_versions

NEXT_STEPS = [
    ("adapt", "Adapt a story", "Watch a model rewrite a tale for a culture."),
    ("stories", "Bring your own texts", "Import stories, or any model's outputs."),
    ("ablate", "Switch off a language", "Mask its neurons and compare the answers."),
]

heading(
    "Lorelens",
    "Which terms does a language model reach for when it adapts a story to a culture, "
    "and which neurons carry each language?",
)

if versions := study_versions():
    words, picture = st.columns(2, gap="large")
    with words:
        names = sorted(versions, key=lambda name: name != DEMO.name)
        name = linked_picker("Findings of the study", names, "findings")
        shown = shown_study(name, versions[name], DEFAULT_PROFILE)
        said = "\n\n".join(map(plain, study_findings(name, versions[name])))
        # A word joiner keeps an interval on one line.
        st.markdown(said.replace("–", "–\u2060"))
        st.caption(
            f"A stored run, in the {DEFAULT_PROFILE} profile. A forced condition names a culture "
            "in the prompt. β is 1 when terms keep pace with the text and 0 when they stop; "
            f"brackets are 95% intervals. {shown.source_note}"
        )
        link_to("vocabulary", "**See every figure**", study=name)
    if not shown.figures.heaps.empty:
        with picture:
            chart = heaps_chart(shown.figures)
            series_chart(shown, chart, "heaps", "Heaps curves: terms by words read")
    evidence(shown)
else:
    needs_study()

cards = st.columns(len(NEXT_STEPS), border=True)
for card, (page, label, caption) in zip(cards, NEXT_STEPS, strict=True):
    with card.container(gap="xxsmall"):
        link_to(page, f"**{label}**")
        st.caption(caption)

if jobs().batch_jobs():
    st.subheader("Jobs", anchor=False)
job_list()

st.subheader("In this workspace", anchor=False)
collections, studies = st.columns(2, gap="large")
with collections:
    tabulate(list_corpora(workspace()), "collections", columns={"corpus": "Collection"})
if versions:
    with studies:
        tabulate(list_studies(workspace())[["study", "texts", "words"]], "studies")

with st.popover("Clear the cache", type="tertiary"):
    st.markdown(
        "Stories, studies and verdicts stay. Stored model answers and scores go, so the next run, "
        "or a resumed one, computes them again."
    )
    if st.button("Clear it", disabled=any(job.active for job in jobs().batch_jobs())):
        Cache(workspace()).clear()
        st.toast("The cache is empty.")
