"""Rows, sparse or dense, and their products with dense term-major panels."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from fuzzytext._arrays.matrices import CsrMatrix, Matrix, as_csr_matrix
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._io.records import register_record
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.memory import check_memory

# Within these bounds, squared norms and sums of millions of them stay inside float32's range.
MIN_SQUARED_NORM, MAX_SQUARED_NORM = 1e-8, 1e16


def pad_width(width: int) -> int:
    return -(-width // _core.panel_lanes) * _core.panel_lanes


class Panel(NamedTuple):
    """A dense matrix whose rows are padded with zeros to whole SIMD vectors."""

    padded: Float32Array
    width: int

    @classmethod
    def zeros(cls, n_rows: int, width: int) -> Panel:
        return cls._allocate_aligned(n_rows, width, np.zeros)

    @classmethod
    def empty(cls, n_rows: int, width: int) -> Panel:
        """Return a panel with uninitialised values and zero padding."""
        return cls._allocate_aligned(
            n_rows, width, np.zeros if width % _core.panel_lanes else np.empty
        )

    @classmethod
    def _allocate_aligned(
        cls, n_rows: int, width: int, allocate_array: Callable[[int, type], Float32Array]
    ) -> Panel:
        stride = pad_width(width)
        size = n_rows * stride
        if size <= 1024:
            return cls(allocate_array(size, np.float32).reshape(n_rows, stride), width)
        check_memory(
            4 * size,
            f"{n_rows:,} by {width:,} values",
            "use fewer rows, columns, clusters or components",
        )
        buffer = allocate_array(size + 16, np.float32)
        # Align to 64 bytes: a row that straddles cache lines costs an extra miss.
        start = -buffer.ctypes.data % 64 // 4
        return cls(buffer[start : start + size].reshape(n_rows, stride), width)

    @classmethod
    def from_array(cls, matrix: NDArray[Any]) -> Panel:
        panel = cls.empty(*matrix.shape)
        panel.values[:] = matrix
        return panel

    @property
    def values(self) -> Float32Array:
        return self.padded[:, : self.width]

    @property
    def n_rows(self) -> int:
        return len(self.padded)

    @property
    def n_columns(self) -> int:
        return self.width


def multiply(rows: CsrMatrix | Panel, panel: Panel, context: ExecutionContext) -> Panel:
    product = Panel.empty(rows.n_rows, panel.width)
    _core.multiply(rows, panel, product, context)
    return product


def multiply_transposed(rows: Panel, panel: Panel, context: ExecutionContext) -> Panel:
    product = Panel.empty(rows.width, panel.width)
    _core.multiply_transposed(rows, panel, product, context)
    return product


def transpose(rows: CsrMatrix, context: ExecutionContext) -> CsrMatrix:
    return CsrMatrix(*_core.transpose(rows, context), rows.n_rows)


def add_rows(a: CsrMatrix, b: CsrMatrix, context: ExecutionContext) -> CsrMatrix:
    """Return `a + b`, with the larger of their column counts."""
    return CsrMatrix(*_core.add_rows(a, b, context), max(a.n_columns, b.n_columns))


@register_record
class Scaler(NamedTuple):
    """The transform `(row - origin) * scale`, which preserves precision in float32."""

    origin: Float64Array | None = None
    scale: float = 1.0

    def transform(self, rows: NDArray[Any]) -> NDArray[Any]:
        shifted = rows if self.origin is None else rows - self.origin
        return shifted if self.scale == 1 else shifted * np.float64(self.scale)

    def inverse_transform(self, rows: NDArray[Any]) -> NDArray[Any]:
        scaled = rows if self.scale == 1 else rows / np.float64(self.scale)
        return scaled if self.origin is None else scaled + self.origin

    def unscale_lengths(self, lengths: Float32Array) -> Float32Array:
        """Return `lengths` in the input's units, as float64 if float32 cannot represent them."""
        is_extreme = not 1e-30 < self.scale < 1e30
        return np.asarray(lengths / (np.float64 if is_extreme else np.float32)(self.scale))


class Points(NamedTuple):
    """Sparse or dense rows, already transformed by `scaler`."""

    rows: CsrMatrix | Panel
    squared_norms: Float32Array  # each row's squared Euclidean norm
    scaler: Scaler = Scaler()

    @property
    def n_rows(self) -> int:
        return self.rows.n_rows

    def take(self, indices: ArrayLike, context: ExecutionContext) -> Points:
        row_indices = np.asarray(indices)
        rows: CsrMatrix | Panel
        if isinstance(self.rows, CsrMatrix):
            rows = as_csr_matrix(self.rows.to_csr()[row_indices], context)
        else:
            rows = Panel.from_array(self.rows.values[row_indices])
        return Points(rows, self.squared_norms[row_indices], self.scaler)

    def take_as_columns(self, indices: ArrayLike) -> Panel:
        """Return the selected rows as the columns of a term-major panel."""
        row_indices = np.asarray(indices)
        if isinstance(self.rows, Panel):
            return Panel.from_array(self.rows.values[row_indices].T)
        offsets, columns, values, width = self.rows
        panel = Panel.zeros(width, len(row_indices))
        for j, row in enumerate(row_indices):
            entries = slice(offsets[row], offsets[row + 1])
            panel.padded[columns[entries], j] = values[entries]
        return panel


def make_unit_points(X: Matrix | CsrMatrix, context: ExecutionContext) -> Points:
    """Return the rows of `X` scaled to unit norm."""
    if isinstance(X, CsrMatrix) or sparse.issparse(X):
        rows = X if isinstance(X, CsrMatrix) else as_csr_matrix(X, context)
        values, squared_norms = _core.scale_rows(rows, 1, True, context)
        return Points(rows._replace(values=values), squared_norms)
    return _check_finite(pack_points(X, Scaler(), context, normalize=True))


def make_scaled_points(
    X: Matrix, context: ExecutionContext, scaler: Scaler | None = None, *, center: bool = True
) -> Points:
    """Return `X` transformed by `scaler`, or by one fitted to it. Sparse rows are never centred."""
    if sparse.issparse(X):
        return _make_sparse_points(X, context, scaler)
    if scaler is not None:
        return _check_finite(pack_points(X, scaler, context))
    with np.errstate(all="ignore"):
        scaler = Scaler(_estimate_origin(X) if center else None)
        points = pack_points(X, scaler, context)
        if not MIN_SQUARED_NORM < points.squared_norms.max() < MAX_SQUARED_NORM:
            scaler = scaler._replace(scale=choose_scale(scaler.transform(X)))
            points = pack_points(X, scaler, context)
    return _check_finite(points)


def _estimate_origin(X: NDArray[Any]) -> Float64Array:
    """Return the mean of up to 256 evenly spaced rows, rounded to the precision of `X`."""
    mean = X[:: 1 + len(X) // 256].mean(axis=0, dtype=np.float64)
    finite_mean = np.where(np.isfinite(mean), mean, 0)
    return np.asarray(finite_mean.astype(np.result_type(X, np.float32)), np.float64)


def _make_sparse_points(X: Matrix, context: ExecutionContext, scaler: Scaler | None) -> Points:
    rows = as_csr_matrix(X, context, dtype=np.result_type(X.dtype, np.float32))
    scaler = Scaler(None, choose_scale(rows.values) if scaler is None else scaler.scale)
    if rows.values.dtype != np.float32:
        with np.errstate(over="ignore"):
            rows, scale = rows._replace(values=(rows.values * scaler.scale).astype(np.float32)), 1.0
    else:
        scale = scaler.scale
    values, squared_norms = _core.scale_rows(rows, scale, False, context)
    return _check_finite(Points(rows._replace(values=values), squared_norms, scaler))


def choose_scale(values: NDArray[Any]) -> float:
    """Return a scale that brings `values` near 1. It is a power of two, so scaling is exact."""
    max_value = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    return (
        1.0
        if 1e-3 < max_value < 1e5
        else float(np.ldexp(1.0, -max(int(np.frexp(max_value)[1]), -1000)))
    )


def pack_points(
    X: NDArray[Any], scaler: Scaler, context: ExecutionContext, normalize: bool = False
) -> Points:
    """Transform and pack dense rows without validation: a non-finite row has a non-finite norm."""
    rows: NDArray[Any] = np.ascontiguousarray(
        X, np.float32 if X.dtype == np.float32 else np.float64
    )
    panel = Panel.empty(*rows.shape)
    origin = np.zeros(panel.width) if scaler.origin is None else scaler.origin
    return Points(
        panel, _core.pack_rows(rows, origin, scaler.scale, normalize, panel, context), scaler
    )


def _check_finite(points: Points) -> Points:
    if not np.isfinite(points.squared_norms).all():
        row = np.isfinite(points.squared_norms).argmin()
        raise ValueError(
            f"X: row {row} contains NaN or infinity, or values far beyond those of the other rows; "
            "replace or drop those values"
        )
    return points


def as_counts(X: Matrix, context: ExecutionContext) -> CsrMatrix:
    """Convert `X` to float32 term counts, rejecting negative and extreme values."""
    rows = as_csr_matrix(X, context, dtype=np.result_type(X.dtype, np.float32))

    def raise_value_error(problem: str, entry: np.intp) -> NoReturn:
        row = rows.offsets.searchsorted(entry, "right") - 1
        raise ValueError(f"{problem} in data: row {row} has {rows.values[entry]}; pass term counts")

    if rows.values.min(initial=0) < 0:
        raise_value_error("Negative values", rows.values.argmin())
    if (max_value := rows.values.max(initial=0)) and not 1e-15 <= max_value <= 1e15:
        raise_value_error(
            "Values above 1e15" if max_value > 1 else "No value above 1e-15", rows.values.argmax()
        )
    return rows._replace(values=rows.values.astype(np.float32, copy=False))


def sum_rows(rows: CsrMatrix) -> Float32Array:
    sums, is_nonempty = np.zeros(rows.n_rows, np.float32), rows.offsets[1:] > rows.offsets[:-1]
    sums[is_nonempty] = np.add.reduceat(rows.values, rows.offsets[:-1][is_nonempty])
    return sums
