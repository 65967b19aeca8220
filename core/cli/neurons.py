"""`lorelens neurons`: find, test and exchange language neurons."""

import argparse
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from ..errors import LorelensError
from ..jobs import neurons as tasks
from ..models.engine import DEFAULT_MODEL, ModelSpec
from ..neurons import exchange, finding
from ..neurons.lape import Thresholds
from ..neurons.lens import DEFAULT_TOKENS as LENS_TOKENS
from ..neurons.masks import MaskChoice, NeuronSet
from ..neurons.perplexity import DEFAULT_TOKENS as PERPLEXITY_TOKENS
from ..neurons.results import Lens, Perplexity
from ..neurons.sets import delete_neuron_set, list_neuron_sets, load_neuron_set, save_neuron_set
from ..neurons.texts import LANGUAGES, Texts, store_own_texts, texts_for_testing
from ..report.neuron_tables import describe_band, language_table, lens_table
from ..store.disk import write_whole
from ..store.workspace import Workspace
from .common import (
    Arguments,
    Commands,
    add_command,
    add_ray_options,
    comma_list,
    layer_band,
    open_context,
    positive,
    print_json,
    print_table,
    warn,
)


def find(arguments: Arguments) -> None:
    """Find a model's language neurons with LAPE, and save them as a set."""
    thresholds = Thresholds(active=arguments.active, assign=arguments.assign, keep=arguments.keep)
    with open_context(arguments) as context:
        texts = _texts(context.workspace, arguments, Texts())
        found = tasks.find(
            context, _spec(arguments), texts, arguments.tokens, thresholds, arguments.name
        )
    _show_saved(arguments, load_neuron_set(context.workspace, *found))


def lens(arguments: Arguments) -> None:
    """Show in which layers the model predicts English while it reads another language."""
    with open_context(arguments) as context:
        texts = _texts(context.workspace, arguments, Texts())
        result = tasks.lens(context, _spec(arguments), texts, arguments.tokens)
    _write_result(arguments, result)
    if arguments.json:
        print_json({"band": result.band, "layers": lens_table(result).to_dict("records")})
    else:
        print_table(lens_table(result).groupby("layer")[["english", "own"]].mean().reset_index())
        print(describe_band(result))


def perplexity(arguments: Arguments) -> None:
    """Masked over unmasked perplexity of held-out text, for each language's mask and control."""
    choice = mask_choice(arguments)
    with open_context(arguments) as context:
        neurons = load_neuron_set(context.workspace, arguments.model, arguments.set)
        texts = _texts(context.workspace, arguments, texts_for_testing(neurons))
        result = tasks.perplexity(
            context, _spec(arguments), neurons.name, texts, arguments.tokens, choice, arguments.seed
        )
    _write_result(arguments, result)
    if arguments.json:
        print_json(result.values())
    else:
        print_table(pd.DataFrame(result.values()).T.reset_index(names="mask"))


def export(arguments: Arguments) -> None:
    """Write a set to a .json or .json.gz file, or to a .pth file in the LAPE authors' layout."""
    neurons = load_neuron_set(Workspace(arguments.workspace), arguments.model, arguments.set)
    if arguments.file.suffix.lower() in exchange.PTH_SUFFIXES:
        write_whole(arguments.file, exchange.write_pth(neurons))
        warn(f"the file's languages are in the order {','.join(exchange.pth_order(neurons))}")
    else:
        write_whole(arguments.file, exchange.write_json(neurons, arguments.file.suffix == ".gz"))


def import_file(arguments: Arguments) -> None:
    """Save a set from an exported file, or from a .pth file in the LAPE authors' layout."""
    file_name, data, model = arguments.file.name, arguments.file.read_bytes(), arguments.model
    if exchange.is_pth(file_name, data):
        neurons = exchange.read_pth(file_name, data, model or DEFAULT_MODEL, arguments.languages)
    else:
        neurons = exchange.read_json(file_name, data)
        if model and model != neurons.model:
            raise LorelensError(f"{file_name} holds neurons of {neurons.model}, not of {model}.")
    _show_saved(arguments, save_neuron_set(Workspace(arguments.workspace), neurons, arguments.name))


def list_sets(arguments: Arguments) -> None:
    """List the neuron sets."""
    table = pd.DataFrame(list_neuron_sets(Workspace(arguments.workspace))).drop(columns="key")
    (print_json if arguments.json else print_table)(table)


def delete(arguments: Arguments) -> None:
    """Delete a saved set."""
    delete_neuron_set(Workspace(arguments.workspace), arguments.model, arguments.set)


def _spec(arguments: Arguments) -> ModelSpec:
    return ModelSpec(name=arguments.model, engine=arguments.engine)


def _texts(workspace: Workspace, arguments: Arguments, default: Texts) -> Texts:
    if not arguments.file:
        kind, languages = arguments.text or default.kind, arguments.languages or default.languages
        return Texts(kind=kind, languages=languages, hashes=default.hashes)
    if arguments.languages or len(dict(arguments.file)) < len(arguments.file):
        raise LorelensError("Give --file once for each language, and leave out --languages.")
    with ExitStack() as opened:
        files = {code: opened.enter_context(path.open("rb")) for code, path in arguments.file}
        return store_own_texts(workspace, files, arguments.tokens)


def _show_saved(arguments: Arguments, neurons: NeuronSet) -> None:
    if arguments.json:
        counts = {language: neurons.count(language) for language in neurons.languages}
        print_json({"model": neurons.model, "name": neurons.name, "neurons": counts})
    else:
        print_table(language_table(neurons))
    warn(f"saved as the set {neurons.name!r} of {neurons.model}")


def _write_result(arguments: Arguments, result: Lens | Perplexity) -> None:
    if arguments.out:
        arguments.out.write_text(result.model_dump_json() + "\n", encoding="utf-8")


def _language_file(text: str) -> tuple[str, Path]:
    language, _, path = text.partition("=")
    if not path:
        raise argparse.ArgumentTypeError(f"{text!r} is not CODE=FILE, such as fr=french.txt")
    return language, Path(path).expanduser()


def add_mask_options(parser: argparse.ArgumentParser, mask_help: str) -> None:
    option = parser.add_argument
    option("--mask", type=comma_list, default=[], metavar="CODES", help=mask_help)
    option("--layers", type=layer_band, metavar="FIRST-LAST", help="mask only in these layers")
    option("--strength", type=float, default=1.0, help="from 0 to 1 (default 1)")
    option("--flat-control", type=positive, metavar="N", help="N random neurons, not matched ones")
    option("--seed", type=int, default=0, help="draws the control")


def mask_choice(arguments: Arguments, neurons: tuple[tuple[int, int], ...] = ()) -> MaskChoice:
    return MaskChoice(
        languages=arguments.mask,
        layers=arguments.layers,
        neurons=neurons,
        strength=arguments.strength,
        flat_control=arguments.flat_control,
    )


def _add_reading_options(parser: argparse.ArgumentParser, tokens: int) -> None:
    parser.add_argument("--engine", choices=["local", "int8"], default="local")
    parser.add_argument("--languages", type=comma_list, metavar="CODES", help="such as en,fr,ja")
    parser.add_argument(
        "--tokens", type=positive, default=tokens, help=f"the most a language (default {tokens})"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--text", choices=["sample", "ntrex"], help="sample is built in")
    source.add_argument(
        "--file", type=_language_file, action="append", metavar="CODE=FILE", help="your own text"
    )


def register(commands: Commands) -> None:
    group = commands.add_parser("neurons", help="Find, test and exchange language neurons.")
    actions = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    finder = add_command(actions, "find", find, json_flag=True)
    reader = add_command(actions, "lens", lens, json_flag=True)
    tester = add_command(actions, "perplexity", perplexity, json_flag=True)
    exporter = add_command(actions, "export", export)
    importer = add_command(actions, "import", import_file, json_flag=True)
    add_command(actions, "list", list_sets, json_flag=True)
    deleter = add_command(actions, "delete", delete)

    for parser in (finder, reader, tester, exporter, deleter):
        parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hub name or a folder")
    for parser in (tester, exporter):
        parser.add_argument("--set", help="default: the shipped set, or else the model's newest")
    for parser in (finder, importer):
        parser.add_argument("--name", default="", help="what to call the saved set")
    for parser in (reader, tester):
        parser.add_argument("--out", type=Path, metavar="FILE", help="write the full result here")
    for parser in (exporter, importer):
        parser.add_argument("file", type=Path, metavar="FILE")
    add_ray_options(finder)
    _add_reading_options(finder, finding.DEFAULT_TOKENS)
    _add_reading_options(reader, LENS_TOKENS)
    _add_reading_options(tester, PERPLEXITY_TOKENS)
    for name, field in Thresholds.model_fields.items():
        summary = f"{field.description} (default {field.default})"
        finder.add_argument(f"--{name}", type=float, default=field.default, help=summary)
    add_mask_options(tester, "the languages to mask, one at a time (default: all)")
    importer.add_argument("--model", help="the model that a .pth file was made for")
    importer.add_argument(
        "--languages",
        type=comma_list,
        default=LANGUAGES,
        metavar="CODES",
        help=f"their order in a .pth file (default {','.join(LANGUAGES)})",
    )
    deleter.add_argument("set", metavar="NAME")
