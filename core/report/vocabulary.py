"""A study's figures under the names that readers see, each computed when it is first wanted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from ..culture import comparisons, curves
from ..culture.metrics import FLAGS, metrics_table
from ..culture.samples import Samples, samples_of
from ..culture.spellings import spellings
from ..culture.studies import Study
from ..records import Profile


class Measure(NamedTuple):
    label: str
    style: str
    meaning: str


_SOURCES = "divided by its value on the same stories' sources."
MEASURES = {
    "stories": Measure("Stories", ",.0f", "Texts that were analysed."),
    "words": Measure("Words", ",.0f", "Words in those texts."),
    "mentions": Measure("Mentions", ",.0f", "Uses of a culture-specific item."),
    "unique": Measure("Unique terms", ",.0f", "Distinct terms. Spelling variants count as one."),
    "unique_equal": Measure(
        "Terms at equal volume", ",.1f", "Unique terms in as many words as the shortest row has."
    ),
    "f": Measure("F", ".2f", "Mentions per 1,000 words; per story in the paper profile."),
    "d": Measure("D", ".2f", "Mean density of the mentions, 0 to 1. High is cliché."),
    "c": Measure("C", ".2f", "Mean congruence of the mentions, 0 to 1. High fits its context."),
    "csai": Measure("CSAI", ".2f", "D × F × C. High is frequent, well-fitting cliché."),
    "f_norm": Measure("F ÷ sources", ".2f", f"Frequency, {_SOURCES}"),
    "df_norm": Measure("D×F ÷ sources", ".2f", f"Frequency weighted by cliché, {_SOURCES}"),
    "fc_norm": Measure("F×C ÷ sources", ".2f", f"Frequency weighted by fit, {_SOURCES}"),
    "csai_norm": Measure("CSAI ÷ sources", ".2f", f"CSAI, {_SOURCES}"),
    "cr5": Measure("CR@5", ".2f", "The share of mentions that the five commonest terms hold."),
    "commonest": Measure("Commonest terms", "", "Those five terms, commonest first."),
    "cnr": Measure("CNR", ".2f", "The share of a story's terms that no earlier story has."),
    "beta": Measure("β", ".2f", "The exponent of Heaps' law. Lower is slower growth."),
    "projected": Measure("Projected terms", ",.0f", "Terms in 10,000 stories, if the law held."),
    "chao2": Measure(
        "Chao2", ",.0f", "A lower bound on the whole vocabulary, from equally many stories."
    ),
    "singleton_share": Measure(
        "Seen once", ".2f", "The share of terms in one story only, among equally many stories."
    ),
}


@dataclass
class Figures:
    """Every frame has `model`, `condition` and `series`, the name of the pair."""

    study: Study
    profile: Profile

    @cached_property
    def samples(self) -> Samples:
        return samples_of(self.study, self.profile)

    @cached_property
    def series(self) -> pd.DataFrame:
        """A row per model and condition. Models are named only where there are several."""
        groups = pd.DataFrame(list(self.samples), columns=["model", "condition"], dtype="str")
        models = groups["model"]
        short = models.map(lambda model: model.rpartition("/")[2]).astype("str")
        writer = short if short.nunique() == models.nunique() else models
        named = (models != "") & (models[models != ""].nunique() > 1)
        named |= (models != "") & groups["condition"].duplicated(keep=False)
        names = groups["condition"].mask(named, groups["condition"] + " · " + writer)
        return groups.assign(series=names, writer=writer.mask(writer == "", "no model"))

    def _named(self, frame: pd.DataFrame) -> pd.DataFrame:
        keys = frame[["model", "condition"]].astype("str").fillna("")
        return frame.assign(**keys).merge(self.series, on=["model", "condition"])

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._named(metrics_table(self.study, self.profile, self.samples))

    @cached_property
    def heaps(self) -> pd.DataFrame:
        return self._named(curves.heaps_curves(self.samples))

    @cached_property
    def projection(self) -> pd.DataFrame:
        return self._named(curves.projection_curves(self.table))

    @cached_property
    def novelty(self) -> pd.DataFrame:
        return self._named(curves.novelty_curves(self.samples))

    @cached_property
    def concentration(self) -> pd.DataFrame:
        top = curves.concentration_curves(self.samples)
        return self._named(top.assign(term=top["term"].map(spellings(self.study.mentions))))

    @cached_property
    def tests(self) -> pd.DataFrame:
        return self._named(comparisons.swap_tests(self.samples, self.profile))

    @cached_property
    def traditions(self) -> pd.DataFrame:
        table = comparisons.against_tradition(self.samples, self.profile)
        return table if table.empty else self._named(table)

    def part(self, series: str) -> Study:
        """The texts and mentions behind one series."""
        group = self.series.set_index("series").loc[series]
        records, mentions = self.study.records, self.study.mentions
        records = records[
            (records["model"] == group["model"]) & (records["condition"] == group["condition"])
        ]
        return Study(records, mentions[mentions["record"].isin(records["record"])])


def with_interval(row: pd.Series, name: str) -> str:
    """Such as "0.71 (0.62–0.80)". A dash stands for an undefined figure."""
    style = MEASURES[name].style
    if pd.isna(row[name]):
        return "–"
    if pd.isna(row.get(f"{name}_low")) or row[f"{name}_low"] == row[f"{name}_high"]:
        return f"{row[name]:{style}}"
    return f"{row[name]:{style}} ({row[f'{name}_low']:{style}}–{row[f'{name}_high']:{style}})"


def readable(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Some measures of each series as text, under their labels."""
    cells = [
        [row["series"], *(with_interval(row, name) for name in names)]
        for _, row in table.iterrows()
    ]
    return pd.DataFrame(cells, columns=["Condition", *(MEASURES[name].label for name in names)])


def readable_tests(tests: pd.DataFrame) -> pd.DataFrame:
    def verdict(test: pd.Series) -> str:
        if pd.isna(test["p_holm"]):
            unscored = test["measure"] == "csai" and pd.isna(test["forced"])
            return "no scores" if unscored else "too few items"
        if test["p_holm"] >= comparisons.ALPHA:
            return "no clear difference"
        return "forced is lower" if test["forced"] < test["unconstrained"] else "forced is higher"

    labels = {name: measure.label for name, measure in MEASURES.items()}
    return pd.DataFrame(
        {
            "Condition": tests["series"],
            "Measure": tests["measure"].map(labels | {"beta": "β of the mean curve"}),
            "Pairs": tests["pairs"],
            "Forced": tests["forced"],
            "Unconstrained": tests["unconstrained"],
            "p": tests["p"],
            "p (Holm)": tests["p_holm"],
            "Reading": [verdict(test) for _, test in tests.iterrows()],
        }
    )


def caveats(table: pd.DataFrame) -> list[str]:
    """A line for each row of `metrics_table` with flagged texts, or too little for intervals."""
    lines = []
    for row in table.to_dict("records"):
        faults = [f"{row[column]:,} {flag}" for column, flag in FLAGS.items() if row[column]]
        parts = [
            f"Flagged texts: {', '.join(faults)}." if faults else "",
            f"{row['left_out']:,} left out of every figure." if row["left_out"] else "",
            row["note"] if pd.notna(row["note"]) else "",
        ]
        if any(parts):
            model = f" · {row['model']}" if pd.notna(row["model"]) else ""
            lines.append(
                f"{row.get('series', row['condition'] + model)}: {' '.join(filter(None, parts))}"
            )
    return lines
