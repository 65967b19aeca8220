"""A study as people have corrected it."""

from collections import defaultdict
from typing import Any

import pandas as pd

from ..culture.studies import Study, load_study
from ..store.cache import digest
from ..store.workspace import Workspace
from ..terms import term_key
from .merges import load_merges, merged_keys
from .verdicts import Span, Verdict, deciding, load_verdicts

# One text's rows of `Study.mentions`, by start and end.
Mentions = dict[tuple[int, int], dict[Any, Any]]


def validation_version(workspace: Workspace) -> str:
    """Changes whenever a verdict is logged or a merge changes."""
    with workspace.transaction():
        return digest(workspace.rows("SELECT count(*) FROM verdicts"), load_merges(workspace))


def corrected_study(workspace: Workspace, name: str, validated: bool = False) -> Study:
    """A stored study with its merged spellings, and if `validated` with its verdicts too."""
    study = load_study(workspace, name)
    return apply_merges(workspace, validated_study(workspace, study) if validated else study)


def apply_merges(workspace: Workspace, study: Study) -> Study:
    merges = merged_keys(workspace)
    if not merges or study.mentions.empty:
        return study
    terms = study.mentions["term"]
    return Study(study.records, study.mentions.assign(term=terms.map(merges).fillna(terms)))


def validated_study(workspace: Workspace, study: Study) -> Study:
    """Rejected spans and terms are dropped, and fixed and added spans put in, with NaN scores.

    What is unjudged or in dispute stays as extracted. The narrower verdict wins: a mention's over
    its passage's, and either over its term's.
    """
    rejected_terms = set()
    by_text = defaultdict(list)
    for votes in deciding(load_verdicts(workspace)).values():
        if votes[0].kind != "term":
            by_text[votes[0].text_hash].append(votes)
        elif all(vote.verdict == "not_csi" for vote in votes):
            rejected_terms.add(term_key(votes[0].surface))

    records = study.records
    judged = records[records["analysed"].astype(bool) & records["text_hash"].isin(list(by_text))]
    touched = study.mentions["record"].isin(judged["record"])
    by_record: dict[int, Mentions] = defaultdict(dict)
    for row in study.mentions[touched].to_dict("records"):
        by_record[row["record"]][row["start"], row["end"]] = row

    rows = []
    for number, text_hash in zip(judged["record"], judged["text_hash"], strict=True):
        mentions = by_record[number]
        for votes in sorted(by_text[text_hash], key=lambda votes: votes[0].kind == "mention"):
            (_apply_review if votes[0].kind == "mention" else _apply_marks)(mentions, votes)
        rows += [
            row | {"record": number}
            for _, row in sorted(mentions.items())
            if row.get("confirmed") or row["term"] not in rejected_terms
        ]
    kept = study.mentions[~touched & ~study.mentions["term"].isin(rejected_terms)]
    corrected = pd.DataFrame(rows, columns=study.mentions.columns)
    if rows:
        kept = pd.concat([kept, corrected.astype(kept.dtypes)]).sort_values("record", kind="stable")
    return Study(records, kept.reset_index(drop=True))


def _apply_marks(mentions: Mentions, votes: list[Verdict]) -> None:
    passage = votes[0]
    marked = [{(span.start, span.end): span for span in vote.spans} for vote in votes]
    for start, end in set(mentions).difference(*marked):
        if passage.start <= start and end <= passage.end:
            del mentions[start, end]
    for place in set(marked[0]).intersection(*marked):
        row = _confirm(mentions, passage, marked[0][place])
        if len({spans[place].category for spans in marked}) == 1:
            row["category"] = marked[0][place].category


def _apply_review(mentions: Mentions, votes: list[Verdict]) -> None:
    if len({vote.verdict for vote in votes}) > 1:
        return
    first = votes[0]
    fixes = {span for vote in votes for span in vote.spans}
    if first.verdict == "correct":
        span = Span(start=first.start, end=first.end, category=first.category or "concept")
        _confirm(mentions, first, span)
    elif first.verdict == "not_csi":
        mentions.pop((first.start, first.end), None)
    elif len(fixes) == 1:
        mentions.pop((first.start, first.end), None)
        _confirm(mentions, next(vote for vote in votes if vote.spans), fixes.pop())


def _confirm(mentions: Mentions, verdict: Verdict, span: Span) -> dict[str, Any]:
    """Make sure that a span is a mention, in place of any that it overlaps."""
    place = (span.start, span.end)
    if place not in mentions:
        for start, end in list(mentions):
            if start < span.end and span.start < end:
                del mentions[start, end]
        surface = verdict.cut(*place)
        mentions[place] = span.model_dump() | {"surface": surface, "term": term_key(surface)}
    mentions[place]["confirmed"] = True
    return mentions[place]
