"""Compaction of a sparse matrix to its used columns; feature hashing leaves millions unused."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.points import Panel, Points

# Up to this many columns, a dense model's pass over every column is cheap.
MAX_UNCOMPACTED_COLUMNS = 1 << 17


def is_high_dimensional(rows: CsrMatrix) -> bool:
    """Return whether an array of `n_columns` items would be much larger than `rows`."""
    return rows.n_columns > max(1 << 20, 4 * len(rows.columns))


def find_used_columns(rows: CsrMatrix) -> NDArray[np.int32]:
    """Return the sorted indices of the columns that have an entry."""
    if is_high_dimensional(rows):
        return np.unique(rows.columns)
    is_used = np.zeros(rows.n_columns, bool)
    is_used[rows.columns] = True
    return np.flatnonzero(is_used).astype(np.int32)


class ColumnMap(NamedTuple):
    """Maps compact column `i` to column `columns[i]` of `n_columns`. None is the identity."""

    columns: NDArray[np.int32] | None
    n_columns: int

    @classmethod
    def from_used_columns(cls, rows: CsrMatrix) -> Self:
        return cls(find_used_columns(rows), rows.n_columns)

    @classmethod
    def from_sparse_input(cls, rows: CsrMatrix) -> Self:
        """Compact only high-dimensional rows: for kernels that keep one value per column."""
        return cls(find_used_columns(rows) if is_high_dimensional(rows) else None, rows.n_columns)

    @classmethod
    def from_model_input(cls, rows: CsrMatrix | Panel) -> Self:
        """Compact if under half the columns are used: for models with a dense row per column."""
        if isinstance(rows, CsrMatrix) and rows.n_columns > MAX_UNCOMPACTED_COLUMNS:
            columns = find_used_columns(rows)
            if 0 < len(columns) < rows.n_columns // 2:
                return cls(columns, rows.n_columns)
        return cls(None, rows.n_columns)

    def compact_columns(self, rows: CsrMatrix, *, merge_unmapped: bool = False) -> CsrMatrix:
        """Renumber the columns of `rows` by their index in `columns`.

        With `merge_unmapped`, one extra last column receives every other column. Without it,
        `rows` must have no entry in another column.
        """
        if (columns := self.columns) is None:
            return rows
        if is_high_dimensional(rows):
            indices = columns.searchsorted(rows.columns)
            if merge_unmapped:
                indices[indices == columns.searchsorted(rows.columns, "right")] = len(columns)
            compacted = indices.astype(np.int32)
        else:
            table = np.full(rows.n_columns, len(columns), np.int32)
            table[columns] = np.arange(len(columns))
            compacted = table.take(rows.columns)
        return rows._replace(columns=compacted, n_columns=len(columns) + merge_unmapped)

    def compact_points(self, points: Points) -> Points:
        if isinstance(points.rows, Panel):
            return points
        return points._replace(rows=self.compact_columns(points.rows))

    def expand_columns(self, panel: Panel) -> Panel:
        """Return the term-major `panel` with a zero row for each unmapped column."""
        if self.columns is None:
            return panel
        expanded = Panel.zeros(self.n_columns, panel.width)
        expanded.padded[self.columns] = panel.padded
        return expanded
