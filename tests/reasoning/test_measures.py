"""Numbers, equations, language shares, and splitting replies into paths."""

import random
import re

import pytest

from core.errors import LorelensError
from core.models.engine import Reply
from core.neurons.arithmetic import check_equations, find_numbers
from core.neurons.detection import language_share
from core.neurons.languages import language_name
from core.neurons.masks import MaskChoice
from core.neurons.paths import PathReader, first_departure
from core.neurons.problems import sample_problems
from core.neurons.prompt import load_prompt
from core.neurons.texts import LANGUAGES
from core.report.board import board_html, marked_text
from core.report.reasoning import takeaway

REPLY = (
    "French: Il reste 9 - 2 = 7 pommes. The answer is 7.\n"
    "Spanish: Quedan 9 - 2 = 6 manzanas. La respuesta es 6.\n"
    "Final answer: 7"
)


def read(text, finish="stop", languages=("fr", "es", "en"), name="masked"):
    return PathReader(load_prompt(), languages).read(name, Reply(0, text, finish=finish))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("70 000", 70000), ("70\u202f000", 70000), ("70.000", 70000), ("2,125", 2125),
        ("**18**", 18), ("18.0", 18), ("１８", 18), ("3万", 30000), ("3万5000円", 35000),
        ("1.5万", 15000), ("2千万", 2e7), ("5千克", 5), ("1.234,56", 1234.56),
        ("$1,234.56", 1234.56), ("1,5", 1.5), ("0.125", 0.125), ("-4", -4), ("18.", 18),
        ("3 * 6 = 18", 18), ("\n18 eggs in 2 boxes", 18), ("no idea", None),
        (r"$\boxed{70{,}000}$", 70000), (r"70\,000", 70000),
    ],
)  # fmt: skip
def test_a_final_answer_is_the_number_meant(written, meant):
    assert read(f"French: Oui.\nFinal answer: {written}").answer == meant


def test_a_minus_sign_is_told_from_a_subtraction():
    assert find_numbers("9-2, 9 -2, 9 - 2, (-2), it is -3") == [9, 2, 9, 2, 9, 2, -2, -3]


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("3 * 4 = 12 and 12 - 5 = 8", [True, False]),
        ("6 hens x 5 eggs = 30 eggs", [True]),
        ("(14 + 16) ÷ 5 = 30 / 5 = 6", [True]),
        ("2 + 3 * 4 = 20", [False]),
        ("$80,000 + $50,000 = $130,000", [True]),
        ("80 000 × 1,5 = 120 000", [True]),
        ("17 / 8 = 2.125; 10 / 3 = 3.33; 10 / 3 = 3", [True, True, False]),
        ("50 * 20% = 10; 1 / 4 * 100 = 25%", [True, True]),
        ("還剩１２－５＝７個", [True]),
        ("3 - 5 = -2", [True]),
        ("- 3 + 4 = 7\n- 3 + 5 = 7", [True, False]),
        ("1 / 0 = 0", [False]),
        ("x + 3 - 1 = 9; 2 + 3 = 5y; 2^3 + 1 = 9; total = 5; (1 + 2 = 4", []),
        ("9**9**9**9 = 1; __import__('os').getpid() + 1 = 2", []),
    ],
)
def test_equations(text, verdicts):
    assert [equation.holds for equation in check_equations(text)] == verdicts


def test_random_sums_hold_only_with_their_true_value():
    draw = random.Random(0)
    for _ in range(200):
        a, b, c = (draw.randint(1, 3000) for _ in range(3))
        error = draw.choice([0, 0, 1, -7])
        sum_text = f"{a} * ({b} - {c}) = {a * (b - c) + error}"
        text = f"Donc {sum_text}."
        [found] = check_equations(text)
        assert (text[found.start : found.end], found.holds) == (sum_text, not error)


def test_any_jumble_is_read_with_offsets_inside_it():
    draw = random.Random(1)
    pieces = [*"0123456789 +-*/=().,%x万\n", "٣", "²", "French:", "Final answer:", "oui", " = "]
    for _ in range(100):
        text = "French: " + "".join(draw.choices(pieces, k=40))
        for path in read(text).paths:
            assert path.text == "\n".join(text[start:end] for start, end in path.spans)
            assert all("=" in text[found.start : found.end] for found in path.equations)


def test_language_names():
    assert [language_name(code) for code in ("fr", "sw", "el")] == ["French", "Swahili", "Greek"]
    with pytest.raises(LorelensError, match="ISO 639-1"):
        language_name("french")


def test_language_share_counts_letters_and_ignores_equations():
    text = "Il reste 3 x 4 = 12 pommes. They are left."
    share, [(start, end)] = language_share(text, "fr", ["fr", "es"])
    assert text[start:end] == "They are left"
    assert share == pytest.approx(13 / 24)
    assert language_share("3 x 4 = 12", "fr", ["fr"]) == (None, [])
    assert language_share("Bawo ni", "ig", ["ig"]) == (None, [])


@pytest.mark.parametrize(
    ("text", "language"),
    [("所以答案是七", "fr"), ("所以答案是七", "ja"), ("答えは七です", "zh"), ("Ответ семь", "fr")],
)
def test_a_language_that_no_expert_speaks_is_not_the_experts_own(text, language):
    assert language_share(text, language, [language, "en"]) == (0, [(0, len(text))])


@pytest.mark.parametrize("language", LANGUAGES)
def test_samples_and_worked_examples_are_in_their_language(language):
    problems = sample_problems(language)
    assert [(p.id, p.answer) for p in problems] == [(p.id, p.answer) for p in sample_problems("en")]
    examples = [example.paths[language] for example in load_prompt().examples.values()]
    text = " ".join([*examples, *(problem.text for problem in problems)])
    assert language_share(text, language, LANGUAGES)[0] > 0.95
    other = "zh" if language == "ja" else "ja"
    assert language_share(text, other, LANGUAGES)[0] < 0.3


def test_language_and_reasoning_are_measured_apart():
    arm = read(REPLY)
    french, spanish, english = arm.paths
    assert [arm.text[start:end] for start, end in french.strayed] == ["The answer is"]
    assert (french.equations_holding, french.answer) == (1, 7)
    assert (spanish.language_share, spanish.equations_holding, spanish.answer) == (1, 0, 6)
    assert (english.text, english.language_share, english.answer) == ("", None, None)


def test_the_takeaway_tells_a_lost_language_from_a_lost_answer():
    clean, french = read("French: La réponse est 7."), MaskChoice(languages=["fr"])
    assert takeaway([clean, read("French: The answer is 7."), clean], french) == (
        "The French path goes from 100% to 0% French (control: 100%), and keeps its answer."
    )
    assert takeaway([clean, read("French: La réponse est 8."), clean], french) == (
        "The French path stays 100% French (control: 100%), and changes its answer."
    )


def test_labels_as_larger_models_write_them():
    arm = read(
        "**Expert 1 (French):** Un.\nGerman: Eins.\n2. Español: Dos. English: Three.\n"
        "French expert: Quatre.\n**Final Answer:** 4"
    )
    assert [path.text for path in arm.paths] == ["Un.\nQuatre.", "Dos.", "Three."]
    assert arm.answer == 4


@pytest.mark.parametrize("finish", [None, "length"])
def test_half_a_number_is_no_answer_and_no_false_equation(finish):
    [path, *_] = read("French: Il a 3 * 4 = 1", finish).paths
    assert (path.equations, path.answer) == ([], None)
    assert read("French: 12.\nFinal answer: 1", finish).answer is None


def test_generation_stops_after_the_final_answer_or_in_a_loop():
    stop = PathReader(load_prompt(), ["fr"]).stop
    assert not re.search(stop, REPLY)
    assert re.search(stop, f"{REPLY}0 000\nMore").end() == len(f"{REPLY}0 000\n")
    looping = "French: " + "Il reste 30 oeufs. " * 4
    assert re.search(stop, looping)
    assert read(looping).cut_off and read(looping).paths[0].answer is None


def test_the_first_differing_token():
    baseline = Reply(0, "abc", 3, "stop", [1, 2, 3], [0, 1, 2])
    assert first_departure(Reply(1, "aXYc", 3, None, [1, 9, 3], [0, 1, 3]), baseline) == (2, (1, 3))
    assert first_departure(Reply(1, "ab", 2, None, [1, 2], [0, 1]), baseline) is None
    assert first_departure(Reply(1, "ab", 2, "stop", [1, 2], [0, 1]), baseline) == (3, (2, 2))
    assert first_departure(baseline, baseline) is None


def test_the_prompt_ends_with_the_question_for_any_languages():
    _, asked, shown, last = load_prompt().messages("How {many} \\1?", ["de", "fr"])
    assert last["content"] == "Experts: German, French\nProblem: How {many} \\1?"
    assert asked["content"].startswith("Experts: English, French")
    assert [path.answer for path in read(shown["content"], languages=["en", "fr"]).paths] == [7, 7]
    choice = load_prompt().pose(sample_problems("fr")[-1])
    assert load_prompt().messages(choice, ["fr"])[2]["content"].endswith("Final answer: 2")


def test_another_wording():
    prompt = load_prompt('instruction = "Think."\nexamples = {}')
    assert [turn["content"] for turn in prompt.messages("Q", ["fr"])][0] == "Think."
    assert len(prompt.messages("Q", ["fr"])) == 2
    for bad in ("Just think.", 'question = "no slot"', 'instrution = "x"'):
        with pytest.raises(LorelensError, match="Cannot read the prompt"):
            load_prompt(bad)


def test_a_models_text_stays_text_under_overlapping_marks():
    marks = [((0, 4), "strayed"), ((3, 5), "departs")]
    assert marked_text("<b>&x\ny", (0, 7), marks) == (
        '<span class="strayed">&lt;b&gt;</span><span class="strayed departs">&amp;</span>'
        '<span class="departs">x</span><br>y'
    )
    html = board_html([read('French: <img src=x onerror="a"> 2*3*4')], MaskChoice())
    assert "<img" not in html and "2*3*4" in html


def test_without_a_final_line_the_last_expert_has_the_last_word():
    spoken = "French: 9 - 2 = 6.\nSpanish: 9 - 2 = 6.\nEnglish: "
    assert read(f"{spoken}The answer is 7.").answer == 7
    assert read(f"{spoken}The answer is 7.", "length").answer is None
    assert read(f"{spoken}She eats 2. How many are left?").answer is None
    assert read("French: La réponse est 7.").answer is None
