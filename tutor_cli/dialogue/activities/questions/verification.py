"""Verification of a correct answer that the student could have given without understanding the passage."""

import re

from tutor_cli.dialogue.activities.questions.state import QuestionState
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Verdict
from tutor_cli.domain.lesson import Question
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.evidence_retrieval import Evidence
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas, lemmatize
from tutor_cli.text.lexical_overlap import compute_recall, get_novel_tokens
from tutor_cli.text.lexicon import HEDGES, OPTION_FILLER_WORDS
from tutor_cli.text.line_numbering import find_line_sentence, has_line_breaks
from tutor_cli.text.spelling_correction import correct_spelling
from tutor_cli.text.tokenization import get_content_tokens, tokenize

MAX_VERIFICATION_ATTEMPTS = 2
_CITATION_RECALL_THRESHOLD = 0.6
_MIN_CITATION_TOKENS = 2
_PARAPHRASE_PRECISION_THRESHOLD = 0.3
_COPY_RECALL_THRESHOLD = 0.8
_MIN_COPIED_EXTRA_TOKENS = 3
_SENTENCE_NUMBER_PATTERN = re.compile(r"(?:it is |its |in )*(?:sentence |line |number |no )?(\d{1,5})")


def needs_verification(
    utterance: str, question: Question, pending: QuestionState, passage: PassageIndex
) -> bool:
    """Return whether the correct `utterance` was reached by elimination or copied from a sentence shown."""
    if is_closed_question(question):
        return bool(pending.incorrect_answers) or pending.were_options_narrowed
    return pending.was_sentence_shown and is_copied(utterance, question, passage)


def is_closed_question(question: Question) -> bool:
    return bool(question.options) or parse_answer_key(question).truth is not None


def can_cite_sentence(question: Question, pending: QuestionState, evidence: Evidence) -> bool:
    """Return whether naming the evidence sentence would show that the student has read the passage."""
    return is_closed_question(question) and evidence.is_confident and not pending.was_sentence_shown


def is_copied(utterance: str, question: Question, passage: PassageIndex) -> bool:
    """Return whether `utterance` is most of a passage sentence, as opposed to the answer extracted from it."""
    tokens = tokenize(utterance)
    key_length = max(len(tokenize(answer)) for answer in parse_answer_key(question).accepted)
    if len(tokens) < key_length + _MIN_COPIED_EXTRA_TOKENS and not passage.find_quoted_sentences(utterance):
        return False
    if tokens in map(tokenize, question.answers) and not question.options:
        return False
    is_verbatim = passage.contains_span(utterance) or bool(passage.find_quoted_sentences(utterance))
    return is_verbatim and any(
        compute_recall(sentence, tokens) >= _COPY_RECALL_THRESHOLD for sentence in passage.tokens
    )


def find_cited_sentence(utterance: str, question: Question, passage: PassageIndex) -> int | None:
    """Return the index of the sentence that `utterance` names by its number or by some of its words."""
    if match := _SENTENCE_NUMBER_PATTERN.fullmatch(" ".join(tokenize(utterance))):
        if "line" in match[0] and has_line_breaks(passage.paragraphs):
            return find_line_sentence(int(match[1]), passage.paragraphs, passage.sentences)
        index = int(match[1]) - 1
        return index if 0 <= index < len(passage) else None
    text = correct_spelling(utterance, set(), passage.vocabulary)
    tokens = [
        token
        for token in get_content_tokens(text)
        if token not in HEDGES | OPTION_FILLER_WORDS | {"sentence", "says"}
    ]
    # The words of the question and its options are on screen, so they alone cite nothing.
    has_passage_token = not passage.lemma_set.isdisjoint(
        get_content_lemmas(" ".join(get_novel_tokens(text, question.text_with_options)))
    )
    if (
        len(tokens) < _MIN_CITATION_TOKENS
        or not has_passage_token
        or len(passage.find_quoted_sentences(text)) > 2
    ):
        return None
    index = int(passage.bm25.compute_scores(get_content_lemmas(text)).argmax())
    return index if compute_recall(tokens, passage.tokens[index]) >= _CITATION_RECALL_THRESHOLD else None


def is_supporting_sentence(index: int, question: Question, evidence: Evidence, passage: PassageIndex) -> bool:
    return index in evidence.sentences or reveals_answer(passage[index], question)


def paraphrases_evidence(
    utterance: str, question: Question, evidence: Evidence, passage: PassageIndex
) -> bool:
    """Return whether `utterance` has several words of the evidence that are not in the question or its options."""
    text = correct_spelling(utterance, set(), passage.vocabulary)
    lemmas = set(map(lemmatize, get_novel_tokens(text, question.text_with_options)))
    shared_lemmas = lemmas & {lemma for index in evidence.sentences for lemma in passage.lemmas[index]}
    return len(shared_lemmas) >= max(_MIN_CITATION_TOKENS, _PARAPHRASE_PRECISION_THRESHOLD * len(lemmas))


def is_own_explanation(
    utterance: str, verdict: Verdict | None, question: Question, passage: PassageIndex
) -> bool:
    """Return whether `utterance` is a correct answer that repeats neither an option nor a passage sentence."""
    if verdict != Verdict.CORRECT or is_copied(utterance, question, passage):
        return False
    if not is_closed_question(question):
        return True
    own_tokens = get_novel_tokens(utterance, " ".join(parse_answer_key(question).accepted))
    return any(len(token) > 1 and token not in HEDGES | OPTION_FILLER_WORDS for token in own_tokens)
