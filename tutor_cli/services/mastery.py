"""Skill mastery and lesson recommendation for one student."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from tutor_cli.domain.lesson import Lesson
from tutor_cli.domain.level import adjust_level
from tutor_cli.storage.database import open_transaction
from tutor_cli.storage.lessons import load_titles
from tutor_cli.storage.question_status import QuestionStatus, compute_first_statuses, list_attempts
from tutor_cli.storage.verdict_index import VerdictIndex
from tutor_cli.timestamps import format_local_date

_GRADED_STATUSES = (
    QuestionStatus.ALONE,
    QuestionStatus.WITH_HINTS,
    QuestionStatus.SHOWN,
    QuestionStatus.INCORRECT,
)
_DEFAULT_SKILL = "general"
_INITIAL_LEVEL = 1
_MISSING_LEVEL = 9  # above every valid level, so that a lesson without one is ranked last
_MIN_QUESTIONS_FOR_LEVEL_CHANGE = 3


@dataclass(frozen=True)
class LessonResult:
    """A student's score on one lesson. The field names are keys of `tutor progress --json`."""

    title: str
    day: str  # the local date of the first attempt
    alone: int  # the count of questions answered correctly without hints
    asked: int  # the count of graded questions


@dataclass(frozen=True)
class StudentProgress:
    """A student's scores by skill and by lesson. The field names are keys of `tutor progress --json`."""

    mastery: dict[str, float]  # by skill, the fraction of questions answered correctly without hints
    lessons: list[LessonResult]  # oldest first
    asked: dict[str, int]  # by skill, the denominator of that fraction


def get_student_progress(student_id: str) -> StudentProgress:
    """Return the progress of `student_id`, computed from the first result for each question."""
    with open_transaction(read_only=True) as db:
        attempts = list_attempts(db, student_id)
        if not attempts:
            return StudentProgress({}, [], {})
        verdict_index = VerdictIndex(db)
        statuses_by_series = compute_first_statuses(db, attempts, verdict_index)
        titles = load_titles(db)
    first_start_times = {attempt.series_id: attempt.started_at for attempt in reversed(attempts)}
    asked_counts: Counter[str] = Counter()
    unaided_counts: Counter[str] = Counter()
    lesson_results = []
    for (_, series_id), statuses in statuses_by_series.items():
        questions = verdict_index.questions.get(series_id, {})
        asked_slots = [
            slot for slot, status in statuses.items() if status in _GRADED_STATUSES and slot in questions
        ]
        unaided_slots = [slot for slot in asked_slots if statuses[slot] == QuestionStatus.ALONE]
        asked_counts.update(questions[slot].skill or _DEFAULT_SKILL for slot in asked_slots)
        unaided_counts.update(questions[slot].skill or _DEFAULT_SKILL for slot in unaided_slots)
        if asked_slots:
            date = format_local_date(first_start_times[series_id])
            lesson_results.append(LessonResult(titles[series_id], date, len(unaided_slots), len(asked_slots)))
    mastery = {skill: unaided_counts[skill] / count for skill, count in asked_counts.items()}
    return StudentProgress(mastery, lesson_results, dict(asked_counts))


def recommend_lesson(
    progress: StudentProgress, library: Mapping[str, Lesson], completion_by_name: Mapping[str, bool]
) -> tuple[str, str] | None:
    """Return the name of the best unfinished lesson in `library` and the reason, or None if there is none."""
    unfinished_names = [name for name in library if not completion_by_name.get(name)]
    if not unfinished_names:
        return None
    target_level = _estimate_level(progress, library)
    weakest_skill = _find_weakest_skill(progress, library)

    def get_ranking_key(name: str) -> tuple[int, int]:
        lesson = library[name]
        level_distance = abs((lesson.level or _MISSING_LEVEL) - target_level)
        skill_question_count = sum(question.skill == weakest_skill for question in lesson.questions)
        return level_distance, -skill_question_count

    reason = f"to practise {weakest_skill} questions" if weakest_skill else "a good one to start with"
    return min(unfinished_names, key=get_ranking_key), reason


def _estimate_level(progress: StudentProgress, library: Mapping[str, Lesson]) -> int:
    """Return the level that follows from the latest result that has a level and enough graded questions."""
    levels_by_title = {lesson.title: lesson.level for lesson in library.values()}
    for result in reversed(progress.lessons):
        lesson_level = levels_by_title.get(result.title)
        if lesson_level and result.asked >= _MIN_QUESTIONS_FOR_LEVEL_CHANGE:
            return adjust_level(lesson_level, result.alone / result.asked)
    return _INITIAL_LEVEL


def _find_weakest_skill(progress: StudentProgress, library: Mapping[str, Lesson]) -> str | None:
    """Return the skill in `library` with the lowest mastery, breaking ties alphabetically."""
    library_skills = {question.skill for lesson in library.values() for question in lesson.questions}
    measured_skills = sorted(library_skills & progress.mastery.keys())
    return min(measured_skills, key=lambda skill: progress.mastery[skill], default=None)
