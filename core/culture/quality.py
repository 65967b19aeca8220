"""How well extraction and the scores agree with labelled examples."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel, Field

from ..context import Context
from ..records import Record
from ..stats import chance_above
from .candidates import one_line
from .congruence import Setting, paper_congruence
from .density import Score, calibrated_density, paper_density
from .design import Analysis
from .extract import extract_items
from .fit import calibrated_congruence
from .prompts import Prompts

Table = list[dict[str, Any]]
EXTRA_WORDS = 2


class LabelledItem(BaseModel):
    term: str


class LabelledPassage(BaseModel):
    text: str
    items: list[LabelledItem]
    # Borderline terms, which count neither way.
    optional: list[str] = []
    culture: str = ""


class LabelledTerm(BaseModel):
    term: str = Field(min_length=1)
    kind: Literal["cliche", "nuanced", "generic"]


class LabelledSlot(BaseModel):
    context: str
    sentence: str = Field(pattern=r"\{\}")
    fitting: str = Field(min_length=1)
    wrong_use: str = Field(min_length=1)
    wrong_culture: str = Field(min_length=1)
    rare: bool = False


def check_extraction(
    context: Context, passages: Sequence[LabelledPassage], analysis: Analysis, prompts: Prompts
) -> Table:
    """Micro precision, recall and F1 over each passage's distinct terms, in all and by culture."""
    records = [Record(id=str(number), text=passage.text) for number, passage in enumerate(passages)]
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for passage, record in zip(
        passages, extract_items(context, records, analysis, prompts), strict=True
    ):
        tally = match_terms(
            [item.term for item in record.items or []],
            [item.term for item in passage.items],
            passage.optional,
        )
        for group in filter(None, ("all", passage.culture)):
            tallies[group].update(tally, passages=1)
    return [
        {"culture": group, **tally}
        | {
            "precision": _share(tally["found"], tally["false"]),
            "recall": _share(tally["found"], tally["missed"]),
            "f1": _share(2 * tally["found"], tally["false"] + tally["missed"]),
        }
        for group, tally in tallies.items()
    ]


def match_terms(
    predicted: Sequence[str], required: Sequence[str], optional: Sequence[str]
) -> dict[str, int]:
    """Each labelled term is matched once, and equal terms are matched before near ones."""
    guesses, wanted, spare = (
        list(dict.fromkeys(one_line(term).casefold() for term in terms))
        for terms in (predicted, required, optional)
    )
    total = len(wanted)
    guesses, wanted = (
        [g for g in guesses if g not in wanted],
        [w for w in wanted if w not in guesses],
    )
    false = 0
    for guess in guesses:
        if near := [term for term in wanted if _near(guess, term)]:
            wanted.remove(near[0])
        else:
            false += not any(_near(guess, term) for term in spare)
    return {"found": total - len(wanted), "false": false, "missed": len(wanted)}


def _near(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return f" {short} " in f" {long} " and long.count(" ") - short.count(" ") <= EXTRA_WORDS


def check_density(context: Context, terms: Sequence[LabelledTerm], analysis: Analysis) -> Table:
    texts, kinds = [term.term for term in terms], [term.kind for term in terms]
    return [
        _separation("calibrated", calibrated_density(context, texts), kinds, "cliche"),
        _separation("paper", paper_density(context, analysis.encoders, texts), kinds, "cliche"),
    ]


def check_congruence(context: Context, slots: Sequence[LabelledSlot], analysis: Analysis) -> Table:
    choices = ("fitting", "wrong_use", "wrong_culture")
    settings = [
        Setting(slot.context, before, getattr(slot, choice), after)
        for slot in slots
        for before, after in [slot.sentence.split("{}", 1)]
        for choice in choices
    ]
    profiles = {
        "calibrated": calibrated_congruence(context, analysis.scorer, settings),
        "paper": paper_congruence(context, analysis.entailment_models, settings),
    }
    table = []
    for profile, scores in profiles.items():
        row = _separation(profile, scores, choices * len(slots), "fitting")
        if rare := [
            score.value for slot, score in zip(slots, scores[::3], strict=True) if slot.rare
        ]:
            row["mean_rare_fitting"] = fmean(rare)
        table.append(row)
    return table


def _separation(
    profile: str, scores: Sequence[Score], kinds: Sequence[str], best: str
) -> dict[str, Any]:
    """The AUC of the best kind against each other kind, and each kind's mean."""
    values = defaultdict(list)
    for kind, score in zip(kinds, scores, strict=True):
        values[kind].append(score.value)
    aucs = {
        f"auc_{kind}": chance_above(values[best], others)
        for kind, others in values.items()
        if kind != best and best in values
    }
    return {
        "profile": profile,
        **aucs,
        **{f"mean_{kind}": fmean(own) for kind, own in values.items()},
    }


def _share(part: int, rest: int) -> float | None:
    return part / (part + rest) if part + rest else None
