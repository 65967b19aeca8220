"""A saved benchmark's charts, tables and transcripts."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from core.neurons import effects
from core.neurons.benchmark import Benchmark, load_benchmark
from core.neurons.languages import language_name
from core.report import reasoning_charts as charts
from core.report.board import board_html
from core.report.document import p_values
from core.report.reasoning import headline, show_number

from .board import board_style, whole_replies
from .downloads import download
from .layout import draw, tabulate
from .session import workspace

TRANSCRIPTS = "Transcripts"
LABELS = {
    "relative": "Change, % of baseline",
    "p": st.column_config.TextColumn("p", alignment="right"),
    "p_control": st.column_config.TextColumn("p against control", alignment="right"),
}


@dataclass(frozen=True)
class Held:
    """Shared by all visitors: never change it in place."""

    benchmark: Benchmark
    headline: str
    accuracy: pd.DataFrame


@st.cache_resource(max_entries=4, show_spinner="Testing the differences")
def hold(name: str, version: str) -> Held:
    benchmark = load_benchmark(workspace(), name)
    return Held(benchmark, headline(benchmark), effects.accuracy(benchmark))


@st.cache_data(max_entries=32, show_spinner=False)
def measure_tables(name: str, version: str, measure: str) -> tuple[pd.DataFrame, ...]:
    scores = effects.path_scores(hold(name, version).benchmark, measure)
    return scores, effects.matrix(scores), effects.same_and_other(scores)


def heatmaps(matrix: pd.DataFrame, name: str) -> None:
    titles = {"masked": "Language neurons off", "control": "As many random neurons off"}
    for column, (arm, title) in zip(st.columns(2), titles.items(), strict=True):
        with column.container(gap="xxsmall"):
            st.markdown(f"**{title}**")
            chart, key = charts.change_heatmap(matrix, arm), f"heatmap {arm}"
            draw(chart, f"{name}-{arm}", title, key=key, on_select=partial(_pick_cell, key))


def table(frame: pd.DataFrame, name: str, note: str = "") -> None:
    names = {
        code: language_name(code)
        for code in {*frame["mask"], *frame.get("path", [])} - {effects.ALL}
    }
    names[effects.ALL] = "All masks"
    p_columns = [column for column in ("p", "p_control") if column in frame]
    shown = frame.replace({"mask": names, "path": names})
    shown = shown.assign(**{column: p_values(frame[column]) for column in p_columns})
    tabulate(shown, name, note, frame, ".1f", LABELS)


def same_against_other(frame: pd.DataFrame, name: str) -> None:
    st.markdown(
        "**Same** is the change in the masked language's own path, **Other** the change in the "
        "rest, and **Control** the change in that same path with random neurons off."
    )
    name = f"{name}-same-other"
    draw(charts.same_other_chart(frame), name, "Same, Other and Control for each mask")
    note = "p is from a paired test over questions, and is not corrected for the number of rows."
    table(frame, name, note)


def accuracy(frame: pd.DataFrame, name: str) -> None:
    st.markdown("**Accuracy** is how often the experts' final answer is right, in per cent.")
    name = f"{name}-accuracy"
    draw(charts.accuracy_chart(frame), name, "Accuracy of each arm under each mask")
    table(frame, name, "A missing answer is wrong. p compares an arm with the baseline.")


def transcripts(benchmark: Benchmark, scores: pd.DataFrame) -> None:
    """One cell's questions, from the one that the mask hurt most."""
    plan = benchmark.plan
    st.caption("Click a cell above to read the replies behind it.")
    with st.container(horizontal=True):
        mask = _language_picker("Mask", plan.masked_languages)
        path = _language_picker("Path", list(plan.languages))
        cell = scores[(scores["mask"] == mask) & (scores["path"] == path)].set_index("question")
        changes = (cell["masked"] - cell["baseline"]).sort_values(kind="stable")
        asked = {one.question_id: one for one in benchmark.transcripts if one.mask == mask}
        labels = {
            number: f"{'no pair' if pd.isna(by) else f'{by:+.0f}'} | {asked[number].question}"
            for number, by in zip(changes.index, changes, strict=True)
        }
        number = st.selectbox(
            "Question, from the one that the mask hurt most", labels, format_func=labels.__getitem__
        )
    shown = asked[number]
    st.text(f"{shown.question}\nRight answer: {show_number(shown.expected)}")
    board_style()
    choice = plan.mask.model_copy(update={"languages": (mask,)})
    st.html(board_html(shown.arms, choice, shown.expected))
    with st.expander("Whole replies"):
        whole_replies(shown.arms)
    download("All transcripts", benchmark.transcript_lines, f"{benchmark.name}.jsonl")


def method_note(benchmark: Benchmark) -> str:
    plan = benchmark.plan
    questions = len({one.question_id for one in benchmark.transcripts})
    asked_in = language_name(plan.ask_in) if plan.ask_in else "the masked language"
    band = "layers {} to {}".format(*plan.mask.layers) if plan.mask.layers else "all layers"
    return (
        f"{questions} {plan.dataset} questions, asked in {asked_in}. {plan.model.name}, "
        f"{benchmark.provenance['precision']}, masked in {band}. Brackets and bars are 95% "
        "intervals over questions."
    )


def _language_picker(label: str, codes: list[str]) -> str:
    return st.selectbox(
        label, codes, format_func=language_name, key=label.lower(), bind="query-params", width=160
    )


def _pick_cell(key: str) -> None:
    for cell in st.session_state[key].selection[charts.CELL]:
        st.session_state.update(mask=cell["mask"], path=cell["path"], view=TRANSCRIPTS)
