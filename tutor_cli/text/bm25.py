"""BM25 retrieval over the sentences of one passage."""

from collections import Counter
from collections.abc import Sequence
from math import log

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Okapi

_LENGTH_NORMALIZATION = 0.5  # the parameter b of BM25


class Bm25Index:
    """A BM25 index of tokenized documents, with Lucene's IDF formula."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        self._document_count = len(documents)
        # rank_bm25 divides by the number of documents and by their mean length, so neither may be 0.
        corpus = [list(document) or [""] for document in documents] or [[""]]
        document_frequencies = Counter(token for document in corpus for token in set(document))
        # Okapi's IDF is not positive for a token in half of the documents, which is common in a short text.
        self.idf = {
            token: log(1 + (len(corpus) - frequency + 0.5) / (frequency + 0.5))
            for token, frequency in document_frequencies.items()
        }
        self._bm25 = BM25Okapi(corpus, b=_LENGTH_NORMALIZATION)
        self._bm25.idf = self.idf

    def compute_scores(self, query: Sequence[str]) -> NDArray[np.float64]:
        """Return the score of each document for the distinct tokens of `query`."""
        indexed_tokens = [token for token in dict.fromkeys(query) if token in self.idf]
        return np.asarray(self._bm25.get_scores(indexed_tokens), np.float64)[: self._document_count]
