"""When two spellings are one term."""

import re
import unicodedata
from functools import lru_cache

_PLURAL = [
    (r"(wol|el|hal|cal|lea|loa|shea|dwar|scar|hoo|thie)ves$", r"\1f"),
    (r"(kni|wi)ves$", r"\1fe"),
    (r"(?<=\w\w)s+$", ""),
    (r"(?:(?<=[sxo])|(?<=[cs]h))e$", ""),
    (r"(?<=\w\w)s+$", ""),
]
# Romanisations differ mostly in how they write long vowels, doubled consonants and a few endings.
_SPELLING = [
    (r"ee", "i"), (r"oo", "u"), (r"([a-z])\1+", r"\1"), (r"w", "v"),
    (r"(?<=[^aeiou])y(?=[ou]|$)|ie$", "i"), (r"sha$", "sh"),
]  # fmt: skip
# Shorter words differ in too few letters for a likeness to mean anything.
SHORTEST_FOLDED = 4


@lru_cache(maxsize=100_000)
def term_key(surface: str) -> str:
    """What a term's variants in case, accent, spacing, number and romanisation have in common.

    It is for grouping. To name a term, show its commonest spelling. Keys are stored, so a change
    here needs a migration.
    """
    plain = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", surface).casefold())
    words = re.split(r"[\s\-\u2010-\u2015.,_*]+", plain)
    return "".join(map(_fold, words)) or surface


def _fold(word: str) -> str:
    for rules in (_PLURAL, _SPELLING):
        for pattern, replacement in rules if len(word) >= SHORTEST_FOLDED else []:
            word = re.sub(pattern, replacement, word)
    return word
