"""Labelled student utterances for the cross-encoder and the classifier heads."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from training.datasets.augmentation import augment_answers, build_help_requests, build_non_answers
from training.datasets.diagnosed import build_learner_utterances, load_diagnosed_answers, load_option_answers
from training.datasets.readers import Row, load_graded_questions, read_dataset, read_text_table
from training.datasets.utterance import LabelledUtterance, UtteranceSource
from tutor_cli.domain.enums import Diagnosis, Verdict
from tutor_cli.models.cross_encoder_inputs import GradeLabel
from tutor_cli.nlu.grading.grade import LABEL_BY_VERDICT
from tutor_cli.text.lexical_overlap import compute_prefix_recall, get_discriminative_tokens, get_novel_tokens
from tutor_cli.text.tokenization import tokenize

_SCIENCE_SAMPLE_SIZES = {UtteranceSource.CHILDREN: 4500, UtteranceSource.BEETLE: 900}
_SCIENCE_DIAGNOSES = {
    "contradictory": Diagnosis.CONTRADICTS_TEXT,
    "partially_correct_incomplete": Diagnosis.INCOMPLETE,
}
_SCIENCE_LABELS = {"correct": GradeLabel.YES, "partially_correct_incomplete": GradeLabel.PARTLY}
_MAX_SHORT_KEY_WORDS = 3
_DISJOINT_ALTERNATIVE_RATE = 0.5
_STORY_NEGATIVE_RATE = 0.2
_SAME_ANSWER_RECALL_THRESHOLD = 0.5
_FILM_SAMPLE_SIZE = 2000
_STUDENT_KEY_RATE = 0.6
_TRIVIA_SAMPLE_SIZE = 300  # of each verdict
_MAX_TRIVIA_WORDS = 14
_NON_ANSWER_REPEATS = 2
_NO_ANSWER_KEY_EXAMPLE_COUNT = 400


def _find_nearest_key(answer_keys: list[str], utterance: str) -> str:
    """Return the element of `answer_keys` with the highest prefix recall in `utterance`."""
    return max(
        answer_keys, key=lambda answer_key: compute_prefix_recall(tokenize(answer_key), tokenize(utterance))
    )


def _compute_answer_recall(reference: str, text: str, question: str = "") -> float:
    """Return the prefix recall in `text` of the content tokens of `reference` that are not in `question`."""
    return compute_prefix_recall(get_discriminative_tokens(reference, question), tokenize(text))


def _load_written_answers(rng: random.Random) -> Iterator[LabelledUtterance]:
    """Yield the model-written answers and chat replies in `training/text/`."""
    for graded in load_graded_questions():
        passage = " ".join(graded.sentences)
        for label, text in graded.answers:
            answer_key = (
                rng.choice(graded.keys) if label == GradeLabel.NO else _find_nearest_key(graded.keys, text)
            )
            # These files label a one-word explanation as incorrect, although it may only be vague.
            is_terse_explanation = (
                tokenize(graded.question)[0] in ("why", "how")
                and len(get_novel_tokens(text, graded.question)) <= 1
            )
            yield LabelledUtterance(
                UtteranceSource.WRITTEN,
                passage,
                passage,
                graded.question,
                answer_key,
                text,
                label,
                may_be_partial=label == GradeLabel.NO and is_terse_explanation,
            )
    for question, answer_key, text in read_text_table("lines/grim-answers.txt", 3):
        yield LabelledUtterance(
            UtteranceSource.SENSITIVE_ANSWERS, question, "", question, answer_key, text, GradeLabel.YES
        )
    for question, text in read_text_table("lines/replies*.txt", 2):
        yield LabelledUtterance(UtteranceSource.CHAT_REPLIES, text, "", question, "", text, GradeLabel.NO)


def _load_science_answers(data_directory: Path, rng: random.Random) -> Iterator[LabelledUtterance]:
    """Yield a sample of the in-domain student answers in the public science datasets."""
    for source, sample_size in _SCIENCE_SAMPLE_SIZES.items():
        for row in rng.sample(read_dataset(data_directory, f"answers/{source}-train"), sample_size):
            if row["label"] != "non_domain":
                label = _SCIENCE_LABELS.get(row["label"], GradeLabel.NO)
                answer_key = _find_nearest_key(row["answers"], row["student"])
                yield LabelledUtterance(
                    source,
                    row["question"],
                    "",
                    row["question"],
                    answer_key,
                    row["student"],
                    label,
                    diagnosis=_SCIENCE_DIAGNOSES.get(row["label"]),
                    may_be_partial=row["label"] == "incorrect",
                )


def _find_negative_answers(answer_keys: list[str], entries: list[Row]) -> list[str]:
    """Return the first answer of each of `entries` that has low lexical overlap with all of `answer_keys`."""
    return [
        answer
        for entry in entries
        for answer in entry["answers"][:1]
        if all(
            _compute_answer_recall(answer_key, answer) < _SAME_ANSWER_RECALL_THRESHOLD
            and _compute_answer_recall(answer, answer_key) < _SAME_ANSWER_RECALL_THRESHOLD
            for answer_key in answer_keys
        )
    ]


def _load_story_answers(data_directory: Path, rng: random.Random) -> Iterator[LabelledUtterance]:
    """Yield FairytaleQA alternative answers as positives, and other questions' answers as negatives."""
    for lesson in read_dataset(data_directory, "lessons/fairytaleqa-train"):
        entries_by_paragraphs = defaultdict(list)
        for entry in lesson["questions"]:
            entries_by_paragraphs[tuple(entry["paragraphs"])].append(entry)
        for paragraph_indexes, entries in entries_by_paragraphs.items():
            passage = " ".join(lesson["paragraphs"][index] for index in paragraph_indexes)
            for entry in entries:
                question = entry["question"]
                answer_key, *alternatives = rng.sample(entry["answers"], len(entry["answers"]))
                example = LabelledUtterance(
                    UtteranceSource.STORIES, lesson["id"], passage, question, answer_key, "", GradeLabel.YES
                )
                # An alternative with no overlap is often a different correct answer rather than a paraphrase.
                paraphrases = [
                    text for text in alternatives if _compute_answer_recall(text, answer_key, question) > 0
                ]
                is_short_key = len(answer_key.split()) <= _MAX_SHORT_KEY_WORDS
                if paraphrases or (
                    alternatives and is_short_key and rng.random() < _DISJOINT_ALTERNATIVE_RATE
                ):
                    yield replace(example, text=rng.choice(paraphrases or alternatives))
                negatives = _find_negative_answers(entry["answers"], entries)
                if negatives and rng.random() < _STORY_NEGATIVE_RATE:
                    yield replace(example, text=rng.choice(negatives), label=GradeLabel.NO)


def _load_film_answers(data_directory: Path, rng: random.Random) -> Iterator[LabelledUtterance]:
    """Yield MIND-CA answers. There are only three questions, so most use another child's answer as the key."""
    rows = read_dataset(data_directory, "answers/films-train")
    correct_answers = defaultdict(list)
    for row in rows:
        if row["expected"] == Verdict.CORRECT:
            correct_answers[row["item"]].append(row["student"])
    for row in rng.sample(rows, _FILM_SAMPLE_SIZE):
        answer_key = rng.choice(
            correct_answers[row["item"]] if rng.random() < _STUDENT_KEY_RATE else row["answers"]
        )
        label = LABEL_BY_VERDICT[Verdict(row["expected"])]
        yield LabelledUtterance(
            UtteranceSource.FILMS, row["student"], "", row["question"], answer_key, row["student"], label
        )


def _load_trivia_answers(data_directory: Path, rng: random.Random) -> Iterator[LabelledUtterance]:
    """Yield a balanced sample of EVOUNA's short answers, which teach the matching of names."""
    rows = read_dataset(data_directory, "answers/evouna-train")
    short_rows = [row for row in rows if len(row["student"].split()) <= _MAX_TRIVIA_WORDS]
    for verdict in (Verdict.CORRECT, Verdict.INCORRECT):
        for row in rng.sample([row for row in short_rows if row["expected"] == verdict], _TRIVIA_SAMPLE_SIZE):
            answer_key = _find_nearest_key(row["answers"], row["student"])
            question = row["question"]
            yield LabelledUtterance(
                UtteranceSource.TRIVIA,
                question,
                "",
                question,
                answer_key,
                row["student"],
                LABEL_BY_VERDICT[verdict],
            )


def load_labelled_utterances(data_directory: Path, seed: int = 0) -> list[LabelledUtterance]:
    """Return the written, public and augmented utterances, sampled with `seed`."""
    rng = random.Random(seed)
    examples = [
        *_load_written_answers(rng),
        *_load_science_answers(data_directory, rng),
        *_load_story_answers(data_directory, rng),
        *_load_film_answers(data_directory, rng),
        *_load_trivia_answers(data_directory, rng),
        *load_diagnosed_answers(rng),
        *load_option_answers(rng),
    ]
    contexts = [example for example in examples if example.source == UtteranceSource.WRITTEN]
    examples_without_key = [
        replace(example, source=UtteranceSource.NO_ANSWER_KEY, answer_key="", label=GradeLabel.NO)
        for example in rng.sample(contexts, _NO_ANSWER_KEY_EXAMPLE_COUNT)
    ]
    return [
        *examples,
        *augment_answers(contexts, rng),
        *(example for _ in range(_NON_ANSWER_REPEATS) for example in build_non_answers(contexts, rng)),
        *(example for _ in range(_NON_ANSWER_REPEATS) for example in build_learner_utterances(contexts, rng)),
        *build_help_requests(contexts, rng),
        *examples_without_key,
    ]
