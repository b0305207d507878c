"""Eigendecomposition of small symmetric matrices with LAPACK."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

# `Spectrum` reduces smaller matrices in float64 without trying float32.
_MIN_FLOAT32_SIZE = 128


@cache
def _get_blas_controller() -> Any:
    return ThreadpoolController().select(user_api="blas")


def limit_blas_threads() -> AbstractContextManager[Any]:
    """Limit BLAS to one thread.

    Its rounding depends on the thread count, and its idle threads spin and compete with the core's.
    """
    if all(library.num_threads == 1 for library in _get_blas_controller().lib_controllers):
        return nullcontext()
    limit: AbstractContextManager[Any] = _get_blas_controller().limit(limits=1)
    return limit


def compute_eigenpairs(
    matrix: NDArray[np.float64], k: int | None = None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the top `k` eigenvalues, descending, and their vectors, from the lower triangle."""
    with limit_blas_threads():
        values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:k], vectors[:, ::-1][:, :k]
