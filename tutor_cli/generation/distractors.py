"""Selection of wrong options that are not also answers to a generated question."""

from collections.abc import Callable, Sequence
from itertools import islice

from tutor_cli.domain.lesson import GAP
from tutor_cli.generation.answer_spans import PhraseType, classify_phrase
from tutor_cli.generation.backend import Backends
from tutor_cli.generation.question_candidates import QuestionCandidate
from tutor_cli.generation.sentence_form import is_quotable_statement
from tutor_cli.nlu.answer_leakage import contains_answer
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexical_overlap import compute_recall
from tutor_cli.text.lexicon import AUXILIARIES
from tutor_cli.text.sensitive_words import contains_profanity
from tutor_cli.text.tokenization import get_content_tokens, tokenize

SENTENCE_DISTRACTOR_COUNT = 2
_MAX_PHRASE_DISTRACTORS = 2
_MAX_SCORED_SENTENCES = 5
_MAX_LENGTH_DIFFERENCE_TOKENS = 2
# The probability that a distractor's sentence answers the question. It is about 0.5 for any sentence on the
# character that a question names, so the callers of `select_unrelated_sentences` also filter by content.
_SENTENCE_EVIDENCE_THRESHOLD = 0.6
_PHRASE_EVIDENCE_THRESHOLD = 0.1
_QUESTION_OVERLAP_THRESHOLD = 0.6  # recall of the question's content tokens in a distractor's sentence
_DISTRACTOR_OVERLAP_THRESHOLD = 0.5
_SYNONYM_SIMILARITY_THRESHOLD = 0.55


def select_unrelated_sentences(
    question: str, sentence_indexes: Sequence[int], passage: PassageIndex, backends: Backends
) -> tuple[str, ...]:
    """Return `SENTENCE_DISTRACTOR_COUNT` sentences that do not answer `question`, or else an empty tuple."""
    index_by_text = {
        passage[index]: index for index in sentence_indexes if is_quotable_statement(index, passage)
    }
    unrelated = (
        text
        for text, index in islice(index_by_text.items(), _MAX_SCORED_SENTENCES)
        if backends.generation.score_evidence(question, passage, index) < _SENTENCE_EVIDENCE_THRESHOLD
    )
    distractors = tuple(islice(unrelated, SENTENCE_DISTRACTOR_COUNT))
    return distractors if len(distractors) == SENTENCE_DISTRACTOR_COUNT else ()


def select_phrase_distractors(
    candidate: QuestionCandidate,
    sentence_indexes: Sequence[int],
    get_phrases: Callable[[int], list[str]],
    passage: PassageIndex,
    backends: Backends,
) -> tuple[str, ...]:
    """Return phrases of the answer's type, but not its meaning, from sentences that do not answer `candidate`.

    `get_phrases` returns the phrases of the sentence at an index.
    """
    question = candidate.text.replace(GAP, "what")
    if question.startswith("Who ") and classify_phrase(candidate.answer) != PhraseType.NAME:
        return ()  # the other noun phrases are mostly not people
    question_tokens = get_content_tokens(question)
    index_by_phrase: dict[str, int] = {}
    for index in sentence_indexes:
        if compute_recall(question_tokens, passage.tokens[index]) >= _QUESTION_OVERLAP_THRESHOLD:
            continue
        # A sentence that mentions the answer can also give another name for it.
        if contains_answer(passage[index], [candidate.answer], candidate.text):
            continue
        for phrase in get_phrases(index):
            used_tokens = get_content_tokens(" ".join([passage[candidate.sentence], *index_by_phrase]))
            if (
                compute_recall(get_content_tokens(phrase), used_tokens) < _DISTRACTOR_OVERLAP_THRESHOLD
                and _has_same_form(phrase, candidate.answer)
                and not contains_profanity(phrase)
            ):
                index_by_phrase[phrase] = index
    if not index_by_phrase:
        return ()
    answer_vector, *vectors = backends.generation.embed_texts([candidate.answer, *index_by_phrase])
    similarity = {
        phrase: float(answer_vector @ vector) for phrase, vector in zip(index_by_phrase, vectors, strict=True)
    }
    phrases = [phrase for phrase in index_by_phrase if similarity[phrase] < _SYNONYM_SIMILARITY_THRESHOLD]
    phrases.sort(key=lambda phrase: -similarity[phrase])
    unrelated = (
        phrase
        for phrase in phrases[:_MAX_SCORED_SENTENCES]
        if backends.generation.score_evidence(question, passage, index_by_phrase[phrase])
        < _PHRASE_EVIDENCE_THRESHOLD
    )
    return tuple(islice(unrelated, _MAX_PHRASE_DISTRACTORS))


def _has_same_form(phrase: str, answer: str) -> bool:
    """Return whether `phrase` has the type of `answer` and a similar length, and is a clause only if that is."""
    phrase_tokens = tokenize(phrase)
    answer_tokens = tokenize(answer)
    return (
        classify_phrase(phrase) == classify_phrase(answer)
        and abs(len(phrase_tokens) - len(answer_tokens)) <= _MAX_LENGTH_DIFFERENCE_TOKENS
        and AUXILIARIES.isdisjoint(phrase_tokens) == AUXILIARIES.isdisjoint(answer_tokens)
    )
