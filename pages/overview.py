import streamlit as st

from core.corpora.collections import list_corpora
from core.culture.demo import DEMO
from core.culture.studies import list_studies
from core.records import DEFAULT_PROFILE
from core.report.vocabulary_charts import heaps_chart
from core.store.cache import Cache
from pages.widgets.downloads import table_downloads
from pages.widgets.figures import evidence, series_chart, shown_study, study_findings
from pages.widgets.jobs import job_list
from pages.widgets.session import jobs, plain, workspace
from pages.widgets.studies import linked_picker, study_versions

NEXT_STEPS = [
    ("adapt", "edit_note", "Adapt a story", "Watch a model rewrite a tale for a culture."),
    ("stories", "library_books", "Bring your own texts", "Import stories, or any model's outputs."),
    ("ablate", "toggle_off", "Switch off a language", "Mask its neurons and compare the answers."),
]

st.title("Lorelens")
st.markdown(
    "See which terms a language model reaches for when it adapts a story to a culture, "
    "and which neurons carry each language."
)

if versions := study_versions():
    words, picture = st.columns(2, gap="large")
    with words:
        names = sorted(versions, key=lambda name: name != DEMO.name)
        name = linked_picker("Findings of the study", names, "findings")
        shown = shown_study(name, versions[name], DEFAULT_PROFILE)
        st.markdown("\n\n".join(map(plain, study_findings(name, versions[name]))))
        st.caption(
            f"A stored run, in the {DEFAULT_PROFILE} profile. β is 1 when terms keep pace with "
            f"the text and 0 when they stop; brackets are 95% intervals. {shown.source_note}"
        )
        st.page_link(
            "pages/vocabulary.py",
            label="**See every figure**",
            icon=":material/trending_up:",
            query_params={"study": name},
        )
    if not shown.figures.heaps.empty:
        with picture:
            series_chart(heaps_chart(shown.figures), "heaps", "Heaps curves: terms by words read")
    evidence(shown)
else:
    st.info("There is no study in this workspace yet. Adapt a story to start one.")

for column, (page, icon, label, caption) in zip(
    st.columns(len(NEXT_STEPS), border=True), NEXT_STEPS, strict=True
):
    column.page_link(f"pages/{page}.py", label=f"**{label}**", icon=f":material/{icon}:")
    column.caption(caption)

if jobs().batch_jobs():
    st.subheader("Jobs")
job_list()

st.subheader("In this workspace")
counts = st.column_config.NumberColumn(format="localized")
tables = {
    "studies": list_studies(workspace())[["study", "texts", "words"]],
    "collections": list_corpora(workspace()),
}
for column, (name, table) in zip(st.columns(2, gap="large"), tables.items(), strict=True):
    with column:
        numbers = dict.fromkeys(table.select_dtypes("number").columns, counts)
        st.dataframe(table, hide_index=True, column_config=numbers)
        table_downloads(table, name)

with st.popover("Clear the cache", type="tertiary"):
    st.markdown(
        "Stories, studies and verdicts stay. Stored model answers and scores go, so the next run, "
        "or a resumed one, computes them again."
    )
    if st.button("Clear it", disabled=any(job.active for job in jobs().batch_jobs())):
        Cache(workspace()).clear()
        st.toast("The cache is empty.")
