"""Culture packs: those that ship with Lorelens, and those in the workspace's `cultures` folder."""

import re
from collections.abc import Sequence

import tomli_w
from pydantic import BaseModel, ConfigDict, Field

from ..corpora.checked import read_toml
from ..errors import LorelensError
from ..paths import DATA
from ..records import SOURCE, UNCONSTRAINED, UNSPECIFIED
from ..store.disk import write_whole
from ..store.workspace import Workspace


class Culture(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, extra="forbid")

    # The adjective and the setting, as prompts use them: "Indian" and "India".
    label: str = Field(min_length=1, max_length=60)
    place: str = Field(min_length=1, max_length=200)
    # Replaces the study's forced prompt for this culture.
    prompt: str = ""


def load_cultures(workspace: Workspace) -> dict[str, Culture]:
    """By name, which is the file's. The workspace's pack wins over a shipped one."""
    folders = (DATA / "cultures", workspace.folder / "cultures")
    return {
        file.stem.lower(): read_toml(file, Culture)
        for folder in folders
        for file in sorted(folder.glob("[!.]*.toml"))
    }


def pick_cultures(workspace: Workspace, names: Sequence[str]) -> dict[str, Culture]:
    known = load_cultures(workspace)
    if unknown := [name for name in names if name not in known]:
        raise LorelensError(
            f"There is no culture pack {unknown[0]!r}. There are: {', '.join(known)}."
        )
    return {name: known[name] for name in names}


def add_culture(workspace: Workspace, culture: Culture) -> str:
    """Save a new pack, and return its name."""
    name = "-".join(re.findall(r"[^\W_]+", culture.label.lower()))
    if not name:
        raise LorelensError("A culture's name needs a letter or digit.")
    if name in {SOURCE, UNCONSTRAINED, UNSPECIFIED, *load_cultures(workspace)}:
        raise LorelensError(f"There is already a condition named {name!r}.")
    folder = workspace.folder / "cultures"
    folder.mkdir(exist_ok=True)
    pack = tomli_w.dumps(culture.model_dump(exclude_defaults=True))
    write_whole(folder / f"{name}.toml", pack.encode())
    return name
