"""The sentences of a passage, with their tokens, lemmas and BM25 index."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from tutor_cli.models.batching import Matrix
from tutor_cli.models.embedder import Embedder
from tutor_cli.text.bm25 import Bm25Index
from tutor_cli.text.lemmatization import get_content_lemmas
from tutor_cli.text.sentence_segmentation import split_sentences
from tutor_cli.text.tokenization import tokenize

_MIN_QUOTED_SENTENCE_TOKENS = 3
_MIN_QUOTATION_TOKENS = 5
_MAX_UNQUOTED_TOKENS = 1
_MAX_CACHED_PASSAGES = 64


class PassageIndex:
    """A sequence of sentence texts. Tokens, lemmas and the BM25 index are computed lazily."""

    def __init__(self, paragraphs: Sequence[str]) -> None:
        self.paragraphs = paragraphs
        self.sentences = split_sentences(paragraphs)

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, index: int) -> str:
        return self.sentences[index].text

    def get_previous_sentence(self, index: int) -> str:
        """Return the sentence before `index`, or "" for the first sentence."""
        return self[index - 1] if index else ""

    def get_window(self, index: int, before_count: int, after_count: int) -> range:
        """Return the valid sentence indexes from `index - before_count` to `index + after_count` inclusive."""
        return range(max(0, index - before_count), min(len(self), index + after_count + 1))

    @cached_property
    def tokens(self) -> list[tuple[str, ...]]:
        """The tokens of each sentence."""
        return [tokenize(sentence.text) for sentence in self.sentences]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The distinct tokens of the passage."""
        return frozenset(token for sentence_tokens in self.tokens for token in sentence_tokens)

    @cached_property
    def lemmas(self) -> list[list[str]]:
        """The content lemmas of each sentence."""
        return [get_content_lemmas(sentence.text) for sentence in self.sentences]

    @cached_property
    def lemma_set(self) -> frozenset[str]:
        """The distinct content lemmas of the passage."""
        return frozenset(lemma for sentence_lemmas in self.lemmas for lemma in sentence_lemmas)

    @cached_property
    def bm25(self) -> Bm25Index:
        """The BM25 index, with one document for each sentence."""
        return Bm25Index(self.lemmas)

    def embed_sentences(self, indexes: Sequence[int], embedder: Embedder) -> Matrix:
        """Return the cached embeddings of the sentences at `indexes`."""
        return embedder.embed_many_cached([self[index] for index in indexes])

    def find_quoted_sentences(self, text: str) -> list[int]:
        """Return the indexes of the sentences whose token sequence occurs in `text`."""
        padded_text = f" {' '.join(tokenize(text))} "
        return [
            index
            for index, tokens in enumerate(self.tokens)
            if len(tokens) >= _MIN_QUOTED_SENTENCE_TOKENS and f" {' '.join(tokens)} " in padded_text
        ]

    def contains_span(self, text: str) -> bool:
        """Return whether the tokens of `text` occur consecutively in the passage."""
        passage_text = " ".join(token for sentence_tokens in self.tokens for token in sentence_tokens)
        return f" {' '.join(tokenize(text))} " in f" {passage_text} "

    def is_quotation(self, text: str) -> bool:
        """Return whether `text` consists of whole sentences of the passage and at most one other token."""
        quoted_token_count = sum(len(self.tokens[index]) for index in self.find_quoted_sentences(text))
        return quoted_token_count >= max(_MIN_QUOTATION_TOKENS, len(tokenize(text)) - _MAX_UNQUOTED_TOKENS)


@lru_cache(maxsize=_MAX_CACHED_PASSAGES)
def index_passage(text: str) -> PassageIndex:
    """Return the cached index of `text`, which has one paragraph on each line."""
    return PassageIndex([paragraph for paragraph in text.split("\n") if paragraph.strip()])
