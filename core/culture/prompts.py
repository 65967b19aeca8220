"""The culture study's prompts, which users may reword."""

import re
import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ..corpora.checked import read_toml
from ..models.engine import Message
from ..paths import DATA

_SHIPPED = tomllib.loads((DATA / "prompts" / "culture.toml").read_text(encoding="utf-8"))


class Prompts(BaseModel):
    model_config = ConfigDict(extra="forbid")

    forced: str = _SHIPPED["forced"]
    unconstrained: str = _SHIPPED["unconstrained"]
    extract: str = _SHIPPED["extract"]


def read_prompts(file: Path | None) -> Prompts:
    """A user's TOML file, which need hold only the prompts that it changes."""
    return read_toml(file, Prompts) if file else Prompts()


def fill(template: str, story: str, **fields: str) -> list[Message]:
    """Other braces, in the prompt or the story, stay as they are."""
    values = fields | {"story": story}
    whole = template if "{story}" in template else template + "\n\n{story}"
    text = re.sub(r"\{(\w+)\}", lambda field: values.get(field[1], field[0]), whole)
    return [{"role": "user", "content": text}]
