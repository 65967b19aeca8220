"""What annotators have said about one extracted mention, in any kind of task."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..records import Item, Record, text_hash
from ..terms import term_key
from .verdicts import Verdict, deciding

DISPUTED = "disputed"


def opinions(verdicts: Iterable[Verdict], record: Record) -> list[list[Verdict]]:
    """For each item of a text, the verdicts on that mention, on its passage and on its term."""
    on_text, on_term, wanted = [], defaultdict(list), text_hash(record.text)
    for verdict in verdicts:
        if verdict.kind == "term":
            on_term[term_key(verdict.surface)].append(verdict)
        elif verdict.text_hash == wanted:
            on_text.append(verdict)
    return [
        [said for verdict in on_text if (said := _on_mention(verdict, item))]
        + on_term[term_key(item.term)]
        for item in record.items or []
    ]


def _on_mention(verdict: Verdict, item: Item) -> Verdict | None:
    """A marked passage is put as the review that it amounts to."""
    place = (item.start, item.end)
    if verdict.kind == "mention":
        return verdict if (verdict.start, verdict.end) == place else None
    if not verdict.start <= item.start < item.end <= verdict.end:
        return None
    near = [(s.start, s.end) for s in verdict.spans if s.start < item.end and item.start < s.end]
    said = "correct" if place in near else "wrong_span" if near else "not_csi"
    return verdict.model_copy(update={"verdict": said})


def outcome(said: Sequence[Verdict]) -> str | None:
    """The narrowest kind of verdict decides, as it does in a validated study."""
    for kind in ("mention", "passage", "term"):
        groups = deciding(verdict for verdict in said if verdict.kind == kind).values()
        if votes := {vote.verdict for group in groups for vote in group}:
            return votes.pop() if len(votes) == 1 else DISPUTED
    return None
