"""Rule-based recognition of a request to say something in easier words.

A request consists of `_REQUEST_WORDS` only, apart from the words that name a sentence. An answer almost
always has some other word, so it is not mistaken for a request.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tutor_cli.nlu.authored_wordings import find_named_sentences
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas, is_known_word
from tutor_cli.text.lexicon import parse_word_set
from tutor_cli.text.paragraph_reference import find_paragraph_number
from tutor_cli.text.tokenization import is_number, tokenize

SIMPLER_COMMAND = "/simpler"

_EASY = "easy|easier|easily|simple|simpler|simply|plain|plainer|plainly|shorter|clearer|clearly"
_HARD = "hard|difficult|confusing|long|complicated|big"
_SAY = "say|tell|ask|explain|write|speak|talk|put|make|use|give|repeat"
_TOPIC = "question|hint|clue|sentence|line"
_REQUEST_WORDS = parse_word_set(
    f"{_EASY} {_HARD} {_SAY} {_TOPIC} ".replace("|", " ")
    + "a again am an and another any are ask asking at be bit but can clear confused could did different "
    "differently do does english for get help i in is it its just language last little maybe me mean "
    "meaning means more much my need no not now number of ok one other paragraph please really rephrase "
    "reword said simplify so sorry still teacher text thank thanks that the this to too understand "
    "understanding us very want was way what will with word words would you your first second third "
    "fourth fifth sixth seventh eighth ninth tenth final less like nothing all "
)
# Misspellings that are another word, or are too short for `_correct_token`.
_CORRECTIONS = {
    "ez": "easy", "izi": "easy", "ezy": "easy", "esy": "easy", "ease": "easy", "eazy": "easy", "isy": "easy",
    "wat": "what", "wot": "what", "sey": "say", "sed": "said", "dnt": "not", "dis": "this", "da": "the", "teh": "the",
    "mor": "more", "moor": "more", "plis": "please", "pleas": "please", "cn": "can", "dose": "does", "dos": "does",
    "q": "question", "wrds": "words", "sample": "simple", "mins": "means", "meen": "mean", "men": "mean",
}  # fmt: skip
_REQUEST_PATTERN = re.compile(
    rf"""
      \b (?: simplify | rephrase | reword ) \b
    | (?<!^to[ ]) \b (?:{_SAY}|need|want) \b (?: (?!\b(?:is|was|are)\b) . )* \b (?:{_EASY}) \b
    | ^ (?: (?!\b(?:is|was|are)\b) . )* \b (?:{_EASY}) [ ] (?: words? | english | language | please | {_TOPIC} ) \b
    | ^ (?: please[ ] (?:more[ ])? (?:{_EASY}) | simpler | more[ ](?:easy|simple|easier) ) $
    | ^ (?:{_TOPIC}) [ ] (?:\w+[ ])? (?:more[ ])? (?:easier|simpler) \b
    | \b (?:say|ask|explain|put) \b .* \b (?: (?:another|other|different) [ ] (?:way|words) | differently ) \b
    | \b (?:not|no) [ ] (?:\w+[ ])? understand (?:ing)? \b (?! .* \b(?:words?|text)\b )
    | \b (?:not|no) [ ] (?:\w+[ ])? get \b .* \b (?:{_TOPIC}) \b
    | \b (?:{_TOPIC}|your[ ]english|words) \b (?: (?!\bnot\b) . )* \b (?: {_HARD} | not[ ]clear ) \b
    | \b what \b .* (?: \b(?:{_TOPIC})\b .* \b(?:means?|meaning|asking)\b | \b(?:means?|meaning)\b .* \b(?:{_TOPIC})\b )
    | ^ meaning \b .* \b (?:{_TOPIC}) \b
    | \b explain \b .* \b (?:{_TOPIC}) \b
    """,
    re.VERBOSE,
)
# A request for a new hint or question, as opposed to a rewording of the current one.
_NEW_ITEM_PATTERN = re.compile(r"\b(?:an?|another|next) (?:\w+ )?(?:hint|clue|question)\b")
_DESCRIPTION_PATTERN = re.compile(
    r"(?P<request>.*\b(?:sentence|line|part)) "
    r"(?:about|with|where|that (?:says|starts|begins)(?: with)?|starting(?: with)?|beginning(?: with)?) "
    r"(?P<words>.+?)(?P<ending>(?: (?:means?|more|in|easy|easier|simpler|words|please))*)"
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_POSITION_PATTERN = re.compile(
    rf"\b(?:sentence|line) (?:number |no )?(\d{{1,6}})\b"
    rf"|\b(\d{{1,6}}(?=st|nd|rd|th)|{'|'.join(_ORDINALS)}|last|final)\w* (?:sentence|line)\b"
    r"|^(\d{1,6})$"
)
_MAX_REQUEST_TOKENS = 60
_MIN_QUOTATION_TOKENS = 5  # a shorter quotation is looked up as a word or an idiom
_MIN_CORRECTED_CHARACTERS = 4
_MIN_SPELLING_SIMILARITY = 0.66
_DESCRIPTION_RECALL_THRESHOLD = 0.6


class RewordingTarget(Enum):
    """The text that a request refers to."""

    LATEST = auto()  # whatever the tutor said last
    QUESTION = auto()
    HINT = auto()
    SENTENCE = auto()


@dataclass(frozen=True)
class RewordingRequest:
    """A request for easier words.

    Attributes:
        target: The text to reword.
        sentence_index: The 0-based index of the named sentence, or None if none was identified.
        is_named: Whether the student gave a number or words for the sentence.
    """

    target: RewordingTarget
    sentence_index: int | None = None
    is_named: bool = False


def parse_rewording_request(utterance: str, passage: PassageIndex) -> RewordingRequest | None:
    """Return the request that `utterance` makes, or None if it is anything else."""
    command, _, argument = utterance.partition(" ")
    if command.lower() == SIMPLER_COMMAND:
        return _parse_argument(argument, passage)
    tokens = tokenize(utterance)
    if (
        command.startswith("/")
        or len(tokens) > _MAX_REQUEST_TOKENS
        or not tokens
        or passage.contains_span(utterance)
    ):
        return None
    text = " ".join(map(_correct_token, tokens))
    if match := _DESCRIPTION_PATTERN.fullmatch(text):
        request_text = re.sub(r"\bpart\b", "sentence", match["request"] + match["ending"])
        words = " ".join(tokens[len(text[: match.start("words")].split()) :][: len(match["words"].split())])
        if _is_request(request_text) and not _is_request(text):
            return _name_sentence(_find_described_sentence(words, passage))
    if _is_request(text):
        return _select_target(text, passage)
    return _parse_quotation_request(tokens, text.split(), passage)


def _correct_token(token: str) -> str:
    """Return the request word that `token` misspells, or else `token`."""
    if token in _CORRECTIONS:
        return _CORRECTIONS[token]
    if (
        token in _REQUEST_WORDS
        or len(token) < _MIN_CORRECTED_CHARACTERS
        or is_known_word(token)
        or is_number(token)
    ):
        return token
    match = process.extractOne(
        token, sorted(_REQUEST_WORDS), scorer=OSA.normalized_similarity, score_cutoff=_MIN_SPELLING_SIMILARITY
    )
    return match[0] if match else token


def _is_request(text: str) -> bool:
    has_only_request_words = all(token in _REQUEST_WORDS or is_number(token) for token in text.split())
    return (
        has_only_request_words and bool(_REQUEST_PATTERN.search(text)) and not _NEW_ITEM_PATTERN.search(text)
    )


def _parse_argument(argument: str, passage: PassageIndex) -> RewordingRequest:
    """Return the request for the text after `SIMPLER_COMMAND`."""
    tokens = list(map(_correct_token, tokenize(argument)))
    if all(token in _REQUEST_WORDS or is_number(token) for token in tokens) and len(tokens) < 8:
        request = _select_target(" ".join(tokens), passage)
        if request.target != RewordingTarget.LATEST or len(tokens) < 2 or not passage.contains_span(argument):
            return request
    return _name_sentence(_find_described_sentence(argument, passage))


def _name_sentence(index: int | None) -> RewordingRequest:
    return RewordingRequest(RewordingTarget.SENTENCE, index, is_named=True)


def _select_target(text: str, passage: PassageIndex) -> RewordingRequest:
    """Return the request for the normalized `text`, which has only request words and numbers."""
    tokens = set(text.split())
    if match := _POSITION_PATTERN.search(text):
        return _name_sentence(_find_sentence_at(match[1] or match[2] or match[3], text, passage))
    if tokens & {"hint", "clue"}:
        return RewordingRequest(RewordingTarget.HINT)
    if "question" in tokens:
        return RewordingRequest(RewordingTarget.QUESTION)
    if tokens & {"sentence", "line", "paragraph"}:
        return RewordingRequest(RewordingTarget.SENTENCE, is_named="paragraph" in tokens)
    return RewordingRequest(RewordingTarget.LATEST)


def _find_sentence_at(position: str, text: str, passage: PassageIndex) -> int | None:
    """Return the index of the sentence at `position` of the paragraph that `text` names, or of `passage`."""
    indexes = list(range(len(passage)))
    if "paragraph" in text:
        number = find_paragraph_number(text, len(passage.paragraphs))
        indexes = [index for index in indexes if passage.sentences[index].paragraph + 1 == number]
    if position in ("last", "final"):
        sentence_number = len(indexes)
    else:
        sentence_number = _ORDINALS.index(position) + 1 if position in _ORDINALS else int(position)
    return indexes[sentence_number - 1] if 1 <= sentence_number <= len(indexes) else None


def _find_described_sentence(words: str, passage: PassageIndex) -> int | None:
    """Return the index of the first sentence that contains `words`, or that has most of their lemmas."""
    if indexes := find_named_sentences(words, passage):
        return indexes[0]
    lemmas = set(get_content_lemmas(words))
    match_counts = [len(lemmas.intersection(sentence_lemmas)) for sentence_lemmas in passage.lemmas]
    best_count = max(match_counts, default=0)
    if not lemmas or best_count < _DESCRIPTION_RECALL_THRESHOLD * len(lemmas):
        return None
    return match_counts.index(best_count)


def _parse_quotation_request(
    tokens: tuple[str, ...], corrected_tokens: list[str], passage: PassageIndex
) -> RewordingRequest | None:
    """Return the request for an utterance that has request words around a quotation of one sentence."""
    is_request_word = [token in _REQUEST_WORDS for token in corrected_tokens]
    for start in range(len(tokens)):
        for end in range(len(tokens), start + _MIN_QUOTATION_TOKENS - 1, -1):
            if not all(is_request_word[:start] + is_request_word[end:]):
                break
            is_request = _is_request(
                " ".join([*corrected_tokens[:start], "sentence", *corrected_tokens[end:]])
            )
            if is_request and (indexes := find_named_sentences(" ".join(tokens[start:end]), passage)):
                return _name_sentence(indexes[0])
    return None
