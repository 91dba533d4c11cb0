"""Parsing of the options that an utterance selects in a selection question."""

import re
from collections.abc import Sequence

from tutor_cli.domain.answer_mode import AnswerMode
from tutor_cli.domain.lesson import Question, get_option_letter
from tutor_cli.domain.truth_options import (
    FALSE,
    NOT_GIVEN,
    TRUE,
    index_truth_options,
    normalize_spelling,
    parse_truth_option,
)
from tutor_cli.nlu.option_parser import parse_option_labels
from tutor_cli.text.lemmatization import lemmatize
from tutor_cli.text.lexical_overlap import get_discriminative_tokens
from tutor_cli.text.lexicon import NEGATIONS, OPTION_FILLER_WORDS, TRUTH_VALUE_FILLER_WORDS
from tutor_cli.text.tokenization import tokenize

_MENTION_RECALL_THRESHOLD = 0.6
_JUSTIFICATION_PATTERN = re.compile(r"\b(?:because|bc|cuz|coz|cos|since)\b.*", re.IGNORECASE)
# "after" and "before" are absent: they can reverse the order in which the options are typed.
_LIST_FILLER_WORDS = (OPTION_FILLER_WORDS - {"no", "not"}) | frozenset(
    "and also both plus too are answers options letters order first next last finally".split()  # noqa: SIM905
)
_REORDERING_WORDS = frozenset({"after", "before", "first", "last"})
_TRUTH_FILLER_WORDS = TRUTH_VALUE_FILLER_WORDS | {"text", "story", "passage", "thats", "this", "so"}
# The start of a statement about the student, such as "i cant tell", as opposed to one about the text.
_SELF_REPORT_PATTERN = re.compile(r"\bi (?:can|do|did)\w*(?: not)? \w+")
_ABSENCE_PATTERN = re.compile(
    r"""
      \b (?: not | never | isnt | wasnt | arent | doesnt | didnt | dosent | doesent | dont )
      [ ] (?: \w+ly[ ] | even[ ] )?
      (?: given | says? | said | tells? | told | mention\w* | state[sd]? | talks?
        | in[ ]the[ ] (?: text | story | passage )
      ) \b
    | \b (?: nothing[ ]about | says[ ]nothing | no[ ](?: mention | information | info ) | ng ) \b
    """,
    re.VERBOSE,
)


def remove_justification(utterance: str) -> str:
    """Return the part of `utterance` before "because"."""
    return _JUSTIFICATION_PATTERN.sub("", utterance)


def parse_truth_selection(utterance: str, options: Sequence[str]) -> list[int]:
    """Return the true/false/not given `options` that `utterance` selects, or [] if it has other content."""
    index_by_meaning = index_truth_options(options)
    spelling = normalize_spelling(utterance)
    if _SELF_REPORT_PATTERN.match(spelling):
        return []
    content = " ".join(word for word in spelling.split() if word not in _TRUTH_FILLER_WORDS)
    if content in ("correct", "right", "wrong") and content != spelling:  # "is it correct"
        return []
    negated_meaning = {"not true": FALSE, "isnt true": FALSE, "not false": TRUE}.get(content)
    if meaning := negated_meaning or parse_truth_option(spelling) or parse_truth_option(content):
        return [index_by_meaning[meaning]]
    words = re.sub(r"\bnot given\b", "ng", content).split()
    meanings = [parse_truth_option(word) for word in words if word not in ("or", "and")]
    if meanings and all(meanings):
        return list(dict.fromkeys(index_by_meaning[meaning] for meaning in meanings if meaning))
    return parse_option_labels(utterance, options)


def find_truth_selection(utterance: str, options: Sequence[str]) -> list[int]:
    """Return the option that `utterance` selects in its first clause, or by saying that the text is silent."""
    first_clause = re.split(r"[,.;:!)]|\s-\s", remove_justification(utterance))[0]
    spelling = normalize_spelling(utterance)
    states_absence = bool(_ABSENCE_PATTERN.search(_SELF_REPORT_PATTERN.sub("", spelling)))
    # In "no, it does not say", "no" is not a choice.
    if not (states_absence and normalize_spelling(first_clause) == "no"):
        first_word = spelling.partition(" ")[0]
        label = first_word if first_word in ("true", "false") and " or " not in first_clause else first_clause
        if indexes := parse_truth_selection(label, options):
            return indexes
    return [index_truth_options(options)[NOT_GIVEN]] if states_absence else []


def parse_option_list(utterance: str, question: Question) -> list[int]:
    """Return the options that `utterance` lists by letter or exact text, or [] if it has other content."""
    words = normalize_spelling(utterance).split()
    letters = [get_option_letter(index).lower() for index in range(len(question.options))]
    spellings = [normalize_spelling(option).split() for option in question.options]
    longest_first = sorted(range(len(spellings)), key=lambda index: -len(spellings[index]))
    indexes: list[int] = []
    has_letter_list = False
    position = 0
    while position < len(words):
        word = words[position]
        matches = [
            index
            for index in longest_first
            if spellings[index] and words[position : position + len(spellings[index])] == spellings[index]
        ]
        if matches and (word not in letters or len(spellings[matches[0]]) > 1):
            indexes.append(matches[0])
            position += len(spellings[matches[0]])
            continue
        if word in letters and not (word == "i" and words[position + 1 : position + 2] == ["think"]):
            indexes.append(letters.index(word))
        elif word in _LIST_FILLER_WORDS:
            if word == "first" and len(indexes) > 1:  # "b a and c first"
                return []
        elif _is_letter_list(word, letters, question.answer_mode) and not has_letter_list:
            indexes += map(letters.index, word)
            has_letter_list = True
        elif question.answer_mode == AnswerMode.ALL:
            return parse_option_labels(utterance, question.options) if "or" not in words else []
        else:
            return []
        position += 1
    return list(dict.fromkeys(indexes))


def _is_letter_list(word: str, letters: list[str], mode: AnswerMode) -> bool:
    """Return whether `word` is several of `letters` typed without spaces, as opposed to an English word."""
    if mode == AnswerMode.ORDER:
        return sorted(word) == letters
    return set(word) <= set(letters) and list(word) == sorted(set(word))


def find_mentioned_options(utterance: str, question: Question) -> list[int]:
    """Return the options whose own words `utterance` has, in its order, or [] if it negates or reorders any."""
    tokens = tokenize(utterance)
    lemmas = [lemmatize(token) for token in tokens]
    ambiguous_words = NEGATIONS | {"or"}
    if question.answer_mode == AnswerMode.ORDER:
        ambiguous_words |= _REORDERING_WORDS
        tokens = tokens[1:] if tokens[:1] in (("1st",), ("first",)) else tokens
    if ambiguous_words.intersection(tokens).difference(tokenize(" ".join(question.options))):
        return []
    position_by_index = {}
    for index, option in enumerate(question.options):
        other_text = " ".join([*question.options[:index], *question.options[index + 1 :]])
        option_lemmas = {lemmatize(token) for token in get_discriminative_tokens(option, other_text)}
        positions = [lemmas.index(lemma) for lemma in option_lemmas if lemma in lemmas]
        if positions and len(positions) >= _MENTION_RECALL_THRESHOLD * len(option_lemmas):
            position_by_index[index] = min(positions)
    return sorted(position_by_index, key=position_by_index.__getitem__)
