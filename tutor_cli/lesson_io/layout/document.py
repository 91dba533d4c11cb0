"""A labelled document, which is kept so that a teacher can correct its labels."""

from dataclasses import dataclass

from tutor_cli.domain.lesson import Lesson
from tutor_cli.lesson_io.layout.labeller import Label
from tutor_cli.lesson_io.layout.segments import Segment


@dataclass(frozen=True)
class LabelledDocument:
    """The arguments of `assemble_lessons`, and the reader's warnings about the whole file."""

    segments: tuple[Segment, ...]
    labels: tuple[Label, ...]
    default_title: str
    passage: Lesson | None
    file_notes: tuple[str, ...]
