"""What goes into a report, and in what order."""

from collections.abc import Collection, Sequence
from itertools import chain

from ..errors import LorelensError
from ..neurons.benchmark import list_benchmarks, load_benchmark
from ..neurons.sets import list_neuron_sets, load_neuron_set
from ..records import Profile
from ..store.workspace import Workspace
from ..validation.apply import corrected_study
from . import culture_sections as culture
from . import language_sections as language
from . import method_sections as methods
from .document import Blocks, Heading, render
from .validation_sections import validation
from .vocabulary import Figures

_PART_TABLES = {
    "studies": ["studies"],
    "neurons": ["neuron_sets", "neuron_results"],
    "benchmarks": ["benchmarks"],
}


def worked_parts(workspace: Workspace) -> list[str]:
    """The parts in which this workspace holds results. The shipped neurons do not count."""
    with workspace.transaction():
        return [
            part
            for part, tables in _PART_TABLES.items()
            if any(workspace.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)
        ]


def report_html(
    workspace: Workspace,
    studies: Sequence[str],
    parts: Collection[str],
    profile: Profile,
    validated: bool = False,
) -> str:
    """The named studies, with every neuron set and every benchmark if `parts` has them."""
    names = list(dict.fromkeys(studies))
    figures = {n: Figures(corrected_study(workspace, n, validated), profile) for n in names}
    listed = list_neuron_sets(workspace) if "neurons" in parts else []
    sets = [load_neuron_set(workspace, each.model, each.name) for each in listed]
    saved = list_benchmarks(workspace) if "benchmarks" in parts else {}
    benchmarks = [load_benchmark(workspace, name) for name in saved]
    if not (figures or sets or benchmarks):
        raise LorelensError("There is nothing to report. Run a study or a benchmark first.")

    def results() -> Blocks:
        for name in names:
            yield from culture.study(workspace, name, figures[name], validated)
            yield from validation(workspace, name)
        if len(names) > 1:
            yield from culture.comparison(workspace, names, profile, validated)
        for neurons in sets:
            yield from language.neuron_set(workspace, neurons)
        for benchmark in benchmarks:
            yield from language.benchmark(benchmark)

    def method() -> Blocks:
        yield Heading("Methods", 2)
        for name in names:
            yield from methods.study(workspace, name, figures[name])
        if names:
            yield from methods.measures(profile)
        for neurons in sets:
            yield from methods.neuron_set(workspace, neurons)
        for benchmark in benchmarks:
            yield from methods.benchmark(benchmark)
        yield from methods.sources(culture=bool(names), language=bool(sets or benchmarks))

    topics = ["cultural vocabulary"] * bool(names) + ["language neurons"] * bool(sets or benchmarks)
    return render(" and ".join(topics).capitalize(), chain(results(), method()))
