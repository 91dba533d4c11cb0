"""Questions with labelled evidence sentences, for training evidence retrieval."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from training.datasets.readers import is_held_out, load_graded_questions, read_dataset
from tutor_cli.models.cross_encoder_inputs import CrossEncoderInput, GradeLabel, build_evidence_input
from tutor_cli.nlu.passage_index import index_passage
from tutor_cli.text.lemmatization import get_content_lemmas

_ANSWER_KEY_RATE = 0.75  # the other examples omit the answer key, as a student's question does
_MAX_XQUAD_QUESTIONS_PER_PASSAGE = 2


@dataclass(frozen=True)
class EvidenceQuery:
    group: str
    passage: str
    question: str
    answer_key: str
    evidence_indexes: frozenset[int]
    student_answers: tuple[tuple[GradeLabel, str], ...] = ()

    def build_input(self, answer: str, sentence_index: int) -> CrossEncoderInput:
        """Return the cross-encoder input that tests whether sentence `sentence_index` supports `answer`."""
        passage = index_passage(self.passage)
        previous_sentence = passage.get_previous_sentence(sentence_index)
        return build_evidence_input(self.question, answer, passage[sentence_index], previous_sentence)


def load_evidence_queries(data_directory: Path) -> Iterator[EvidenceQuery]:
    """Yield the model-written and XQuAD questions whose evidence sentences are labelled."""
    for graded in load_graded_questions():
        passage = "\n".join(graded.sentences)
        sentences = index_passage(passage).sentences
        indexes = frozenset(
            index for index, sentence in enumerate(sentences) if sentence.paragraph in graded.evidence
        )
        if indexes:
            group = " ".join(graded.sentences)
            yield EvidenceQuery(
                group, passage, graded.question, graded.keys[0], indexes, tuple(graded.answers)
            )
    for lesson in read_dataset(data_directory, "lessons/xquad-train"):
        passage = lesson["paragraphs"][0].replace("\n", " ")
        sentences = index_passage(passage).sentences
        for entry in lesson["questions"][:_MAX_XQUAD_QUESTIONS_PER_PASSAGE]:
            answer_start = entry["key_spans"][0][0]
            preceding = [index for index, sentence in enumerate(sentences) if sentence.start <= answer_start]
            yield EvidenceQuery(
                lesson["id"], passage, entry["question"], entry["answers"][0], frozenset(preceding[-1:])
            )


def build_evidence_examples(
    data_directory: Path, seed: int
) -> Iterator[tuple[CrossEncoderInput, GradeLabel]]:
    """Yield an evidence sentence and a BM25 hard negative for each query in the training split."""
    rng = random.Random(seed)
    for query in load_evidence_queries(data_directory):
        passage = index_passage(query.passage)
        scores = passage.bm25.compute_scores(get_content_lemmas(f"{query.question} {query.answer_key}"))
        negatives = sorted(
            set(range(len(passage))) - query.evidence_indexes, key=lambda index: -scores[index]
        )
        if not negatives or is_held_out(query.group):
            continue
        answer_key = query.answer_key if rng.random() < _ANSWER_KEY_RATE else ""
        positive_index = rng.choice(sorted(query.evidence_indexes))
        negative_index = rng.choice(
            negatives[:1] + negatives[:3]
        )  # the top-ranked negative has double weight
        yield query.build_input(answer_key, positive_index), GradeLabel.YES
        yield query.build_input(answer_key, negative_index), GradeLabel.NO
