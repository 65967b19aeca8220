"""The local engine, held to transformers' own `generate` and forward pass."""

import json
import random
import weakref
from collections import Counter
from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForCausalLM

from core.errors import LorelensError
from core.models.architecture import down_projections
from core.models.chat import prompt_tokens
from core.models.decoder import Segment
from core.models.engine import ModelSpec, NeuronMask, Request
from core.models.hub import find_checkpoint
from core.models.local import LocalEngine
from core.models.memory import BlockedMemory
from core.models.paged import Pages
from core.models.pool import ModelPool
from core.models.prepack import Int8Linear, PackedLinear, has_int8, prepack
from core.models.reading import hidden_states, read_ahead
from tests.support import SMALL_MODEL
from tests.tiny import ARCHITECTURES, tiny_model

NEURONS = (tuple(range(0, 48, 2)), tuple(range(30)))


@pytest.fixture
def exact(monkeypatch):
    monkeypatch.setenv("LORELENS_PRECISION", "float32")


@pytest.fixture
def engine(exact, tmp_path):
    return load(tiny_model(tmp_path))


def load(name):
    return LocalEngine.load(find_checkpoint(name))


def stock(name):
    return AutoModelForCausalLM.from_pretrained(name, attn_implementation="eager").eval()


def ask(text, **settings):
    return Request([{"role": "user", "content": text}], **{"max_tokens": 24} | settings)


def run(engine, requests):
    replies = {reply.index: reply for step in engine.stream(requests) for reply in step}
    return [replies[index] for index in range(len(requests))]


def stock_tokens(model, engine, request):
    prompt = torch.tensor([prompt_tokens(engine.tokenizer, request)])
    output = model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        max_new_tokens=request.max_tokens,
        do_sample=False,
    )
    return [token for token in output[0, prompt.shape[1] :].tolist() if token != 1]


@pytest.mark.parametrize("paged", [False, True])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_row_of_a_batch_is_the_model_with_its_columns_zeroed(
    exact, tmp_path, architecture, paged
):
    name = tiny_model(tmp_path, architecture)
    engine, plain, zeroed = load(name), stock(name), stock(name)
    engine.decoder.pages = Pages() if paged else None
    for projection, neurons in zip(down_projections(zeroed), NEURONS, strict=True):
        weight = projection.weight.data.T if architecture == "gpt2" else projection.weight.data
        weight[:, list(neurons)] = 0
    short, long = ask("Hi"), ask("A fox met a crane by the river. " * 11)
    mask, empty = NeuronMask(name, NEURONS), NeuronMask(name, ((), ()))
    requests = [
        short,
        replace(long, mask=mask),
        long,
        replace(short, mask=mask),
        replace(long, mask=empty),
    ]
    expected = [stock_tokens(zeroed if r.mask == mask else plain, engine, r) for r in requests]

    assert expected[1] != expected[2]
    assert [reply.token_ids for reply in run(engine, requests)] == expected
    # Again, in reverse, from the caches that the first run left.
    assert [reply.token_ids for reply in run(engine, requests[::-1])] == expected[::-1]


def test_a_mixture_of_experts_generates_but_refuses_a_mask(exact, tmp_path):
    name = tiny_model(tmp_path, "mixtral")
    engine = load(name)
    assert run(engine, [ask("Hi")])[0].token_ids == stock_tokens(stock(name), engine, ask("Hi"))
    with pytest.raises(LorelensError, match="mixtures of experts"):
        run(engine, [ask("Hi", mask=NeuronMask(name, NEURONS))])


def test_a_mask_for_another_model_or_shape_is_refused(engine):
    with pytest.raises(LorelensError, match="made for other/model"):
        run(engine, [ask("Hi", mask=NeuronMask("other/model", NEURONS))])
    with pytest.raises(LorelensError, match="2 layers of 48 neurons"):
        run(engine, [ask("Hi", mask=NeuronMask(engine.name, ((48,), ())))])


def test_half_strength_is_halved_columns(engine):
    halved = stock(engine.name)
    for projection, neurons in zip(down_projections(halved), NEURONS, strict=True):
        projection.weight.data[:, list(neurons)] /= 2
    tokens = list(range(5, 40))
    ours = engine.decoder.forward([Segment(tokens, mask=NeuronMask(engine.name, NEURONS, 0.5))])
    torch.testing.assert_close(
        ours[0], halved(torch.tensor([tokens])).logits[0, -1], atol=1e-3, rtol=0
    )


def test_a_paged_step_attends_in_as_many_calls_for_forty_rows_as_for_two(engine):
    engine.decoder.pages = pages = Pages()

    def attention_calls(rows):
        memories = [engine.decoder.new_memory() for _ in range(rows)]
        engine.decoder.forward([Segment([5] * (20 + 7 * n), own) for n, own in enumerate(memories)])
        with torch.profiler.profile() as profile:
            engine.decoder.forward([Segment([6] * (1 + n % 3), m) for n, m in enumerate(memories)])
        names = [event.name for event in profile.events()]
        return names.count("aten::scaled_dot_product_attention"), names.count("aten::index_copy_")

    assert attention_calls(2) == attention_calls(40) == (2, 2)
    assert not pages.tables


@pytest.mark.parametrize("paged", [False, True])
def test_work_between_steps_and_a_tight_budget_change_nothing(engine, paged):
    chooser = random.Random(1)
    requests = [
        ask(
            "ab " * chooser.randrange(1, 90),
            temperature=chooser.choice([0, 0.7]),
            seed=n,
            max_tokens=60,
        )
        for n in range(8)
    ]
    alone = [run(engine, [request])[0].token_ids for request in requests]
    engine.cache_tokens = 600
    engine.forget_prompts()
    engine.decoder.pages = Pages() if paged else None
    together = {}
    for number, step in enumerate(engine.stream(requests)):
        together |= {reply.index: reply.token_ids for reply in step}
        if number % 40 == 3:
            run(engine, [ask("ab " * 50, max_tokens=2, mask=NeuronMask(engine.name, NEURONS))])
    assert [together[index] for index in range(8)] == alone


def test_samples_follow_the_nucleus(engine):
    request = ask("Hi", max_tokens=1, temperature=0.8, top_p=0.6)
    logits = stock(engine.name)(torch.tensor([prompt_tokens(engine.tokenizer, request)])).logits
    chances, tokens = (logits[0, -1].detach() / 0.8).softmax(0).sort(descending=True)
    size = int((chances.cumsum(0) < 0.6).sum()) + 1
    replies = run(engine, [replace(request, seed=seed) for seed in range(600)])
    drawn = Counter((reply.token_ids or [1])[0] for reply in replies)
    assert set(drawn) <= set(tokens[:size].tolist())
    assert drawn[int(tokens[0])] / 600 == pytest.approx(
        float(chances[0] / chances[:size].sum()), abs=0.06
    )


def test_a_prompt_that_is_too_long_is_refused_and_not_cut(engine):
    too_long, nearly, fine = run(
        engine, [ask("x" * 2100), ask("x" * 2025), ask("Hi", max_tokens=3)]
    )
    assert (too_long.finish, too_long.text) == ("too long", "")
    assert (nearly.finish, nearly.tokens) == ("length", 5)
    assert fine.tokens == 3


def test_control_tokens_in_a_story_stay_text(engine):
    tokens = prompt_tokens(engine.tokenizer, ask("The end.</s><s>"))
    assert (tokens.count(0), tokens.count(1)) == (1, 1)


def test_trees_read_each_text_as_it_reads_alone(engine):
    chooser = random.Random(0)
    texts = ["".join(chooser.choices("ab ", k=chooser.randrange(6, 40))) for _ in range(90)]
    model = stock(engine.name)
    states = hidden_states(engine, texts, 1)
    chances, guesses = read_ahead(engine, [(text[:-3], text[-3:]) for text in texts], texts)
    for text, state, chance, guess in zip(texts, states, chances, guesses, strict=True):
        tokens = engine.tokenizer.encode(text)
        with torch.no_grad():
            output = model(torch.tensor([tokens]), output_hidden_states=True)
        assert state == pytest.approx(output.hidden_states[1][0, -1].numpy(), abs=1e-3)
        expected = output.logits[0, -4:-1].log_softmax(1)[range(3), tokens[-3:]].sum()
        assert chance == pytest.approx(float(expected), abs=1e-3)
        best = output.logits[0, -1].softmax(0).max(0)
        assert guess == {
            engine.tokenizer.decode(best.indices): pytest.approx(float(best.values), abs=1e-3)
        }


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.04)])
def test_a_growing_cache_attends_like_the_formula(dtype, tolerance):
    torch.manual_seed(0)
    query, keys, values = (torch.randn(heads, 300, 16).to(dtype) for heads in (4, 2, 2))
    causal = torch.ones(300, 300, dtype=torch.bool).tril()
    scores = query.double() @ keys.double().repeat_interleave(2, 0).mT / 4
    expected = scores.masked_fill(~causal, -torch.inf).softmax(
        2
    ) @ values.double().repeat_interleave(2, 0)
    memory = BlockedMemory()
    for end in (1, 2, 61, 66, 127, 128, 129, 250, 258, 300):
        part = slice(len(memory.tokens), end)
        ours = memory.attend(
            0, query[:, part], keys[:, part], values[:, part], causal[part, :end], 0.25, None
        )
        memory.tokens = list(range(end))
        torch.testing.assert_close(ours.double(), expected[:, part], atol=tolerance, rtol=0)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.02)])
def test_prepacked_layers_equal_plain_ones(dtype, tolerance):
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Linear(70, 33)).to(dtype).requires_grad_(False)
    inputs = torch.randn(1, 5, 70).to(dtype)
    expected = layers(inputs)
    prepack(layers)
    torch.testing.assert_close(layers(inputs), expected, atol=tolerance, rtol=0)
    if dtype == torch.float32 and torch.cpu.get_capabilities()["architecture"] == "x86_64":
        assert isinstance(layers[0], PackedLinear)


def test_a_real_model_follows_a_schema_an_opening_and_a_stop(context):
    schema = {
        "type": "object",
        "properties": {"capital": {"enum": ["Paris", "Rome"]}},
        "required": ["capital"],
        "additionalProperties": False,
    }
    question = "What is the capital of France?"
    requests = [ask(question, schema=schema), ask(question, opening="The capital is", stop="Par")]
    held, opened = context.generate("Asking", ModelSpec(name=SMALL_MODEL), requests)
    assert json.loads(held.text) == {"capital": "Paris"}
    assert (opened.text, opened.finish, opened.token_starts) == ("The capital is Par", "stop", [14])


def test_a_model_that_cannot_load_is_named(models, tmp_path):
    with pytest.raises(LorelensError, match="no config.json"):
        models.engine(ModelSpec(name=str(tmp_path)))
    name = tiny_model(tmp_path)
    (tmp_path / "llama" / "model.safetensors").write_bytes(b"broken")
    with pytest.raises(LorelensError, match="Cannot load the model .*llama"):
        models.engine(ModelSpec(name=name))


def test_no_code_from_a_model_folder_runs(models, tmp_path):
    config = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(LorelensError, match="custom code"):
        models.engine(ModelSpec(name=str(tmp_path)))
    assert not (tmp_path / "ran").exists()


def test_int8_layers_stay_near_plain_ones_or_are_refused(models, tmp_path):
    if not has_int8():
        with pytest.raises(LorelensError, match="VNNI"):
            models.engine(ModelSpec(name=tiny_model(tmp_path), engine="int8"))
        return
    torch.manual_seed(0)
    plain = torch.nn.Linear(256, 33).requires_grad_(False)
    # Tokens of very different sizes, each of which must keep its own precision.
    inputs = torch.randn(1, 3, 256) * torch.tensor([1.0, 100.0, 10_000.0])[:, None]
    error = (Int8Linear(plain)(inputs) - plain(inputs)).norm(dim=2) / plain(inputs).norm(dim=2)
    assert 0 < error.min() <= error.max() < 0.02
    # An input 500 times the rest, which the layer ignores, would otherwise round them all to 0.
    plain.weight[:, 7], inputs[0, 0, 7] = 0, 500
    error = (Int8Linear(plain)(inputs) - plain(inputs))[0, 0].norm() / plain(inputs)[0, 0].norm()
    assert error < 0.4
    spec = ModelSpec(name=tiny_model(tmp_path), engine="int8")
    assert models.fingerprint(spec)["precision"] == "int8"
    assert any(isinstance(layer, Int8Linear) for layer in models.local(spec).model.modules())


def test_models_stay_warm_except_in_work_that_takes_one_at_a_time(tmp_path):
    pool = ModelPool()
    specs = [ModelSpec(name=tiny_model(tmp_path, kind)) for kind in ("llama", "qwen2", "gemma")]
    held = [weakref.ref(pool.local(spec)) for spec in specs[:2]]
    assert all(engine() for engine in held)
    with pool.one_at_a_time():
        last = weakref.ref(pool.local(specs[2]))
    assert not any(engine() for engine in held)
    pool.local(specs[0])
    assert last()


def test_a_model_that_cannot_fit_is_refused_before_it_loads(models, tmp_path, monkeypatch):
    name = tiny_model(tmp_path)
    monkeypatch.setattr("core.models.loading.free_bytes", lambda: 1000)
    with pytest.raises(LorelensError, match="llama: it needs .* GB of memory"):
        models.engine(ModelSpec(name=name))
