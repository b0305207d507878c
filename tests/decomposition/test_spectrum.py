"""The dense eigensolver, on repeated eigenvalues and when LAPACK's bisection fails."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

from fuzzytext.decomposition.spectrum import Spectrum


def assert_largest_eigenpairs(matrix, count):
    values, vectors = Spectrum(matrix, count, 2e-3).compute_eigenpairs()
    assert_allclose(values, np.linalg.eigvalsh(matrix)[::-1][:count], rtol=1e-4)
    assert_allclose(vectors.T @ vectors, np.eye(count), atol=1e-4)
    assert_allclose(matrix @ vectors, vectors * values, atol=1e-4 * values[0])


@pytest.mark.parametrize("size", [40, 127, 129, 260])
@pytest.mark.parametrize("count", [1, 2, 8, 16, 17])
def test_count_can_split_equal_eigenvalues(size, count):
    assert_largest_eigenpairs(np.eye(size) - 1 / size, count)


def raise_convergence_error(*args, **kwargs):
    raise np.linalg.LinAlgError("stebz did not converge")


def return_no_eigenpairs(diagonal, *args, **kwargs):
    return np.empty(0), np.empty((len(diagonal), 0))


@pytest.mark.parametrize("solver", [raise_convergence_error, return_no_eigenpairs])
@pytest.mark.parametrize(("size", "count"), [(1, 1), (40, 2), (40, 30), (150, 5)])
def test_solver_failure_uses_the_fallback(size, count, solver, monkeypatch):
    monkeypatch.setattr(scipy.linalg, "eigh_tridiagonal", solver)
    rows = np.random.default_rng(0).normal(size=(size, 2 * size))
    assert_largest_eigenpairs(rows @ rows.T, count)
