"""Requests for easier words: their recognition, the rewording rules, and the response in each activity."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import DISCLOSURE, GOAT, LEXICAL_BACKENDS, get_last_turn, run_conversation
from tests.test_study_screen import create_app
from tests.test_tui import decline_models, submit_line
from tutor_cli.dialogue.manager import list_activities
from tutor_cli.domain.enums import Act, Intent, Move, Outcome, Source, TurnType, Verdict
from tutor_cli.domain.lesson import Question, assign_question_ids
from tutor_cli.generation.backend import TemplateGenerationBackend
from tutor_cli.generation.simplification.clause_splitting import split_clauses
from tutor_cli.generation.simplification.line_breaking import break_lines
from tutor_cli.generation.simplification.question_restructuring import restructure_question
from tutor_cli.generation.simplification.simplifier import PARAPHRASE_THRESHOLD, Simplifier
from tutor_cli.generation.simplification.word_substitution import substitute_words
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.rewording_request_parser import RewordingTarget, parse_rewording_request

PASSAGE = PassageIndex(GOAT.paragraphs)
SIMPLIFIER = Simplifier([], (), LEXICAL_BACKENDS)
VOCABULARY_QUESTION = Question('What does "reluctant" mean?', ("unwilling",))
GRAMMAR_WORDS = [
    *[
        "What",
        "Why",
        "How",
        "Who",
        "When",
        "did",
        "was",
        "the",
        "a",
        "goat",
        "he",
        "it",
        "ran",
        "eat",
        "do",
        "to",
    ],
    *[
        "and",
        "but",
        "because",
        "which",
        "who",
        "that",
        "about",
        "Nadia",
        "enormous",
        "running",
        "/simpler",
        "4",
    ],
    *["goat,", "home;", "—", '"', "“", "(", ")", "___", ",", ".", "?", "sentence", "mean", "easier", "say"],
]


def create_lesson(*questions, **fields):
    return replace(GOAT, questions=assign_question_ids(questions), **fields)


@pytest.mark.parametrize(
    ("utterance", "target", "sentence_index"),
    [
        ("can you say it more easy?", "LATEST", None),
        ("easier words please", "LATEST", None),
        ("plz say it simpel", "LATEST", None),
        ("i no understand", "LATEST", None),
        ("your english is too difficult", "LATEST", None),
        ("/SIMPLER", "LATEST", None),
        ("i dont understand the question", "QUESTION", None),
        ("i dont undrstand the qestion", "QUESTION", None),
        ("question is too hard for me", "QUESTION", None),
        ("what question mean?", "QUESTION", None),
        ("i dont get your hint", "HINT", None),
        ("/simpler hint", "HINT", None),
        ("what does sentence 4 mean", "SENTENCE", 3),
        ("wat mean sentance four", "SENTENCE", 3),
        ("/simpler 4", "SENTENCE", 3),
        ("/simpler with a broom", "SENTENCE", 3),
        ("i dont understand the last sentence", "SENTENCE", 5),
        ("explain the 2nd sentence in paragraph 2", "SENTENCE", 3),
        ("i dont understand the sentence about the baker", "SENTENCE", 3),
        ("what does the reluctant baker chased it out mean", "SENTENCE", 3),
        ("/simpler 0", "SENTENCE", None),
        ("/simpler 7", "SENTENCE", None),
        ("/simpler elephants", "SENTENCE", None),
    ],
)
def test_request_is_recognized(utterance, target, sentence_index):
    request = parse_rewording_request(utterance, PASSAGE)
    assert (request.target, request.sentence_index) == (RewordingTarget[target], sentence_index)


@pytest.mark.parametrize(
    "utterance",
    [
        "easier",
        "it is easier",
        "to make it easier",
        "it is easy to understand",
        "he did not understand the question",
        "because the words were too hard",
        "she wanted to say it in easy words",
        "this question is easy",
        "sentence 4",
        "what does reluctant mean",
        "i dont understand the word reluctant",
        "what does chased it out mean",
        "can you give me a hint? i dont understand",
        "give me an easier question",
        "english is so hard",
        "/simplerx",
    ],
)
def test_answer_or_word_lookup_is_not_a_request(utterance):
    assert parse_rewording_request(utterance, PASSAGE) is None


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Why did the goat take the buns?", "The goat took the buns. Why?"),
        ("Why didn't Nadia shut the gate?", "Nadia did not shut the gate. Why not?"),
        ("What did the cat find in the forest?", "The cat found something in the forest. What was it?"),
        ("How many sons did the king have?", "The king had some sons. How many?"),
        ("What did Nadia do after the goat ran away?", "The goat ran away. What did Nadia do after that?"),
        ("Who opened the gate?", "Someone opened the gate. Who was it?"),
        ("The goat left because ___.", "The goat left. Why?"),
        (
            "Which of the following is NOT true according to the passage?",
            "Read the choices. One is NOT true. Which one? Use the text.",
        ),
        ("Who are the customers?", "Who are the customers?"),
        ("How did Nadia feel?", "How did Nadia feel?"),
    ],
)
def test_question_is_restructured(question, expected):
    assert restructure_question(question) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "The goat ran down the hill, but the baker did not see it.",
            "The goat ran down the hill. But the baker did not see it.",
        ),
        (
            "Although the gate was shut, the goat got into the garden.",
            "The gate was shut. But the goat got into the garden.",
        ),
        (
            "Nadia, who lives on the farm, bought a very strong lock.",
            "Nadia lives on the farm. Nadia bought a very strong lock.",
        ),
        (
            "“We looked for the goat all day, but we never found it,” she said.",
            "“We looked for the goat all day. But we never found it,” she said.",
        ),
    ],
)
def test_sentence_is_split_into_clauses(sentence, expected):
    assert split_clauses(sentence) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "If the gate is open, the goat gets out, and it eats the buns.",
        "She thought the goat was at home and it was sleeping there.",
        "The goat did not run away because it was hungry that day.",
        "It is called a rainbow perhaps because it looks like a bow.",
        "Nadia bought some rope, a lock, and the biggest gate in the town.",
    ],
)
def test_sentence_is_not_split_where_the_meaning_would_change(sentence):
    assert split_clauses(sentence) == sentence


def test_substitution_keeps_articles_names_and_degree_correct():
    text = "An enormous dog met the Elderly Queen and a very tiny cat."
    assert (
        substitute_words(text, lambda _: False) == "A very big dog met the Elderly Queen and a very tiny cat."
    )


@given(st.lists(st.sampled_from(GRAMMAR_WORDS), min_size=1, max_size=25).map(" ".join))
def test_any_text_is_handled_and_line_breaks_keep_its_words(text):
    request = parse_rewording_request(text, PASSAGE)
    assert request is None or request.sentence_index in (None, *range(len(PASSAGE)))
    assert SIMPLIFIER.simplify_question(text) not in ("", text)
    assert SIMPLIFIER.simplify_statement(text) not in ("", text)
    assert list(filter(str.isalnum, break_lines(text))) == list(filter(str.isalnum, text))


def test_hard_word_is_glossed_unless_an_open_question_tests_it():
    sentence = PASSAGE[3]
    simplifier = replace(SIMPLIFIER, glossary=GOAT.glossary)
    assert "reluctant (= not wanting to do something) baker" in simplifier.simplify_statement(sentence)
    simplifier = replace(simplifier, open_questions=[GOAT.questions[0], VOCABULARY_QUESTION])
    assert "reluctant baker" in (simplifier.simplify_statement(sentence) or sentence)


def test_gloss_that_has_the_answer_is_omitted():
    question = Question("What was the broom for?", ("cleaning the floor",))
    simplifier = Simplifier([question], (("broom", "a brush for cleaning"),), LEXICAL_BACKENDS)
    assert "cleaning" not in (simplifier.simplify_question(question.text) or "")


def test_wording_that_the_judge_rejects_is_not_used():
    class RejectingBackend(TemplateGenerationBackend):
        def score_paraphrase(self, original, wording):
            return 0.0

    simplifier = replace(SIMPLIFIER, backends=replace(LEXICAL_BACKENDS, generation=RejectingBackend()))
    assert SIMPLIFIER.simplify_question("Why did the dog run?")
    assert simplifier.simplify_question("Why did the dog run?") is None


def test_judge_separates_a_paraphrase_from_another_question(backends):
    score = backends.generation.score_paraphrase
    original = "Why did the goat take the buns?"
    assert score(original, "The goat took the buns. Why?") >= PARAPHRASE_THRESHOLD
    assert score(original, "Nadia bought a lock somewhere. Where?") < PARAPHRASE_THRESHOLD


def test_authored_wording_is_used_and_costs_no_try(parametrized_backends):
    lesson = create_lesson(replace(GOAT.questions[0], simpler_wording="The gate was open. Who did that?"))
    _, first, second, answer = run_conversation(
        "can you say it more easy?", "/simpler", "Nadia", lesson=lesson, backends=parametrized_backends
    )
    assert (first.prompt_text, first.source) == ("The gate was open. Who did that?", Source.AUTHOR)
    assert (first.intent, first.act, first.verdict) == (Intent.SIMPLIFY, Act.CLARIFICATION, None)
    assert "asks for a person" in second.text
    assert answer.outcome == Outcome.ALONE


def test_authored_wording_that_has_the_answer_is_not_used():
    lesson = create_lesson(replace(GOAT.questions[0], simpler_wording="Was it Nadia?"))
    assert "Nadia" not in get_last_turn("/simpler", lesson=lesson).text


def test_question_without_an_easier_wording_is_described():
    turn = get_last_turn("/simpler", lesson=create_lesson(Question("Where is it?", ("at home",))))
    assert "can't say the question in an easier way" in turn.text
    assert "asks for a place" in turn.text


def test_hint_is_reworded_only_directly_after_it_or_on_request():
    lesson = create_lesson(replace(GOAT.questions[0], hints=("Look at the first word immediately.",)))
    *_, after_hint, later, named = run_conversation(
        "/hint", "/simpler", "/simpler", "/simpler hint", lesson=lesson
    )
    assert "first word at once" in after_hint.text
    assert later.prompt_text == "Someone left the gate open. Who was it?"
    assert named.text == after_hint.text


def test_authored_sentence_is_withheld_until_its_vocabulary_question_is_closed():
    lesson = create_lesson(
        VOCABULARY_QUESTION,
        GOAT.questions[0],
        simpler_sentences=(("reluctant baker", "The baker did not want to."),),
    )
    _, before, _, after = run_conversation("/simpler 4", "/skip", "/simpler 4", lesson=lesson)
    assert "want" not in before.text
    assert "The baker did not want to." in after.text


@pytest.mark.parametrize("activity", ["explain", "checkup"])
def test_sentence_is_not_paraphrased_where_that_is_the_task(activity):
    lesson = replace(GOAT, simpler_sentences=(("reluctant baker", "The baker did not want to."),))
    assert "did not want to" not in get_last_turn("/simpler 4", lesson=lesson, activity=activity).text


@pytest.mark.parametrize("activity", list_activities(GOAT))
@pytest.mark.parametrize("request_text", ["/simpler", "/simpler 2", "i dont understand the question"])
def test_request_changes_no_progress_at_any_step(activity, request_text):
    def get_progress(turns):
        return [(turn.move, turn.outcome, turn.question) for turn in turns if turn.line == "/skip"]

    expected = get_progress(run_conversation(*["/skip"] * 6, activity=activity, fresh=True))
    turns = run_conversation(*[request_text, request_text, "/skip"] * 6, activity=activity, fresh=True)
    assert get_progress(turns) == expected
    replies = [turn for turn in turns if turn.line == request_text and turn.move != Move.LEAVE]
    assert {(turn.move, turn.type, turn.intent) for turn in replies} == {
        (Move.REPLY, TurnType.HELP, Intent.SIMPLIFY)
    }


def test_correct_answer_that_looks_like_a_request_is_graded():
    lesson = create_lesson(Question("What did Nadia say?", ("I do not understand",)))
    assert get_last_turn("i dont understand", lesson=lesson).verdict == Verdict.CORRECT


def test_concern_takes_precedence_over_the_command():
    assert get_last_turn(f"/simpler {DISCLOSURE}").type == TurnType.CARE


@pytest.mark.slow
async def test_app_displays_the_reworded_question_and_sentence():
    lesson = replace(GOAT, simpler_sentences=(("three buns", "It had cakes."),))
    async with create_app(lesson).run_test(size=(140, 40)) as pilot:
        await decline_models(pilot, "Question 1")
        await submit_line(pilot, "/simpler", "Someone left the gate open. Who was it?")
        await submit_line(pilot, "/simpler 3", "It had cakes.")
