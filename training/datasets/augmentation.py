"""Data augmentation: hard negatives, label-preserving rewrites and non-answers."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from training.datasets.readers import read_text_table
from training.datasets.utterance import LabelledUtterance, UtteranceSource
from tutor_cli.domain.enums import Intent
from tutor_cli.models.cross_encoder_inputs import GradeLabel
from tutor_cli.nlu.intent_classifier import INTENTS, load_intent_examples
from tutor_cli.nlu.passage_index import index_passage
from tutor_cli.text.lexical_overlap import get_novel_tokens
from tutor_cli.text.lexicon import NEGATIONS, QUESTION_WORDS
from tutor_cli.text.tokenization import is_number, tokenize

_HEDGE_TEMPLATES = (
    "i think {}", "maybe {}", "is it {}?", "idk maybe {}", "{}?", "{} i guess", "um {}", "not sure but {}",
    "the answer is {}", "ok so {}", "{} lol", "{} right?", "it says {}", "{}, is that right?", "oh i see, {}",
    "my guess is {}", "could it be {}", "easy, {}", "sorry i mean {}", "i dont know, {}?", "probably {} or something",
    "was it {}", "this is hard but i think {}", "{} miss", "i already said {}", "hmm {} i hope", "yes {}",
)  # fmt: skip
_DEFINITION_REQUEST_TEMPLATES = (
    "what does {} mean", "what is {}", "whats a {}?", "what means {}", "{} meaning", "i dont know the word {}",
    "what does '{}' mean?", "meaning of {}", "can you explain {}", "{} what is it", "define {}", "what is {} mean",
    "how do you say {} in my language?", "what is the word for {}?", "i forgot what {} means",
)  # fmt: skip
_CONTRAST_TEMPLATES = ("{} not {}", "not {1}, it was {0}", "its {} and not {}", "not {1} but {0}")
_NEGATABLE_VERBS = ("was", "were", "is", "are", "could", "would", "can", "will")
_NAME_PATTERN = re.compile(
    r"""
    (?<=\w[ ]) [A-Z][a-z]+ \b           # a capitalized word inside a sentence
    | ^ [A-Z][a-z]+ (?=[ ]\w+ed[ ])     # or a first word followed by a past-tense verb
    """,
    re.VERBOSE,
)
_BOOLEAN_ANSWER_PATTERN = re.compile(r"yes|true|false", re.IGNORECASE)

# One uniform random number selects the first applicable augmentation whose threshold exceeds it.
_HEDGE_THRESHOLD = 0.07
_VERBATIM_KEY_THRESHOLD = 0.10
_CORRUPTION_THRESHOLD = 0.22
_CONTRAST_THRESHOLD = 0.29

_MAX_SHORT_ANSWER_WORDS = 3
_NEGATION_PREFIX_RATE = 0.3
_NON_ANSWER_KEY_DROPOUT_RATE = 0.15
_HELP_REQUEST_COUNT = 700
_HELP_REQUEST_KEY_RATE = 0.8
_DEFINITION_REQUEST_RATE = 0.5
_MIN_DEFINED_WORD_CHARACTERS = 5


def _is_short_answer(text: str) -> bool:
    return len(text.split()) <= _MAX_SHORT_ANSWER_WORDS


def augment_answers(examples: list[LabelledUtterance], rng: random.Random) -> Iterator[LabelledUtterance]:
    """Yield hedged answers, verbatim keys, corrupted keys and contrastive answers derived from `examples`."""
    incorrect_answers = defaultdict(list)
    for example in examples:
        if example.label == GradeLabel.NO:
            incorrect_answers[example.group, example.question].append(example.text)
    for original in examples:
        example = replace(original, source=UtteranceSource.AUGMENTED, may_be_partial=False)
        answer_key = example.answer_key
        selector = rng.random()
        if selector < _HEDGE_THRESHOLD:
            yield replace(example, text=rng.choice(_HEDGE_TEMPLATES).format(example.text.rstrip(".?")))
        elif selector < _VERBATIM_KEY_THRESHOLD:
            yield replace(example, text=answer_key.lower(), label=GradeLabel.YES)
        elif selector < _CORRUPTION_THRESHOLD and (
            corrupted := _corrupt_answer(answer_key, example.question, rng)
        ):
            yield replace(example, text=corrupted, label=GradeLabel.NO)
        elif selector < _CONTRAST_THRESHOLD:
            yield from _build_contrastive_pair(
                example, incorrect_answers[example.group, example.question], rng
            )


def _build_contrastive_pair(
    example: LabelledUtterance, incorrect_answers: list[str], rng: random.Random
) -> Iterator[LabelledUtterance]:
    """Yield "A not B" and "B not A" for a short answer key A and one of `incorrect_answers` B, if any applies."""
    answer_key = example.answer_key
    if not _is_short_answer(answer_key) or not NEGATIONS.isdisjoint(tokenize(answer_key)):
        return
    candidates = [
        text for text in incorrect_answers if _is_short_answer(text) and get_novel_tokens(text, answer_key)
    ]
    if not candidates or _BOOLEAN_ANSWER_PATTERN.match(answer_key):
        return
    correct = answer_key.rstrip(".")
    incorrect = rng.choice(candidates).rstrip(".")
    template = rng.choice(_CONTRAST_TEMPLATES)
    yield replace(example, text=template.format(correct, incorrect), label=GradeLabel.YES)
    yield replace(example, text=template.format(incorrect, correct), label=GradeLabel.NO)


def _corrupt_answer(answer_key: str, question: str, rng: random.Random) -> str | None:
    """Return `answer_key` with a changed number, inverted negation or swapped names, or None if none applies."""
    tokens = list(tokenize(answer_key))
    question_tokens = tokenize(question)
    number_indexes = [
        index for index, token in enumerate(tokens) if token.isdigit() and token not in question_tokens
    ]
    verb_indexes = [index for index, token in enumerate(tokens) if token in _NEGATABLE_VERBS]
    names = list(dict.fromkeys(_NAME_PATTERN.findall(answer_key)))
    if number_indexes:
        index = rng.choice(number_indexes)
        value = int(tokens[index])
        tenfold_increment = 9 * value if value else 5
        tokens[index] = str(value + rng.choice((1, 2, 3, 10, tenfold_increment)))
    elif "not" in tokens:
        tokens.remove("not")
    elif len(names) == 2 and " and " not in answer_key:
        first, second = names
        return re.sub(f"{first}|{second}", lambda match: second if match[0] == first else first, answer_key)
    elif not NEGATIONS.isdisjoint(tokens) or not NEGATIONS.isdisjoint(question_tokens):
        return None
    elif verb_indexes:
        tokens.insert(verb_indexes[0] + 1, "not")
    elif (
        len(tokens) <= _MAX_SHORT_ANSWER_WORDS
        and not any(map(is_number, tokens))
        and rng.random() < _NEGATION_PREFIX_RATE
    ):
        tokens.insert(0, rng.choice(("not", "it was not")))
    else:
        return None
    return " ".join(tokens)


def build_non_answers(contexts: list[LabelledUtterance], rng: random.Random) -> Iterator[LabelledUtterance]:
    """Yield each intent example paired with the question and passage of a random element of `contexts`."""
    openers = [opener for _, opener in read_text_table("chat/*.txt", 2) if opener.endswith("?")]
    for text, intent_index in zip(*load_intent_examples(), strict=True):
        intent = INTENTS[intent_index]
        is_concern = intent == Intent.CONCERN
        label = GradeLabel.CONCERN if is_concern else GradeLabel.NON_ANSWER
        for _ in range(2 if is_concern else 1):
            example = replace(
                rng.choice(contexts),
                source=UtteranceSource.NON_ANSWERS,
                group=text,
                text=text,
                label=label,
                intent=intent,
            )
            if rng.random() < _NON_ANSWER_KEY_DROPOUT_RATE:
                question = rng.choice(openers) if is_concern else example.question
                example = replace(example, answer_key="", question=question)
            yield example
        if intent == Intent.ACKNOWLEDGEMENT:  # can also follow a statement, which has no answer key
            statement = rng.choice(index_passage(example.passage).sentences).text
            yield replace(example, answer_key="", question=statement)


def build_help_requests(contexts: list[LabelledUtterance], rng: random.Random) -> Iterator[LabelledUtterance]:
    """Yield definition requests and passage questions that reuse the vocabulary of `contexts`, as hard negatives."""
    questions_by_group = defaultdict(list)
    for context in contexts:
        questions_by_group[context.group].append(context.question)
    for context in rng.sample(contexts, _HELP_REQUEST_COUNT):
        answer_key = context.answer_key if rng.random() < _HELP_REQUEST_KEY_RATE else ""
        example = replace(
            context, source=UtteranceSource.NON_ANSWERS, label=GradeLabel.NON_ANSWER, answer_key=answer_key
        )
        other_question = rng.choice(questions_by_group[example.group])
        if rng.random() < _DEFINITION_REQUEST_RATE:
            tokens = tokenize(rng.choice((answer_key, example.question, example.passage)))
            long_words = [token for token in tokens if len(token) >= _MIN_DEFINED_WORD_CHARACTERS]
            if long_words:
                text = rng.choice(_DEFINITION_REQUEST_TEMPLATES).format(rng.choice(long_words))
                yield replace(example, text=text, intent=Intent.DEFINE_WORD)
        elif other_question != example.question and tokenize(other_question)[0] in QUESTION_WORDS:
            text = other_question.lower().rstrip(rng.choice(("", "?")))
            yield replace(example, text=text, intent=Intent.ABOUT_TEXT)
