"""Generation of questions on the antecedent of a pronoun."""

import re

from tutor_cli.generation.backend import Backends
from tutor_cli.generation.question_candidates import QuestionCandidate, Skill
from tutor_cli.generation.sentence_form import (
    can_be_noun,
    is_name,
    is_narration,
    is_past_verb,
    is_quotable_statement,
    lowercase_first,
)
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_lemmas, get_parts_of_speech, lemmatize
from tutor_cli.text.lexicon import (
    AUXILIARIES,
    DEICTIC_DETERMINERS,
    DUMMY_SUBJECT_CUES,
    FAMILY_WORDS,
    SUBJECT_PRONOUNS,
    SUBORDINATORS,
)
from tutor_cli.text.tokenization import SURFACE_WORD, get_content_tokens, tokenize

_PRONOUN_SUBJECT = re.compile(
    r"(?:(?:But|And|So|Then|However|Sometimes|Now),? )?(?P<pronoun>(?i:he|she|it|they)) (?P<predicate>.+)[.!]$"
)
_FRONTED_ADVERBIAL = re.compile(r"(?:(?:But|And|So|Then)|[^,]+,) ")
_FORMS_BY_PRONOUN = {"he": {"he", "him"}, "she": {"she", "her"}, "it": {"it"}, "they": {"they", "them"}}
_EXTRACTION_THRESHOLD = 0.5  # probability of the reader's span
_MAX_ANTECEDENT_WORDS = 5
_PERSON_WINDOW_SENTENCES = 2
# "He" and "she" usually have one possible antecedent, which makes the question easy.
_SCORE_BY_PRONOUN = {"they": 0.9, "it": 0.9, "he": 0.6, "she": 0.6}


def build_reference_candidate(
    sentence_index: int, passage: PassageIndex, backends: Backends
) -> QuestionCandidate | None:
    """Return a question on the pronoun that starts a sentence, or None if its antecedent is uncertain.

    The reader must select the subject of the previous sentence, which must agree with the pronoun.
    """
    sentence = passage[sentence_index]
    match = _PRONOUN_SUBJECT.match(sentence)
    if not match or sentence_index == 0 or not is_quotable_statement(sentence_index, passage):
        return None
    pronoun = match["pronoun"].lower()
    previous_sentence = passage[sentence_index - 1]
    if (
        tokenize(sentence).count(pronoun) > 1
        # A pronoun in the previous sentence may continue an older antecedent.
        or not _FORMS_BY_PRONOUN[pronoun].isdisjoint(passage.tokens[sentence_index - 1])
        or not is_narration(sentence_index - 1, passage)
        or (pronoun == "it" and _has_dummy_subject(match["predicate"]))
    ):
        return None
    question_word = "Who" if pronoun in ("he", "she") else "What"
    antecedent, probability = backends.generation.extract_scored_answer(
        f"{question_word} {match['predicate']}?", f"{previous_sentence} {sentence}"
    )
    if (
        probability < _EXTRACTION_THRESHOLD
        or not _is_subject(antecedent, previous_sentence)
        or not _agrees_with_pronoun(antecedent, pronoun, passage)
        or (question_word == "Who" and not _has_competing_person(antecedent, sentence_index, passage))
        or not set(get_content_tokens(antecedent)).isdisjoint(tokenize(sentence))
    ):
        return None
    question_phrase = "Who or what" if pronoun == "they" else question_word
    return QuestionCandidate(
        f"The text says: “{sentence}” {question_phrase} does “{match['pronoun']}” refer to?",
        lowercase_first(antecedent, passage),
        sentence_index - 1,
        _SCORE_BY_PRONOUN[pronoun] * probability,
        Skill.REFERENCE,
        supporting_sentences=(sentence_index,),
    )


def _has_dummy_subject(predicate: str) -> bool:
    """Return whether the "it" before `predicate` may refer to nothing, or to a whole clause."""
    tokens = tokenize(predicate)
    if not DUMMY_SUBJECT_CUES.isdisjoint(map(lemmatize, tokens)):
        return True
    has_copula = any("be" in get_lemmas(token) for token in tokens)
    return has_copula and not (SUBORDINATORS | {"to"}).isdisjoint(tokens)


def _has_competing_person(antecedent: str, sentence_index: int, passage: PassageIndex) -> bool:
    """Return whether the preceding sentences mention a second person, without whom the answer is obvious."""
    antecedent_tokens = tokenize(antecedent)
    return any(
        word.lower() in FAMILY_WORDS - {"home"} or (word[0].isupper() and is_name(word, passage))
        for index in passage.get_window(sentence_index - 1, _PERSON_WINDOW_SENTENCES, 0)
        for word in SURFACE_WORD.findall(passage[index])
        if tokenize(word)[0] not in antecedent_tokens
    )


def _is_subject(phrase: str, sentence: str) -> bool:
    """Return whether `phrase` is a noun phrase that starts the main clause of `sentence` and precedes a verb."""
    tokens = tokenize(phrase)
    if not 0 < len(tokens) <= _MAX_ANTECEDENT_WORDS or not can_be_noun(tokens[-1]) or "," in phrase:
        return False
    if not (SUBJECT_PRONOUNS | SUBORDINATORS | AUXILIARIES | DEICTIC_DETERMINERS).isdisjoint(tokens):
        return False
    adverbial = _FRONTED_ADVERBIAL.match(sentence)
    clauses = [sentence, sentence[adverbial.end() :]] if adverbial else [sentence]
    pattern = re.compile(rf"(?:(?i:the|an?) )?{re.escape(phrase)} (?P<verb>[a-z]+)\b")
    verbs = [match["verb"] for match in map(pattern.match, clauses) if match]
    return any(
        verb in AUXILIARIES or is_past_verb(verb) or get_parts_of_speech(verb) == {"verb"} for verb in verbs
    )


def _agrees_with_pronoun(phrase: str, pronoun: str, passage: PassageIndex) -> bool:
    """Return whether the noun phrase `phrase` has the number of `pronoun`, and is a person if that is needed."""
    head = SURFACE_WORD.findall(phrase.partition(" of ")[0])[-1]
    lowercase_head = head.lower()
    is_proper = head[0].isupper() and is_name(head, passage)
    is_plural = " and " in phrase or lemmatize(lowercase_head) != lowercase_head or lowercase_head == "people"
    if pronoun == "they":
        return is_plural and (" and " in phrase or not is_proper)
    if pronoun == "it":
        return not is_plural and lowercase_head not in FAMILY_WORDS
    return " and " not in phrase and (is_proper or not is_plural)
