"""A report's sections on a study, and on several side by side."""

from collections.abc import Sequence

import pandas as pd

from ..culture.comparisons import ALPHA
from ..culture.metrics import ABLATION
from ..records import SOURCE, Profile
from ..store.workspace import Workspace
from . import vocabulary_charts as charts
from .comparison import COMPARED, compare_studies, comparison_warnings, sample_warning
from .document import Blocks, Figure, Heading, Note, Table, p_values
from .findings import findings
from .vocabulary import Figures, caveats, readable, readable_tests

HEAPS = "Unique terms against words read, on log axes. A flatter line recycles its terms more."


def study(workspace: Workspace, name: str, figures: Figures, validated: bool) -> Blocks:
    table = figures.table
    yield Heading(f"Study: {name}", 2)
    yield " ".join(findings(figures))
    if not figures.heaps.empty:
        yield from _clear_differences(figures.tests.dropna(subset="p_holm"))
    items = "as annotators' verdicts correct them" if validated else "as they were extracted"
    yield f"The figures are in the {figures.profile} profile, and count the items {items}."
    yield from map(Note, sample_warning(workspace, name) + caveats(table))
    yield Table("What was analysed.", readable(table, ["stories", "words", "mentions", "unique"]))
    if not figures.heaps.empty:
        yield from _growth(figures)
        yield from _repetition(figures)
        yield from _cliche(table)
        yield from _tests(figures.tests)
        yield from _traditions(figures)


def comparison(
    workspace: Workspace, names: Sequence[str], profile: Profile, validated: bool
) -> Blocks:
    figures = compare_studies(workspace, names, profile, validated)
    yield Heading("The studies side by side", 2)
    yield "The studies are not paired story by story, so these are intervals and no tests."
    yield from map(Note, comparison_warnings(workspace, names, profile))
    if not figures.heaps.empty:
        chart = charts.bar_chart(figures.table, "unique_equal")
        yield Figure(f"Unique terms in {_volume(figures.table)}.", chart)
    yield Table("Each condition of each study.", readable(figures.table, COMPARED))
    yield from _traditions(figures)


def _clear_differences(tests: pd.DataFrame) -> Blocks:
    if tests.empty:
        return
    clear = readable_tests(tests[tests["p_holm"] < ALPHA])
    found = "; ".join(
        f"{test['Measure']} is {'lower' if test['Forced'] < test['Unconstrained'] else 'higher'} "
        f"in {test['Condition']}"
        for test in clear.to_dict("records")
    )
    yield (
        f"Of {len(tests)} paired tests of forced against unconstrained rewrites, "
        f"{len(clear) or 'none'} found a clear difference{f': {found}' if found else ''}."
    )


def _volume(table: pd.DataFrame) -> str:
    return f"{table['equal_words'].iloc[0]:,} words"


def _growth(figures: Figures) -> Blocks:
    yield Heading("How the vocabulary grows")
    yield Figure(HEAPS, charts.heaps_chart(figures))
    yield Table(
        f"Growth. β is 1 when terms keep pace with the text and 0 when they stop. Equal volume is "
        f"{_volume(figures.table)}. The projection is to 10,000 stories, if the law held that far.",
        readable(figures.table, ["beta", "unique_equal", "projected", "chao2"]),
    )


def _repetition(figures: Figures) -> Blocks:
    yield Heading("How often terms repeat")
    yield Figure(
        "The share of a story's terms that no earlier story used.", charts.novelty_chart(figures)
    )
    yield Figure(
        "The share of all mentions that the k commonest terms hold.",
        charts.concentration_chart(figures),
    )
    top = figures.concentration.query("k <= 5").groupby("series")["term"].agg(", ".join)
    table = figures.table.assign(commonest=figures.table["series"].map(top))
    yield Table("Novelty and concentration.", readable(table, ["cnr", "cr5", "commonest"]))


def _cliche(table: pd.DataFrame) -> Blocks:
    yield Heading("How clichéd and how fitting the items are")
    if table["csai"].notna().any():
        caption = "CSAI against congruence. A high CSAI is frequent, well-fitting cliché."
        yield Figure(caption, charts.csai_chart(table, "csai"))
    else:
        yield "No item of this study has scores, so only their frequency is known."
    yield Table(
        "Frequency (F), density (D), congruence (C) and their product.",
        readable(table, ["f", "d", "c", "csai"]),
    )
    adapted = table[(table["condition"] != SOURCE) & table["csai_norm"].notna()]
    if not adapted.empty:
        caption = "CSAI built a factor at a time, as multiples of the same stories' sources."
        yield Figure(caption, charts.ablation_chart(adapted))
        yield Table("The ablation.", readable(adapted, ABLATION))


def _tests(tests: pd.DataFrame) -> Blocks:
    if not tests.empty:
        yield Heading("Does naming a culture matter?")
        yield Table(
            "Forced against unconstrained rewrites of the same stories. Holm's p allows for every "
            "row of this table.",
            readable_tests(tests).assign(
                **{"p": p_values(tests["p"]), "p (Holm)": p_values(tests["p_holm"])}
            ),
        )


def _traditions(figures: Figures) -> Blocks:
    if figures.traditions.empty:
        return
    yield Heading("Against tales of the same culture")
    yield (
        "A collection spans many cultures and a forced rewrite one, which alone lowers β. Here the "
        "source rows hold only the tales of the forced culture's tradition."
    )
    for culture, rows in figures.traditions.groupby("culture", sort=False):
        caption = f"{str(culture).title()} tales and rewrites. Equal volume is {_volume(rows)}."
        few = "".join(f" Rows without brackets: {note}" for note in rows["note"].dropna().unique())
        yield Table(caption + few, readable(rows, COMPARED))
