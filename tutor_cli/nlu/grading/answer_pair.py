"""Lexical comparison of an utterance with one answer."""

from dataclasses import dataclass
from itertools import pairwise
from math import log

from rapidfuzz.distance import Hamming

from tutor_cli.nlu.grading.relation_reversal import is_reversed_relation
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas, is_known_word, lemmatize
from tutor_cli.text.lexical_overlap import (
    compute_prefix_recall,
    compute_recall,
    contains_lemma,
    get_discriminative_tokens,
    get_novel_tokens,
    has_same_prefix,
)
from tutor_cli.text.lexicon import ARTICLES, DETERMINERS, NEGATIONS, SECOND_PERSON, THIRD_PERSON
from tutor_cli.text.quantities import has_quantity_conflict
from tutor_cli.text.string_kernels import compute_string_kernels
from tutor_cli.text.tokenization import SURFACE_WORD, get_content_tokens, is_number, tokenize

_MAX_SHORT_ANSWER_TOKENS = 3
_MIN_CONFUSABLE_CHARACTERS = 3
_MAX_SUBSTITUTED_NAME_TOKENS = 2


@dataclass(frozen=True)
class AnswerPair:
    """A spelling-corrected utterance and the answer that it is compared with."""

    question: str
    utterance: str
    answer: str

    def is_exact_match(self) -> bool:
        """Return whether the utterance and the answer have the same token sequence, ignoring articles."""
        answer_tokens = _tokenize_without_articles(self.answer)
        return bool(answer_tokens) and _tokenize_without_articles(self.utterance) == answer_tokens

    def contains_only_answer(self) -> bool:
        """Return whether the utterance contains the answer verbatim, and no other content token or negation."""
        answer_text = " ".join(_tokenize_without_articles(self.answer))
        utterance_text = " ".join(_tokenize_without_articles(self.utterance))
        has_negation = _has_negation(utterance_text.replace(answer_text, ""))
        is_contained = f" {answer_text} " in f" {utterance_text} "
        repeats_question = len(get_novel_tokens(self.utterance, self.question)) < len(
            set(get_content_tokens(self.utterance))
        )
        return is_contained and not (has_negation or repeats_question or self.get_extra_tokens())

    def is_underspecified(self) -> bool:
        """Return whether the utterance is only a pronoun, or only a part of a one-word answer such as "km/h"."""
        tokens = set(tokenize(self.utterance))
        is_fragment = len(self.answer.split()) == 1 and tokens < set(tokenize(self.answer))
        return is_fragment or tokens <= SECOND_PERSON | THIRD_PERSON

    def compute_answer_recall(self) -> float:
        """Return the fraction of the answer's discriminative tokens that the utterance contains."""
        return compute_recall(get_discriminative_tokens(self.answer, self.question), tokenize(self.utterance))

    def get_extra_tokens(self) -> list[str]:
        """Return the utterance's content tokens that are in neither the question nor the answer."""
        answer_tokens = tokenize(self.answer)
        novel_tokens = get_novel_tokens(self.utterance, self.question)
        return [token for token in novel_tokens if not contains_lemma(answer_tokens, token)]

    def has_negation_mismatch(self) -> bool:
        """Return whether exactly one of the utterance and the answer is negated, and the question is not."""
        return not _has_negation(self.question) and _has_negation(self.utterance) != _has_negation(
            self.answer
        )

    def has_number_conflict(self) -> bool:
        """Return whether the utterance replaces a number of the answer with a different one."""
        if has_quantity_conflict(self.utterance, self.answer, self.question):
            return True
        expected_numbers = self._extract_novel_numbers(self.answer)
        actual_numbers = self._extract_novel_numbers(self.utterance)
        missing_numbers = expected_numbers - set(get_content_lemmas(self.utterance))
        return bool(missing_numbers) and bool(actual_numbers - expected_numbers)

    def has_confusable_word(self) -> bool:
        """Return whether a dictionary word at Hamming distance 1 replaces a token of a short answer.

        An example is "coat" for "goat".
        """
        answer_tokens = get_discriminative_tokens(self.answer, self.question)
        if len(answer_tokens) > _MAX_SHORT_ANSWER_TOKENS:
            return False
        missing_tokens = [
            token for token in answer_tokens if not contains_lemma(tokenize(self.utterance), token)
        ]
        dictionary_words = [token for token in self.get_extra_tokens() if is_known_word(token)]
        return any(
            Hamming.distance(expected, actual) == 1 and not has_same_prefix(expected, actual)
            for expected in missing_tokens
            for actual in dictionary_words
            if len(expected) == len(actual) >= _MIN_CONFUSABLE_CHARACTERS
        )

    def has_name_substitution(self) -> bool:
        """Return whether the utterance replaces part of a proper name, as in "Hood River" for "Elk River"."""
        name_tokens = [
            tokenize(word)[0]
            for bigram in pairwise(SURFACE_WORD.findall(self.answer))
            if all(word[0].isupper() for word in bigram)
            for word in bigram
            if get_content_tokens(word)
        ]
        recalls = [compute_prefix_recall([token], tokenize(self.utterance)) for token in name_tokens]
        is_partial_name = any(recalls) and not all(recalls)
        return is_partial_name and 0 < len(self.get_extra_tokens()) <= _MAX_SUBSTITUTED_NAME_TOKENS

    def has_reordered_tokens(self) -> bool:
        """Return whether the answer's content lemmas occur in a different order in the utterance."""
        utterance_lemmas = get_content_lemmas(self.utterance)
        answer_lemmas = dict.fromkeys(get_content_lemmas(self.answer))
        indexes = [utterance_lemmas.index(lemma) for lemma in answer_lemmas if lemma in utterance_lemmas]
        return indexes != sorted(indexes)

    def has_reversed_relation(self) -> bool:
        """Return whether the utterance swaps the answer's cause and effect, or its agent and patient."""
        return is_reversed_relation(self.question, self.utterance, self.answer)

    def extract_lexical_features(self, passage: PassageIndex) -> list[float]:
        """Return the grading head's features that need no model, including overlap with `passage`."""
        answer_tokens = get_discriminative_tokens(self.answer, self.question)
        utterance_tokens = get_discriminative_tokens(self.utterance, self.question)
        recall = compute_prefix_recall(answer_tokens, tokenize(self.utterance))
        precision = compute_prefix_recall(utterance_tokens, tokenize(self.answer))
        return [
            recall,
            precision,
            recall * precision,
            self.compute_answer_recall() == 1,
            recall == 0,
            *compute_string_kernels(" ".join(utterance_tokens), " ".join(answer_tokens)),
            self.has_negation_mismatch(),
            self.has_number_conflict(),
            self.has_reordered_tokens(),
            log(1 + len(answer_tokens)),
            log(1 + len(utterance_tokens)),
            *self._compute_passage_overlap(passage),
        ]

    def find_source_sentence(self, passage: PassageIndex) -> int:
        """Return the index of the sentence of `passage` with the highest BM25 score for question and answer."""
        query = get_content_lemmas(f"{self.question} {self.answer}")
        return int(passage.bm25.compute_scores(query).argmax())

    def _extract_novel_numbers(self, text: str) -> set[str]:
        """Return the numbers in `text` that the question does not contain."""
        return {lemmatize(token) for token in get_novel_tokens(text, self.question) if is_number(token)}

    def _compute_passage_overlap(self, passage: PassageIndex) -> tuple[float, float]:
        """Return the fractions of extra tokens in the source sentence, and only in the rest of `passage`."""
        extra_lemmas = [lemmatize(token) for token in self.get_extra_tokens()]
        if not extra_lemmas or not len(passage):
            return 0.0, 0.0
        source_lemmas = passage.lemmas[self.find_source_sentence(passage)]
        source_count = sum(lemma in source_lemmas for lemma in extra_lemmas)
        other_count = sum(lemma in passage.lemma_set for lemma in extra_lemmas) - source_count
        novel_count = len(get_novel_tokens(self.utterance, self.question))
        return source_count / novel_count, other_count / novel_count


def _has_negation(text: str) -> bool:
    return not NEGATIONS.isdisjoint(tokenize(text))


def _tokenize_without_articles(text: str) -> list[str]:
    """Return the tokens of `text` without articles, unless it has no other tokens."""
    tokens = tokenize(text)
    other_tokens = [token for token in tokens if token not in ARTICLES]
    return other_tokens or [token for token in tokens if token in DETERMINERS]
