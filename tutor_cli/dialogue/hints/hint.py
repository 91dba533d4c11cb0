"""The hint value and its types."""

from dataclasses import dataclass
from enum import StrEnum

from tutor_cli.domain.enums import Source


class HintType(StrEnum):
    """The method by which a hint helps. The values are stored in `Turn.rung`, and so must not change."""

    AUTHORED = "author"
    METHOD = "method"
    PARAGRAPH = "paragraph"
    GUIDING_QUESTION = "guide"
    PASSAGE_ENDS = "ends"
    ELIMINATE_OPTIONS = "fewer"
    SENTENCE_START = "starter"
    CHECK_OPTION = "check"
    CHECK_EACH_OPTION = "each option"
    KEYWORDS = "key words"
    HIGHLIGHT = "highlight"


@dataclass(frozen=True)
class Hint:
    """One hint for a question.

    Attributes:
        type: The method by which the hint helps.
        text: The text to display.
        source: The origin of `text`.
        highlights: The passage sentences to highlight.
        options: Options to add to a question that has none.
        paragraph: The 1-based number of the paragraph that `text` refers to.
        id_suffix: The number of an authored hint, or the letter of the option to check.
    """

    type: HintType
    text: str
    source: Source = Source.BUILT_IN
    highlights: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    paragraph: int | None = None
    id_suffix: str = ""

    @property
    def id(self) -> str:
        """The value of `Turn.rung`, such as "author 2". Each id is used at most once per question."""
        return f"{self.type} {self.id_suffix}" if self.id_suffix else self.type.value
