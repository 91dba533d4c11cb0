"""Prompt and target pairs for training the generator."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from training.datasets.readers import (
    load_graded_questions,
    load_question_sources,
    read_dataset,
    read_text_table,
)
from tutor_cli.models.generator import Prompt
from tutor_cli.models.prompts import (
    NO_ANSWER_SPAN,
    build_chat_prompt,
    build_cloze_prompt,
    build_hint_prompt,
    build_question_prompt,
    build_span_prompt,
)
from tutor_cli.text.lexicon import QUESTION_WORDS
from tutor_cli.text.sentence_segmentation import split_sentences
from tutor_cli.text.tokenization import tokenize

TASKS = ("ask", "unstem", "hint", "chat")

_MIN_QUESTION_WORDS = 4
_MAX_QUESTION_WORDS = 18
_SENTENCE_LIMIT_CHARACTERS = 260


@dataclass(frozen=True)
class GenerationExample:
    task: str
    build_prompt: Callable[[], Prompt]  # deferred, because a prompt depends on the task vocabularies
    target: str


def load_written_examples() -> Iterator[GenerationExample]:
    """Yield the examples in `training/text/` that were written for the generator's tasks."""
    for passage in load_question_sources():
        for source in passage:
            spans = [answer for answer, _ in source.pairs[:2]] or [NO_ANSWER_SPAN]
            for span in spans:
                yield GenerationExample("pick", partial(build_span_prompt, source.sentence), span)
            for answer, question in source.pairs:
                build_prompt = partial(
                    build_question_prompt, source.sentence, answer, source.previous_sentence
                )
                yield GenerationExample("ask", build_prompt, question)
    for cloze, answer, question in read_text_table("stems/*.txt", 3):
        yield GenerationExample("unstem", partial(build_cloze_prompt, cloze, answer), question)
    for sentence, question, answer, hint in read_text_table("hints/*.txt", 4):
        yield GenerationExample("hint", partial(build_hint_prompt, sentence, question, answer), hint)
    for sentence, opener in read_text_table("chat/*.txt", 2):
        yield GenerationExample("chat", partial(build_chat_prompt, sentence), opener)


def _iter_answered_questions(data_directory: Path) -> Iterator[tuple[list[str], str, str]]:
    """Yield the context sentences, question and answer of each graded or public question."""
    for graded in load_graded_questions():
        yield graded.sentences, graded.question, graded.keys[0]
    for dataset_name in ("fairytaleqa", "mctest", "xquad"):
        for lesson in read_dataset(data_directory, f"lessons/{dataset_name}-train"):
            sentences = split_sentences(lesson["paragraphs"])
            for entry in lesson["questions"]:
                context = [
                    sentence.text
                    for sentence in sentences
                    if "paragraphs" not in entry or sentence.paragraph in entry["paragraphs"]
                ]
                yield context, entry["question"].strip(), entry["answers"][0]


def _is_usable_question(question: str) -> bool:
    """Return whether `question` is a capitalized wh-question within the length limits."""
    words = question.split()
    return (
        question.endswith("?")
        and words[0].lower() in QUESTION_WORDS
        and question[0].isupper()
        and _MIN_QUESTION_WORDS <= len(words) <= _MAX_QUESTION_WORDS
    )


def load_extractive_examples(data_directory: Path) -> Iterator[GenerationExample]:
    """Yield question generation examples from other datasets, where a sentence contains the answer verbatim."""
    for sentences, question, raw_answer in _iter_answered_questions(data_directory):
        answer = raw_answer.strip(" .").lower()
        if not answer or not _is_usable_question(question):
            continue
        candidate_indexes = [
            index
            for index, sentence in enumerate(sentences)
            if f" {answer}" in f" {sentence.lower()}" and len(sentence) < _SENTENCE_LIMIT_CHARACTERS
        ]
        if not candidate_indexes:
            continue
        question_tokens = set(tokenize(question))
        best_index = max(
            candidate_indexes, key=lambda index: len(set(tokenize(sentences[index])) & question_tokens)
        )
        sentence = sentences[best_index]
        previous_sentence = sentences[best_index - 1] if best_index else ""
        start = f" {sentence.lower()}".index(f" {answer}")
        span = sentence[start : start + len(answer)]
        yield GenerationExample(
            "ask", partial(build_question_prompt, sentence, span, previous_sentence), question
        )
