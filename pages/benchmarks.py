import streamlit as st

from core.neurons import effects
from core.neurons.benchmark import delete_benchmark, list_benchmarks
from core.report.reasoning import describe_judge
from pages.widgets import benchmark_results as results
from pages.widgets.benchmark_form import benchmark_form
from pages.widgets.jobs import job_list
from pages.widgets.layout import heading, show_tabs
from pages.widgets.session import plain, workspace

heading("Benchmarks", "Does switching off a language hurt its own reasoning more than the others'?")
saved = list_benchmarks(workspace())
with st.expander("Start a benchmark", expanded=not saved):
    benchmark_form()
job_list("reasoning")
if not saved:
    st.info(
        "In a benchmark one model reasons as several experts, each on a path in its own language, "
        "while each language is masked in turn. Press Start: the sample questions need no download."
    )
    st.stop()

picker = st.container(horizontal=True, vertical_alignment="bottom")
name = picker.selectbox("Benchmark", list(saved), key="benchmark", bind="query-params")
held = results.hold(name, saved[name])
benchmark = held.benchmark
measure = picker.selectbox(
    "Measure",
    effects.available_measures(benchmark),
    format_func=lambda key: effects.MEASURES[key].label,
    key="measure",
    bind="query-params",
)
with picker.popover("Delete", icon=":material/delete:"):
    st.button("Delete this benchmark", on_click=delete_benchmark, args=(workspace(), name))
scores, matrix, same_and_other = results.measure_tables(name, saved[name], measure)
trusted = measure in effects.available_measures(benchmark, trusted_only=True)
file_name = f"{name}-{measure}{'' if trusted else '-unreliable-judge'}"

if not trusted:
    st.warning(plain(describe_judge(benchmark)))
st.markdown(
    f"{effects.MEASURES[measure].meaning} A cell is its change from the baseline; a path is "
    "one expert's reasoning."
)
results.heatmaps(matrix, file_name)
st.markdown("  \n".join(map(plain, held.headline.splitlines())))
st.caption(plain(f"{results.method_note(benchmark)} {describe_judge(benchmark) * trusted}"))

show_tabs(
    {
        results.TRANSCRIPTS: lambda: results.transcripts(benchmark, scores),
        "Cells": lambda: results.table(matrix, f"{file_name}-matrix"),
        "Same against Other": lambda: results.same_against_other(same_and_other, file_name),
        "Accuracy": lambda: results.accuracy(held.accuracy, name),
    }
)
