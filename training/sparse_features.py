"""Sparse matrices of hashed features."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix


def build_indicator_matrix(rows: Sequence[list[int]], column_count: int) -> csr_matrix:
    """Return a matrix with a 1 at each column index in each of `rows`."""
    columns = [column for row in rows for column in row]
    row_offsets = np.cumsum([0, *map(len, rows)])
    return csr_matrix((np.ones(len(columns)), columns, row_offsets), (len(rows), column_count))
