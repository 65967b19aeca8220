import torch
from transformers import AutoModelForCausalLM

from core.models.chat import prompt_tokens
from core.models.decoder import Segment
from core.models.engine import ModelSpec, Request
from core.models.pool import ModelPool
from tests.tiny import tiny_model


def test_a_short_prompt_beside_a_long_one_has_one_start_token_and_its_own_logits(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("LORELENS_PRECISION", "float32")
    name = tiny_model(tmp_path)
    engine, stock = (
        ModelPool().local(ModelSpec(name=name)),
        AutoModelForCausalLM.from_pretrained(name),
    )
    requests = [Request([{"role": "user", "content": text}]) for text in ("A fox ran. " * 20, "Hi")]
    prompts = [prompt_tokens(engine.tokenizer, request) for request in requests]
    together = engine.decoder.forward([Segment(prompt) for prompt in prompts])
    for prompt, logits in zip(prompts, together, strict=True):
        assert prompt.count(engine.tokenizer.bos_token_id) == 1
        alone = stock(torch.tensor([prompt])).logits[0, -1]
        torch.testing.assert_close(logits, alone, atol=1e-3, rtol=0)
