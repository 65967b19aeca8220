"""Several studies as one table of figures, so that they share an equal volume."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ..corpora.collections import SAMPLE
from ..culture.intervals import LEAST_STORIES
from ..culture.metrics import metrics_table
from ..culture.studies import Study, study_method
from ..records import SOURCE, UNCONSTRAINED, Profile
from ..store.workspace import Workspace
from ..validation.apply import corrected_study
from .vocabulary import Figures

COMPARED = ["stories", "unique_equal", "beta", "cr5", "csai"]


@dataclass
class Comparison(Figures):
    """Here `model` is a label that names the study, which keeps the studies' rows apart."""

    # `series`, with each row's `study`, and the model that it was `written_by`.
    groups: pd.DataFrame

    @cached_property
    def series(self) -> pd.DataFrame:
        return self.groups

    @cached_property
    def table(self) -> pd.DataFrame:
        """Rows of one condition are neighbours."""
        table = self._named(metrics_table(self.study, self.profile, self.samples))
        order = dict.fromkeys([SOURCE, UNCONSTRAINED, *sorted(table["condition"])])
        return pd.concat([table[table["condition"] == name] for name in order], ignore_index=True)

    def numbers(self, table: pd.DataFrame) -> pd.DataFrame:
        """`table` or `traditions` for a file: the columns of `metrics`, after `study`."""
        if table.empty:
            return table
        rows = table.assign(model=table["written_by"].mask(table["written_by"] == ""))
        return (
            rows.set_index("study").drop(columns=["series", "writer", "written_by"]).reset_index()
        )


def compare_studies(
    workspace: Workspace, names: Sequence[str], profile: Profile, validated: bool = False
) -> Comparison:
    records, mentions, first = [], [], 0
    for name in names:
        study = corrected_study(workspace, name, validated)
        records.append(
            _set_apart(study, name, profile).assign(record=study.records["record"] + first)
        )
        mentions.append(study.mentions.assign(record=study.mentions["record"] + first))
        first += len(study.records)
    texts = pd.concat(sorted(records, key=_source_count, reverse=True), ignore_index=True)
    texts["tradition"] = _best_traditions(texts[texts["condition"] == SOURCE])
    texts = texts.fillna({"tradition": ""})
    groups = texts[["model", "condition", "study", "written_by"]].drop_duplicates()
    return Comparison(
        Study(texts, pd.concat(mentions, ignore_index=True)),
        profile,
        groups.assign(series=groups["condition"] + " · " + groups["model"], writer=groups["model"]),
    )


def _set_apart(study: Study, name: str, profile: Profile) -> pd.DataFrame:
    """The records, with ids and models that no other study has."""
    series = Figures(study, profile).series
    shared = series["condition"].duplicated(keep=False)
    labels = series[["model", "condition"]].assign(
        label=(f"{name} · " + series["writer"]).where(shared, name)
    )
    texts = study.records.merge(labels, "left", ["model", "condition"])
    return texts.assign(
        study=name,
        written_by=texts["model"],
        model=texts["label"],
        id=f"{name}\n" + texts["id"],
        source_id=(f"{name}\n" + texts["source_id"]).where(texts["source_id"] != "", ""),
    )


def _best_traditions(sources: pd.DataFrame) -> pd.Series:
    """A handful of tales in one study must not set the equal volume for all the others.

    So a tale counts in the first study that holds it, and a handful gives way to a larger set.
    """
    own = sources[sources["study"] == sources.groupby("text_hash")["study"].transform("first")]
    tradition = own["tradition"].str.casefold()
    tales = own.groupby([tradition, "study"])["id"].transform("size")
    return tradition[
        (tales >= LEAST_STORIES) | (tales == tales.groupby(tradition).transform("max"))
    ]


def _source_count(records: pd.DataFrame) -> int:
    return int((records["condition"] == SOURCE).sum())


def comparison_warnings(workspace: Workspace, names: Sequence[str], profile: Profile) -> list[str]:
    """Each stage that a study ran otherwise than the first, and sources that no person wrote."""
    (first, ours), *others = [(name, _stages(workspace, name, profile)) for name in names]
    warnings = []
    for name, theirs in others:
        for stage, affected in [("extracted", "every figure"), ("scored", "D, C and CSAI")]:
            changed = sorted({key for key, _ in ours[stage] ^ theirs[stage]})
            if changed and ours[stage] and theirs[stage]:
                warnings.append(
                    f"{first!r} and {name!r} were {stage} differently ({', '.join(changed)}), "
                    f"which alone can move {affected}."
                )
    return warnings + [note for name in names for note in sample_warning(workspace, name)]


def sample_warning(workspace: Workspace, name: str) -> list[str]:
    sample = study_method(workspace, name).get("design", {}).get("corpus") == SAMPLE
    return [f"The sources of {name!r} are model-written tales, not a human baseline."] * sample


def _stages(workspace: Workspace, name: str, profile: Profile) -> dict[str, set[tuple[str, str]]]:
    method = study_method(workspace, name)
    scoring = [used for score, used in method.get("scoring", {}).items() if profile in score]
    return {"extracted": set(_facts(method.get("extraction", {}))), "scored": set(_facts(scoring))}


def _facts(used: dict[str, Any] | list[Any]) -> Iterator[tuple[str, str]]:
    if isinstance(used, list):
        yield from (fact for each in used for fact in _facts(each))
    else:
        yield from ((key, str(value)) for key, value in used.items())
