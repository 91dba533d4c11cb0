"""Responses to a student's questions about a word or the passage, filtered for answer leakage."""

from dataclasses import dataclass, replace

from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.key_words import KEY_WORDS_COMMAND, format_key_words
from tutor_cli.dialogue.templates import TemplateRenderer, join_sentences
from tutor_cli.dialogue.word_definition import (
    find_proper_noun,
    format_definition,
    format_unknown_word,
    is_tested_term,
    is_word_search,
    select_word_context,
)
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Intent, Source
from tutor_cli.domain.lesson import Question
from tutor_cli.domain.turn import Definition, Turn
from tutor_cli.nlu.answer_leakage import reveals_answer
from tutor_cli.nlu.definition_request_parser import split_terms
from tutor_cli.nlu.evidence_retrieval import Evidence
from tutor_cli.nlu.help_request_parser import (
    extract_occurrence_index,
    extract_requested_word,
    find_answering_sentence,
)
from tutor_cli.nlu.word_lookup import LookupSource, WordLookup, lookup_word
from tutor_cli.text.lexical_overlap import compute_recall, contains_lemma, get_novel_tokens
from tutor_cli.text.sensitive_words import contains_profanity
from tutor_cli.text.tokenization import get_content_tokens, tokenize
from tutor_cli.text.word_levels import get_word_level

LOOKUP_INTENTS = frozenset({Intent.DEFINE_WORD, Intent.ABOUT_TEXT})
NO_EVIDENCE = Evidence("none")
_MIN_HARD_WORD_LEVEL = 3  # B1
_MAX_DEFINITIONS = 3  # per request


@dataclass(frozen=True)
class HelpResponse:
    """The response to a help request.

    Attributes:
        text: The text to display.
        source: The origin of `text`.
        definition: The word and its meaning, if `text` defines a word of the passage.
        explained_word: The definition that `text` gives, of any word.
        is_unanswered: Whether the request is a question that no passage sentence answers.
    """

    text: str
    source: Source = Source.BUILT_IN
    definition: tuple[str, str] | None = None
    explained_word: Definition | None = None
    is_unanswered: bool = False

    def annotate_turn(self, turn: Turn) -> Turn:
        """Return `turn` with the source and the definition of this response."""
        return replace(turn, source=self.source, looked_up=self.definition, definition=self.explained_word)


def answer_help_request(
    utterance: str,
    intent: Intent,
    question: Question,
    evidence: Evidence,
    context: DialogueContext,
    render: TemplateRenderer,
) -> HelpResponse:
    """Return a response to `utterance` that reveals neither the answer to `question` nor its `evidence`.

    `intent` must be one of `LOOKUP_INTENTS`.
    """
    if utterance.lower().partition(" ")[0] == KEY_WORDS_COMMAND:
        return HelpResponse(format_key_words(question, context, render))
    if intent == Intent.DEFINE_WORD:
        return _define_requested_words(utterance, question, evidence, context, render)
    return _answer_passage_query(utterance, question, evidence, context, render)


def _define_requested_words(
    utterance: str, question: Question, evidence: Evidence, context: DialogueContext, render: TemplateRenderer
) -> HelpResponse:
    """Return the definitions that `utterance` requests. The first one annotates the turn."""
    passage = context.passage
    prompt_tokens = tokenize(question.text_with_options)
    vocabulary = passage.vocabulary.union(prompt_tokens, tokenize(context.last_reply))
    phrase = extract_requested_word(utterance, vocabulary)
    if not phrase or not tokenize(phrase):
        return HelpResponse(render("word.which"))
    occurrence_index = extract_occurrence_index(utterance)

    def define_term(term: str) -> HelpResponse:
        return _define_word(term, occurrence_index, question, evidence, context, render)

    response = define_term(phrase)
    explained_word = response.explained_word
    is_single_term = explained_word is not None and not get_novel_tokens(phrase, explained_word.word)
    terms = [term for term in split_terms(phrase) if get_content_tokens(term)]
    if is_single_term or not terms:
        return response
    if len(terms) == 1:
        if explained_word is None:
            return response
        # The phrase has no entry of its own, so `response` defines only a part of it.
        terms = [word for word in phrase.split() if get_novel_tokens(word, explained_word.word)]
        other_responses = [other for other in map(define_term, terms) if other.explained_word]
        responses = [response, *other_responses]
    else:
        responses = [define_term(term) for term in terms]
    texts = list(dict.fromkeys(item.text for item in responses))
    return replace(responses[0], text="\n".join(texts[:_MAX_DEFINITIONS]))


def _define_word(
    word: str,
    occurrence_index: int | None,
    question: Question,
    evidence: Evidence,
    context: DialogueContext,
    render: TemplateRenderer,
) -> HelpResponse:
    """Return the definition of `word`, unless it reveals the answer to `question`."""
    passage = context.passage
    word_tokens = tokenize(word)
    if contains_profanity(word) and not passage.vocabulary.issuperset(word_tokens):
        return HelpResponse(render("word.unknown_unsaid"))
    word_context = select_word_context(word, occurrence_index, question, evidence, context)
    is_passage_word = bool(word_context.sentence_indexes)
    if is_word_search(question, passage):
        # Withholding only the answer would identify it.
        if is_passage_word and compute_recall(word_tokens, tokenize(question.text)) < 1:
            return HelpResponse(render("word.later"))
    elif is_tested_term(word, question):
        return HelpResponse(render("word.withheld", word=word))

    lookup = lookup_word(
        word, word_context.sentence, context.backends.nlu, context.lesson.glossary, word_context.match_index
    )
    is_single_word = lookup is None or lookup.source not in (LookupSource.GLOSSARY, LookupSource.PHRASE)
    if is_single_word and (proper_noun := find_proper_noun(word, word_context)):
        return HelpResponse(_format_name(proper_noun, lookup, question, render))
    if lookup is None:
        example_indexes = [
            index for index in word_context.sentence_indexes if index not in evidence.sentences
        ]
        return HelpResponse(format_unknown_word(word, example_indexes, question, passage, render))

    meaning = lookup.entry.meaning
    is_answer_word = contains_lemma(tokenize(parse_answer_key(question).display_text), word_tokens[0])
    is_tested = not is_word_search(question, passage) and is_tested_term(lookup.word, question)
    if is_tested or (not is_answer_word and reveals_answer(meaning, question)):
        return HelpResponse(render("word.withheld", word=word))
    return HelpResponse(
        format_definition(lookup, bool(word_context.sentence), question, render),
        Source.AUTHOR if lookup.source == LookupSource.GLOSSARY else Source.BUILT_IN,
        (lookup.word, meaning) if is_passage_word else None,
        Definition(lookup.word, lookup.part_of_speech, meaning),
    )


def _format_name(name: str, lookup: WordLookup | None, question: Question, render: TemplateRenderer) -> str:
    """Return a notice that `name` is a name, with its meaning as a common word if that word is a hard one."""
    notice = render("word.name", word=name)
    is_hard_word = (get_word_level(name) or _MIN_HARD_WORD_LEVEL) >= _MIN_HARD_WORD_LEVEL
    if lookup is None or lookup.source != LookupSource.DICTIONARY or not is_hard_word:
        return notice
    if reveals_answer(lookup.entry.meaning, question):
        return notice
    return join_sentences(notice, render("word.general", word=lookup.headword, meaning=lookup.entry.meaning))


def _answer_passage_query(
    utterance: str, question: Question, evidence: Evidence, context: DialogueContext, render: TemplateRenderer
) -> HelpResponse:
    """Return the passage sentence that answers `utterance`, unless it also answers `question`."""
    query_tokens = get_content_tokens(utterance)
    repeats_question = len(query_tokens) > 1 and compute_recall(query_tokens, tokenize(question.text)) == 1
    if repeats_question and parse_answer_key(question).accepted:
        return HelpResponse(render("text.withheld"))
    sentence_index = find_answering_sentence(utterance, context.passage, context.backends.nlu)
    if sentence_index is None:
        return HelpResponse(render("text.silent"), is_unanswered=True)
    sentence = context.passage[sentence_index]
    if sentence_index in evidence.sentences or reveals_answer(sentence, question):
        return HelpResponse(render("text.withheld"))
    return HelpResponse(render("text.says", sentence=sentence))
