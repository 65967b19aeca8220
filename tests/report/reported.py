"""Two studies to report and compare: a model's rewrites, and tales with traditions."""

from core.culture.studies import save_study
from tests.simulated import story, zipf_records

MARKUP = "<script>alert(1)</script> $5 & *6*"
READER = {"model": "org/reader", "engine": "local", "revision": "abc123", "precision": "bfloat16"}
MADE = {
    "engine": "https://private.example/v1",
    "revision": "feed42",
    "seed": 7,
    "prompt": "Move {story} to <{place}>.",
    "place": "Japan",
    "api_key": "sk-never-shown",
}


def save_two_studies(workspace, rewrites="rewrites", precision="float32"):
    """Each Japanese tale has a term of its own and one that all share, in ten words."""
    tales = [story(f"tale {n}", f"kimono own{n}", tradition="Japanese") for n in range(6)]
    tales += [story(f"saga {n}", f"troll saga{n}", tradition="Norse") for n in range(4)]
    save_study(workspace, "tales", tales, {"extraction": READER | {"precision": precision}})
    records = zipf_records(0, 8, {"source": 0.8, "unconstrained": 0.9, "japanese": 2})
    records = [r.model_copy(update={"provenance": MADE}) if r.model else r for r in records]
    save_study(workspace, rewrites, records, {"extraction": READER})
