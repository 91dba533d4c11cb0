"""Selection questions, whose options are not independent answers: see `is_selection_question`."""

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.truth_options import NOT_GIVEN, index_truth_options, parse_truth_option


def is_selection_question(question: Question) -> bool:
    """Return whether `question` asks for several options, for their order, or for true/false/not given."""
    return question.answer_mode != AnswerMode.ANY or has_truth_options(question)


def has_truth_options(question: Question) -> bool:
    """Return whether `question` is a true/false/not given question."""
    return question.answer_mode == AnswerMode.ANY and bool(index_truth_options(question.options))


def has_not_given_key(question: Question) -> bool:
    """Return whether the answer to `question` is "not given", for which the passage has no evidence."""
    return has_truth_options(question) and NOT_GIVEN in map(parse_truth_option, question.answers)


def format_option_list(question: Question, options: tuple[str, ...]) -> str:
    """Return `options` with their letters in `question`, as in "B (hay), then A (buns)"."""
    labels = [
        f"{get_option_letter(question.options.index(option))} ({option.rstrip('.')})" for option in options
    ]
    return (", then " if question.answer_mode == AnswerMode.ORDER else " and ").join(labels)
