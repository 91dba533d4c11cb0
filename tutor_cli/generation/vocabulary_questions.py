"""Generation of "Which word means ...?" questions from dictionary definitions."""

from tutor_cli.generation.backend import Backends
from tutor_cli.generation.passage_sections import SECTION_WORDS
from tutor_cli.generation.question_candidates import QuestionCandidate, Skill
from tutor_cli.models.wordnet import Sense
from tutor_cli.nlu.lexical_backend import LexicalNluBackend
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.word_sense import get_word_senses, predict_parts_of_speech, simplify_definition
from tutor_cli.text.lemmatization import get_lemmas
from tutor_cli.text.lexical_overlap import has_same_prefix
from tutor_cli.text.tokenization import SURFACE_WORD, get_content_tokens, is_number, tokenize
from tutor_cli.text.word_levels import LEVEL_NAMES, get_word_level

_MIN_PARAGRAPH_WORDS = 15
_MIN_WORD_CHARACTERS = 5
_MIN_WORD_RANK = 4500  # frequency rank; a higher rank is a rarer word
_MIN_WORD_LEVEL = LEVEL_NAMES.index("B1") + 1
_MAX_DEFINITION_LEVEL = LEVEL_NAMES.index("B1") + 1
_UNLISTED_WORD_LEVEL = len(LEVEL_NAMES)
_MIN_DEFINITION_TOKENS = 2
_MAX_DEFINITION_TOKENS = 7
_LEAKED_PREFIX_CHARACTERS = 4
# A sense is dominant if its corpus count is at least the ratio times that of all others, plus the margin.
_DOMINANT_SENSE_RATIO = 4
_DOMINANT_SENSE_MARGIN = 2
_WORD_SIMILARITY_THRESHOLD = 0.35
_SENTENCE_SIMILARITY_THRESHOLD = 0.1
_MAX_SCORED_RANK = 15000
_RANK_SCORE_DIVISOR = 50000


def build_vocabulary_candidate(
    sentence_index: int, passage: PassageIndex, backends: Backends
) -> QuestionCandidate | None:
    """Return the best question on a rare, unambiguous word of a sentence. Without models, return None."""
    candidates = (
        _build_word_candidate(word, sentence_index, passage, backends)
        for word in SURFACE_WORD.findall(passage[sentence_index])
        if word.isalpha()
        and word.islower()
        and len(word) >= _MIN_WORD_CHARACTERS
        and get_content_tokens(word)
    )
    return max(filter(None, candidates), key=lambda candidate: candidate.score, default=None)


def _build_word_candidate(
    word: str, sentence_index: int, passage: PassageIndex, backends: Backends
) -> QuestionCandidate | None:
    """Return a question on `word`, or None unless it is rare and has a simpler, relevant definition."""
    sentence = passage[sentence_index]
    word_rank = _estimate_lemma_rank(word, backends)
    if word_rank < _MIN_WORD_RANK or _get_level(word) < _MIN_WORD_LEVEL or is_number(tokenize(word)[0]):
        return None
    sense = _find_dominant_sense(word, sentence)
    if sense is None:
        return None
    # The lexical backend appends no synonym, which could also be a word of the passage.
    definition = simplify_definition(sense, LexicalNluBackend())
    definition_tokens = get_content_tokens(definition)
    if not _is_valid_definition(definition_tokens, word) or not is_easier_definition(definition, word):
        return None
    if max(_estimate_lemma_rank(token, backends) for token in definition_tokens) >= word_rank:
        return None
    if _has_synonym_in_passage(sense, word, passage):
        return None
    sentence_vector, definition_vector, word_vector = backends.generation.embed_texts(
        [sentence, definition, word]
    )
    word_similarity = definition_vector @ word_vector
    sentence_similarity = definition_vector @ sentence_vector
    if word_similarity <= _WORD_SIMILARITY_THRESHOLD or sentence_similarity <= _SENTENCE_SIMILARITY_THRESHOLD:
        return None
    text = f"Which word in {_format_location(sentence_index, passage)} means “{definition}”?"
    score = float(word_similarity) + min(word_rank, _MAX_SCORED_RANK) / _RANK_SCORE_DIVISOR
    return QuestionCandidate(text, word, sentence_index, score, Skill.VOCABULARY)


def is_easier_definition(definition: str, word: str) -> bool:
    """Return whether each content token of `definition` is common, and of a lower CEFR level than `word`."""
    max_level = min(_get_level(word) - 1, _MAX_DEFINITION_LEVEL)
    return all(_get_level(token) <= max_level for token in get_content_tokens(definition))


def _get_level(word: str) -> int:
    return get_word_level(word) or _UNLISTED_WORD_LEVEL


def _has_synonym_in_passage(sense: Sense, word: str, passage: PassageIndex) -> bool:
    """Return whether `passage` has a synonym of `word`, which would be a second correct answer."""
    synonyms = set(sense.synonyms.split(", ")) - {word, *get_lemmas(word)}
    return not synonyms.isdisjoint(passage.lemma_set)


def _estimate_lemma_rank(word: str, backends: Backends) -> int:
    """Return the lowest frequency rank among `word` and its lemmas."""
    return min(map(backends.generation.estimate_frequency_rank, [word, *get_lemmas(word)]))


def _find_dominant_sense(word: str, sentence: str) -> Sense | None:
    """Return the only or dominant sense of `word` for its part of speech in `sentence`, if there is one."""
    parts_of_speech = predict_parts_of_speech(word, sentence)
    senses = [
        sense for sense in get_word_senses(word) if not parts_of_speech or sense.part in parts_of_speech
    ]
    if not senses:
        return None
    most_frequent, *others = sorted(senses, key=lambda sense: -sense.count)
    required_count = _DOMINANT_SENSE_RATIO * sum(sense.count for sense in others) + _DOMINANT_SENSE_MARGIN
    if others and most_frequent.count < required_count:
        return None
    return most_frequent


def _is_valid_definition(definition_tokens: list[str], word: str) -> bool:
    """Return whether `definition_tokens` are within the length limits and share no prefix with `word`."""
    if not _MIN_DEFINITION_TOKENS <= len(definition_tokens) <= _MAX_DEFINITION_TOKENS:
        return False
    prefix = word[:_LEAKED_PREFIX_CHARACTERS]
    return not any(
        has_same_prefix(word, token) or token.startswith(prefix) or token in word
        for token in definition_tokens
    )


def _format_location(sentence_index: int, passage: PassageIndex) -> str:
    """Return the paragraph of a sentence, or "the text" if the paragraphs are too short to count."""
    paragraph_index = passage.sentences[sentence_index].paragraph
    word_count = len(passage.paragraphs[paragraph_index].split())
    is_short_text = sum(map(len, passage.tokens)) <= SECTION_WORDS
    if len(passage.paragraphs) == 1 or (is_short_text and word_count < _MIN_PARAGRAPH_WORDS):
        return "the text"
    return f"paragraph {paragraph_index + 1}"
