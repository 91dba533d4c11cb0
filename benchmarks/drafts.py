"""Print generated questions for rating, their skills and their generation time: python -m benchmarks.drafts DATA"""

import random
import statistics
import time
from collections import Counter

from benchmarks.data import create_argument_parser
from training.datasets.readers import read_dataset
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.lesson_factory import build_lesson
from tutor_cli.generation.backend import create_backends
from tutor_cli.generation.question_candidates import Skill
from tutor_cli.generation.question_generator import add_generated_questions
from tutor_cli.models.registry import ModelRegistry

_REFERENCE_PASSAGE_WORDS = 300


def categorize_question(question: Question) -> str:
    """Return the skill of `question`, "gap" for a cloze, or "unmarked" if it has no key."""
    if not question.answers:
        return "unmarked"
    return "gap" if question.is_cloze else question.skill


def format_draft(question: Question) -> str:
    """Return the skill, text, key and wrong options of `question` on one line."""
    wrong_options = [option for option in question.options if option not in question.answers]
    distractors = "; ".join([*wrong_options, *question.wrong_options])
    return f"[{question.skill}] {question.text} | {'; '.join(question.answers)} | wrong: {distractors}"


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--count", type=int, default=10, help="number of passages from each dataset")
    arguments = parser.parse_args()
    backends = create_backends(ModelRegistry())
    rng = random.Random(arguments.seed)
    counts = Counter[str]()
    durations = []
    for dataset_name in ("passages/clear-dev", "lessons/mctest-dev"):
        for row in rng.sample(read_dataset(arguments.data_directory, dataset_name), arguments.count):
            lesson = build_lesson(row["title"], row.get("paragraphs") or row["text"].splitlines(), [])
            start_time = time.perf_counter()
            generated = add_generated_questions(lesson, backends).questions
            elapsed_seconds = time.perf_counter() - start_time
            durations.append(elapsed_seconds * _REFERENCE_PASSAGE_WORDS / len(lesson.passage.split()))
            print()
            for paragraph_number, paragraph in enumerate(lesson.paragraphs, 1):
                print(f"[{paragraph_number}] {paragraph}")
            for question in generated:
                if question.skill != Skill.OPINION:
                    counts[categorize_question(question)] += 1
                    print(f"  {counts.total()}. {format_draft(question)}")
    print(dict(counts))
    keyed_count = counts.total() - counts["unmarked"]
    non_literal_count = keyed_count - counts["gap"] - counts[Skill.LITERAL]
    print(
        f"Keyed questions: {keyed_count} for {len(durations)} passages, {non_literal_count} of them not literal"
    )
    median_seconds = statistics.median(durations)
    print(
        f"Seconds for {_REFERENCE_PASSAGE_WORDS} words: median {median_seconds:.1f}, max {max(durations):.1f}"
    )


if __name__ == "__main__":
    main()
