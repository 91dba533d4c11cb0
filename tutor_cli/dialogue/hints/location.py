"""Hints that give the location of the evidence in the passage."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from tutor_cli.dialogue.hints.guiding_question import GuidingQuestion
from tutor_cli.dialogue.hints.hint import Hint, HintType
from tutor_cli.dialogue.hints.keywords import (
    find_word_sentences,
    locates_evidence,
    rank_keywords,
    select_answer_context,
)
from tutor_cli.dialogue.templates import TemplateRenderer, join_sentences
from tutor_cli.domain.answer_key import parse_answer_key
from tutor_cli.domain.enums import Source
from tutor_cli.domain.lesson import Question
from tutor_cli.nlu.answer_leakage import contains_answer_token
from tutor_cli.nlu.evidence_retrieval import Evidence
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.tokenization import SURFACE_WORD, get_content_tokens

_QUOTATION_MARK_PATTERN = re.compile('["“”]')
_PASSAGE_REGIONS = ("start", "middle", "end")
_MIN_PREFIX_WORDS = 2
_MAX_PREFIX_WORDS = 5
_MAX_SUFFIX_WORDS = 6


def iter_paragraph_hints(
    question: Question, evidence: Evidence, passage: PassageIndex, render: TemplateRenderer
) -> Iterator[Hint]:
    """Yield hints that name the paragraph or region of `evidence`, with a keyword if it is confident."""
    sentence_index = evidence.sentences[0]
    region = _get_region(sentence_index, passage)
    paragraph = passage.sentences[sentence_index].paragraph + 1 if len(passage.paragraphs) > 1 else None
    keyword = _select_keyword(sentence_index, question, passage)
    texts = []
    if not evidence.is_confident:
        location = f"paragraph {paragraph}" if paragraph else f"the {region} of the text"
        texts.append(render("hint.perhaps", place=location))
    elif paragraph:
        if keyword:
            texts.append(render("hint.paragraph_clue", paragraph=paragraph, clue=keyword))
        texts.append(render("hint.paragraph", paragraph=paragraph))
    elif keyword:  # a region without a keyword is less informative than the next hint
        texts.append(render("hint.place_clue", place=region, clue=keyword))
    for text in texts:
        yield Hint(HintType.PARAGRAPH, text, paragraph=paragraph)


def iter_guiding_hints(
    guiding_question: GuidingQuestion,
    question: Question,
    evidence: Evidence,
    passage: PassageIndex,
    render: TemplateRenderer,
) -> Iterator[Hint]:
    """Yield hints that give the location of the sentence that `guiding_question` is about, and then ask it."""
    sentence_index = guiding_question.sentence_index
    locations = list(
        iter_paragraph_hints(question, replace(evidence, sentences=(sentence_index,)), passage, render)
    )
    if not locations:
        text = render("hint.place", place=_get_region(sentence_index, passage))
        locations = [Hint(HintType.PARAGRAPH, text)]
    for location in locations:
        text = join_sentences(location.text, render("hint.guide", question=guiding_question.text))
        yield Hint(HintType.GUIDING_QUESTION, text, Source.GENERATOR, paragraph=location.paragraph)


def _get_region(sentence_index: int, passage: PassageIndex) -> str:
    """Return the name of the third of `passage` that contains `sentence_index`."""
    return _PASSAGE_REGIONS[len(_PASSAGE_REGIONS) * sentence_index // len(passage)]


def _select_keyword(sentence_index: int, question: Question, passage: PassageIndex) -> str | None:
    """Return the best keyword that locates the sentence at `sentence_index`, or None if it has none."""
    text = select_answer_context(passage[sentence_index], question)
    keywords = [
        keyword
        for keyword in rank_keywords(text, question, passage, question.options)
        if locates_evidence(keyword, [sentence_index], passage)
    ]
    paragraph_index = passage.sentences[sentence_index].paragraph
    preceding_indexes = {
        index for index in range(sentence_index) if passage.sentences[index].paragraph == paragraph_index
    }
    # A keyword that also occurs earlier in the paragraph would identify the wrong sentence.
    for keyword in keywords:
        if preceding_indexes.isdisjoint(find_word_sentences(keyword, passage)):
            return keyword
    return keywords[0] if keywords else None


def iter_passage_end_hints(passage: PassageIndex, render: TemplateRenderer) -> Iterator[Hint]:
    """Yield hints that refer to the first and last sentences of `passage`, quoted and then unquoted."""
    first_prefix = _get_sentence_prefix(passage[0])
    last_prefix = _get_sentence_prefix(passage[len(passage) - 1])
    yield Hint(HintType.PASSAGE_ENDS, render("hint.whole_ends_quoted", first=first_prefix, last=last_prefix))
    yield Hint(HintType.PASSAGE_ENDS, render("hint.whole_ends"))


def _get_sentence_prefix(sentence: str) -> str:
    """Return the first `_MAX_PREFIX_WORDS` words of `sentence`, without enclosing quotation marks."""
    return " ".join(sentence.strip('"“”').split()[:_MAX_PREFIX_WORDS])


def iter_sentence_start_hints(
    question: Question, evidence: Evidence, passage: PassageIndex, render: TemplateRenderer
) -> Iterator[Hint]:
    """Yield hints that quote a prefix of `evidence`, longest first, and then the end of its predecessor."""
    if not evidence.is_confident:
        return
    answers = parse_answer_key(question).accepted
    sentence = passage[evidence.sentences[0]]
    end_offsets = [match.end() for match in SURFACE_WORD.finditer(sentence)]
    max_word_count = min(_MAX_PREFIX_WORDS, len(end_offsets) // 2 + 1)
    for end_offset in reversed(end_offsets[_MIN_PREFIX_WORDS - 1 : max_word_count]):
        prefix = _QUOTATION_MARK_PATTERN.sub("", sentence[:end_offset])
        if get_content_tokens(prefix) and not contains_answer_token(prefix, answers, question.text):
            yield Hint(HintType.SENTENCE_START, render("hint.starter", start=prefix))
    preceding_words = passage.get_previous_sentence(evidence.sentences[0]).split()[-_MAX_SUFFIX_WORDS:]
    suffix = _QUOTATION_MARK_PATTERN.sub("", " ".join(preceding_words))
    if suffix and not contains_answer_token(suffix, answers, question.text):
        yield Hint(HintType.SENTENCE_START, render("hint.follows", end=suffix))


def build_highlight_hint(
    question: Question, evidence: Evidence, passage: PassageIndex, render: TemplateRenderer
) -> Hint | None:
    """Return a hint that highlights `evidence`, or None if it has no sentences.

    If `question` has distractors but no options, the hint also converts it to multiple choice.
    """
    if not evidence.sentences:
        return None
    if evidence.kind == "counting":
        text = render("hint.highlight_count")
    else:
        is_singular = len(evidence.sentences) == 1
        text = render(
            "hint.highlight" if evidence.is_confident else "hint.highlight_perhaps",
            what="the sentence" if is_singular else "the sentences",
            it="it" if is_singular else "them",
        )
    options = []
    if question.wrong_options and not question.options:
        options = [parse_answer_key(question).accepted[0], *question.wrong_options]
        random.Random(question.id).shuffle(options)
        text += f" {render('hint.choices')}"
    highlights = tuple(passage[index] for index in sorted(evidence.sentences))
    return Hint(HintType.HIGHLIGHT, text, highlights=highlights, options=tuple(options))
