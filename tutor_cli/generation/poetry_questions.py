"""Generation of questions on the similes, rhymes and refrain of a poem. Each quotes its lines unchanged."""

import re
from collections import Counter
from dataclasses import dataclass

from tutor_cli.generation.question_candidates import QuestionCandidate, Skill
from tutor_cli.generation.sentence_form import can_be_noun
from tutor_cli.generation.verse import find_rhymes, get_final_word, split_lines
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lexicon import FUNCTION_WORDS, NARRATOR_PRONOUNS, SUBJECT_PRONOUNS
from tutor_cli.text.tokenization import get_content_tokens, tokenize

_SIMILE = re.compile(
    r"(?P<previous_word>\w+)?,? ?\b(?:(?i:like) an?|(?i:as) \w+ as(?: an?| the)?) (?P<vehicle>[a-z]+)"
)
_NON_FIGURATIVE_COMPARISON = re.compile(r"\bas (?:soon|long|well|far|much|many|if) as\b", re.IGNORECASE)
_LIKE_VERB_PREDECESSORS = SUBJECT_PRONOUNS | {"would", "d", "t", "not", "to"}
_MIN_REFRAIN_TOKENS = 3
_MIN_REFRAIN_REPETITIONS = 2
_MAX_QUOTED_WORDS = 16
_MIN_FIRST_PERSON_LINES = 2
_DISTRACTOR_COUNT = 2
_SIMILE_SCORE = 0.9
_RHYME_SCORE = 0.8
_UNMARKED_SCORE = 0.7


@dataclass(frozen=True)
class _Line:
    text: str  # without its final punctuation
    sentence: int  # index in the passage


def build_poetry_candidates(sentence_indexes: range, passage: PassageIndex) -> list[QuestionCandidate]:
    """Return at most one question on each of a simile, a rhyme, a refrain and the speaker in `sentence_indexes`."""
    lines = [
        _Line(text.strip('"“”,;:.—- '), index)
        for index in sentence_indexes
        for text in split_lines(passage[index])
    ]
    builders = (
        _build_simile_candidate,
        _build_rhyme_candidate,
        _build_refrain_candidate,
        _build_speaker_candidate,
    )
    return list(filter(None, (build(lines) for build in builders)))


def _build_simile_candidate(lines: list[_Line]) -> QuestionCandidate | None:
    """Return a question that asks which of three lines has a simile."""
    similes = [line for line in lines if _has_simile(line.text) and _is_quotable(line)]
    literal_lines = [
        line.text
        for line in lines
        if {"like", "as", "than"}.isdisjoint(tokenize(line.text)) and _is_quotable(line)
    ]
    distractors = tuple(dict.fromkeys(literal_lines))[-_DISTRACTOR_COUNT:]
    if not similes or len(distractors) < _DISTRACTOR_COUNT:
        return None
    text = "Which line has a simile, which compares one thing with another?"
    return QuestionCandidate(
        text, similes[0].text, similes[0].sentence, _SIMILE_SCORE, Skill.LANGUAGE, distractors
    )


def _has_simile(line: str) -> bool:
    match = _SIMILE.search(line)
    return bool(
        match
        and (match["previous_word"] or "").lower() not in _LIKE_VERB_PREDECESSORS
        and match["vehicle"] not in FUNCTION_WORDS
        and can_be_noun(get_final_word(line))
        and not _NON_FIGURATIVE_COMPARISON.search(line)
    )


def _is_quotable(line: _Line) -> bool:
    return len(get_content_tokens(line.text)) > 1 and len(line.text.split()) <= _MAX_QUOTED_WORDS


def _build_rhyme_candidate(lines: list[_Line]) -> QuestionCandidate | None:
    """Return a question on the word that rhymes with another. No distractor shares a vowel letter with it."""
    final_words = [get_final_word(line.text) for line in lines]
    for first, second in find_rhymes([line.text for line in lines]):
        word = final_words[first]
        other_words = [
            other
            for other in dict.fromkeys(final_words)
            if other.isalpha() and other[-1] != word[-1] and not set(other) & set(word) & set("aeiouy")
        ]
        if len(other_words) >= _DISTRACTOR_COUNT:
            return QuestionCandidate(
                f"Which word does the poet rhyme with “{word}”?",
                final_words[second],
                lines[second].sentence,
                _RHYME_SCORE,
                Skill.LANGUAGE,
                tuple(other_words[:_DISTRACTOR_COUNT]),
                (lines[first].sentence,),
            )
    return None


def _build_refrain_candidate(lines: list[_Line]) -> QuestionCandidate | None:
    """Return an unmarked question on the purpose of the most repeated line."""
    counts = Counter(tokenize(line.text) for line in lines)
    refrains = [
        line
        for line in lines
        if counts[tokenize(line.text)] >= _MIN_REFRAIN_REPETITIONS
        and _MIN_REFRAIN_TOKENS <= len(tokenize(line.text)) <= _MAX_QUOTED_WORDS
    ]
    if not refrains:
        return None
    refrain = max(refrains, key=lambda line: counts[tokenize(line.text)])
    text = f"The poet repeats the words “{refrain.text}”. Why do you think they are repeated?"
    return QuestionCandidate(text, "", refrain.sentence, _UNMARKED_SCORE, Skill.LANGUAGE)


def _build_speaker_candidate(lines: list[_Line]) -> QuestionCandidate | None:
    """Return an unmarked question on the feelings of a first-person speaker, if the poem has one."""
    first_person_count = sum(not NARRATOR_PRONOUNS.isdisjoint(tokenize(line.text)) for line in lines)
    has_dialogue = any("said" in tokenize(line.text) for line in lines)
    if first_person_count < _MIN_FIRST_PERSON_LINES or has_dialogue:
        return None
    text = "How do you think the speaker of the poem feels? Find words that show it."
    return QuestionCandidate(text, "", lines[-1].sentence, _UNMARKED_SCORE, Skill.INFERENCE)
