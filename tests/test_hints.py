"""Guiding questions, hint keywords, and help that matches the question as displayed."""

from dataclasses import dataclass, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import LEXICAL_BACKENDS
from tutor_cli.dialogue.activities.questions.plan import QuestionPlan
from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.hints.guiding_question import GUIDING_QUESTION_THRESHOLD, Rejection
from tutor_cli.dialogue.hints.hint import HintType
from tutor_cli.dialogue.hints.key_span import build_clause_cloze, find_key_span, matches_key
from tutor_cli.dialogue.hints.keywords import locates_evidence, rank_keywords, select_answer_context
from tutor_cli.dialogue.hints.location import iter_paragraph_hints
from tutor_cli.dialogue.question_description import describe_question
from tutor_cli.dialogue.templates import TemplateRenderer
from tutor_cli.domain.lesson import GAP, Lesson, Question
from tutor_cli.generation.backend import TemplateGenerationBackend
from tutor_cli.generation.validators import is_valid_guiding_question, parse_hint_question
from tutor_cli.models.generator import Hypothesis
from tutor_cli.nlu.evidence_retrieval import Evidence
from tutor_cli.nlu.passage_index import PassageIndex

SENTENCE = "The whole school marched to the meadow."
PARAGRAPHS = ("It was the day of the picnic.", SENTENCE)
QUESTION = Question("Where did the children have the picnic?", ("in the meadow",), evidence=(SENTENCE,))
CLOZE = replace(QUESTION, text=f"The children had the picnic {GAP}.")
GUIDING_QUESTION = "Where did the school march?"


@dataclass(frozen=True)
class FakeGenerationBackend(TemplateGenerationBackend):
    """A backend that generates `text` for `task` only, and returns a fixed score and extracted answer."""

    task: str = "ask"
    text: str = GUIDING_QUESTION
    log_odds: float = 5.0
    extracted_answer: str = "the meadow"

    def generate_hypotheses(self, prompt):
        return [Hypothesis(self.text, 0.0)] if prompt.task == self.task else []

    def score_hypotheses(self, prompt, texts):
        return [self.log_odds] * len(texts)

    def extract_answer(self, question, text):
        return self.extracted_answer


def create_plan(question=QUESTION, backends=None, paragraphs=PARAGRAPHS, **generation_fields):
    backends = backends or replace(LEXICAL_BACKENDS, generation=FakeGenerationBackend(**generation_fields))
    return QuestionPlan(DialogueContext(Lesson("Picnic", paragraphs, (question,)), 0, backends), {})


def list_hints(plan):
    hints = []
    while hint := plan.get_hint_sequence(0).get_next_hint([used.id for used in hints], 3, set()):
        hints.append(hint)
    return hints


@pytest.mark.parametrize(
    ("task", "text"),
    [
        ("unstem", GUIDING_QUESTION),
        ("ask", GUIDING_QUESTION),
        ("hint", f"Find the part about being a writer. {GUIDING_QUESTION}"),
    ],
)
def test_first_hint_combines_the_location_with_the_guiding_question(task, text):
    first_hint, *other_hints = list_hints(create_plan(task=task, text=text))
    assert first_hint.text.startswith("Read paragraph 2 again")
    assert first_hint.text.endswith(f"Ask yourself: {GUIDING_QUESTION}")
    assert (first_hint.id, first_hint.source, first_hint.paragraph) == ("guide", "generator", 2)
    assert [hint.type for hint in other_hints] == [HintType.SENTENCE_START, HintType.HIGHLIGHT]


@pytest.mark.parametrize(
    ("generation_fields", "expected"),
    [
        ({"text": "Who marched to the meadow?"}, Rejection.INVALID),
        ({"log_odds": GUIDING_QUESTION_THRESHOLD - 0.1}, Rejection.LOW_SCORE),
        ({"extracted_answer": "The whole school"}, Rejection.ROUND_TRIP),
    ],
)
def test_rejected_guiding_question_falls_back_to_the_location(generation_fields, expected):
    plan = create_plan(**generation_fields)
    assert plan.get_hint_sequence(0).get_guiding_question() == expected
    assert list_hints(plan)[0].type == HintType.PARAGRAPH


def test_inference_question_has_no_guiding_question():
    plan = create_plan(replace(QUESTION, answers=("outdoors",)))
    assert plan.get_hint_sequence(0).get_guiding_question() == Rejection.NO_KEY_SPAN


def test_models_generate_a_guiding_question_that_omits_the_answer(backends):
    sentence = "Mr. Bird came home to find his new babies, and they were all a happy family."
    question = Question("Who came into the nest last?", ("Mr. Bird",), evidence=(sentence,))
    first_hint = list_hints(create_plan(question, backends, ("The eggs hatched.", sentence)))[0]
    assert "Ask yourself: Who came home" in first_hint.text
    assert "Bird" not in first_hint.text


@pytest.mark.parametrize(
    "text",
    [
        "Where did the children have the picnic?",  # the main question
        "Where did the school march to the meadow?",  # contains the answer
        "Why did the school march?",  # another answer type
        "Where did the school not march?",
        "Where did you march with the school?",
        "Where did the writer march?",  # the sentence has no narrator
        "Where did the school carry baskets?",  # content of the previous sentence
    ],
)
def test_invalid_guiding_question_is_rejected(text):
    context = f"They carry baskets. {SENTENCE}"
    assert not is_valid_guiding_question(text, QUESTION.text, QUESTION.answers, SENTENCE, context)


@pytest.mark.parametrize(
    ("hint", "expected"),
    [("Find the part about Mr. Li. What did Mrs. Li buy?", "What did Mrs. Li buy?"), ("-", "")],
)
def test_parse_hint_question_removes_the_location(hint, expected):
    assert parse_hint_question(hint) == expected


def test_text_that_matches_a_distractor_equally_does_not_match_the_key():
    question = Question("What did Li buy?", ("red apples",), ("red apples", "green apples"))
    assert matches_key("some red apples", question)
    assert not matches_key("apples", question)


@pytest.mark.parametrize(
    ("answer", "sentence", "expected"),
    [
        ("in the barn", "At noon, the goat slept in the barn, and Li left.", f"The goat slept {GAP}."),
        ("cat", "The catch pleased a cat.", f"The catch pleased {GAP}."),
        ("1,200 coins", "Li had 1,200 coins but no bread.", f"Li had {GAP}."),
    ],
)
def test_clause_cloze_replaces_the_key_phrase(answer, sentence, expected):
    span = find_key_span(Question("What was it?", (answer,)), sentence)
    assert build_clause_cloze(sentence, span) == expected


WORDS = st.sampled_from(
    ["the", "goat", "goats", "goat's", "ran,", "and", "“Stop!”", "12", "red-hot", "é", "_"]
)


@given(st.lists(WORDS, min_size=1, max_size=3), st.lists(WORDS, min_size=1, max_size=10))
def test_key_span_is_a_phrase_of_the_sentence(answer_words, sentence_words):
    sentence = " ".join(sentence_words)
    span = find_key_span(Question("What was it?", (" ".join(answer_words),)), sentence)
    assert span is None or (span in sentence and GAP in build_clause_cloze(sentence, span))


@pytest.mark.parametrize("word", ["include", "includes", "contained", "became", "passage", "following"])
def test_generic_word_is_not_a_keyword(word):
    assert rank_keywords(f"{word} otters", QUESTION, PassageIndex([f"Here {word} otters."])) == ["otters"]


@pytest.mark.parametrize(("keyword", "expected"), [("otters", True), ("river", False), ("herons", False)])
def test_keyword_locates_evidence_only_if_most_occurrences_are_there(keyword, expected):
    passage = PassageIndex(["The river is long. Herons fly. It is cold. Otters swim in the river."])
    assert locates_evidence(keyword, [3], passage) == expected


@pytest.mark.parametrize(
    ("prompt_text", "expected"),
    [
        ("Where did the children have the picnic?", "The question asks for a place."),
        ("What did the children have?", "Find the most important words of the question in the text."),
        (f"Finish this sentence: {CLOZE.text}", "Type the words that go in the gap."),
        (f"Fill in the gaps: The {GAP} had the picnic {GAP}.", "Type the words that go in each gap."),
    ],
)
def test_description_of_a_cloze_follows_the_displayed_text(prompt_text, expected):
    assert describe_question(CLOZE, "", TemplateRenderer(0), prompt_text) == expected


@pytest.mark.parametrize(
    ("hint", "displays_gap"), [("Read the end.", False), ("A place goes in the gap.", True)]
)
def test_cloze_is_not_rewritten_if_an_authored_hint_mentions_its_gap(hint, displays_gap):
    plan = create_plan(replace(CLOZE, hints=(hint,)), task="unstem", text=QUESTION.text)
    assert (GAP in plan.get_prompt(0).text) == displays_gap


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Where did Hou Yi gallop?", True), ("Where did Hou gallop?", False), ("Where did Hou Yi go?", False)],
)
def test_guiding_question_keeps_names_whole_and_adds_more_than_a_name(text, expected):
    sentence = "Then Hou Yi would gallop to the palace."
    question = "Where did the archer go after his horse ran away?"
    assert is_valid_guiding_question(text, question, ("the palace",), sentence, sentence) == expected


def test_keyword_next_to_the_evidence_does_not_locate_it():
    assert not locates_evidence("otters", [1], PassageIndex(["Otters swim. Herons wait."]))


def test_uncertain_evidence_has_no_keyword():
    passage = PassageIndex(PARAGRAPHS)
    evidence = Evidence("sentences", (1,), is_confident=False)
    hints = iter_paragraph_hints(QUESTION, evidence, passage, TemplateRenderer(0))
    assert [hint.text for hint in hints] == ["It may help to read paragraph 2 again."]


def test_keyword_context_omits_words_far_from_the_answer():
    sentence = "Humanity came first when I joined many years ago, but then a number of escapes changed it."
    context = select_answer_context(sentence, Question("What happened?", ("escapes",)))
    assert "changed" in context
    assert "Humanity" not in context
