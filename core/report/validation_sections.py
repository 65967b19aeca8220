"""A report's section on how annotators judged a study's items. It names none of them."""

import pandas as pd

from ..store.workspace import Workspace
from ..validation.campaigns import Plan, list_campaigns
from ..validation.estimates import MEASURES
from ..validation.results import campaign_results
from .document import Blocks, Heading, Note, Table, with_intervals

_QUESTIONS = {
    "mention": "Is this mention right?",
    "passage": "Which words are items?",
    "term": "Is this term an item?",
    "cliche": "Is it a cliché?",
    "fits": "Does it fit here?",
}


def study_campaigns(workspace: Workspace, study: str) -> list[Plan]:
    """Those drawn from this study, and not from an earlier one that had its name."""
    strangers = workspace.rows(
        """WITH ours AS (
               FROM records LEFT JOIN mentions USING (study, record) WHERE study = ?)
           SELECT DISTINCT campaign FROM tasks ANTI JOIN ours
           ON tasks.text_hash = ours.text_hash
              AND (kind = 'passage' OR (tasks.start = ours.start AND tasks."end" = ours."end"))""",
        [study],
    )
    plans = list_campaigns(workspace).values()
    return [plan for plan in plans if plan.study == study and (plan.name,) not in strangers]


def validation(workspace: Workspace, study: str) -> Blocks:
    plans = study_campaigns(workspace, study)
    if not plans:
        yield Heading("Validation")
        yield "No campaign was drawn from these items, so their precision is not known."
    for plan in list_campaigns(workspace).values():
        if plan.study == study and plan not in plans:
            yield (
                f"The campaign {plan.name} was drawn from other items under this study's name, "
                "such as an earlier extraction. The Validate page has its results."
            )
    for plan in plans:
        yield from _campaign(plan, campaign_results(workspace, plan.name))


def _campaign(plan: Plan, tables: dict[str, pd.DataFrame]) -> Blocks:
    progress = tables["progress"][tables["progress"]["annotator"].isin(plan.annotators)]
    yield Heading(f"Validation: {plan.name}")
    yield (
        f"A stratified random sample (seed {plan.seed}) was dealt to {len(plan.annotators)} "
        f"annotator{'s' * (len(plan.annotators) > 1)}, with {plan.overlap:.0%} of it going to all. "
        f"{progress['done'].sum():,} of the {progress['total'].sum():,} verdicts are in."
    )
    for kind, strata in tables["strata"].groupby("kind"):
        covered = strata["population"][strata["decided"] > 0].sum() / strata["population"].sum()
        if 0 < covered < 1:
            yield Note(f"Some strata have no verdict: the figures cover {covered:.0%} of {kind}s.")
    for by in ("condition", "category"):
        if len(table := tables[by]) > 1:
            rows = {by.capitalize(): table[by]} | {
                name.capitalize(): with_intervals(
                    table, [name, f"{name}_low", f"{name}_high"], ".2f"
                )
                for name in MEASURES
            }
            yield Table(
                f"The extractor's accuracy on exact spans by {by}, weighted to the whole study.",
                pd.DataFrame(rows).assign(Reviewed=table["reviewed"], Marked=table["marked"]),
            )
    if len(alpha := tables["alpha"]):
        rows = {
            "Question": alpha["question"].map(_QUESTIONS),
            "Krippendorff's α": with_intervals(alpha, ["alpha", "low", "high"], ".2f"),
            "Shared items": alpha["items"],
        }
        yield Table("Agreement between annotators. 1 is full, and 0 is chance.", pd.DataFrame(rows))
    if len(scores := tables["scores"].dropna(subset="auc")):
        yield Table(
            "The chance that an item rated a cliché (density) or fitting (congruence) outscores "
            "one that was not. 0.5 is chance.",
            scores[["score", "profile", "yes", "no"]]
            .rename(columns=str.capitalize)
            .assign(AUC=with_intervals(scores, ["auc", "low", "high"], ".2f")),
        )
