"""The reading level and the vocabulary difficulty of a passage."""

from math import isfinite
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutor_cli.lesson_io.library import load_library
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.nlu.readability import estimate_readability, estimate_vocabulary_difficulty
from tutor_cli.nlu.readability_features import count_sentence_units, strip_clitic
from tutor_cli.text.sentence_segmentation import split_sentences

EASY_STORY = (
    "Thandiwe has a red kite. Thandiwe runs up the hill. The wind doesn't come. Thandiwe sits and waits. "
    "Then Thandiwe's kite goes up! Thandiwe is very happy."
)
POEM_LINES = (
    "The rain comes down on field and town",
    "It taps upon my door",
    "The puddles grow and ditches flow",
    "Until they hold no more",
    "Then out comes sun for everyone",
    "And we go out to play",
)
HARD_ARTICLE = (
    "Photosynthesis converts electromagnetic radiation into chemical energy, which organisms subsequently "
    "release through respiration. Its efficiency declines whenever prolonged drought restricts the diffusion "
    "of carbon dioxide into the foliage."
)


def estimate_paragraphs(*paragraphs):
    return estimate_readability(PassageIndex(paragraphs))


def test_easy_story_with_a_repeated_unlisted_name_is_level_1():
    assert estimate_paragraphs(EASY_STORY).level == 1
    assert estimate_vocabulary_difficulty([EASY_STORY]) == "easy"


@pytest.mark.parametrize(
    "paragraphs",
    [
        POEM_LINES,
        ["\n".join(POEM_LINES)],
        [" ".join(POEM_LINES)],
        [" ".join(POEM_LINES).lower()],
        [", ".join(POEM_LINES) + "."],
    ],
)
def test_simple_poem_is_level_1_in_every_layout(paragraphs):
    readability = estimate_paragraphs(*paragraphs)
    assert readability.level == 1
    assert readability.flesch_kincaid < 3


def test_technical_article_is_level_3():
    assert estimate_paragraphs(HARD_ARTICLE).level == 3
    assert estimate_vocabulary_difficulty([HARD_ARTICLE]) == "hard"


def test_longer_sentences_raise_the_score():
    short_sentences = "The dog ran. The cat sat. The bird sang. The boy slept."
    long_sentence = "The dog ran, the cat sat, the bird sang, the boy slept."
    assert estimate_paragraphs(long_sentence).score > estimate_paragraphs(short_sentences).score


def test_names_and_quotations_do_not_split_a_prose_sentence():
    sentences = split_sentences(['When I met Mary by the Red River, she said, "The boat is late."'])
    assert count_sentence_units(sentences) == 1


@pytest.mark.parametrize(("word", "expected"), [("Won’t", "not"), ("Café's", "cafe"), ("we'll", "we")])
def test_strip_clitic(word, expected):
    assert strip_clitic(word) == expected


def test_bundled_lessons_are_ordered_by_stated_level():
    lessons = load_library(pytest.fail).values()
    mean_scores = [
        fmean(estimate_paragraphs(*lesson.paragraphs).score for lesson in lessons if lesson.level == level)
        for level in (1, 2, 3)
    ]
    assert mean_scores == sorted(mean_scores)


@given(st.lists(st.text(max_size=40), max_size=4))
def test_any_text_has_a_level_and_a_finite_score(paragraphs):
    readability = estimate_paragraphs(*paragraphs)
    assert readability.level in (1, 2, 3)
    assert isfinite(readability.score)
