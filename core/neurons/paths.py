"""Splitting a reply into the experts' paths, and what can be measured on them without a judge."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from ..models.engine import Finish, Reply
from ..sentences import Span
from .arithmetic import Equation, check_equations, find_numbers
from .detection import language_share
from .languages import language_codes, language_name
from .prompt import Prompt

# Greedy decoding that says the same thing four times running has stopped getting anywhere.
LOOP = r"(?s:(?P<loop>.{12,160}?)(?P=loop){3})"
_FINAL = ""


class ReasoningPath(BaseModel):
    """One expert's reasoning. Offsets count in the text of the whole reply."""

    language: str
    # Empty if the expert never spoke; several if they spoke several times.
    spans: list[Span] = []
    text: str = ""
    language_share: float | None = None
    strayed: list[Span] = []
    equations: list[Equation] = []
    # The last number in a finished path.
    answer: float | None = None
    # From 1 to 5, where a judge has read the path.
    soundness: int | None = None
    correctness: int | None = None

    @property
    def equations_holding(self) -> float | None:
        holding = [equation.holds for equation in self.equations]
        return sum(holding) / len(holding) if holding else None


class Arm(BaseModel):
    """One reply, under one mask, with its measures."""

    name: str
    text: str = ""
    tokens: int = 0
    paths: list[ReasoningPath]
    answer: float | None = None
    # None while it is being written, and if it was stopped.
    finish: Finish | None = None
    looping: bool = False
    neurons: int = 0
    # The first token that is not the baseline's: its number, from 1, and its place in `text`.
    departure: int | None = None
    departure_span: Span | None = None
    earlier_rounds: list[str] = []

    @property
    def cut_off(self) -> bool:
        return self.looping or self.finish == "length"


class PathReader:
    def __init__(self, prompt: Prompt, languages: Sequence[str]) -> None:
        self.languages = languages
        # Any language's label ends the path before it, even one that was not asked for.
        self._codes = {language_name(code).lower(): code for code in language_codes()}
        self._codes |= {
            label.lower(): code for code, labels in prompt.other_labels.items() for label in labels
        }
        names = "|".join(map(re.escape, self._codes))
        self._codes[prompt.final_label.lower()] = _FINAL
        final = rf"[*_#]* ?{re.escape(prompt.final_label)}[*_ ]*[:：]"
        self._label = re.compile(
            rf"(?:^[^\w\n]*(?:\d\W+)?(?:expert[^:\n]{{0,12}}?)?|(?<=[.。!?]) ?)(?P<name>{names})"
            rf"(?: expert)?[)\]*_ ]*[:：][*_]*|{final}",
            re.IGNORECASE | re.MULTILINE,
        )
        self.stop = rf"(?i:{final})\D{{0,80}}\d[^\n]*\n|{LOOP}"

    def read(self, name: str, reply: Reply) -> Arm:
        text = reply.text if reply.finish else self._without_half_a_label(reply.text)
        looping = bool(reply.finish and re.search(LOOP, text))
        whole = (reply.finish == "stop" and not looping) or text.endswith("\n")
        # What reaches the end of an unfinished reply may be half a number.
        settled = len(text) if whole else len(text.rstrip(" .,")) - 1
        spoken = self._split(text)
        finals = [text[start:end] for start, end in spoken.get(_FINAL, []) if end <= settled]
        paths = [self._path(code, text, spoken.get(code, []), settled) for code in self.languages]
        ended = reply.finish == "stop" and not looping
        return Arm(
            name=name,
            text=reply.text,
            tokens=reply.tokens,
            paths=paths,
            answer=_final_answer(finals[-1]) if finals else _last_word(paths) if ended else None,
            finish=reply.finish,
            looping=looping,
        )

    def _without_half_a_label(self, text: str) -> str:
        line = text.rpartition("\n")[2]
        if any(label.startswith(line.lower()) for label in self._codes):
            return text.removesuffix(line)
        return text

    def _split(self, text: str) -> dict[str, list[Span]]:
        labels = list(self._label.finditer(text))
        ends = [label.start() for label in labels[1:]] + [len(text)]
        spoken: dict[str, list[Span]] = {}
        for label, end in zip(labels, ends, strict=False):
            said = text[label.end() : end]
            speaker = self._codes.get(label["name"].lower(), "?") if label["name"] else _FINAL
            if said.strip():
                span = (end - len(said.lstrip()), label.end() + len(said.rstrip()))
                spoken.setdefault(speaker, []).append(span)
        return spoken

    def _path(self, language: str, text: str, spans: list[Span], settled: int) -> ReasoningPath:
        if not spans:
            return ReasoningPath(language=language)
        # Blanking the rest keeps the offsets.
        own = ""
        for start, end in spans:
            own += "\n" * (start - len(own)) + text[start:end]
        share, strayed = language_share(own, language, self.languages)
        numbers = find_numbers(own) if spans[-1][1] <= settled else []
        return ReasoningPath(
            language=language,
            spans=spans,
            text="\n".join(text[start:end] for start, end in spans),
            language_share=share,
            strayed=strayed,
            equations=[equation for equation in check_equations(own) if equation.end <= settled],
            answer=numbers[-1] if numbers else None,
        )


def _last_word(paths: list[ReasoningPath]) -> float | None:
    """Small models often end on the last expert's conclusion, and leave out the final line."""
    if not all(path.spans for path in paths):
        return None
    last = max(paths, key=lambda path: path.spans[-1])
    return None if last.text.endswith(("?", "\uff1f")) else last.answer


def _final_answer(said: str) -> float | None:
    """The first number, or the result if the answer is given as an equation."""
    said = re.sub(r"\{,\}|\\,", ",", said)  # LaTeX's marks between thousands.
    numbers = find_numbers(re.split("[=＝]", said.partition("\n")[0])[-1]) or find_numbers(said)
    return numbers[0] if numbers else None


def first_departure(reply: Reply, baseline: Reply) -> tuple[int, Span] | None:
    """The first token that is not the baseline's, once both replies have got that far."""
    pairs = enumerate(zip(reply.token_ids, baseline.token_ids, strict=False))
    index = next((index for index, (own, other) in pairs if own != other), None)
    if index is None:
        shorter = min(reply, baseline, key=lambda one: len(one.token_ids))
        if not shorter.finish or reply.token_ids == baseline.token_ids:
            return None
        index = len(shorter.token_ids)
    starts = [*reply.token_starts[index:], len(reply.text)]
    # A token can be part of a character, and then shares its start with the next.
    end = next((start for start in starts if start > starts[0]), starts[0])
    return index + 1, (starts[0], end)
