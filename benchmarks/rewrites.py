"""Print rewritten cloze questions from race-dev for rating: python -m benchmarks.rewrites DATA"""

import random

from benchmarks.data import create_argument_parser, sample_lessons
from tutor_cli.domain.enums import Source
from tutor_cli.generation.backend import create_backends
from tutor_cli.generation.question_rewriting import format_question
from tutor_cli.models.registry import ModelRegistry

_LESSON_COUNT = 300
_RATING_SAMPLE_SIZE = 60


def main() -> None:
    arguments = create_argument_parser(__doc__).parse_args()
    backends = create_backends(ModelRegistry())
    lessons = sample_lessons(arguments.data_directory, "race-dev", _LESSON_COUNT, seed=0)
    questions = [question for lesson in lessons for question in lesson.questions if question.is_cloze]
    rewrites = {question: format_question(question, backends) for question in questions}
    for number, question in enumerate(
        random.Random(arguments.seed).sample(questions, _RATING_SAMPLE_SIZE), 1
    ):
        print(f"{number}. {question.text} [{question.answers[0]}]\n   {rewrites[question].text}")
    generated_count = sum(rewrite.source == Source.GENERATOR for rewrite in rewrites.values())
    print(f"The generator rewrote {generated_count} of {len(rewrites)} cloze questions.")


if __name__ == "__main__":
    main()
