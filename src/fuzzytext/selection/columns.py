"""Column operations shared by the criteria and the selectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.column_map import ColumnMap
from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._runtime.context import ExecutionContext


def compact_terms(rows: CsrMatrix) -> tuple[CsrMatrix, ColumnMap]:
    """Drop the unused columns, which all score 0, if `rows` is high-dimensional.

    The compacted rows have one extra, empty column, so they never have zero columns.
    """
    column_map = ColumnMap.from_sparse_input(rows)
    return column_map.compact_columns(rows, merge_unmapped=True), column_map


def expand_scores[T: np.generic](scores: NDArray[T], column_map: ColumnMap) -> NDArray[T]:
    """Map the `scores` of the rows from `compact_terms` back to the original columns."""
    if column_map.columns is None:
        return scores
    expanded = np.zeros(column_map.n_columns, scores.dtype)
    expanded[column_map.columns] = scores[:-1]
    return expanded


def as_unscaled_rows(X: Matrix, context: ExecutionContext) -> CsrMatrix:
    """Convert `X` without rescaling any row, for criteria that depend on row norms."""
    try:
        with np.errstate(over="raise"):
            return as_csr_matrix(X, context, dtype=np.float32)
    except FloatingPointError:
        raise ValueError("X has values too large for float32; scale them down") from None


def rank_columns(scores: NDArray[Any], frequencies: NDArray[Any]) -> NDArray[np.intp]:
    """Return the columns by descending score, then descending frequency, then index."""
    return np.lexsort((-frequencies, -scores))


def select_columns(rows: CsrMatrix, new_indices: NDArray[np.int32], n_selected: int) -> CsrMatrix:
    """Keep the `n_selected` columns whose entry in `new_indices` is not -1, renumbered by it."""
    columns = new_indices.take(rows.columns)
    entries = np.flatnonzero(columns >= 0)
    offsets = entries.searchsorted(rows.offsets).astype(np.int64, copy=False)
    return CsrMatrix(offsets, columns.take(entries), rows.values.take(entries), n_selected)


def invert_selection(selected: NDArray[np.integer[Any]], n_columns: int) -> NDArray[np.int32]:
    """Return the position of each column in `selected`, or -1 if it is absent."""
    new_indices = np.full(n_columns, -1, np.int32)
    new_indices[selected] = np.arange(len(selected))
    return new_indices
