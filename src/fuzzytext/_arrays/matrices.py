"""Validation and conversion of document-by-term matrices."""

from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext

# A SciPy sparse matrix in any format, or a dense array-like.
type Matrix = Any
INT32_MAX = 2**31 - 1


class CsrMatrix(NamedTuple):
    """Canonical compressed sparse rows, in the types that the kernels take."""

    offsets: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.floating[Any]]
    n_columns: int

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    def copy(self) -> CsrMatrix:
        return CsrMatrix(
            self.offsets.copy(), self.columns.copy(), self.values.copy(), self.n_columns
        )

    def slice_rows(self, rows: slice) -> CsrMatrix:
        start, stop, _ = rows.indices(self.n_rows)
        entries = slice(self.offsets[start], self.offsets[stop])
        offsets = self.offsets[start : stop + 1] - self.offsets[start]
        return CsrMatrix(offsets, self.columns[entries], self.values[entries], self.n_columns)

    def take(self, row_mask: NDArray[np.bool_]) -> CsrMatrix:
        row_sizes = self.offsets[1:] - self.offsets[:-1]
        entries = row_mask.repeat(row_sizes)
        offsets = np.concatenate([[0], row_sizes[row_mask].cumsum()])
        return CsrMatrix(offsets, self.columns[entries], self.values[entries], self.n_columns)

    def expand_row_indices(self) -> NDArray[np.int64]:
        """Return the row index of each entry."""
        return np.arange(self.n_rows).repeat(self.offsets[1:] - self.offsets[:-1])

    def count_column_entries(self) -> NDArray[np.int64]:
        """Return the number of stored entries in each column."""
        return _core.count_column_entries(self.columns, self.n_columns)

    def drop_zeros(self) -> CsrMatrix:
        """Return the matrix without explicit zeros. This may overwrite its arrays."""
        if self.n_rows == 1:
            nonzero_indices = self.values.nonzero()[0]
            offsets = np.array([0, len(nonzero_indices)])
            return CsrMatrix(
                offsets, self.columns[nonzero_indices], self.values[nonzero_indices], self.n_columns
            )
        matrix = self.to_csr()
        matrix.eliminate_zeros()
        columns = matrix.indices.astype(np.int32, copy=False)
        return CsrMatrix(matrix.indptr.astype(np.int64), columns, matrix.data, self.n_columns)

    def to_csr(
        self, matrix_type: type = sparse.csr_array, dtype: Any = None
    ) -> sparse.csr_array[Any]:
        """Return a SciPy matrix that shares `values` and, if 32-bit indices suffice, `columns`."""
        index_dtype = np.int32 if len(self.values) <= INT32_MAX else np.int64
        values = self.values if dtype is None else self.values.astype(dtype, copy=False)
        arrays = (
            values,
            self.columns.astype(index_dtype, copy=False),
            self.offsets.astype(index_dtype),
        )
        if self.n_rows != 1:
            return matrix_type(arrays, shape=(self.n_rows, self.n_columns), dtype=dtype)  # type: ignore[no-any-return]
        # SciPy's constructor takes longer than vectorizing a text.
        matrix = copy(_make_empty_row(matrix_type, self.n_columns, dtype))
        matrix.data, matrix.indices, matrix.indptr = arrays
        return matrix  # type: ignore[no-any-return]


@lru_cache(maxsize=32)
def _make_empty_row(matrix_type: type, width: int, dtype: Any) -> Any:
    return matrix_type((1, width), dtype=dtype)


def make_indicator_matrix(labels: NDArray[np.int32], n_classes: int) -> CsrMatrix:
    """Return the one-hot encoding of the class indices `labels`."""
    return CsrMatrix(
        np.arange(len(labels) + 1), labels, np.ones(len(labels), np.float32), n_classes
    )


def stack_rows(blocks: list[CsrMatrix]) -> CsrMatrix:
    if len(blocks) == 1:
        return blocks[0]
    offsets = np.cumsum(np.concatenate([[0], *(np.diff(block.offsets) for block in blocks)]))
    columns = np.concatenate([block.columns for block in blocks])
    values = np.concatenate([block.values for block in blocks])
    return CsrMatrix(offsets, columns, values, blocks[0].n_columns)


def as_csr_matrix(
    X: Matrix, context: ExecutionContext, name: str = "X", dtype: DTypeLike | None = None
) -> CsrMatrix:
    """Validate and convert `X`, which is never modified but may share memory with the result.

    If `dtype` is None, the values are float32, and rows outside its range are rescaled, so only
    each row's direction is preserved.
    """
    try:
        matrix = _check_shape(X)
        if isinstance(matrix, np.ndarray):
            return _compress_dense(matrix, context, dtype)
        matrix = _convert_to_csr(matrix, context)
        rows, is_canonical = _validate_compressed(matrix, matrix.shape[1], context, dtype)
        if not is_canonical:
            values = np.array(matrix.data[: len(rows.values)], np.float64)
            matrix = rows.copy()._replace(values=values).to_csr()
            matrix.sum_duplicates()
            rows, _ = _validate_compressed(matrix, matrix.shape[1], context, dtype)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return rows


def check_compressed(matrix: Any) -> None:
    """Validate a compressed matrix. SciPy's own check skips an `indptr` that ends at 0."""
    matrix.check_format(full_check=True)
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise ValueError("indptr decreases; rebuild the matrix")


def _check_shape(X: Matrix) -> Any:
    matrix: Any = X if sparse.issparse(X) else np.asarray(X)
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"expected real numbers, not {matrix.dtype}; vectorize texts first")
    if matrix.ndim != 2:
        raise ValueError(
            f"expected a 2-D matrix, got shape {matrix.shape}; use reshape(1, -1) for one row"
        )
    if max(matrix.shape) > INT32_MAX:
        raise ValueError(f"shape {matrix.shape} is past the limit of 2**31 - 1 rows or columns")
    return matrix


def _compress_dense(
    array: NDArray[Any], context: ExecutionContext, dtype: DTypeLike | None
) -> CsrMatrix:
    (n_rows, width), is_stored = array.shape, array != 0
    column_indices = np.broadcast_to(np.arange(width, dtype=np.int32), array.shape)
    if is_stored.all():
        arrays = np.arange(n_rows + 1) * width, column_indices.flatten(), array.flatten()
    else:
        offsets = np.concatenate([[0], np.count_nonzero(is_stored, axis=1).cumsum()])
        arrays = offsets, column_indices[is_stored], array[is_stored]
    return _make_checked_matrix(*arrays, width, context, dtype)[0]


def _convert_to_csr(matrix: Any, context: ExecutionContext) -> Any:
    # SciPy trusts the indices when it converts, and would write out of bounds.
    if matrix.format == "csc":
        _validate_compressed(matrix, matrix.shape[0], context, np.float32, with_values=False)
    elif matrix.format == "coo":
        matrix = sparse.coo_array((matrix.data, matrix.coords), shape=matrix.shape)
    elif matrix.format == "dia":
        matrix = sparse.dia_array((matrix.data, matrix.offsets), shape=matrix.shape)
    elif matrix.format == "bsr":
        matrix = matrix.copy()
        check_compressed(matrix)
    return matrix.tocsr()


def _validate_compressed(
    matrix: Any,
    width: int,
    context: ExecutionContext,
    dtype: DTypeLike | None,
    with_values: bool = True,
) -> tuple[CsrMatrix, bool]:
    """Return the validated arrays of a CSR or CSC matrix, and whether it is canonical."""
    offsets = np.ascontiguousarray(matrix.indptr, np.int64)
    if len(offsets) != matrix.shape[matrix.format == "csc"] + 1:
        raise ValueError("indptr does not match the shape; rebuild the matrix")
    columns, values = matrix.indices[: offsets[-1]], matrix.data[: offsets[-1]]
    if columns.dtype != np.int32:
        # Clip directly into int32: an int64 copy would be the largest allocation of the call.
        columns = np.clip(
            columns, -1, width, out=np.empty(len(columns), np.int32), casting="unsafe"
        )
    columns = np.ascontiguousarray(columns, np.int32)
    checked_values = values if with_values else np.zeros(len(values), np.float32)
    return _make_checked_matrix(offsets, columns, checked_values, width, context, dtype)


def _make_checked_matrix(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[Any],
    width: int,
    context: ExecutionContext,
    dtype: DTypeLike | None,
) -> tuple[CsrMatrix, bool]:
    float32_values = _as_float32(values, offsets)
    is_canonical = _core.check_rows((offsets, columns, float32_values, width), context)
    if dtype is not None:
        return CsrMatrix(offsets, columns, np.ascontiguousarray(values, dtype), width), is_canonical
    return CsrMatrix(offsets, columns, float32_values, width), is_canonical


def _as_float32(values: NDArray[Any], offsets: NDArray[np.int64]) -> NDArray[np.float32]:
    """Convert to float32. If a value is out of range, first scale each row by a power of two."""
    if values.dtype == np.float32:
        return np.ascontiguousarray(values)
    try:
        with np.errstate(over="raise", under="raise"):
            return values.astype(np.float32)
    except FloatingPointError:
        row_indices = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        row_maxima = np.zeros(len(offsets) - 1, values.dtype)
        with np.errstate(all="ignore"):
            np.maximum.at(row_maxima, row_indices, np.abs(values))
            return np.ldexp(values, -np.frexp(row_maxima)[1][row_indices]).astype(np.float32)
