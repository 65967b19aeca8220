"""Text in each language: a part for finding neurons, and a part held out for testing them."""

import json
import random
import re
from typing import BinaryIO, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from ..corpora import public
from ..corpora.files import decode
from ..errors import LorelensError
from ..paths import DATA
from ..records import text_hash
from ..store.texts import load_texts, save_texts
from ..store.workspace import Workspace
from .languages import Languages, language_name
from .masks import NeuronSet

TextKind = Literal["sample", "ntrex", "own"]

# The languages that ship, in the order of the LAPE authors' files.
LANGUAGES = ("en", "zh", "fr", "es", "vi", "id", "ja")
CREDITS = {
    "sample": "Lorelens's model-written parallel text",
    "ntrex": "NTREX-128 (Federmann, Kocmi and Xin, 2022; CC BY-SA 4.0)",
    "own": "the user's own text",
}
HELD_OUT_ONE_IN = 5
BLOCK_LINES = 4
# Ample for any tokenizer and encoding, with the held-out part.
BYTES_PER_TOKEN = 32
LEAST_BYTES_KEPT = 2**20

_LINE = re.compile(r".{1,600}(?:\s|$)|.{1,600}")


class Split(NamedTuple):
    """Blocks of a few consecutive lines, shuffled so that any number of them spans many topics."""

    finding: list[str]
    held_out: list[str]


class Texts(BaseModel):
    """Where each language's text comes from."""

    model_config = ConfigDict(frozen=True)

    kind: TextKind = "sample"
    languages: Languages = LANGUAGES
    # For the user's own text: its hash in the store, by language.
    hashes: dict[str, str] = {}

    def split(self, workspace: Workspace, language: str) -> Split:
        """The last fifth of the lines is held out, less any that also come earlier."""
        pieces = (piece.strip() for piece in _LINE.findall(self._read(workspace, language)))
        lines = [piece for piece in pieces if piece]
        cut = len(lines) - len(lines) // HELD_OUT_ONE_IN
        seen = set(lines[:cut])
        unseen = [line for line in lines[cut:] if line not in seen]
        if not unseen:
            raise LorelensError(
                f"The {language_name(language)} text is too short or repetitive to hold a part "
                f"out. Give at least {HELD_OUT_ONE_IN} different lines; a few pages are better."
            )
        return Split(_blocks(lines[:cut]), _blocks(unseen))

    def _read(self, workspace: Workspace, language: str) -> str:
        if self.kind == "ntrex":
            return "\n".join(public.ntrex(workspace, language))
        if self.kind == "sample" and language in LANGUAGES:
            return (DATA / "text" / f"{language}.txt").read_text(encoding="utf-8")
        if self.kind == "own" and (found := load_texts(workspace, [self.hashes.get(language, "")])):
            return found[self.hashes[language]]
        raise LorelensError(
            f"There is no {language_name(language)} in {CREDITS[self.kind]} in this workspace. "
            "Use NTREX, or give a text file for each language."
        )


def _blocks(lines: list[str]) -> list[str]:
    blocks = ["\n".join(lines[at : at + BLOCK_LINES]) for at in range(0, len(lines), BLOCK_LINES)]
    random.Random(0).shuffle(blocks)
    return blocks


def store_own_texts(workspace: Workspace, files: dict[str, BinaryIO], tokens: int) -> Texts:
    """Keep as much of each language's file as `tokens` can need. The rest is never read."""
    limit = max(tokens * BYTES_PER_TOKEN, LEAST_BYTES_KEPT)
    hashes = {}
    for language, file in files.items():
        data = file.read(limit)
        if len(data) == limit and json.detect_encoding(data).startswith("utf-8"):
            # The last character may have been cut in two.
            data = data.rstrip(bytes(range(0x80, 0xC0)))[:-1]
        text = decode(data, f"The {language_name(language)} file")
        save_texts(workspace, [text])
        hashes[language] = text_hash(text)
    return Texts(kind="own", languages=tuple(hashes), hashes=hashes)


def texts_for_testing(neurons: NeuronSet, kind: TextKind | None = None) -> Texts:
    """The user's text if the set came from it, or else the sample text if it has the languages."""
    found_on = Texts.model_validate(neurons.provenance.get("texts", {}))
    built_in = set(neurons.languages) <= set(LANGUAGES)
    kind = kind or ("own" if found_on.hashes else "sample" if built_in else "ntrex")
    return Texts(kind=kind, languages=neurons.languages, hashes=found_on.hashes)
