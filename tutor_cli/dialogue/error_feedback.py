"""Feedback on an incorrect answer, limited to statements that can be verified against the passage."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tutor_cli.dialogue.selection_feedback import explain_wrong_selection
from tutor_cli.dialogue.templates import TemplateRenderer, ensure_final_punctuation
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Diagnosis
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.selection import is_selection_question
from tutor_cli.nlu.answer_leakage import contains_answer_token, reveals_answer
from tutor_cli.nlu.evidence_retrieval import Evidence, is_negated_question
from tutor_cli.nlu.grading.grade import CERTAINTY_THRESHOLD, Grade
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import is_known_word, lemmatize
from tutor_cli.text.lexical_overlap import compute_recall, contains_lemma, get_novel_tokens, has_same_prefix
from tutor_cli.text.lexicon import DAYS, HEDGES, NEGATIONS
from tutor_cli.text.sensitive_words import is_safe_topic
from tutor_cli.text.tokenization import SURFACE_WORD, is_number, tokenize

_MIN_QUOTATION_TOKENS = 4
_MAX_QUOTATION_TOKENS = 26
# Thresholds on the fraction of the answer's tokens that occur in its source sentence.
_SOURCE_RECALL_THRESHOLD = 0.75
_COMPARISON_RECALL_THRESHOLD = 0.6
_NEGATED_COMPARISON_RECALL_THRESHOLD = 0.5
_MIN_COMPARISON_TOKENS = 2
_DIAGNOSIS_THRESHOLD = 0.7
_MENTION_WINDOW_SENTENCES = 40  # on each side of the source sentence
_MAX_MENTION_SENTENCES = 2  # with more mentions, the source sentence is ambiguous
_MIN_PLURAL_CHARACTERS = 4
_MAX_PHRASE_WORDS = 7
_PHRASE_DELIMITERS = frozenset('"“”.;,')
_POSSESSIVE_SUFFIX_PATTERN = re.compile("['’]s$")


@dataclass(frozen=True)
class _AnswerAnalysis:
    """The lexical relation between an incorrect answer and the passage.

    Attributes:
        text: The answer.
        novel_tokens: Its content tokens, excluding hedges and tokens of the question.
        incorrect_tokens: The `novel_tokens` that are not in the answer key.
        source_index: The index of the passage sentence that is most similar to the answer.
        source_recall: The fraction of `novel_tokens` that occur in that sentence.
        quotation: That sentence, or None if it must not be quoted.
    """

    text: str
    novel_tokens: list[str]
    incorrect_tokens: list[str]
    source_index: int
    source_recall: float
    quotation: str | None


def explain_wrong_answer(
    answer: str,
    grade: Grade,
    previous_answers: Sequence[str],
    question: Question,
    evidence: Evidence,
    passage: PassageIndex,
    render: TemplateRenderer,
) -> str | None:
    """Return the most specific explanation that does not reveal the answer key, or None.

    `answer` and each of `previous_answers` is an utterance, or the text of the option that it selected.
    """
    if is_selection_question(question):
        return explain_wrong_selection(answer, question, render)
    if any(tokenize(answer) == tokenize(previous_answer) for previous_answer in previous_answers):
        return render("why_not.same")
    if parse_answer_key(question).truth is not None or question.skill == "vocabulary":
        return None
    analysis = _analyze_answer(answer, previous_answers, question, evidence, passage)
    if analysis is None:
        return None
    explanations = _iter_explanations(analysis, grade, question, evidence, passage, render)
    return next((text for text in explanations if not reveals_answer(text, question)), None)


def _analyze_answer(
    answer: str,
    previous_answers: Sequence[str],
    question: Question,
    evidence: Evidence,
    passage: PassageIndex,
) -> _AnswerAnalysis | None:
    """Return the analysis of `answer`, or None if it has no incorrect token or `passage` is empty."""
    accepted_answers = parse_answer_key(question).accepted
    novel_tokens = [token for token in get_novel_tokens(answer, question.text) if token not in HEDGES]
    incorrect_tokens = [
        token for token in novel_tokens if not contains_answer_token(token, accepted_answers, question.text)
    ]
    if not incorrect_tokens or len(passage) == 0:
        return None
    source_index = _find_source_sentence(answer, question, passage)
    source_tokens = passage.tokens[source_index]
    excluded_indexes = set(evidence.sentences)
    excluded_indexes.update(_find_source_sentence(text, question, passage) for text in previous_answers)
    quotation = None
    has_quotable_length = _MIN_QUOTATION_TOKENS <= len(source_tokens) <= _MAX_QUOTATION_TOKENS
    if has_quotable_length and source_index not in excluded_indexes:
        quotation = ensure_final_punctuation(passage[source_index])
    source_recall = compute_recall(novel_tokens, source_tokens)
    return _AnswerAnalysis(answer, novel_tokens, incorrect_tokens, source_index, source_recall, quotation)


def _find_source_sentence(answer: str, question: Question, passage: PassageIndex) -> int:
    """Return the index of the sentence with the highest BM25 score for the novel lemmas of `answer`."""
    lemmas = [lemmatize(token) for token in get_novel_tokens(answer, question.text)]
    return int(passage.bm25.compute_scores(lemmas).argmax())


def _iter_explanations(
    analysis: _AnswerAnalysis,
    grade: Grade,
    question: Question,
    evidence: Evidence,
    passage: PassageIndex,
    render: TemplateRenderer,
) -> Iterator[str]:
    """Yield the explanations that apply to `analysis`, from the most to the least specific."""
    if _expects_count(question) and not any(map(is_number, analysis.novel_tokens)):
        yield render("why_not.kind.number")
    is_affirmative = NEGATIONS.isdisjoint(tokenize(analysis.text))
    is_certain = grade.confidence >= CERTAINTY_THRESHOLD
    is_contradiction = (
        grade.diagnosis == Diagnosis.CONTRADICTS_TEXT and grade.diagnosis_probability >= _DIAGNOSIS_THRESHOLD
    )
    if is_certain and is_affirmative and evidence.kind == "sentences":
        source_tokens = passage.tokens[analysis.source_index]
        has_incorrect_tokens = compute_recall(analysis.incorrect_tokens, source_tokens) == 1
        if analysis.source_recall >= _SOURCE_RECALL_THRESHOLD and has_incorrect_tokens:
            if grade.diagnosis == Diagnosis.OFF_QUESTION:
                yield from _explain_wrong_sentence(analysis, question, evidence, passage, render)
        elif not is_contradiction and (
            explanation := _explain_missing_words(analysis, question, evidence, passage, render)
        ):
            yield explanation
    is_negated = is_negated_question(question)
    if analysis.quotation and question.options and _is_comparable(analysis, is_negated=is_negated):
        yield render("why_not.compare", sentence=analysis.quotation)
    elif evidence.kind == "whole" and question.options and not is_negated:
        yield render("why_not.whole")
    elif is_affirmative and not is_negated and analysis.source_recall < 1:
        is_partly_correct = len(analysis.incorrect_tokens) < len(analysis.novel_tokens)
        tokens = analysis.incorrect_tokens if is_partly_correct else tokenize(analysis.text)
        if phrase := _extract_safe_phrase(analysis.text, tokens, passage):
            if is_certain and is_contradiction:
                yield render("why_not.contradicts", theirs=phrase)
            yield render("why_not.part" if is_partly_correct else "why_not.check", theirs=phrase)
    if is_certain and is_contradiction and not is_negated:
        yield render("why_not.different")


def _expects_count(question: Question) -> bool:
    """Return whether `question` starts with "how many" and its answer key starts with a number."""
    key_tokens = tokenize(parse_answer_key(question).display_text)
    return tokenize(question.text)[:2] == ("how", "many") and all(map(is_number, key_tokens[:1]))


def _is_comparable(analysis: _AnswerAnalysis, *, is_negated: bool) -> bool:
    """Return whether the answer overlaps its source sentence enough for the student to compare them."""
    if is_negated:
        return analysis.source_recall >= _NEGATED_COMPARISON_RECALL_THRESHOLD
    shared_count = analysis.source_recall * len(analysis.novel_tokens)
    return analysis.source_recall >= _COMPARISON_RECALL_THRESHOLD and shared_count >= _MIN_COMPARISON_TOKENS


def _explain_missing_words(
    analysis: _AnswerAnalysis,
    question: Question,
    evidence: Evidence,
    passage: PassageIndex,
    render: TemplateRenderer,
) -> str | None:
    """Return a statement that the incorrect tokens are absent from `passage`, or None if it is unverified."""
    # Absence is informative only for an extractive question, whose answer key occurs in the evidence.
    key_tokens = get_novel_tokens(parse_answer_key(question).display_text, question.text)
    if compute_recall(key_tokens, passage.tokens[evidence.sentences[0]]) != 1:
        return None
    tokens = analysis.incorrect_tokens
    if any(has_same_prefix(token, passage_token) for token in tokens for passage_token in passage.vocabulary):
        return None
    if all(map(is_number, tokens)):
        return render("why_not.number_absent")
    phrase = _extract_safe_phrase(analysis.text, tokens, passage)
    # The singular can normalize differently: "second" becomes "2nd", but "seconds" does not.
    singulars = (
        tokenize(token.removesuffix("s"))[0] for token in tokens if len(token) >= _MIN_PLURAL_CHARACTERS
    )
    if phrase and passage.vocabulary.isdisjoint(singulars):
        return render("why_not.absent", theirs=phrase)
    return None


def _explain_wrong_sentence(
    analysis: _AnswerAnalysis,
    question: Question,
    evidence: Evidence,
    passage: PassageIndex,
    render: TemplateRenderer,
) -> Iterator[str]:
    """Yield explanations for an answer that occurs in `passage` but does not answer `question`."""
    if not evidence.is_confident:
        return
    source_index = analysis.source_index
    question_days = DAYS.intersection(tokenize(question.text))
    source_days = DAYS.intersection(passage.tokens[source_index])
    has_different_day = len(question_days) == len(source_days) == 1 and question_days != source_days
    if has_different_day and source_index not in evidence.sentences:
        yield render("why_not.other_day", theirs=min(source_days).title(), ours=min(question_days).title())

    def contains_incorrect_tokens(sentence_index: int) -> bool:
        """Return whether the sentence at `sentence_index` contains every incorrect token."""
        return compute_recall(analysis.incorrect_tokens, passage.tokens[sentence_index]) == 1

    if analysis.quotation and not any(map(contains_incorrect_tokens, evidence.sentences)):
        window = passage.get_window(source_index, _MENTION_WINDOW_SENTENCES, _MENTION_WINDOW_SENTENCES - 1)
        if sum(map(contains_incorrect_tokens, window)) <= _MAX_MENTION_SENTENCES:
            yield render("why_not.elsewhere", sentence=analysis.quotation)
    if phrase := _find_shortest_phrase(passage[source_index], analysis.incorrect_tokens):
        yield render("why_not.mentioned", theirs=phrase)


def _extract_safe_phrase(answer: str, tokens: Sequence[str], passage: PassageIndex) -> str | None:
    """Return the phrase of `answer` that contains `tokens`, unless it has an unknown or sensitive word."""
    phrase = _find_shortest_phrase(answer, tokens)
    if not phrase or not is_safe_topic(phrase):
        return None
    is_in_vocabulary = all(
        is_known_word(token) or is_number(token) or token in passage.vocabulary for token in tokenize(phrase)
    )
    return phrase if is_in_vocabulary else None


def _find_shortest_phrase(text: str, required_tokens: Sequence[str]) -> str | None:
    """Return the shortest span of `text` that contains `required_tokens` and no delimiter, or None."""
    word_matches = list(SURFACE_WORD.finditer(text))
    for word_count in range(1, _MAX_PHRASE_WORDS + 1):
        for first_match, last_match in zip(word_matches, word_matches[word_count - 1 :], strict=False):
            span = text[first_match.start() : last_match.end()]
            has_all_tokens = all(contains_lemma(tokenize(span), token) for token in required_tokens)
            if has_all_tokens and _PHRASE_DELIMITERS.isdisjoint(span):
                return _POSSESSIVE_SUFFIX_PATTERN.sub("", span)
    return None
