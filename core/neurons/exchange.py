"""Neuron sets as files: Lorelens's own JSON, and the LAPE authors' `.pth` layout."""

import gzip
import io
import zlib
from collections.abc import Sequence
from pathlib import PurePath

from pydantic import ValidationError

from ..corpora.files import decode
from ..errors import LorelensError, explain
from .languages import language_name
from .masks import NeuronSet
from .texts import LANGUAGES

LARGEST_JSON = 2**29
PTH_SUFFIXES = (".pth", ".pt")


def is_pth(file_name: str, data: bytes) -> bool:
    """By content too, as the authors' script gives its files no suffix."""
    return file_name.lower().endswith(PTH_SUFFIXES) or data.startswith((b"PK", b"\x80"))


def write_json(neurons: NeuronSet, compressed: bool = False) -> bytes:
    data = neurons.model_dump_json().encode()
    return gzip.compress(data, mtime=0) if compressed else data


def read_json(file_name: str, data: bytes) -> NeuronSet:
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_JSON)
        neurons = NeuronSet.model_validate_json(decode(data, file_name))
    except (ValidationError, OSError, EOFError, zlib.error) as error:
        raise LorelensError(f"{file_name} is not a neuron set: {explain(error)}") from error
    for language in neurons.languages:
        language_name(language)
    if neurons.counts and neurons.counts.probabilities.max() > 1:
        raise LorelensError(f"{file_name} counts more activations than tokens.")
    return neurons


def pth_order(neurons: NeuronSet) -> list[str]:
    """The authors' seven languages keep their places, even if empty. Any others follow."""
    return list(dict.fromkeys([*LANGUAGES, *neurons.languages]))


def write_pth(neurons: NeuronSet) -> bytes:
    import torch

    empty = ((),) * neurons.layer_count
    lists = [
        [torch.tensor(layer, dtype=torch.long) for layer in neurons.neurons.get(language, empty)]
        for language in pth_order(neurons)
    ]
    file = io.BytesIO()
    torch.save(lists, file)
    return file.getvalue()


def read_pth(file_name: str, data: bytes, model: str, languages: Sequence[str]) -> NeuronSet:
    """The file names no model, so all that can be checked is that its indices fit this one."""
    from .activations import model_shape

    lists = _index_lists(file_name, data)
    if len(lists) != len(languages) or len(set(map(language_name, languages))) != len(lists):
        raise LorelensError(
            f"{file_name} holds {len(lists)} languages. Name each once, in the file's order, "
            f"instead of {','.join(languages)}."
        )
    layer_count, width = model_shape(model)
    try:
        return NeuronSet(
            name=PurePath(file_name).stem,
            model=model,
            layer_count=layer_count,
            width=width,
            provenance={"imported_from": file_name},
            neurons=dict(zip(languages, lists, strict=True)),
        )
    except ValidationError as error:
        raise LorelensError(f"{file_name} does not fit {model}: {explain(error)}.") from error


def _index_lists(file_name: str, data: bytes) -> list[tuple[tuple[int, ...], ...]]:
    import torch

    try:
        loaded = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise almost anything.
        raise LorelensError(
            f"{file_name} is damaged, or holds more than lists of tensors. It was not loaded."
        ) from error

    def is_indices(layer: object) -> bool:
        return (
            isinstance(layer, torch.Tensor)
            and layer.dim() == 1
            and (layer.dtype in (torch.int32, torch.int64) or not len(layer))
        )

    if not isinstance(loaded, list | tuple) or not all(
        isinstance(layers, list | tuple) and all(map(is_indices, layers)) for layers in loaded
    ):
        raise LorelensError(f"{file_name} is not a [language][layer] list of index tensors.")
    return [tuple(tuple(layer.unique().tolist()) for layer in layers) for layers in loaded]
