"""The largest eigenpairs of a dense positive semi-definite matrix."""

from contextlib import suppress
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from fuzzytext._arrays.linalg import limit_blas_threads
from fuzzytext._arrays.types import Float64Array

# Below this matrix size, float32 saves too little time to be worth trying.
MIN_FLOAT32_SIZE = 128
# A bound on the error of a float32 eigenvalue, as a fraction of the largest eigenvalue.
FLOAT32_ERROR = 1e-5
# Bisection is faster than a full decomposition for up to this fraction of the eigenpairs.
MAX_BISECTION_FRACTION = 1 / 16


class Spectrum:
    """The `count` largest eigenpairs of a positive semi-definite matrix, from its lower triangle.

    The matrix is reduced to tridiagonal form once, after which a few eigenpairs are cheap. float32
    takes half the time of float64, and is used if its error is far below `tol` times the smallest
    requested eigenvalue.
    """

    def __init__(self, matrix: Float64Array, count: int, tol: float) -> None:
        self._size, self._count = len(matrix), min(count, len(matrix))
        self._scale = max(float(matrix.diagonal().max()), 1e-300)
        if self._size >= MIN_FLOAT32_SIZE:
            self._tridiagonalize_matrix(matrix, np.float32)
            smallest_value = self._compute_eigenvalue(self._count - 1)
            if FLOAT32_ERROR * self.max_eigenvalue < min(tol, 0.01) * smallest_value:
                return
        self._tridiagonalize_matrix(matrix, np.float64)

    def compute_eigenpairs(
        self, last_count: int | None = None
    ) -> tuple[Float64Array, Float64Array]:
        """Return the eigenvalues in descending order, and their eigenvectors as columns.

        With `last_count`, return only that many of the smallest among the `count` eigenpairs.
        """
        first_rank = max(self._count - (last_count or self._count), 0)
        with limit_blas_threads():
            values, vectors = self._solve_ranks(first_rank, self._count)
            if self._size > 1:
                ormqr: Any = scipy.linalg.get_lapack_funcs("ormqr", [vectors])
                workspace_size = 64 * (self._count + 65)
                vectors[1:] = ormqr(
                    "L", "N", self._reflectors[1:, :-1], self._tau, vectors[1:], workspace_size
                )[0]
        return values[::-1].astype(np.float64) * self._scale, vectors[:, ::-1].astype(np.float64)

    def _tridiagonalize_matrix(self, matrix: Float64Array, dtype: type[np.floating[Any]]) -> None:
        # The transposes make the scaled copy column-major, so that LAPACK can overwrite it.
        scaled = np.multiply(matrix.T, 1 / self._scale, out=np.empty(matrix.shape, dtype)).T
        sytrd: Any = scipy.linalg.get_lapack_funcs("sytrd", dtype=dtype)
        with limit_blas_threads():
            self._reflectors, self._diagonal, self._off_diagonal, self._tau, _ = sytrd(
                scaled, lower=1, lwork=32 * self._size, overwrite_a=1
            )
        self.max_eigenvalue = self._compute_eigenvalue(0)

    def _compute_eigenvalue(self, rank: int) -> float:
        with limit_blas_threads():
            values, _ = self._solve_ranks(rank, rank + 1)
        return float(values[0]) * self._scale

    def _solve_ranks(self, start: int, stop: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the tridiagonal eigenpairs of ranks [start, stop), where rank 0 is the largest."""
        return solve_tridiagonal(
            self._diagonal, self._off_diagonal, self._size - stop, self._size - start
        )


def solve_tridiagonal(
    diagonal: NDArray[Any], off_diagonal: NDArray[Any], start: int, stop: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return eigenpairs [start, stop) of a symmetric tridiagonal matrix, in ascending order."""
    # When the range splits a group of equal eigenvalues, bisection (stebz) can fail to converge or
    # return the wrong number of them.
    with suppress(np.linalg.LinAlgError):
        if stop - start <= MAX_BISECTION_FRACTION * len(diagonal):
            values, vectors = scipy.linalg.eigh_tridiagonal(
                diagonal, off_diagonal, select="i", select_range=(start, stop - 1)
            )
        else:
            values, vectors = scipy.linalg.eigh_tridiagonal(diagonal, off_diagonal)
            values, vectors = values[start:stop], vectors[:, start:stop]
        if len(values) == stop - start:
            return values, vectors
    # Divide and conquer (sbevd) computes all eigenpairs, so it need not separate equal ones.
    bands = np.zeros((2, len(diagonal)), np.float64)
    bands[0], bands[1, :-1] = diagonal, off_diagonal
    values, vectors = scipy.linalg.eig_banded(bands, lower=True)
    return values[start:stop], vectors[:, start:stop]
