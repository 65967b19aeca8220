"""How much of a text is written in a given language."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby

from lingua import Language, LanguageDetector, LanguageDetectorBuilder

from ..sentences import Span

_DETECTABLE = {language.iso_code_639_1.name.lower(): language for language in Language.all()}
_HAN = "\u3005\u3400-\u9fff"
_KANA = "\u3040-\u30fa\u30fc-\u30ff"
# Indic and Thai vowel signs are not `\w`, so those blocks are named.
_LETTER = rf"(?:[^\W\d_{_HAN}{_KANA}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0e4e])"
_WORD = re.compile(rf"[{_HAN}{_KANA}]+|{_LETTER}+(?:['\u2019]{_LETTER}+)?")
_ONLY_HAN = re.compile(f"[{_HAN}]+")
# A times sign or a variable is part of an equation, not a word.
_SYMBOL = re.compile(r"(?<![^\W\d])(?:x|[a-zA-Z](?=\s*[=+*/]))(?![^\W\d])|\\[a-z]+")

# In nats: the evidence it takes to change language, and the most that one word can give.
SWITCH_COST = 2.0
WORD_LIMIT = 5.0


def language_share(
    text: str, language: str, in_play: Sequence[str]
) -> tuple[float | None, list[Span]]:
    """The share of a text's letters that are in `language`, and the spans that are not.

    Each word is scored against the languages in play, English, Chinese and Japanese, and takes its
    language from the likeliest sequence, so that a name or a shared word follows its neighbours.
    Digits and equations count for nothing. With no words or no detector, the share is None.
    """
    words = list(_WORD.finditer(_SYMBOL.sub(lambda symbol: " " * len(symbol[0]), text)))
    if not words or language not in _DETECTABLE:
        return None, []
    # English alone would have nothing to be told from.
    rivals = {*in_play, "en"} & _DETECTABLE.keys() - {language} or {"fr"}
    codes = (language, *sorted({*rivals, "zh", "ja"} - {language}))
    chosen = _likeliest_sequence([_word_costs(word[0].lower(), codes) for word in words])
    spans, strayed = [], 0
    for left, group in groupby(zip(words, chosen, strict=True), key=lambda pair: pair[1] > 0):
        if left:
            run = [word for word, _ in group]
            spans.append((run[0].start(), run[-1].end()))
            strayed += sum(len(word[0]) for word in run)
    return 1 - strayed / sum(len(word[0]) for word in words), spans


@cache
def _detector(codes: frozenset[str]) -> LanguageDetector:
    return LanguageDetectorBuilder.from_languages(*(_DETECTABLE[code] for code in codes)).build()


@lru_cache(maxsize=100_000)
def _word_costs(word: str, codes: tuple[str, ...]) -> list[float]:
    if _ONLY_HAN.fullmatch(word):
        # Both languages use these characters, but Japanese seldom goes far without kana.
        costs = {"zh": 0, "ja": min(0.7 * max(len(word) - 2, 0), WORD_LIMIT)}
        return [costs.get(code, WORD_LIMIT) for code in codes]
    found = _detector(frozenset(codes)).compute_language_confidence_values(word)
    confidence = {value.language: value.value for value in found}
    if len(word) > 1 and not any(confidence.values()):
        # None of the languages uses its script, so it is at least not in the expected one.
        return [WORD_LIMIT, *[0] * (len(codes) - 1)]
    floor = math.exp(-WORD_LIMIT)
    return [-math.log(max(confidence[_DETECTABLE[code]], floor)) for code in codes]


def _likeliest_sequence(costs: list[list[float]]) -> list[int]:
    """Viterbi. A text starts in language 0, the expected one, unless it pays to change."""
    routes: list[tuple[float, list[int]]] = [
        (SWITCH_COST * bool(n), []) for n in range(len(costs[0]))
    ]
    for word in costs:
        best_cost, best_route = min(routes)
        routes = [
            (cost + word[n], [*route, n])
            for n, staying in enumerate(routes)
            for cost, route in [min(staying, (best_cost + SWITCH_COST, best_route))]
        ]
    return min(routes)[1]
