"""The summary that ends the question-and-answer activity."""

from collections.abc import Sequence

from tutor_cli.dialogue.templates import TemplateRenderer, format_list, join_sentences
from tutor_cli.domain.enums import Outcome

_MAX_LISTED_QUESTIONS = 5


def summarize_outcomes(title: str, outcomes: Sequence[Outcome], render: TemplateRenderer) -> str:
    """Return the closing text for the lesson `title`, given the outcome of each question in `outcomes`."""
    return join_sentences(
        render("end.done", title=title),
        _format_score(outcomes, render),
        _format_revealed_questions(outcomes, render),
        render("end.thanks"),
    )


def _format_score(outcomes: Sequence[Outcome], render: TemplateRenderer) -> str | None:
    """Return a sentence that counts the correct answers in `outcomes`, or None if there are none."""
    graded_count = len(outcomes) - outcomes.count(Outcome.SHARED)
    unassisted_count = outcomes.count(Outcome.ALONE)
    assisted_count = outcomes.count(Outcome.HELPED)
    if graded_count > 1 and unassisted_count == graded_count:
        return render("end.all_alone")
    if unassisted_count:
        clauses = [render("end.alone", count=unassisted_count, total=graded_count)]
        if assisted_count:
            clauses.append(render("end.helped", count=assisted_count))
        return f"{format_list(clauses)}."
    if assisted_count:
        return f"{render('end.helped_only', count=assisted_count, total=graded_count)}."
    return None


def _format_revealed_questions(outcomes: Sequence[Outcome], render: TemplateRenderer) -> str | None:
    """Return a sentence that lists the revealed and skipped questions, or None if there are none."""
    numbers = [
        number for number, outcome in enumerate(outcomes, 1) if outcome in (Outcome.SHOWN, Outcome.SKIPPED)
    ]
    if not numbers:
        return None
    if len(numbers) == 1:
        return render("end.shown", numbers=f"question {numbers[0]}", it="it")
    if len(numbers) <= _MAX_LISTED_QUESTIONS:
        return render("end.shown", numbers=f"questions {format_list(numbers)}", it="they")
    return render("end.shown", numbers=f"{len(numbers)} questions", it="they")
