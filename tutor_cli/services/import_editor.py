"""The state of the import screen: what was understood from a file, and the teacher's corrections."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from threading import Lock

from tutor_cli.domain.lesson import Lesson, Question, assign_question_ids
from tutor_cli.domain.suggestion import accept_suggestion
from tutor_cli.errors import LessonParseError, TutorError
from tutor_cli.generation.backend import Backends
from tutor_cli.generation.question_generator import add_generated_questions
from tutor_cli.lesson_io.layout.assembly import assemble_lessons
from tutor_cli.lesson_io.layout.labeller import Label
from tutor_cli.lesson_io.worksheet.parser import ImportResult
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.services.key_suggestions import add_suggestion, needs_suggestion

type QuestionKey = tuple[str, int]  # the id of an unedited question, and its occurrence number in the file


@dataclass(frozen=True)
class QuestionRow:
    key: QuestionKey
    question: Question  # with the teacher's edits
    is_dropped: bool


@dataclass(frozen=True)
class _EditorState:
    results: Sequence[ImportResult]
    labels: tuple[Label, ...] = ()
    edits: Mapping[QuestionKey, Question] = field(default_factory=dict)
    dropped_keys: frozenset[QuestionKey] = frozenset()


class ImportEditor:
    """Applies corrections to `results`, with undo. Only `complete_lessons` runs a model."""

    def __init__(self, results: Sequence[ImportResult], get_backends: Callable[[], Backends]) -> None:
        self.document = results[0].document
        self._get_backends = get_backends
        self._history = [_EditorState(results, self.document.labels if self.document else ())]
        self._completed_lessons: dict[Lesson, Lesson] = {}
        self._completion_lock = Lock()
        self._index_paragraphs = cache(PassageIndex)
        self._add_suggestion = cache(
            lambda question, passage: add_suggestion(question, passage, get_backends().nlu)
        )

    @property
    def labels(self) -> tuple[Label, ...]:
        """The current label of each segment of `document`."""
        return self._history[-1].labels

    @property
    def has_edits(self) -> bool:
        return len(self._history) > 1

    @property
    def is_complete(self) -> bool:
        """Whether `complete_lessons` has processed every current lesson."""
        return all(result.lesson in self._completed_lessons for result in self._history[-1].results)

    def complete_lessons(self) -> None:
        """Draft questions for each lesson that has none, and suggest missing keys. This is thread-safe."""
        with self._completion_lock:
            for result in self._history[-1].results:
                if result.lesson not in self._completed_lessons:
                    self._completed_lessons[result.lesson] = self._complete_lesson(result.lesson)

    def _complete_lesson(self, lesson: Lesson) -> Lesson:
        if not lesson.questions:
            return add_generated_questions(lesson, self._get_backends())
        if not any(map(needs_suggestion, lesson.questions)):
            return lesson
        passage = self._index_paragraphs(lesson.paragraphs)
        questions = tuple(self._add_suggestion(question, passage) for question in lesson.questions)
        return replace(lesson, questions=questions)

    def iter_lessons(self) -> Iterator[tuple[ImportResult, list[QuestionRow]]]:
        """Yield each lesson with its edits applied, and its questions including the dropped ones."""
        state = self._history[-1]
        occurrence_counts: Counter[str] = Counter()
        for result in state.results:
            lesson = self._completed_lessons.get(result.lesson, result.lesson)
            rows = []
            for question in lesson.questions:
                occurrence_counts[question.id] += 1
                key = question.id, occurrence_counts[question.id]
                rows.append(QuestionRow(key, state.edits.get(key, question), key in state.dropped_keys))
            questions = assign_question_ids(row.question for row in rows if not row.is_dropped)
            yield replace(result, lesson=replace(lesson, questions=questions)), rows

    def get_results(self) -> list[ImportResult]:
        """Return the lessons as they will be written."""
        return [result for result, _ in self.iter_lessons()]

    def replace_question(self, row: QuestionRow, question: Question) -> None:
        if question != row.question:
            state = self._history[-1]
            self._history.append(replace(state, edits={**state.edits, row.key: question}))

    def accept_question(self, row: QuestionRow) -> None:
        """Make the suggestion of `row` its key, and approve it if it is a draft."""
        self.replace_question(row, replace(accept_suggestion(row.question), draft=False))

    def toggle_dropped(self, row: QuestionRow) -> None:
        state = self._history[-1]
        self._history.append(replace(state, dropped_keys=state.dropped_keys ^ {row.key}))

    def relabel_segment(self, index: int, label: Label) -> int:
        """Assemble the lessons again with `label` at `index`. Return how many corrections no longer apply.

        Raise `TutorError`, and change nothing, if the file has no segments or no lesson would remain.
        """
        document = self.document
        if document is None:
            raise TutorError("This file has a fixed structure, so only its questions can be changed.")
        state = self._history[-1]
        if state.labels[index] == label:
            return 0
        labels = (*state.labels[:index], label, *state.labels[index + 1 :])
        try:
            assembled = assemble_lessons(document.segments, labels, document.default_title, document.passage)
        except LessonParseError as error:
            raise TutorError(f"That was not changed, because then {error}.") from error
        results = [replace(result, notes=(*document.file_notes, *result.notes)) for result in assembled]
        corrected_keys = self._get_question_keys() & (state.edits.keys() | state.dropped_keys)
        self._history.append(replace(state, results=results, labels=labels))
        return len(corrected_keys - self._get_question_keys())

    def _get_question_keys(self) -> set[QuestionKey]:
        return {row.key for _, rows in self.iter_lessons() for row in rows}

    def undo_edit(self) -> None:
        """Revert the latest correction, if there is one."""
        if self.has_edits:
            self._history.pop()
