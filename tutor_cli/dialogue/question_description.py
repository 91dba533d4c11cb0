"""Clarification of a question for a student who does not understand it."""

from tutor_cli.dialogue.selection_feedback import describe_selection
from tutor_cli.dialogue.templates import TemplateRenderer, join_sentences
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson import GAP, Question
from tutor_cli.domain.selection import is_selection_question
from tutor_cli.nlu.evidence_retrieval import is_negated_question
from tutor_cli.text.question_detection import asks_for_quantity
from tutor_cli.text.tokenization import tokenize

# Each value is also a key of the table "asks" in templates.toml.
DESCRIBED_QUESTION_WORDS = ("who", "where", "when", "why")


def describe_question(
    question: Question, keywords: str, render: TemplateRenderer, prompt_text: str = ""
) -> str:
    """Return the expected answer type of `question`, followed by the formatted `keywords` if any.

    `prompt_text` is the question as displayed. The result mentions a gap only if `prompt_text` has one.
    """
    if not parse_answer_key(question).accepted:
        return render("asks.opinion")
    answer_type = _describe_answer_type(question, prompt_text, render)
    if keywords:
        return join_sentences(answer_type, render("asks.words", words=keywords))
    return answer_type or render("asks.other")


def _describe_answer_type(question: Question, prompt_text: str, render: TemplateRenderer) -> str | None:
    """Return a sentence that states the expected answer type of `question`, or None if it is unknown."""
    if is_selection_question(question):
        return describe_selection(question, render)
    if is_negated_question(question):
        return render("asks.odd_one")
    if question.options:
        return render("asks.options")
    if parse_answer_key(question).truth is not None:
        return render("asks.truth")
    if gap_count := prompt_text.count(GAP):
        return render("asks.gap" if gap_count == 1 else "asks.gaps")
    tokens = tokenize(prompt_text if question.is_cloze else question.text)
    if asks_for_quantity(tokens):
        return render("asks.number")
    if tokens and tokens[0] in DESCRIBED_QUESTION_WORDS:
        return render(f"asks.{tokens[0]}")
    return None
