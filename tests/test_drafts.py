"""Tests of each type of generated question, and of their selection."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import GOAT, LEXICAL_BACKENDS, run_conversation
from tutor_cli.domain.lesson_factory import build_lesson
from tutor_cli.generation.causal_questions import build_causal_candidate, find_causal_relation
from tutor_cli.generation.expository_questions import (
    build_claim_evidence_candidate,
    build_main_idea_candidate,
)
from tutor_cli.generation.feeling_questions import build_feeling_candidate, build_feeling_evidence_candidate
from tutor_cli.generation.question_generator import QuestionGenerator, add_generated_questions
from tutor_cli.generation.reference_questions import build_reference_candidate
from tutor_cli.generation.sequence_questions import build_sequence_candidate
from tutor_cli.generation.verse import is_verse
from tutor_cli.generation.vocabulary_questions import is_easier_definition
from tutor_cli.nlu.passage_index import PassageIndex

STORY = (
    "One morning Priya carried her kite to the beach. The wind was strong. The sand was still wet. "
    "Then a gull snatched the red string. Priya was miserable. She burst into tears. It was a long way home. "
    "Later Omar climbed the tall cliff. The kite was on a ledge. Priya hugged her friend."
)
POEM = (
    "The cold wind raves, the tide runs high,",
    "And gulls go wheeling through the sky;",
    "My boat is tossing like a cork,",
    "And I must pull with all my might,",
    "For I would reach the quay by night,",
    "And leave the angry sea behind.",
)
ARTICLE = (
    "Many animals use colour to hide from their enemies. For example, the Arctic hare turns white to hide in snow. "
    "Hiding animals must also keep very still. Some animals hide by copying the colour of leaves. "
    "Animals that hide well escape their enemies more often. Cameras were first sold in 1888. "
    "Biologists often carry notebooks and pencils. Colour helps animals to stay alive."
)


def draft_questions(paragraphs, backends=LEXICAL_BACKENDS):
    return add_generated_questions(build_lesson("T", paragraphs, []), backends).questions


@pytest.mark.parametrize(
    ("text", "effect", "reason"),
    [
        ("Tom missed the bus because it left early.", "Tom missed the bus", "because it left early"),
        (
            "The road was icy, so the school closed early.",
            "the school closed early",
            "because the road was icy",
        ),
        (
            "Metal feels cold. This is because it conducts heat.",
            "Metal feels cold",
            "because it conducts heat",
        ),
        (
            "The well was dry. So the farmers moved away.",
            "the farmers moved away",
            "because the well was dry",
        ),
        ("Bees share news by dancing in circles.", "Bees share news", "by dancing in circles"),
        ("Tom sold his bike to buy a guitar.", "Tom sold his bike", "to buy a guitar"),
    ],
)
def test_causal_relation_is_extracted_from_its_connective(text, effect, reason):
    passage = PassageIndex([text])
    relation = find_causal_relation(len(passage) - 1, passage)
    assert (relation.effect, relation.reason) == (effect, reason)


@pytest.mark.parametrize(
    "text",
    [
        "Since that day, girls play football too.",
        "One good reason is because the drug is strong.",
        "Tom asked his sister to buy a guitar.",
        "One study found many birds to be useful.",
        "Tom walked his dog to school every day.",
        '"Tom left the party because he was bored," said Ann.',
    ],
)
def test_sentence_without_a_narrated_reason_has_no_causal_relation(text):
    assert find_causal_relation(0, PassageIndex([text])) is None


def test_causal_question_asks_why_the_effect_happened(backends):
    passage = PassageIndex(["The coach was worried because his best player was sick."])
    candidate = build_causal_candidate(find_causal_relation(0, passage), passage, backends)
    assert (candidate.text, candidate.answer) == (
        "Why was the coach worried?",
        "because his best player was sick",
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She burst into tears.", "upset"),
        ("He opened the box and grinned.", "pleased"),
        ("He smiled sadly.", None),
        ("He never smiled.", None),
        ("The sun smiled on the valley.", None),
        ("She trembled in the cold.", None),
    ],
)
def test_feeling_is_inferred_only_from_an_unqualified_behavior(text, expected):
    candidate = build_feeling_candidate(0, PassageIndex([text]))
    assert (candidate and candidate.answer) == expected


def test_feeling_evidence_question_offers_no_other_sentence_that_shows_the_feeling():
    passage = PassageIndex([STORY])
    candidate = build_feeling_evidence_candidate(4, range(len(passage)), passage, LEXICAL_BACKENDS)
    assert candidate is None  # "Priya was miserable." is too short to be an option
    passage = PassageIndex([STORY.replace("was miserable", "was miserable all that morning")])
    candidate = build_feeling_evidence_candidate(4, range(len(passage)), passage, LEXICAL_BACKENDS)
    assert candidate.text == "Which sentence best shows that Priya felt unhappy?"
    assert len(candidate.distractors) == 2 and "She burst into tears." not in candidate.distractors


def test_sequence_question_has_the_events_of_a_story_as_options():
    passage = PassageIndex([STORY])
    candidate = build_sequence_candidate(range(len(passage)), passage)
    assert candidate.text == "Which of these happened last?"
    assert candidate.sentence > max(candidate.supporting_sentences)
    assert "Priya carried her kite to the beach." in candidate.distractors


def test_text_with_dates_has_no_sequence_question():
    passage = PassageIndex([f"{STORY} The cliff collapsed in 1990."])
    assert build_sequence_candidate(range(len(passage)), passage) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Bacteria are impossible to see. But they are found almost everywhere in the world.", "bacteria"),
        ("Anita gave her many chores. She went straight to bed after dinner.", None),
        ("The bridge is very old. It is important to cross slowly.", None),
        ("The farmer has many goats. They eat grass all day long.", None),
    ],
)
def test_reference_question_needs_a_certain_antecedent(backends, text, expected):
    candidate = build_reference_candidate(1, PassageIndex([text]), backends)
    assert (candidate and candidate.answer.lower()) == expected


def test_article_gets_questions_on_its_main_idea_and_on_a_claim(backends):
    passage = PassageIndex([ARTICLE])
    indexes = range(len(passage))
    main_idea = build_main_idea_candidate(indexes, "the text", passage, backends)
    evidence = build_claim_evidence_candidate(1, indexes, passage, backends)
    assert main_idea.answer == passage[0]
    assert evidence.answer == "The Arctic hare turns white to hide in snow."
    assert set(main_idea.distractors) == set(evidence.distractors) == {passage[5], passage[6]}


@pytest.mark.parametrize(
    ("definition", "word", "expected"),
    [
        ("very big", "enormous", True),
        ("a domesticated carnivore", "dog", False),
        ("a large boat", "ship", False),
    ],
)
def test_definition_must_be_easier_than_its_word(definition, word, expected):
    assert is_easier_definition(definition, word) == expected


@pytest.mark.parametrize(
    ("paragraphs", "expected"),
    [
        (POEM, True),
        (["\n".join(POEM)], True),
        ([" ".join(POEM)], True),
        ([STORY], False),
        (textwrap.wrap(ARTICLE, 40), False),
        (GOAT.paragraphs, False),
    ],
)
def test_verse_is_detected_in_each_layout(paragraphs, expected):
    assert is_verse(paragraphs) == expected


@pytest.mark.parametrize("paragraphs", [POEM, [" ".join(POEM)]])
def test_poem_gets_no_question_that_reorders_its_words(parametrized_backends, paragraphs):
    questions = draft_questions(paragraphs, parametrized_backends)
    assert {question.skill for question in questions}.isdisjoint({"literal", "cause"})
    assert ("My boat is tossing like a cork",) in [question.answers for question in questions]


def test_choice_question_is_graded_in_a_live_lesson():
    lesson = build_lesson("T", [STORY], [])
    turns = run_conversation(*["/skip"] * 8, lesson=lesson)
    turn_index, turn = next((index, turn) for index, turn in enumerate(turns) if turn.options)
    utterances = ["/skip"] * turn_index + [turn.drafted.answers[0]]
    assert run_conversation(*utterances, lesson=lesson, fresh=True)[-1].verdict == "correct"


def test_explained_word_is_not_an_answer():
    passage = PassageIndex(GOAT.paragraphs)
    questions = QuestionGenerator(passage, LEXICAL_BACKENDS).draft_questions()
    answer = next(question.answers[0] for question in questions if question.is_cloze)
    other_questions = QuestionGenerator(passage, LEXICAL_BACKENDS, answer).draft_questions()
    assert (answer,) not in [question.answers for question in other_questions]


_FRAGMENTS = [
    *POEM,
    *STORY.split(". "),
    "So",
    "because",
    "to buy a",
    '"',
    ".",
    ". ",
    "!",
    "\n",
    "1990",
    "É",
    "_",
]


@given(st.lists(st.lists(st.sampled_from(_FRAGMENTS), max_size=8).map(" ".join), max_size=8))
def test_live_questions_are_distinct_and_have_their_key_among_distinct_options(paragraphs):
    generator = QuestionGenerator(PassageIndex(paragraphs), LEXICAL_BACKENDS)
    questions = [generator.get_question(index) for index in range(len(generator))]
    if len(generator.sections) == 1:
        assert len({question.text for question in questions}) == len(questions)
    for question in questions:
        assert question.skill and len(set(question.options)) == len(question.options)
        assert not question.options or question.answers[0] in question.options
