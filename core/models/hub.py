"""Finding a model's files, and naming their version, without loading it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import LorelensError, describe_os_error
from ..store.cache import digest

# Settings, vocabularies and safetensors weights: nothing that can hold code.
SAFE_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "*.tiktoken", "model*.safetensors"]
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Checkpoint:
    name: str
    # The Hub commit, or for a folder a hash of its files' sizes and times.
    revision: str
    folder: Path

    def download(self) -> Path:
        """The folder with every file in it. Once it is whole, this needs no network."""
        from huggingface_hub import model_info, snapshot_download

        whole = self.folder / ".lorelens-complete"
        if Path(self.name).expanduser().is_dir() or whole.exists():
            return self.folder
        try:
            # With the Hub out of reach, `snapshot_download` can pass a part off as the whole.
            model_info(self.name, revision=self.revision, timeout=TIMEOUT_SECONDS)
        except Exception as error:  # The Hub client passes on its HTTP library's errors.
            if self._looks_whole():
                return self.folder
            raise _cannot_download(self.name, error) from error
        try:
            snapshot_download(
                self.name,
                revision=self.revision,
                allow_patterns=SAFE_FILES,
                ignore_patterns=["onnx/*", "openvino/*", "original/*", "metal/*"],
            )
        except Exception as error:
            raise _cannot_download(self.name, error) from error
        # A shared cache may be read-only; it is then checked again next time.
        with suppress(OSError):
            whole.touch()
        return self.folder

    def _looks_whole(self) -> bool:
        """Whether a copy that another program cached has a tokenizer and every weights file."""
        names = {file.name for file in self.folder.iterdir()}
        shards = [name for name in names if re.fullmatch(r"model-\d+-of-\d+\.safetensors", name)]
        total = int(re.findall(r"\d+", shards[0])[1]) if shards else -1
        return "tokenizer_config.json" in names and (
            "model.safetensors" in names or len(shards) == total
        )


def _cannot_download(name: str, error: Exception) -> LorelensError:
    return LorelensError(
        f"Cannot download the model {name}: {describe_os_error(error).rstrip('.')}. "
        "Files that arrived whole are kept for the next try."
    )


def find_checkpoint(name: str) -> Checkpoint:
    """A local folder, or the Hub model's revision that is already here, or else its newest."""
    folder = Path(name).expanduser()
    if (folder / "config.json").is_file():
        files = sorted(file for file in folder.iterdir() if file.is_file())
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return Checkpoint(name, digest(stamps), folder)
    if folder.is_absolute() or name.startswith("."):
        raise LorelensError(f"{name} is not a model's folder: it has no config.json.")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, "config.json")
        config = Path(cached if isinstance(cached, str) else hf_hub_download(name, "config.json"))
    except Exception as error:
        cause = describe_os_error(error)
        raise LorelensError(f"Cannot get the model {name} from the Hub: {cause}") from error
    return Checkpoint(name, config.parent.name, config.parent)
