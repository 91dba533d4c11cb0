"""The symbols that display statuses, outcomes and verdicts without relying on colour."""

from tutor_cli.domain.enums import Outcome, Verdict
from tutor_cli.storage.question_status import QuestionStatus

# In the order of the legend.
STATUS_SYMBOLS: dict[QuestionStatus, str] = {
    QuestionStatus.ALONE: "●",
    QuestionStatus.WITH_HINTS: "◐",
    QuestionStatus.SHOWN: "○",
    QuestionStatus.UNSURE: "?",
    QuestionStatus.NOT_STARTED: "·",
    QuestionStatus.STARTED: "…",
    QuestionStatus.ANSWERED: "+",
    QuestionStatus.INCORRECT: "✗",
}
STATUS_LEGEND = "  ".join(f"{symbol} {status}" for status, symbol in STATUS_SYMBOLS.items())

OUTCOME_SYMBOLS: dict[Outcome, str] = {
    Outcome.ALONE: "●",
    Outcome.HELPED: "◐",
    Outcome.SHOWN: "○",
    Outcome.SKIPPED: "○",
    Outcome.SHARED: "●",
}

VERDICT_SYMBOLS: dict[Verdict, str] = {
    Verdict.CORRECT: "✓",
    Verdict.PARTIAL: "◐",
    Verdict.INCORRECT: "✗",
    Verdict.UNSURE: "?",
}
