"""The words that the tutor offers before a lesson. No model is used, so the first turn is not delayed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import log

from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.templates import TemplateRenderer
from tutor_cli.dialogue.word_definition import is_tested_term
from tutor_cli.domain.lesson import Lesson, Question
from tutor_cli.domain.turn import Turn
from tutor_cli.generation.passage_sections import SECTION_WORDS
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.readability import estimate_readability
from tutor_cli.nlu.readability_features import get_capped_word_level, split_words, strip_clitic
from tutor_cli.nlu.word_lookup import LookupSource, lookup_word
from tutor_cli.text.lemmatization import lemmatize
from tutor_cli.text.lexical_overlap import contains_lemma
from tutor_cli.text.lexicon import VOCABULARY_TASK_WORDS
from tutor_cli.text.sensitive_words import contains_profanity
from tutor_cli.text.tokenization import get_content_tokens, is_number, tokenize
from tutor_cli.text.word_frequency import get_word_frequency

KEY_WORDS_COMMAND = "/words"
MIN_KEY_WORDS = 3  # easier words are added to reach this count
MAX_KEY_WORDS = 5

# The lowest CEFR level that is above each lesson level: B1, B2 and C1.
_MIN_WORD_LEVEL_BY_LESSON_LEVEL = {1: 3, 2: 4, 3: 5}
_MIN_WORD_LEVEL = min(_MIN_WORD_LEVEL_BY_LESSON_LEVEL.values())
_MIN_FAMILIAR_FREQUENCY = 150  # about 5% of the corpus excerpts
_MAX_DEFINITION_QUESTION_TOKENS = 1  # content tokens, as in "What is a cocoon?"
_MIN_WORD_CHARACTERS = 3
_MAX_WORD_CHARACTERS = 20
# These limits bound the time of the first turn.
_MAX_SCANNED_WORDS = 3000
_MAX_LOOKUPS = 30
# A score is the logarithm of the word's count in the passage, plus these terms.
_QUESTION_BONUS = 1.0  # the word is in a question or in its evidence
_GLOSSARY_BONUS = 1.0
_FAMILIARITY_WEIGHT = -0.2  # of the logarithm of the word's frequency in children's stories


@dataclass(frozen=True)
class KeyWord:
    """A word or phrase of the passage, and its meaning there."""

    word: str
    meaning: str

    @property
    def text(self) -> str:
        """`word` followed by `meaning`."""
        return f"{self.word} {self.meaning}"

    def reveals_answer(self, question: Question) -> bool:
        """Return whether `question` tests this word, or the word or its meaning contains an answer."""
        question_tokens = get_content_tokens(question.text)
        is_about_vocabulary = (
            question.skill == "vocabulary"
            or len(question_tokens) <= _MAX_DEFINITION_QUESTION_TOKENS
            or not VOCABULARY_TASK_WORDS.isdisjoint(question_tokens)
        )
        if is_about_vocabulary and any(
            contains_lemma(question_tokens, token) for token in tokenize(self.word)
        ):
            return True
        return is_tested_term(self.text, question) or reveals_answer(self.text, question)


@dataclass(frozen=True)
class _Candidate:
    """A word of the passage, with a sentence that contains it."""

    word: str
    sentence: str
    is_above_level: bool
    score: float


def get_key_words(context: DialogueContext) -> tuple[KeyWord, ...]:
    """Return the cached key words of the lesson of `context`."""
    return context.cache.get(KeyWord, lambda: select_key_words(context.lesson, context.passage))


def select_key_words(lesson: Lesson, passage: PassageIndex) -> tuple[KeyWord, ...]:
    """Return up to `MAX_KEY_WORDS` hard words of `passage`, most useful first, that reveal no answer."""
    key_words: dict[str, KeyWord] = {}  # by meaning, since several words of a phrase have the same lookup
    for candidate in islice(_rank_candidates(lesson, passage), _MAX_LOOKUPS):
        if len(key_words) >= (MAX_KEY_WORDS if candidate.is_above_level else MIN_KEY_WORDS):
            break
        key_word = _define_candidate(candidate, lesson)
        if key_word and not any(map(key_word.reveals_answer, lesson.questions)):
            key_words.setdefault(key_word.meaning, key_word)
    return tuple(key_words.values())


def add_key_word_offer(turn: Turn, context: DialogueContext, render: TemplateRenderer) -> Turn:
    """Return the opening `turn` with the key words named after its greeting, or unchanged if there are none."""
    words = [
        key_word.word
        for key_word in get_key_words(context)
        if not (turn.drafted and key_word.reveals_answer(turn.drafted))
    ]
    if not words:
        return turn
    greeting, _, prompt = turn.text.partition("\n")
    offer = render("key_words.offer", words=", ".join(words))
    return replace(turn, text=f"{greeting} {offer}\n{prompt}")


def format_key_words(question: Question, context: DialogueContext, render: TemplateRenderer) -> str:
    """Return a line for each key word and its meaning, except those that reveal the answer to `question`."""
    lines = [
        render("key_words.entry", word=key_word.word, meaning=key_word.meaning)
        for key_word in get_key_words(context)
        if not key_word.reveals_answer(question)
    ]
    return "\n".join(lines) or render("key_words.none")


def _iter_opening_sentences(passage: PassageIndex, max_word_count: int) -> Iterator[str]:
    """Yield the sentences that start within the first `max_word_count` words of `passage`."""
    word_count = 0
    for sentence in passage.sentences:
        if word_count >= max_word_count:
            return
        word_count += len(sentence.text.split())
        yield sentence.text


def _rank_candidates(lesson: Lesson, passage: PassageIndex) -> list[_Candidate]:
    """Return the hard words of the start of `passage`: those above the lesson's level first, then by score."""
    # Without authored questions, a long passage is read one section at a time.
    sentences = list(
        _iter_opening_sentences(passage, _MAX_SCANNED_WORDS if lesson.questions else SECTION_WORDS)
    )
    lesson_level = lesson.level or estimate_readability(PassageIndex(sentences)).level
    counts: Counter[str] = Counter()
    occurrences: dict[str, tuple[str, str]] = {}
    glossary_terms = [term.lower() for term, _ in lesson.glossary if " " not in term]
    for sentence in sentences:
        for word in split_words(sentence):
            lemma = lemmatize(strip_clitic(word))
            counts[lemma] += 1
            if not (word.islower() and word.isalpha()):  # a word that is always capitalized may be a name
                continue
            # Another form of a glossary term can have another meaning, as "ran" and "runs" do in cricket.
            if lemma not in occurrences or word in glossary_terms:
                occurrences[lemma] = (word, sentence)
    question_lemmas = _collect_lemmas(
        [text for question in lesson.questions for text in (question.text, *question.evidence)]
    )
    glossary_lemmas = _collect_lemmas(glossary_terms)
    candidates = []
    for lemma, (word, sentence) in occurrences.items():
        word_level = get_capped_word_level(strip_clitic(word))
        is_in_glossary = lemma in glossary_lemmas
        if not is_in_glossary and (word_level < _MIN_WORD_LEVEL or _is_familiar(word)):
            continue
        score = (
            log(counts[lemma])
            + _QUESTION_BONUS * (lemma in question_lemmas)
            + _GLOSSARY_BONUS * is_in_glossary
            + _FAMILIARITY_WEIGHT * log(1 + get_word_frequency(word))
        )
        is_above_level = is_in_glossary or word_level >= _MIN_WORD_LEVEL_BY_LESSON_LEVEL[lesson_level]
        candidates.append(_Candidate(word, sentence, is_above_level, score))
    return sorted(candidates, key=lambda candidate: (candidate.is_above_level, candidate.score), reverse=True)


def _is_familiar(word: str) -> bool:
    """Return whether `word` needs no explanation at any level: it is very short, very frequent or a number."""
    if len(word) < _MIN_WORD_CHARACTERS or get_word_frequency(word) >= _MIN_FAMILIAR_FREQUENCY:
        return True
    return any(map(is_number, tokenize(word)))


def _collect_lemmas(texts: Sequence[str]) -> set[str]:
    """Return the lemmas of the words of `texts`."""
    return {lemmatize(strip_clitic(word)) for word in set(split_words(" ".join(texts)))}


def _define_candidate(candidate: _Candidate, lesson: Lesson) -> KeyWord | None:
    """Return `candidate` with its meaning, or None if that is unknown, ambiguous or unsuitable to offer."""
    lookup = lookup_word(candidate.word, candidate.sentence, glossary=lesson.glossary)
    if lookup is None or lookup.alternative or contains_profanity(lookup.word):
        return None
    word = lookup.word if lookup.source == LookupSource.GLOSSARY else lookup.headword
    return KeyWord(word, lookup.entry.meaning) if len(word) <= _MAX_WORD_CHARACTERS else None
