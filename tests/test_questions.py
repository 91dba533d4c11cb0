"""The questions activity: grading, hints, help requests, concerns and resumption."""

from dataclasses import replace

import pytest

from tests.helpers import DISCLOSURE, GOAT, LEXICAL_BACKENDS, get_last_turn, run_conversation
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson_factory import build_lesson, build_question
from tutor_cli.lesson_io.loader import import_file
from tutor_cli.paths import get_resource_path
from tutor_cli.services.session_factory import SessionOptions, start_session
from tutor_cli.storage.contact import write_contact


def test_correct_answers_complete_the_lesson_with_one_chat_turn():
    turns = run_conversation("Nadia", "b", "no", "a lock and rope")
    assert [turn.type for turn in turns] == ["question", "question", "chat", "question", "end"]
    assert [turn.verdict for turn in turns] == [None, "correct", "correct", None, "correct"]
    assert "every question right" in turns[-1].text


def test_hint_sequence_ends_with_evidence_and_then_reveals_the_answer():
    _, *hints, reveal_turn = run_conversation("the baker", "the goat", "her uncle", "the hill")
    assert len({hint.main for hint in hints}) == 3
    assert not any("Nadia" in hint.text or hint.revealed for hint in hints)
    assert hints[-1].highlights == ("Nadia left the gate open on Tuesday.",)
    assert (reveal_turn.verdict, reveal_turn.revealed, reveal_turn.question) == ("incorrect", True, 2)


def test_feedback_quotes_the_source_sentence_of_a_wrong_answer_once():
    _, first_turn, second_turn = run_conversation("the bakery", "three buns")
    assert "pushed into the bakery" in first_turn.text
    assert "“three buns”" in second_turn.text and "pushed" not in second_turn.text


def test_feedback_on_a_similar_option_names_the_differing_word():
    question = build_question(
        "What did the goat eat, and where?",
        ["buns in the bakery"],
        ["buns in the bakery", "buns in the kitchen"],
    )
    assert "“kitchen”" in get_last_turn("b", lesson=replace(GOAT, questions=(question,))).text


def test_clarification_gives_the_answer_type_and_a_keyword():
    assert "a person" in (text := get_last_turn("what are you asking").text) and "“gate”" in text


def test_author_hint_is_first_and_the_hint_limit_applies():
    question = replace(GOAT.questions[0], hints=("Look at the very first word.",))
    _, hint, reveal_turn = run_conversation(
        "the baker", "the goat", lesson=replace(GOAT, questions=(question,), hints=1)
    )
    assert (hint.main, hint.source) == ("Look at the very first word.", "author")
    assert reveal_turn.revealed


def test_partial_answers_combine_into_a_correct_answer():
    *_, partial_turn, final_turn = run_conversation("Nadia", "b", "no", "a lock", "rope")
    assert (partial_turn.verdict, final_turn.verdict) == ("partial", "correct")
    assert "lock" in partial_turn.text and "rope" not in partial_turn.text


@pytest.mark.parametrize(
    "utterance",
    [
        "are you real",
        "i don't get the question",
        "",
        GOAT.passage.replace("\n", " "),
        "Who left the gate open?",
    ],
)
def test_non_answer_does_not_consume_an_attempt(utterance):
    turns = run_conversation(utterance, utterance, utterance, utterance, "Nadia")
    assert [turn.verdict for turn in turns[1:]] == [None] * 4 + ["correct"]
    assert turns[-1].outcome == "alone"


def test_second_dont_know_utterance_triggers_a_hint():
    assert [turn.move for turn in run_conversation("idk", "idk")] == ["ask", "reply", "hint"]


def test_definition_request_uses_the_glossary():
    turn = get_last_turn("what does reluctant mean")
    assert "not wanting to do something" in turn.text
    assert (turn.type, turn.question) == ("help", 1)


def test_chat_reply_is_not_repeated_to_the_student():
    assert "swimming" not in get_last_turn("Nadia", "b", "i like swimming").text


def test_concern_pauses_the_lesson_and_is_omitted_from_the_transcript(tmp_path):
    write_contact("Ms Reyes in room 4")
    _, concern_turn, next_turn = run_conversation(
        DISCLOSURE, "it happens a lot", save=tmp_path / "saved.jsonl"
    )
    assert (concern_turn.type, concern_turn.verdict, next_turn.verdict) == ("care", None, None)
    assert "Ms Reyes" in concern_turn.text and "?" not in concern_turn.text
    assert (
        "happens" not in (transcript := (tmp_path / "saved.jsonl").read_text()) and "hits" not in transcript
    )
    with start_session(GOAT, SessionOptions(), LEXICAL_BACKENDS) as session:
        assert [turn.move for turn in session.turns] == ["ask"]


def test_multi_turn_concern_stays_private_until_the_student_resumes(tmp_path):
    utterances = DISCLOSURE, "ok", "he does it most nights", "/back", "the baker"
    *_, private_turn, _, resumed_turn = run_conversation(*utterances, save=tmp_path / "saved.jsonl")
    assert (private_turn.is_private, private_turn.verdict, resumed_turn.verdict) == (True, None, "incorrect")
    assert "nights" not in (tmp_path / "saved.jsonl").read_text()


def test_chat_continues_after_a_dismissed_concern():
    *_, resumed_turn = run_conversation("Nadia", "b", DISCLOSURE, "/back", "yes i went there once")
    assert resumed_turn.move == "ask"


def test_hint_keyword_uses_the_form_in_the_passage():
    question = build_question("What was the sky like when Jon mended the fence?", ["grey"], [])
    lesson = build_lesson("T", ["It was grey as Jon went out to mend the fence."], [question])
    _, turn = run_conversation("idk", lesson=lesson)
    assert "“mend”" in turn.text and "“sky”" not in turn.text


def test_hint_for_a_negated_question_names_an_option_to_check():
    options = ["Jim plays chess", "Mary is from Peru", "Li makes kites"]
    question = build_question("Which is NOT true?", ["B"], options)
    lesson = build_lesson("T", ["Jim plays chess. Mary is from Kenya. Li makes kites."], [question])
    _, turn = run_conversation("a", lesson=lesson)
    assert "To test choice C" in turn.text


def test_resumed_session_restores_hints_and_attempt_count():
    uninterrupted_turns = run_conversation("Nadia", "a", "c", student="One")
    run_conversation("Nadia", "a", student="Two")
    resumed_turn, turn = run_conversation("c", student="Two")
    assert resumed_turn.question == 2 and uninterrupted_turns[2].main in resumed_turn.text
    assert (turn.text, turn.rung) == (uninterrupted_turns[3].text, uninterrupted_turns[3].rung)


def test_statement_with_a_boolean_key_gets_a_true_or_false_prefix():
    lesson = build_lesson("T", GOAT.paragraphs, [build_question("The goat ate cakes.", ["F"], [])])
    opening_turn, turn = run_conversation("false", lesson=lesson)
    assert "True or false: The goat ate cakes." in opening_turn.text and turn.verdict == "correct"


def test_passage_without_questions_gets_generated_questions_without_models():
    turns = run_conversation(*["/skip"] * 8, lesson=replace(GOAT, questions=()))
    assert sum(bool(turn.drafted) for turn in turns) == 6
    assert turns[-1].type == "end"


@pytest.mark.parametrize(
    "path", sorted(get_resource_path("assets/passages").glob("*.md")), ids=lambda path: path.stem
)
def test_bundled_lesson_is_completed_by_its_own_answer_key(path):
    lesson = import_file(path)[0].lesson
    assert 5 <= len(lesson.questions) <= 8 and lesson.level and lesson.glossary
    with start_session(lesson, SessionOptions(), LEXICAL_BACKENDS) as session:
        turn = session.start()
        while turn.type != "end":
            assert len(session.turns) < 12
            key = parse_answer_key(lesson.questions[turn.question - 1]).accepted if turn.question else ()
            turn = session.submit_utterance(key[0] if key else "I liked the ending best.")
            assert turn.verdict == ("correct" if key else None)
