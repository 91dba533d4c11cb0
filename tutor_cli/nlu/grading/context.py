"""Selection of the passage sentences that the cross-encoder sees when it grades an answer."""

from collections.abc import Iterable

from tutor_cli.models.prompts import has_anaphora
from tutor_cli.nlu.passage_index import PassageIndex
from tutor_cli.text.lemmatization import get_content_lemmas, lemmatize
from tutor_cli.text.lexical_overlap import get_novel_tokens

_MAX_KEY_SENTENCES = 2
_MIN_RELATIVE_SCORE = 0.5


def find_key_sentences(question: str, answer_key: str, passage: PassageIndex) -> set[int]:
    """Return the best BM25 sentences for `question` and `answer_key`, with the antecedent of a pronoun."""
    if not len(passage):
        return set()
    scores = passage.bm25.compute_scores(get_content_lemmas(f"{question} {answer_key}"))
    ranked_indexes = (-scores).argsort(kind="stable")[:_MAX_KEY_SENTENCES].tolist()
    indexes = {index for index in ranked_indexes if scores[index] >= _MIN_RELATIVE_SCORE * scores.max()}
    best_index = ranked_indexes[0]
    if best_index > 0 and has_anaphora(passage[best_index]):
        indexes.add(best_index - 1)
    return indexes


def find_source_sentences(question: str, utterance: str, passage: PassageIndex) -> set[int]:
    """Return the sentence that `utterance` most resembles, or an empty set if it shares no token with any."""
    if not len(passage):
        return set()
    scores = passage.bm25.compute_scores(
        [lemmatize(token) for token in get_novel_tokens(utterance, question)]
    )
    return {int(scores.argmax())} if scores.max() > 0 else set()


def format_context(sentence_indexes: Iterable[int], passage: PassageIndex) -> str:
    return " ".join(passage[index] for index in sorted(sentence_indexes))
