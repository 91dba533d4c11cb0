"""Selection of the question that starts a chat. It asks for an opinion of the text, never about the student's life."""

import random
import re
from collections.abc import Iterator, Sequence

from tutor_cli.dialogue.context import DialogueContext
from tutor_cli.dialogue.templates import TemplateRenderer
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.lesson import Question
from tutor_cli.generation.question_rewriting import Utterance
from tutor_cli.nlu.answer_leakage import contains_answer
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.character_names import find_agent, find_character_names
from tutor_cli.text.lemmatization import get_content_lemmas
from tutor_cli.text.lexicon import FAMILY_WORDS, FIRST_PERSON, GENDERED_PRONOUNS, SADNESS_WORDS, THIRD_PERSON
from tutor_cli.text.sensitive_words import is_safe_topic
from tutor_cli.text.tokenization import tokenize

_MIN_SENTENCE_TOKENS = 5
_QUOTABLE_SENTENCE_PATTERN = re.compile(r'[^"“”]{1,130}[.!]')
_MAX_CHARACTERS_CONSIDERED = 2  # the most frequently named people
_MAX_VARIANTS = 60  # a multiple of the variant count of each template
_QUESTION_OVERLAP_THRESHOLD = 0.5  # fraction of a question's lemmas from which a sentence may be its evidence
# Fractions of the sentences. A passage that is neither a story nor factual gets openers that fit both.
_MIN_STORY_SPEECH_FRACTION = 0.05
_MIN_STORY_PERSONAL_FRACTION = 0.5
_MAX_FACTUAL_PERSONAL_FRACTION = 0.1
_SUBJECT_WINDOW_TOKENS = 4
_ANAPHORS = THIRD_PERSON | {"this", "that", "these", "those"}
_PERSONAL_PRONOUNS = (FIRST_PERSON - {"we", "us", "our"}) | GENDERED_PRONOUNS


def select_chat_opener(
    sentence_indexes: Sequence[int],
    upcoming_questions: Sequence[Question],
    previous_openers: Sequence[str],
    context: DialogueContext,
) -> Utterance:
    """Return an opener about a person's action, a person, a fact or the whole text.

    Args:
        sentence_indexes: The passage sentences that it can quote, in order of preference.
        upcoming_questions: The questions whose answers it must not contain.
        previous_openers: The openers that it must not repeat.
        context: The passage and seed.
    """
    passage = context.passage
    sentences = [
        passage[index]
        for index in sentence_indexes
        if _is_quotable(passage[index])
        and not any(_may_be_evidence(passage[index], question) for question in upcoming_questions)
        and not any(passage[index] in opener for opener in previous_openers)
    ]
    rng = random.Random(f"{context.seed} {context.lesson.title} {len(previous_openers)}")
    names = find_character_names([sentence.text for sentence in passage.sentences])
    personal_fraction = _get_personal_fraction(passage)
    is_story = (
        personal_fraction >= _MIN_STORY_PERSONAL_FRACTION
        and _get_speech_fraction(passage) >= _MIN_STORY_SPEECH_FRACTION
    )
    is_factual = personal_fraction <= _MAX_FACTUAL_PERSONAL_FRACTION
    previous_questions = {get_opener_question(opener) for opener in previous_openers}
    for variant_index in rng.sample(range(_MAX_VARIANTS), _MAX_VARIANTS):
        render = TemplateRenderer(variant_index)
        candidates = [
            opener
            for opener in _render_openers(sentences, names, render, is_story=is_story, is_factual=is_factual)
            if get_opener_question(opener) not in previous_questions
            and not _contains_any_answer(opener, upcoming_questions)
        ]
        if candidates:
            # Each candidate is twice as likely as the next, which is less specific.
            weights = [0.5**rank for rank in range(len(candidates))]
            return Utterance(rng.choices(candidates, weights)[0])
    render = TemplateRenderer(len(previous_openers))
    return Utterance(render("chat.text"))


def get_opener_question(opener: str) -> str:
    """Return the part of `opener` after its quotation, if it has one."""
    return opener.rpartition("”")[2].strip()


def _render_openers(
    sentences: Sequence[str],
    names: Sequence[str],
    render: TemplateRenderer,
    *,
    is_story: bool,
    is_factual: bool,
) -> Iterator[str]:
    """Yield the openers that apply to the passage, most specific first."""
    for sentence in sentences:
        if name := find_agent(sentence, names):
            yield render("chat.action", sentence=sentence, name=name)
        elif is_factual and _is_self_contained(sentence):
            yield render("chat.fact", sentence=sentence)
    for name in names[:_MAX_CHARACTERS_CONSIDERED]:
        yield render("chat.person", name=name)
    if is_story:
        yield render("chat.story")
    elif is_factual:
        yield render("chat.idea")
    else:
        yield render("chat.text")


def _get_speech_fraction(passage: PassageIndex) -> float:
    """Return the fraction of the sentences of `passage` that contain a quotation mark."""
    speech_count = sum(bool(re.search('["“”]', sentence.text)) for sentence in passage.sentences)
    return speech_count / max(1, len(passage))


def _get_personal_fraction(passage: PassageIndex) -> float:
    """Return the fraction of the sentences of `passage` that contain one of `_PERSONAL_PRONOUNS`."""
    personal_count = sum(not _PERSONAL_PRONOUNS.isdisjoint(tokens) for tokens in passage.tokens)
    return personal_count / max(1, len(passage))


def _is_quotable(sentence: str) -> bool:
    """Return whether `sentence` is a short statement without a sensitive topic, sadness or a relative."""
    tokens = tokenize(sentence)
    return (
        len(tokens) >= _MIN_SENTENCE_TOKENS
        and bool(_QUOTABLE_SENTENCE_PATTERN.fullmatch(sentence))
        and is_safe_topic(sentence)
        and (FAMILY_WORDS | SADNESS_WORDS).isdisjoint([*tokens, *get_content_lemmas(sentence)])
    )


def _is_self_contained(sentence: str) -> bool:
    """Return whether the subject of `sentence` does not refer to an earlier sentence."""
    return _ANAPHORS.isdisjoint(tokenize(sentence)[:_SUBJECT_WINDOW_TOKENS])


def _may_be_evidence(sentence: str, question: Question) -> bool:
    """Return whether `sentence` overlaps the authored evidence of `question`, or much of its text."""
    if any(quotation in sentence or sentence in quotation for quotation in question.evidence):
        return True
    question_lemmas = set(get_content_lemmas(question.text))
    shared_lemmas = question_lemmas.intersection(get_content_lemmas(sentence))
    return len(shared_lemmas) > _QUESTION_OVERLAP_THRESHOLD * len(question_lemmas)


def _contains_any_answer(text: str, questions: Sequence[Question]) -> bool:
    """Return whether `text` contains an accepted answer to any of `questions`."""
    return any(
        contains_answer(text, parse_answer_key(question).accepted, question.text) for question in questions
    )
