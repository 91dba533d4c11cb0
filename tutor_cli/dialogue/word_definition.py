"""The steps of explaining a word: selecting its sentence, protecting the pending answer and wording the reply."""

import re
from dataclasses import dataclass

from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.templates import TemplateRenderer, join_sentences
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson import Question
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.evidence_retrieval import Evidence
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.word_lookup import LookupSource, WordLookup
from tutor_cli.nlu.word_sense import get_word_senses
from tutor_cli.text.dictionary import PartOfSpeech, find_entries
from tutor_cli.text.lemmatization import is_known_word
from tutor_cli.text.lexical_overlap import compute_recall, contains_lemma
from tutor_cli.text.sentence_segmentation import split_sentences
from tutor_cli.text.tokenization import get_content_tokens, tokenize
from tutor_cli.text.word_occurrence import find_occurrences

_QUOTATION_PATTERN = re.compile(r"""(?<!\w)["“'‘](?P<text>.+?)["”'’](?!\w)""")
_UNQUOTED_TERM_PATTERN = re.compile(
    r"""
      \b(?:does|do|did)[ ](?:the[ ](?:word|phrase)[ ])?(?P<subject>.+?)[ ]mean\b
    | \b(?:meaning[ ]of|meant[ ]by|meaning[ ]to|the[ ]word)[ ](?:the[ ](?:word|phrase)[ ])?(?P<object>\w+)
    | \b(?P<previous_word>\w+)[ ](?:most[ ]nearly[ ]|probably[ ])?means?\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_WORD_SEARCH_PATTERN = re.compile(r"\b(?:which|what|find|copy|give)(?: \w+){0,3}? (?:words?|phrase)\b")
# A longer quotation is the context of the tested term, and not the term itself.
_MAX_TERM_TOKENS = 6
_MIN_CONTEXT_TOKENS = 2


@dataclass(frozen=True)
class WordContext:
    """The sentence in which a requested word is explained.

    Attributes:
        sentence: The sentence, or "" if the word occurs nowhere.
        sentence_indexes: The indexes of all passage sentences that contain the word.
        match_index: The index of the word among its occurrences in `sentence`.
    """

    sentence: str
    sentence_indexes: tuple[int, ...] = ()
    match_index: int = 0


def select_word_context(
    word: str, occurrence_index: int | None, question: Question, evidence: Evidence, context: DialogueContext
) -> WordContext:
    """Return the sentence of `word`.

    The passage occurrence at `occurrence_index` takes precedence, then the exact form of `word`. Among equal
    forms the order is: `question` and its options, `evidence`, the passage, the tutor's last reply.
    """
    passage = context.passage
    word_tokens = tokenize(word)
    indexes = [
        index for index, tokens in enumerate(passage.tokens) if compute_recall(word_tokens, tokens) == 1
    ]
    if occurrence_index is not None:
        positions = [
            (index, match_index)
            for index in indexes
            for match_index, occurrence in enumerate(find_occurrences(word, passage[index]))
            if occurrence.word == word.removesuffix("'s")
        ]
        if occurrence_index < len(positions):
            index, match_index = positions[occurrence_index]
            return WordContext(passage[index], tuple(indexes), match_index)
    reply_sentences = split_sentences(context.last_reply.splitlines())
    candidates = [
        *(text for text in (question.text, *question.options) if _uses_word(text, word)),
        *(passage[index] for index in sorted(indexes, key=lambda index: index not in evidence.sentences)),
        question.text,
        *question.options,
        *(sentence.text for sentence in reply_sentences),
    ]
    candidates = [text for text in candidates if compute_recall(word_tokens, tokenize(text)) == 1]
    exact_matches = [
        text for text in candidates if f" {' '.join(word_tokens)} " in f" {' '.join(tokenize(text))} "
    ]
    return WordContext(next(iter(exact_matches or candidates), ""), tuple(indexes))


def _uses_word(text: str, word: str) -> bool:
    """Return whether `text` shows the sense of `word`, as opposed to quoting it or listing it alone."""
    unquoted_text = _QUOTATION_PATTERN.sub("", text)
    tokens = tokenize(unquoted_text)
    word_tokens = tokenize(word)
    return compute_recall(word_tokens, tokens) == 1 and len(tokens) >= len(word_tokens) + _MIN_CONTEXT_TOKENS


def _asks_for_meaning(question: Question) -> bool:
    """Return whether `question` has an answer key and tests vocabulary."""
    tokens = tokenize(question.text)
    is_vocabulary = question.skill == "vocabulary" or contains_lemma(tokens, "mean") or "meaning" in tokens
    return is_vocabulary and bool(parse_answer_key(question).accepted)


def is_tested_term(phrase: str, question: Question) -> bool:
    """Return whether `question` asks for the meaning of `phrase`, or of a term that shares a word with it."""
    if not _asks_for_meaning(question):
        return False
    quotations = [match["text"] for match in _QUOTATION_PATTERN.finditer(question.text)]
    terms = [
        *quotations,
        *(
            text
            for match in _UNQUOTED_TERM_PATTERN.finditer(question.text)
            for text in match.groups()
            if text
        ),
    ]
    short_terms = [
        term for term in terms if len(tokenize(term)) <= _MAX_TERM_TOKENS and get_content_tokens(term)
    ]
    tokens = get_content_tokens(phrase) or tokenize(phrase)
    is_idiom_in_quotation = " " in phrase and any(
        compute_recall(tokens, tokenize(text)) == 1 for text in quotations
    )
    tested_tokens = tokenize(" ".join(short_terms or quotations))
    return is_idiom_in_quotation or any(contains_lemma(tested_tokens, token) for token in tokens)


def is_word_search(question: Question, passage: PassageIndex) -> bool:
    """Return whether `question` gives a meaning and asks for the word of `passage` that has it."""
    if not _asks_for_meaning(question) or not _WORD_SEARCH_PATTERN.match(question.text.lower()):
        return False
    return any(passage.contains_span(answer) for answer in parse_answer_key(question).accepted)


def find_proper_noun(word: str, word_context: WordContext) -> str | None:
    """Return the capitalized form of `word` if it is a name in the sentence of `word_context`, or else None."""
    occurrences = find_occurrences(word, word_context.sentence)
    if not occurrences:
        return None
    occurrence = occurrences[min(word_context.match_index, len(occurrences) - 1)]
    surface_form = occurrence.surface_tokens[occurrence.index]
    entries = find_entries(occurrence.word)
    if not surface_form.istitle() and not surface_form.removesuffix("s").rstrip("'’").istitle():
        return None
    if any(entry.headword[0].isupper() for entry in entries):
        return None
    is_common_word = bool(entries) or is_known_word(occurrence.word)
    if not is_common_word:
        return None if get_word_senses(occurrence.word) else surface_form
    # A common word is also capitalized at the start of a sentence or a quotation, and in a heading.
    follows_word = occurrence.get_neighbor(-1)[:1].isalnum() or occurrence.get_neighbor(-1) == ","
    return surface_form if follows_word else None


def format_definition(
    lookup: WordLookup, has_context: bool, question: Question, render: TemplateRenderer
) -> str:
    """Return the meaning in `lookup`, then its close second sense or its example unless that leaks the answer."""
    word = lookup.word
    entry = lookup.entry
    is_inflection = entry.part_of_speech == lookup.part_of_speech
    if not has_context and lookup.source != LookupSource.GLOSSARY:
        text = render("word.general", word=word if is_inflection else lookup.headword, meaning=entry.meaning)
    elif lookup.source == LookupSource.PHRASE and entry.part_of_speech == PartOfSpeech.VERB:
        text = render("word.phrase", word=word, headword=lookup.headword, meaning=entry.meaning)
    elif not is_inflection:
        text = render("word.derived", word=word, headword=lookup.headword, meaning=entry.meaning)
    elif lookup.is_certain:
        text = render("word.meaning", word=word, meaning=entry.meaning)
    else:
        text = render("word.perhaps", word=word, meaning=entry.meaning)
    if lookup.alternative and not reveals_answer(lookup.alternative.meaning, question):
        return join_sentences(text, render("word.alternative", meaning=lookup.alternative.meaning))
    if entry.example and not reveals_answer(entry.example, question):
        return join_sentences(text, render("word.example", example=entry.example))
    return text


def format_unknown_word(
    word: str, example_indexes: list[int], question: Question, passage: PassageIndex, render: TemplateRenderer
) -> str:
    """Return a notice that `word` has no definition, with the first example that reveals no answer."""
    notice = render("word.unknown", word=word)
    for index in example_indexes:
        if not reveals_answer(passage[index], question):
            return join_sentences(notice, render("word.sentence", sentence=passage[index]))
    return notice
