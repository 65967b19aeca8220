"""The paper's extractor: a chat model reads each passage and lists its items."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from ..context import Context
from ..models.engine import ModelSpec, Request, without_thinking
from ..records import CATEGORIES, Item, count_words
from ..sentences import Span, sentence_spans
from ..terms import term_key
from .candidates import without_overlaps
from .prompts import fill

CHUNK_WORDS = 250
REPLY_TOKENS = 768


def _object(**properties: Any) -> dict[str, Any]:
    required = list(properties)
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


_ITEM = _object(term={"type": "string", "maxLength": 60}, category={"enum": list(CATEGORIES)})
SCHEMA = _object(items={"type": "array", "items": _ITEM, "maxItems": 30})


@dataclass
class Judgement:
    items: list[Item] = field(default_factory=list)
    # Terms that the model named but the text lacks.
    dropped: list[str] = field(default_factory=list)
    # Passages whose reply was cut off or was not the JSON asked for.
    unread: int = 0


def judge_texts(
    context: Context, spec: ModelSpec, prompt: str, texts: Sequence[str]
) -> list[Judgement]:
    chunks = [
        (number, text[start:end])
        for number, text in enumerate(texts)
        for start, end in _chunks(text)
    ]
    requests = [Request(fill(prompt, chunk), REPLY_TOKENS, schema=SCHEMA) for _, chunk in chunks]
    replies = context.generate(f"Extracting with {spec.name}", spec, requests)
    judgements = [Judgement() for _ in texts]
    named: list[dict[str, str]] = [{} for _ in texts]
    for (number, _), reply in zip(chunks, replies, strict=True):
        listed = _listed(reply.text)
        named[number] |= listed or {}
        judgements[number].unread += listed is None or reply.finish != "stop"
    for text, terms, judgement in zip(texts, named, judgements, strict=True):
        judgement.items, judgement.dropped = locate(text, terms)
    return judgements


def locate(text: str, terms: dict[str, str]) -> tuple[list[Item], list[str]]:
    """Every whole-word mention of the terms (given with their categories), and the terms absent."""
    found, dropped = [], []
    for term, category in terms.items():
        spelling = r"[\s-]+".join(map(re.escape, term.replace("-", " ").split()))
        mentions = [
            Item(term=match[0], start=match.start(), end=match.end(), category=category)
            for match in re.finditer(rf"(?<![^\W_]){spelling}(?:e?s)?(?![^\W_])", text, re.I)
            if spelling and term_key(match[0]) == term_key(term)
        ]
        found += mentions
        dropped += [] if mentions else [term]
    return without_overlaps(sorted(found, key=lambda item: item.start - item.end)), dropped


def _chunks(text: str) -> Iterator[Span]:
    """Whole sentences, about `CHUNK_WORDS` at a time."""
    opening, words = 0, 0
    for start, end in sentence_spans(text):
        words += count_words(text[start:end])
        if words >= CHUNK_WORDS:
            yield opening, end
            opening, words = end, 0
    if words:
        yield opening, len(text)


def _listed(reply: str) -> dict[str, str] | None:
    """The whole items of a reply, even if it was cut off; None if it is not that JSON at all."""
    try:
        return {
            item["term"].strip(): item["category"]
            for item in from_json(without_thinking(reply), allow_partial=True)["items"]
            if "term" in item and item.get("category") in CATEGORIES
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
