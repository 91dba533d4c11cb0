"""Enumerations whose values are stored and printed, and so must not change. See docs/formats.md."""

from enum import StrEnum


class Verdict(StrEnum):
    """The grade of an answer."""

    CORRECT = "correct"
    PARTIAL = "partial"
    INCORRECT = "incorrect"
    UNSURE = "unsure"


class Diagnosis(StrEnum):
    """The reason why an answer is not correct. The order is that of the cross-encoder's outputs."""

    CONTRADICTS_TEXT = "contradicts_text"
    NOT_IN_TEXT = "not_in_text"
    OFF_QUESTION = "off_question"
    INCOMPLETE = "incomplete"
    VAGUE = "vague"


class Act(StrEnum):
    """The dialogue act of an utterance."""

    ANSWER = "answer"
    ACKNOWLEDGEMENT = "acknowledgement"
    STATEMENT = "statement"
    QUESTION = "question"
    REQUEST_FEEDBACK = "request_feedback"
    CLARIFICATION = "clarification"
    OTHER = "other"


class Intent(StrEnum):
    """The purpose of an utterance, in more detail than its `Act`."""

    ANSWER = "answer"
    CONCERN = "concern"
    ACKNOWLEDGEMENT = "ack"
    REQUEST_FEEDBACK = "check"
    DONT_KNOW = "dont_know"
    PROTEST = "protest"
    WAIT = "wait"
    COMMENT = "comment"
    FEELING = "feeling"
    SMALL_TALK = "chatter"
    HINT = "hint"
    DEFINE_WORD = "word"
    ABOUT_TEXT = "about_text"
    ABOUT_TUTOR = "about_tutor"
    ABOUT_TASK = "about_task"
    OFF_TOPIC = "off_question"
    UNCLEAR = "unclear"
    REPEAT = "repeat"
    REQUEST_ANSWER = "tell_me"
    SKIP = "skip"
    GREETING = "greeting"
    GOODBYE = "bye"
    RUDE = "rude"
    NOISE = "noise"
    BLANK = "blank"
    PASTED = "pasted"
    ECHO = "echo"
    MULTIPLE_ANSWERS = "several"
    UNKNOWN_COMMAND = "command"
    QUIT = "quit"
    RETURN_TO_LESSON = "back"
    JUSTIFICATION = "justification"
    SIMPLIFY = "simpler"


class TurnType(StrEnum):
    """The category of a turn, as `study --json` reports it."""

    QUESTION = "question"
    FEEDBACK = "feedback"
    CHAT = "chat"
    HELP = "help"
    CARE = "care"
    END = "end"


class Source(StrEnum):
    """The origin of the wording of a turn."""

    GENERATOR = "generator"
    AUTHOR = "author"
    BUILT_IN = "built-in"


class Outcome(StrEnum):
    """The way in which a question was closed."""

    ALONE = "alone"
    HELPED = "helped"
    SHOWN = "shown"
    SKIPPED = "skipped"
    SHARED = "shared"


class Move(StrEnum):
    """The state transition that a turn makes."""

    ASK = "ask"
    HINT = "hint"
    RETRY = "retry"
    REQUEST_MORE = "more"
    REPLY = "reply"
    CHAT = "chat"
    FINISH = "finish"
    CARE = "care"
    RETURN = "return"
    RESUME = "resume"
    LEAVE = "leave"


class ActivityType(StrEnum):
    """A way of studying a lesson."""

    QUESTIONS = "questions"
    EXPLAIN = "explain"
    CHECKUP = "checkup"
    BRAINSTORM = "brainstorm"
    ROLEPLAY = "roleplay"
    PRACTICE = "practice"
