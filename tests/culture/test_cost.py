"""The estimate of a study's time."""

import pytest

from core.culture import cost, judge_extractor
from core.culture.adapt import Sampling
from core.culture.design import Analysis, Design
from core.jobs.culture import run_study
from core.models.engine import ModelSpec
from tests.tiny import tiny_model


@pytest.mark.parametrize("on_cluster", [False, True])
def test_only_a_run_on_this_machine_is_timed(context, tmp_path, monkeypatch, on_cluster):
    monkeypatch.setattr(cost, "FEWEST_TIMED_TOKENS", 1)
    # Too short a reply to name an item, so that nothing is scored.
    monkeypatch.setattr(judge_extractor, "REPLY_TOKENS", 1)
    spec = ModelSpec(name=tiny_model(tmp_path, max_position_embeddings=8192))
    design = Design(
        models=[spec], limit=1, sampling=Sampling(max_tokens=4), analysis=Analysis(extractor=spec)
    )
    assert not cost.estimate_cost(context.workspace, design).measured
    context.on_cluster = on_cluster
    run_study(context, design)
    estimate = cost.estimate_cost(context.workspace, design)
    assert (estimate.rewrites, estimate.measured) == (3, not on_cluster)
