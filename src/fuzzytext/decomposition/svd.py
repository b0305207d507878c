"""Truncated singular value decomposition of a sparse or dense matrix."""

import numpy as np

from fuzzytext._arrays.linalg import limit_blas_threads
from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.points import Panel, multiply, multiply_transposed, transpose
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.memory import check_memory
from fuzzytext.decomposition.lanczos import find_largest_eigenpairs
from fuzzytext.decomposition.spectrum import Spectrum


class MatrixOperator:
    """Products with `rows`. With `center`, the mean row is subtracted implicitly."""

    def __init__(
        self, rows: CsrMatrix | Panel, context: ExecutionContext, *, center: bool = False
    ) -> None:
        self.rows, self._context = rows, context
        self._columns = transpose(rows, context) if isinstance(rows, CsrMatrix) else None
        self.mean: Float32Array | None = None
        if center:
            ones = Panel.from_array(np.ones((rows.n_rows, 1)))
            self.mean = self.apply_transpose(ones).values[:, 0] / np.float32(rows.n_rows)

    def apply_matrix(self, panel: Panel) -> Panel:
        product = multiply(self.rows, panel, self._context)
        return product if self.mean is None else _center_columns(product)

    def apply_transpose(self, panel: Panel) -> Panel:
        if self.mean is not None:
            panel = _center_columns(Panel.from_array(panel.values))
        if isinstance(self.rows, Panel):
            return multiply_transposed(self.rows, panel, self._context)
        assert self._columns is not None
        return multiply(self._columns, panel, self._context)

    def apply_gram(self, panel: Panel, *, of_rows: bool) -> Panel:
        """Multiply by the Gram matrix of the rows, or of the columns, without forming it."""
        if of_rows:
            return self.apply_matrix(self.apply_transpose(panel))
        return self.apply_transpose(self.apply_matrix(panel))

    def compute_gram(self, *, of_rows: bool) -> Float64Array:
        """Return the Gram matrix of the rows, or of the columns, in float64."""
        gram = self._compute_uncentered_gram(of_rows)
        if self.mean is not None and of_rows:
            gram -= gram.mean(axis=0)
            gram -= gram.mean(axis=1, keepdims=True)
        elif self.mean is not None:
            column_sums = self._sum_columns()
            gram -= np.outer(column_sums, column_sums / self.rows.n_rows)
        return gram

    def _compute_uncentered_gram(self, of_rows: bool) -> Float64Array:
        if isinstance(self.rows, Panel):
            matrix = self.rows.values.astype(np.float64)
            with limit_blas_threads():
                return np.asarray(matrix @ matrix.T if of_rows else matrix.T @ matrix)
        assert self._columns is not None
        left, right = (self.rows, self._columns) if of_rows else (self._columns, self.rows)
        gram = _core.compute_lower_gram(left, right, self._context).reshape(left.n_rows, -1)
        gram += np.tril(gram, -1).T
        return gram

    def _sum_columns(self) -> Float64Array:
        if isinstance(self.rows, Panel):
            return np.asarray(self.rows.values.astype(np.float64).sum(axis=0))
        sums = np.bincount(self.rows.columns, self.rows.values, self.rows.n_columns)
        return np.asarray(sums, np.float64)


def _center_columns(panel: Panel) -> Panel:
    """Subtract each column's mean in place, and return `panel`."""
    means = panel.padded.mean(axis=0, dtype=np.float64).astype(np.float32)
    np.subtract(panel.padded, means, out=panel.padded)
    return panel


def compute_truncated_svd(
    operator: MatrixOperator,
    n_components: int,
    tol: float,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> tuple[Float64Array, Panel]:
    """Return up to `n_components` singular values, and their right singular vectors as columns.

    Singular values within rounding error of 0 are omitted. A zero matrix gives one zero component.
    """
    n_rows, n_columns = operator.rows.n_rows, operator.rows.n_columns
    # Decompose the smaller of the two Gram matrices: directly if small, otherwise by Lanczos.
    size, of_rows = min(n_rows, n_columns), n_rows <= n_columns
    max_direct_size = max(5 * n_components + 200, 1000 if isinstance(operator.rows, Panel) else 0)
    is_direct = size <= max_direct_size
    byte_count = 32 * size * size if is_direct else 20 * n_components * size
    check_memory(byte_count, f"{n_components:,} components", "lower n_components")
    if is_direct:
        spectrum = Spectrum(operator.compute_gram(of_rows=of_rows).T, n_components, tol)
        eigenvalues, axes = spectrum.compute_eigenpairs()
        vectors, rank_tolerance = Panel.from_array(axes), 1e-10 if of_rows else 1e-12
    else:
        with limit_blas_threads():
            eigenvalues, vectors = find_largest_eigenpairs(
                lambda block: operator.apply_gram(block, of_rows=of_rows),
                size,
                n_components,
                tol,
                rng,
                context,
            )
        rank_tolerance = 1e-6
    rank = np.count_nonzero(eigenvalues > max(rank_tolerance * eigenvalues[0], 1e-14))
    if rank == 0:
        return np.zeros(1), Panel.zeros(n_columns, 1)
    singular_values, eigenvectors = np.sqrt(eigenvalues[:rank]), vectors.values[:, :rank]
    if not of_rows:
        return singular_values, Panel.from_array(eigenvectors)
    # These are left singular vectors u, and v = X.T @ u / singular_value.
    scaled = Panel.from_array(eigenvectors / singular_values.astype(np.float32))
    return singular_values, operator.apply_transpose(scaled)
