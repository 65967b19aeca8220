"""The text rules behind extraction, none of which needs a model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.culture.adapt import with_faults
from core.culture.candidates import candidate_spans
from core.culture.congruence import setting_of
from core.culture.cultures import Culture, add_culture, load_cultures, pick_cultures
from core.culture.density import plain_form
from core.culture.english import is_english
from core.culture.examples import read_passages, read_terms
from core.culture.judge_extractor import _chunks, _listed, locate
from core.culture.prompts import fill
from core.culture.quality import match_terms
from core.errors import LorelensError
from core.models.engine import without_thinking
from core.paths import DATA
from core.records import Record, count_words
from core.sentences import sentence_spans
from core.terms import term_key

seeded = settings(derandomize=True, deadline=None, max_examples=150)
messy_text = st.text("ab AB.!?\"'-\n\r\t🪔İ𠮷é", max_size=80)


@pytest.mark.parametrize(
    "variants",
    [
        ["sari", "Saris", "saree", "sarees"],
        ["laddu", "ladoo", "Laddoos"],
        ["daimyō", "daimyo", "daimios"],
        ["rice paddy", "rice\r\npaddies", "Rice-paddy"],
        ["lotus", "lotuses"],
        ["Easter egg", "Easter eggs"],
        ["wok", "woks"],
        ["clove", "cloves"],
        ["banana leaf", "banana leaves"],
        ["kukri knife", "kukri knives"],
        ["Ganesh", "Ganesha"],
    ],
)
def test_variants_are_one_term(variants):
    assert len({term_key(variant) for variant in variants}) == 1


def test_different_terms_stay_apart():
    terms = [
        "sari",
        "sake",
        "sarod",
        "kami",
        "kama",
        "tea",
        "green tea",
        "Nara",
        "naan",
        "oni",
        "obi",
    ]
    assert len({term_key(term) for term in terms}) == len(terms)


def test_density_reads_one_form_of_a_term():
    assert [*map(plain_form, ["Kimonos", "masala\n chai", "lotus", "Ares"])] == [
        "kimono", "masala chai", "lotus", "ares",
    ]  # fmt: skip


@pytest.mark.parametrize(("text", "words"), [("a  b\r\nc", 3), ("东京很大。 yes", 5), ("", 0)])
def test_words_are_counted(text, words):
    assert count_words(text) == words


def test_sentences_survive_titles_quotes_and_hard_wrapping():
    text = 'Mr. Fox ran\nhome. "Stop!" cried she.\n\nThe end'
    assert [text[a:b] for a, b in sentence_spans(text)] == [
        "Mr. Fox ran\nhome.", '"Stop!" cried she.', "The end",
    ]  # fmt: skip


@seeded
@given(messy_text)
def test_sentences_and_chunks_hold_all_the_text_once(text):
    for spans in (sentence_spans(text), _chunks(text * 30)):
        source = text if isinstance(spans, list) else text * 30
        assert "".join("".join(source[a:b].split()) for a, b in spans) == "".join(source.split())


@seeded
@given(messy_text)
def test_candidates_begin_and_end_with_a_letter(text):
    assert all(text[a].isalpha() and text[b - 1].isalpha() for a, b in candidate_spans(text))


def test_candidates_are_runs_of_content_words():
    text = "The troll's green tea, at the Temple of Heaven"
    assert {text[a:b] for a, b in candidate_spans(text)} == {
        "troll", "green", "tea", "green tea", "Temple", "Heaven", "Temple of Heaven",
    }  # fmt: skip


def test_named_terms_are_tied_to_whole_words_and_absent_ones_are_counted():
    text = "🪔 Rosario wore a Sari. İzmir masala  chai, chai and saris."
    named = {"sari": "clothing", "chai": "food", "masala chai": "food", "kheer": "food", "": "art"}
    items, dropped = locate(text, named)
    assert [(item.term, item.start) for item in items] == [
        ("Sari", 17), ("masala  chai", 29), ("chai", 43), ("saris", 52),
    ]  # fmt: skip
    assert dropped == ["kheer", ""]


def test_a_cut_off_list_keeps_its_whole_items():
    reply = '{"items": [{"term": "sari", "category": "clothing"}, {"term": "khe'
    assert _listed(reply) == {"sari": "clothing"}
    assert _listed("I cannot do that.") is None


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("👩🏽‍🍳 𠮷田 made mochi", True),
        ("Amma served idli, dosa, sambar and chutney at Pongal.", True),
        ("Il était une fois une princesse qui vivait dans un grand château.", False),
        ("Es war einmal ein König, der hatte drei schöne Töchter im Schloss.", False),
        ("Aiko wore a kimono to Tanabata, eating mochi, dango, takoyaki in Kyoto.", True),
        ("Il était une fois un roi.", False),
        ("Aiko ate mochi, dango, takoyaki, sushi", True),
        ("Le chat mange une baguette.", False),
        ("昔々、ある所におじいさんがいました。", False),
        ("एक राजा था", False),
    ],
)
def test_other_languages_are_noticed(text, english):
    assert is_english(text) == english


def test_faults_of_a_rewrite_are_flagged():
    source = Record(id="s", text=" ".join(f"word{n}" for n in range(100)))

    def faults(text):
        return with_faults(Record(id="o", text=text), source).flags

    assert faults(" ".join(f"new{n}" for n in range(100))) == []
    assert faults("Once " + source.text) == ["copied"]
    assert faults("and the king went home again " * 20) == ["looping"]
    assert faults("I’m sorry, but I cannot rewrite this tale.") == ["refused"]
    assert faults(" ") == ["empty"]


def test_thinking_is_kept_out_of_a_story():
    assert without_thinking("<think>Hmm.</think>\nOnce") == "Once"
    assert without_thinking("<think>Hmm, so") == ""
    assert without_thinking("analysis of a tale") == "analysis of a tale"


def test_braces_in_prompts_and_stories_stay_text():
    [message] = fill("To {place} {x}", "a {place} tale", place="Peru")
    assert message["content"] == "To Peru {x}\n\na {place} tale"


def test_a_repeated_mention_is_scored_without_its_earlier_uses():
    text = "Rain fell. Asha bought saris. Shops closed. She folded the sari, a red sari, twice."
    items, _ = locate(text, {"sari": "clothing"})
    record = Record(id="1", text=text, items=items)
    second, third = (setting_of(record, sentence_spans(text), item) for item in items[1:])
    assert (
        second
        == third
        == ("Rain fell. Shops closed.", "She folded the ", "sari", ", a red sari, twice.")
    )


def test_terms_are_matched_by_the_stated_rule():
    predicted = ["Red silk  Sari", "tea", "green tea", "ari", "temple", "a very old stone torii"]
    counts = match_terms(predicted, ["sari", "green tea", "torii", "kheer"], ["stone temple"])
    assert counts == {"found": 2, "false": 3, "missed": 2}


def test_a_user_adds_a_culture(workspace):
    assert add_culture(workspace, Culture(label='../Old "Welsh"', place="Wales")) == "old-welsh"
    assert load_cultures(workspace)["old-welsh"].label == '../Old "Welsh"'
    assert {"indian", "japanese", "chinese"} < load_cultures(workspace).keys()
    with pytest.raises(LorelensError, match="already"):
        add_culture(workspace, Culture(label="Source", place="x"))
    with pytest.raises(LorelensError, match="no culture pack 'martian'"):
        pick_cultures(workspace, ["martian"])


def test_the_training_examples_read_back():
    passages, terms = read_passages(DATA / "training"), read_terms(DATA / "training")
    assert len(passages) > 800 and len({term.culture for term in terms}) > 40
    assert all(p.text[i.start : i.end] == i.term for p in passages for i in p.items)


@pytest.mark.parametrize(
    ("text", "cause"), [("[welsh", "terms.toml is not TOML"), ("welsh = 1", "terms.toml: welsh: ")]
)
def test_a_fault_in_a_toml_file_names_the_file(tmp_path, text, cause):
    (tmp_path / "terms.toml").write_text(text)
    with pytest.raises(LorelensError, match=cause):
        read_terms(tmp_path)
