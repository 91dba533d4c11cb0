"""Demonstrations of the reading strategies, built from the sentences of a passage.

No model is used, so every backend and every resumed attempt shows the same demonstration.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from tutor_cli.dialogue.sentence_selection import CONTEXT_WINDOW_SENTENCES
from tutor_cli.dialogue.templates import TemplateRenderer, format_quoted_list
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_parts_of_speech, lemmatize
from tutor_cli.text.lexicon import (
    CONJUNCTIONS,
    FRONTED_ADVERBIAL_OPENERS,
    FUNCTION_WORDS,
    METADISCOURSE_WORDS,
    NOUN_PREDECESSORS,
    PARAPHRASE_BY_WORD,
    PREPOSITIONS,
    QUESTION_WORDS,
    SENSITIVE_TOPICS,
)

_MAX_CANDIDATE_SENTENCES = 60
_MIN_SENTENCE_TOKENS = 5
_MAX_SENTENCE_TOKENS = 25
_PREDICTION_WINDOW_SENTENCES = 3
_MAX_SUMMARY_NOUNS = 2

_WORD_PATTERN = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_SUBSTITUTABLE_WORD_PATTERN = re.compile(r"(?<!\b[Aa] )(?<!\b[Aa]n )(?<![\w-])[a-z]+(?![\w-])")
_TWO_CLAUSE_PATTERN = re.compile(r"(?P<opener>\w+)(?P<adverbial> [^,;:]+), (?P<main>[^,;:]+)\.")
_QUOTATION_MARKS = frozenset('"“”‘')


@dataclass(frozen=True)
class Demonstration:
    """A sentence of the passage, and a model reader's explanation of it that uses one strategy."""

    sentence: str
    explanation: str


def build_demonstration(
    strategy: str, passage: PassageIndex, reserved_indexes: Collection[int], render: TemplateRenderer
) -> Demonstration:
    """Return a demonstration of `strategy`, if possible on a sentence outside `reserved_indexes`."""

    def get_sort_key(index: int) -> tuple[bool, bool, bool, float]:
        has_suitable_length = _MIN_SENTENCE_TOKENS <= len(passage.tokens[index]) <= _MAX_SENTENCE_TOKENS
        has_quotation = not _QUOTATION_MARKS.isdisjoint(passage[index])
        suitability = _score_suitability(strategy, passage[index])
        return index in reserved_indexes, not has_suitable_length, has_quotation, -suitability

    indexes = sorted(range(min(len(passage), _MAX_CANDIDATE_SENTENCES)), key=get_sort_key)
    for index in indexes:
        if explanation := _explain_sentence(strategy, index, passage, render):
            return Demonstration(passage[index], explanation)
    if strategy == "paraphrase":
        for index in indexes:
            if nouns := _find_nouns(passage[index])[:_MAX_SUMMARY_NOUNS]:
                summary = render("strategy.paraphrase.summary", words=format_quoted_list(nouns))
                return Demonstration(passage[index], summary)
    return Demonstration(passage[indexes[0]], render(f"strategy.{strategy}.generic"))


def _score_suitability(strategy: str, sentence: str) -> float:
    """Return a score that is higher if `sentence` gives a clearer demonstration of `strategy`."""
    if strategy == "paraphrase":
        paraphrase = paraphrase_sentence(sentence) or sentence
        return Levenshtein.normalized_distance(sentence.lower().split(), paraphrase.lower().split())
    if strategy in ("monitoring", "elaboration"):  # a long noun is more likely to be a technical term
        return max(map(len, _find_nouns(sentence)), default=0)
    return 0


def _explain_sentence(
    strategy: str, index: int, passage: PassageIndex, render: TemplateRenderer
) -> str | None:
    """Return an explanation of sentence `index` that uses `strategy`, or None if the sentence supports none."""
    sentence = passage[index]
    nouns = _find_nouns(sentence)
    match strategy:
        case "monitoring":
            words = [word for word in _WORD_PATTERN.findall(sentence) if _is_topic_word(word)]
            if words:
                return render("strategy.monitoring.example", word=max(words, key=len))
        case "paraphrase":
            if paraphrase := paraphrase_sentence(sentence):
                return render("strategy.paraphrase.example", paraphrase=paraphrase)
        case "prediction":
            later_indexes = passage.get_window(index, -1, _PREDICTION_WINDOW_SENTENCES)
            for noun in nouns:
                if any(lemmatize(noun) in passage.lemmas[later_index] for later_index in later_indexes):
                    return render("strategy.prediction.example", word=noun)
        case "elaboration":
            if nouns:
                return render("strategy.elaboration.example", word=max(nouns, key=len))
        case "bridging":
            for earlier_index in reversed(passage.get_window(index, CONTEXT_WINDOW_SENTENCES, -1)):
                for noun in nouns:
                    if lemmatize(noun) in passage.lemmas[earlier_index]:
                        return render("strategy.bridging.example", earlier=passage[earlier_index], word=noun)
    return None


def _is_topic_word(word: str) -> bool:
    """Return whether `word` is a lower-case content word that is neither metadiscourse nor sensitive."""
    forms = {word, lemmatize(word)}
    excluded_sets = (FUNCTION_WORDS, METADISCOURSE_WORDS, SENSITIVE_TOPICS)
    return word.isalpha() and word.islower() and all(map(forms.isdisjoint, excluded_sets))


def _find_nouns(sentence: str) -> list[str]:
    """Return the distinct common nouns of `sentence`, in order."""
    nouns = []
    previous_word = ""
    for word in _WORD_PATTERN.findall(sentence):
        parts_of_speech = get_parts_of_speech(word)
        is_in_noun_position = previous_word in NOUN_PREDECESSORS and "adj" not in parts_of_speech
        is_noun = parts_of_speech == {"noun"} or ("noun" in parts_of_speech and is_in_noun_position)
        if is_noun and _is_topic_word(word):
            nouns.append(word)
        previous_word = word.lower()
    return list(dict.fromkeys(nouns))


def paraphrase_sentence(sentence: str) -> str | None:
    """Return `sentence` reordered and with synonyms, or None if neither change applies."""
    if not _QUOTATION_MARKS.isdisjoint(sentence):
        return None
    paraphrase = _SUBSTITUTABLE_WORD_PATTERN.sub(
        lambda match: PARAPHRASE_BY_WORD.get(match[0], match[0]), sentence
    )
    clauses = _TWO_CLAUSE_PATTERN.fullmatch(paraphrase)
    if clauses and clauses["opener"].lower() in FRONTED_ADVERBIAL_OPENERS:
        main_clause = clauses["main"]
        if main_clause.partition(" ")[0] not in CONJUNCTIONS | PREPOSITIONS | QUESTION_WORDS:
            adverbial = clauses["opener"].lower() + clauses["adverbial"]
            paraphrase = f"{main_clause[0].upper()}{main_clause[1:]} {adverbial}."
    return paraphrase if paraphrase != sentence else None
