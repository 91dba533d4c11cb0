"""Selection of keywords that locate the evidence in the passage without revealing the answer."""

from collections.abc import Sequence

from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson import Question
from tutor_cli.nlu.answer_leakage import contains_answer_token
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas, get_parts_of_speech, is_known_word, lemmatize
from tutor_cli.text.lexical_overlap import contains_lemma, get_novel_tokens
from tutor_cli.text.lexicon import FUNCTION_WORDS, GENERIC_WORDS
from tutor_cli.text.sensitive_words import contains_profanity
from tutor_cli.text.tokenization import SURFACE_WORD, tokenize

_MIN_KEYWORD_CHARACTERS = 4
KEYWORD_PRECISION_THRESHOLD = 0.5  # exclusive
_MAX_KEYWORD_SENTENCES = 4  # a more frequent word does not identify a location
_MAX_ANSWER_DISTANCE = 8  # in words
# A keyword's cost is the number of sentences that contain it, adjusted by these values.
_QUESTION_LEMMA_BONUS = 1.5
_MODIFIER_PENALTY = 1
_MAX_BONUS_CHARACTERS = 8
_CHARACTERS_PER_BONUS_POINT = 10


def find_word_sentences(word: str, passage: PassageIndex) -> list[int]:
    """Return the indexes of the sentences in `passage` that contain the lemma of `word`."""
    lemma = lemmatize(tokenize(word)[0])
    return [index for index, lemmas in enumerate(passage.lemmas) if lemma in lemmas]


def locates_evidence(keyword: str, evidence_indexes: Sequence[int], passage: PassageIndex) -> bool:
    """Return whether `keyword` is at one of `evidence_indexes`, and most of its sentences are at or next to one."""
    keyword_indexes = set(find_word_sentences(keyword, passage))
    if keyword_indexes.isdisjoint(evidence_indexes):
        return False
    nearby_indexes = {index for center in evidence_indexes for index in passage.get_window(center, 1, 1)}
    return len(keyword_indexes & nearby_indexes) / len(keyword_indexes) > KEYWORD_PRECISION_THRESHOLD


def select_answer_context(sentence: str, question: Question) -> str:
    """Return the words of `sentence` near a word of the answer to `question`, or all of them if it has none."""
    answer_tokens = get_novel_tokens(" ".join(parse_answer_key(question).accepted), question.text)
    words = SURFACE_WORD.findall(sentence)
    answer_indexes = [
        index
        for index, word in enumerate(words)
        if any(contains_lemma(answer_tokens, token) for token in tokenize(word))
    ]
    if not answer_indexes:
        return sentence
    return " ".join(
        word
        for index, word in enumerate(words)
        if any(abs(index - answer_index) <= _MAX_ANSWER_DISTANCE for answer_index in answer_indexes)
    )


def rank_keywords(
    text: str, question: Question, passage: PassageIndex, excluded_answers: tuple[str, ...] = ()
) -> list[str]:
    """Return the keywords of `text`, best first, in the inflection that `passage` uses.

    Rare nouns, verbs and names rank highest, especially those in `question`. Words of the answer key
    and of `excluded_answers` are omitted.
    """
    question_lemmas = set(get_content_lemmas(question.text))
    answers = (*parse_answer_key(question).accepted, *excluded_answers)
    cost_by_keyword = {}
    for word in filter(_is_keyword_candidate, SURFACE_WORD.findall(text)):
        sentence_indexes = find_word_sentences(word, passage)
        if not 0 < len(sentence_indexes) <= _MAX_KEYWORD_SENTENCES:
            continue
        if contains_answer_token(word, answers, question.text):
            continue
        keyword = _find_passage_inflection(word, sentence_indexes, passage)
        cost_by_keyword[keyword] = _compute_keyword_cost(word, len(sentence_indexes), question_lemmas)
    return sorted(cost_by_keyword, key=cost_by_keyword.__getitem__)


def _is_keyword_candidate(word: str) -> bool:
    """Return whether `word` is a content word that is not short, generic, profane or only an adverb."""
    if not word.isalpha() or len(word) < _MIN_KEYWORD_CHARACTERS:
        return False
    tokens = tokenize(word)
    if not tokens or tokens[0] in FUNCTION_WORDS or contains_profanity(word):
        return False
    is_generic = not GENERIC_WORDS.isdisjoint({tokens[0], lemmatize(tokens[0])})
    return not is_generic and get_parts_of_speech(word) != {"adv"}


def _compute_keyword_cost(word: str, sentence_count: int, question_lemmas: set[str]) -> float:
    """Return the sort key of `word`, which occurs in `sentence_count` sentences. Lower is better."""
    token = tokenize(word)[0]
    cost: float = sentence_count
    if lemmatize(token) in question_lemmas:
        cost -= _QUESTION_LEMMA_BONUS
    if is_known_word(token) and not get_parts_of_speech(word) <= {"noun", "verb"}:
        cost += _MODIFIER_PENALTY
    return cost - min(len(word), _MAX_BONUS_CHARACTERS) / _CHARACTERS_PER_BONUS_POINT


def _find_passage_inflection(word: str, sentence_indexes: list[int], passage: PassageIndex) -> str:
    """Return `word` if it occurs at `sentence_indexes`, or else the first token there with its lemma."""
    token = tokenize(word)[0]
    if any(token in passage.tokens[index] for index in sentence_indexes):
        return word
    lemma = lemmatize(token)
    return next(
        candidate for candidate in passage.tokens[sentence_indexes[0]] if lemmatize(candidate) == lemma
    )
