"""The generator's prompts and allowed words for each task. The trained adapter depends on these strings."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache

from tutor_cli.domain.lesson import GAP
from tutor_cli.models.generator import UNLIMITED_QUOTA, Prompt
from tutor_cli.paths import get_resource_path
from tutor_cli.text.lemmatization import (
    get_lemmas,
    get_verb_forms,
    is_known_word,
    lemmatize,
    load_lemma_table,
)
from tutor_cli.text.lexical_overlap import get_discriminative_tokens, has_same_prefix
from tutor_cli.text.lexicon import FUNCTION_WORDS, THIRD_PERSON
from tutor_cli.text.tokenization import SURFACE_WORD, tokenize

NO_ANSWER_SPAN = "-"  # the generator's output for a sentence without a suitable answer span

_MAX_ANSWER_SPAN_TOKENS = 20
_SPECULATIVE_PREFIX_BY_TASK = {
    "ask": " What did",
    "unstem": " What",
    "hint": " Find the part about",
    "chat": " Have you ever",
}
_WORD_PIECE = re.compile(rf" ?(?:{SURFACE_WORD.pattern}|\S)")
_ASCII_QUOTES_TABLE = str.maketrans("‘’“”", "''\"\"")


def straighten_quotes(text: str) -> str:
    """Return `text` with ASCII quotes, the only kind in the generator's training data."""
    return text.translate(_ASCII_QUOTES_TABLE)


def split_word_pieces(text: str) -> list[str]:
    """Return the words, "'s" suffixes and punctuation of `text`, each with its leading space, if any."""
    pieces = []
    for piece in _WORD_PIECE.findall(" " + straighten_quotes(text)):
        if piece.endswith("'s"):
            pieces += [piece.removesuffix("'s"), "'s"]
        else:
            pieces.append(piece)
    return pieces


@cache
def load_task_vocabularies() -> dict[str, list[str]]:
    """Return, for each task, the words that are allowed in addition to those of the source text."""
    path = get_resource_path("exported_models/generator-words.json")
    vocabularies: dict[str, list[str]] = json.loads(path.read_bytes())
    return vocabularies


def build_span_prompt(sentence: str) -> Prompt:
    """Return the prompt that selects an answer span from `sentence`."""
    pieces = split_word_pieces(sentence)
    spaced_pieces = [f" {piece.lstrip()}" for piece in pieces]
    allowed_words = dict.fromkeys([*pieces, *spaced_pieces, f" {NO_ANSWER_SPAN}"], UNLIMITED_QUOTA)
    text = straighten_quotes(f"Text: {sentence}\nPick:")
    return Prompt(text, allowed_words, max_new_tokens=_MAX_ANSWER_SPAN_TOKENS)


def build_question_prompt(sentence: str, answer: str, previous_sentence: str) -> Prompt:
    """Return the prompt for a question about `sentence` whose answer is `answer`."""
    if not has_anaphora(sentence):
        previous_sentence = ""
    prefix, matched_answer, suffix = sentence.partition(answer)
    marked_sentence = f"{prefix}[{answer}]{suffix}" if matched_answer else f"{sentence} [{answer}]"
    context = f"{previous_sentence} {marked_sentence}".strip()
    return _build_prompt("ask", "Text: {}\nAsk:", context, [previous_sentence, prefix, suffix])


def build_cloze_prompt(cloze: str, answer: str) -> Prompt:
    """Return the prompt that rewrites `cloze` as a question whose answer is `answer`."""
    context = cloze.replace(GAP, f"[{answer.rstrip('.')}]")
    return _build_prompt("unstem", "Stem: {}\nQuestion:", context, cloze.split(GAP))


def build_hint_prompt(sentence: str, question: str, answer: str) -> Prompt:
    """Return the prompt for a hint that refers to `sentence` and excludes the words of `answer`."""
    context = f"Question: {question}\nAnswer: {answer}\nText: {sentence}"
    source_texts = [sentence, question.replace(GAP, "")] * 2  # doubles each word's quota
    return _build_prompt(
        "hint", "{}\nHint:", context, source_texts, get_discriminative_tokens(answer, question)
    )


def build_chat_prompt(sentence: str) -> Prompt:
    """Return the prompt for a small-talk question on the topic of `sentence`."""
    lemma_table = load_lemma_table()
    known_words = [word for word in SURFACE_WORD.findall(sentence) if word.lower() in lemma_table]
    lemmas = [lemma for word in known_words for lemma in sorted(get_lemmas(word.lower()))]
    plurals = [f"{lemma}s" for lemma in lemmas if f"{lemma}s" in lemma_table]
    source_text = " ".join([*known_words, *lemmas, *plurals]).lower()
    return _build_prompt("chat", "Text: {}\nChat:", sentence, [source_text], allow_repeats=False)


def has_anaphora(sentence: str) -> bool:
    """Return whether `sentence` has a pronoun or demonstrative that may refer to the previous sentence."""
    return any(word in THIRD_PERSON or word in ("this", "these") for word in tokenize(sentence))


def _build_prompt(
    task: str,
    template: str,
    context: str,
    source_texts: Sequence[str],
    banned_words: Collection[str] = (),
    *,
    allow_repeats: bool = True,
) -> Prompt:
    """Return a prompt that allows the words of `source_texts` and of `task`, except for `banned_words`."""
    quota_key_by_word, quotas = _collect_source_words(source_texts, allow_repeats=allow_repeats)
    quota_key_by_word |= dict.fromkeys(load_task_vocabularies()[task], UNLIMITED_QUOTA)
    banned_content_words = [word for word in banned_words if word not in FUNCTION_WORDS]
    allowed_words = {
        word: quota_key
        for word, quota_key in quota_key_by_word.items()
        if not any(
            has_same_prefix(token, banned) for banned in banned_content_words for token in tokenize(word)
        )
    }
    return Prompt(
        straighten_quotes(template.format(context)),
        allowed_words,
        quotas,
        task=task,
        context=context,
        speculative_prefix=_SPECULATIVE_PREFIX_BY_TASK[task],
    )


def _collect_source_words(
    source_texts: Sequence[str], *, allow_repeats: bool
) -> tuple[dict[str, str], Counter[str]]:
    """Return the quota key of each word form in `source_texts`, and the quotas.

    Function words and punctuation are unlimited. The forms of a content word share their lemma's quota: its
    number of occurrences if `allow_repeats` is true, and otherwise 1.
    """
    quota_key_by_word: dict[str, str] = {}
    quotas = Counter[str]()
    for piece in (piece for text in source_texts for piece in split_word_pieces(text)):
        word = piece.strip()
        if not SURFACE_WORD.fullmatch(word) or word.lower() in FUNCTION_WORDS:
            quota_key_by_word |= dict.fromkeys([piece, piece.lower()], UNLIMITED_QUOTA)
            continue
        lemma = lemmatize(word.lower())
        quotas[lemma] = quotas[lemma] + 1 if allow_repeats else 1
        spaced_forms = [f" {form}" for form in _list_word_forms(word)]
        quota_key_by_word |= dict.fromkeys([piece, *spaced_forms], lemma)
    return quota_key_by_word, quotas


def _list_word_forms(word: str) -> list[str]:
    """Return `word`, its lowercase and verb forms if it is in the dictionary, and any uncontracted negation."""
    lowercase_word = word.lower()
    forms = [word]
    if is_known_word(lowercase_word):
        forms += [lowercase_word, *sorted(get_verb_forms(lowercase_word))]
    if lowercase_word.endswith("n't"):
        forms += ["not", "cannot"]
    return forms
