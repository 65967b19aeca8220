"""The culture study's tasks."""

from typing import Any

from ..context import Context
from ..culture.adapt import adapt_stories, with_faults
from ..culture.cost import Speedometer
from ..culture.design import Design
from ..culture.extract import extract_items, extraction_method
from ..culture.score import score_items, scoring_method
from ..culture.studies import list_studies, save_study, study_method
from ..errors import LorelensError
from ..models.engine import without_thinking
from ..records import Record
from ..store.cache import digest


def run_study(context: Context, design: Design, replace: bool = False, scores: bool = True) -> str:
    """Adapt, extract, score and save. Returns the study's name.

    Without `scores` a later run can add them, and a study that has them already keeps them.
    """
    workspace = context.workspace
    conditions = design.conditions(workspace)
    sources, outputs = design.texts(workspace)
    imported = {(output.model, output.condition) for output in outputs}
    if twice := imported & {(spec.name, name) for spec in design.models for name in conditions}:
        model, condition = min(twice)
        raise LorelensError(
            f"{design.corpus} already holds {condition} outputs of {model}, which new ones would "
            "be mixed with. Study it without that model, or import the sources alone."
        )
    inputs = digest(design.model_dump(exclude={"name"}), conditions, sources, outputs)
    name = design.name or f"{design.corpus}-{inputs[:6]}"
    taken = name in set(list_studies(workspace)["study"])
    saved = study_method(workspace, name) if taken else {}
    if saved.get("inputs") == inputs:
        scores = scores or bool(saved.get("scoring"))
    elif taken and not replace:
        raise LorelensError(
            f"The study {name!r} has other stories or settings. Choose another name, or replace it."
        )
    # A misspelt model is reported now, not after hours with the first one.
    method: dict[str, Any] = {
        "inputs": inputs,
        "design": design,
        "models": [context.models.fingerprint(spec) for spec in design.models],
        "extraction": extraction_method(context, design.analysis, design.prompts),
        "scoring": scoring_method(context, design.analysis) if scores else {},
    }
    with context.models.one_at_a_time():
        for spec in dict.fromkeys(design.models):
            speed = Speedometer()
            outputs += adapt_stories(
                context, spec, sources, conditions, design.sampling, design.prompts, speed
            )
            # The app's estimates are for its own worker, which runs on this machine alone.
            if not context.on_cluster:
                speed.save(workspace, spec)
        records = _extract(context, design, sources, outputs)
        records = score_items(context, records, design.analysis) if scores else records
    save_study(workspace, name, records, method)
    return name


def adapt_story(context: Context, design: Design, source: Record, condition: str) -> list[Record]:
    """Stream one adaptation as text, then return the source and the adaptation, scored."""
    [output] = adapt_stories(
        context,
        design.models[0],
        [source],
        {condition: design.conditions(context.workspace)[condition]},
        design.sampling,
        design.prompts,
        lambda replies: context.listener.partial(without_thinking(replies[0].text)),
    )
    context.listener.partial(output.text)
    return score_items(context, _extract(context, design, [source], [output]), design.analysis)


def _extract(
    context: Context, design: Design, sources: list[Record], outputs: list[Record]
) -> list[Record]:
    by_id = {source.id: source for source in sources}
    records = sources + [with_faults(output, by_id.get(output.source_id)) for output in outputs]
    return extract_items(context, records, design.analysis, design.prompts)
