"""Ridge regression for the output layer, tuned by generalised cross-validation (Orr, 1996).

The solvers use only the centred moments of the activations H and the targets Y, so their cost does
not depend on the number of rows.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.linalg import blas, lapack

from fuzzytext._arrays.types import Float32Array, Float64Array

RIDGES_PER_DECADE = 4
# A fit must leave this fraction of the rows' degrees of freedom, because the generalised
# cross-validation (GCV) score is 0 / 0 at interpolation.
MIN_FREEDOM_FRACTION = 0.02
# A basis is pruned when its ridge reaches this multiple of the Gram matrix's trace.
PRUNING_RIDGE = 1e6
MAX_SWEEPS = 10
MIN_RELATIVE_GAIN = 1e-3
SWEEP_BLOCK_SIZE = 48


class Moments(NamedTuple):
    gram: Float64Array  # H'H
    cross: Float64Array  # H'Y
    total_squares: float  # the sum of squares of Y
    n_rows: int
    means: Float64Array  # of H
    priors: Float64Array  # the means of Y
    min_ridge: float  # exceeds the rounding error in `gram`

    def select_bases(self, indices: NDArray[np.intp]) -> Moments:
        gram = self.gram[np.ix_(indices, indices)]
        return self._replace(gram=gram, cross=self.cross[indices], means=self.means[indices])

    def compute_gcv(self, error: Any, n_parameters: Any) -> Any:
        """Return the GCV score. `n_parameters` excludes the intercept."""
        freedom = np.maximum(self.n_rows - 1 - n_parameters, 1e-9)
        score = self.n_rows * np.maximum(error, 1e-12 * self.total_squares) / freedom**2
        return np.where(freedom > MIN_FREEDOM_FRACTION * self.n_rows, score, np.inf)


def accumulate_moments(
    blocks: Iterable[tuple[Float32Array, Any]], use_float64: bool, n_threads: int
) -> Moments:
    """Accumulate blocks of (activations, sparse 0/1 targets). Overwrites the activations."""
    blocks = iter(blocks)
    first_block = next(blocks)
    # Activations on text are nearly constant, so subtract an estimate of their mean to avoid
    # cancellation.
    shift = first_block[0].mean(axis=0, dtype=np.float64).astype(np.float32)
    n_bases, n_classes = len(shift), first_block[1].shape[1]

    def compute_block_moments(block: tuple[Float32Array, Any]) -> tuple[NDArray[Any], ...]:
        activations = block[0].astype(np.float64) if use_float64 else block[0]
        activations -= shift
        present_classes = np.unique(block[1].indices)
        cross = block[1][:, present_classes].T.astype(activations.dtype) @ activations
        return activations.T @ activations, activations.sum(0, np.float64), present_classes, cross

    gram, cross = np.zeros((n_bases, n_bases)), np.zeros((n_classes, n_bases))
    sums = np.zeros(n_bases)
    counts, n_rows, pending = np.zeros(n_classes), 0, chain([first_block], blocks)
    with ThreadPoolExecutor(n_threads) as pool:
        while batch := list(islice(pending, min(n_threads, 8))):
            batch_moments = pool.map(compute_block_moments, batch)
            for (_, targets), block_moments in zip(batch, batch_moments, strict=True):
                block_gram, block_sums, present_classes, block_cross = block_moments
                gram += block_gram
                sums += block_sums
                cross[present_classes] += block_cross
                counts += np.bincount(targets.indices, minlength=n_classes)
                n_rows += targets.shape[0]
    min_ridge = max((1e-11 if use_float64 else 3e-7) * gram.trace(), 1e-12)
    gram -= np.outer(sums, sums / n_rows)
    cross -= np.outer(counts, sums / n_rows)
    total_squares = float(counts @ (1 - counts / n_rows))
    return Moments(
        gram, cross.T, total_squares, n_rows, shift + sums / n_rows, counts / n_rows, min_ridge
    )


def _compute_cholesky(moments: Moments, ridges: Float64Array | float) -> Float64Array:
    matrix = moments.gram.copy().T
    matrix[np.diag_indices_from(matrix)] += ridges
    factor: Float64Array = linalg.cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
    return factor


def solve_ridge(moments: Moments, ridges: Float64Array | float) -> Float64Array:
    weights: Float64Array = linalg.cho_solve(
        (_compute_cholesky(moments, ridges), True), moments.cross, check_finite=False
    )
    return weights


def choose_global_ridge(moments: Moments, min_fraction: float) -> float:
    """Return the ridge with the lowest GCV score on a logarithmic grid.

    The grid starts at `min_fraction` times the mean eigenvalue. One tridiagonal reduction serves
    every ridge, at a third of the cost of an eigendecomposition.
    """
    diagonal, off_diagonal, cross = _reduce_to_tridiagonal(moments)
    spectrum = linalg.eigvalsh_tridiagonal(diagonal, off_diagonal, lapack_driver="sterf")
    # A ridge above the largest eigenvalue would reduce the outputs to nearly the priors.
    min_ridge = max(moments.min_ridge, min_fraction * spectrum.mean())
    log_bounds = np.log10([min_ridge, max(spectrum[-1], 2 * min_ridge)])
    grid_bounds = np.ceil(log_bounds * RIDGES_PER_DECADE)
    grid = 10 ** (np.arange(grid_bounds[0], grid_bounds[1] + 1) / RIDGES_PER_DECADE)
    if len(diagonal) == 1:
        off_diagonal = np.zeros(1)  # dptsv rejects an empty array.

    def score_ridge(ridge: float) -> float:
        weights = lapack.dptsv(diagonal + ridge, off_diagonal, cross)[2]
        error = moments.total_squares - (weights * (cross + ridge * weights)).sum()
        return float(moments.compute_gcv(error, (spectrum / (spectrum + ridge)).sum()))

    # Ties go to the largest ridge.
    return float(min(grid, key=lambda ridge: (score_ridge(ridge), -ridge)))


def _reduce_to_tridiagonal(moments: Moments) -> tuple[Float64Array, Float64Array, Float64Array]:
    """Return the two bands of the Gram matrix's tridiagonal form, and H'Y in the same basis."""
    n_bases = len(moments.gram)
    lwork = int(lapack.dsytrd_lwork(n_bases, lower=1)[0])
    reflectors, diagonal, off_diagonal, scales, _ = lapack.dsytrd(
        moments.gram.T, lower=1, lwork=lwork
    )
    cross = moments.cross.copy(order="F")
    if cross.shape[1] > n_bases:
        # The error depends only on cross @ cross.T, which a square factor preserves.
        cross = np.asarray(np.linalg.qr(cross.T, mode="r")).T
    if n_bases > 1:
        lwork = 64 * (cross.shape[1] + 65)
        cross[1:] = lapack.dormqr("L", "T", reflectors[1:, :-1], scales, cross[1:], lwork)[0]
    return diagonal, off_diagonal, cross


def select_bases_forward(moments: Moments, ridge: float) -> NDArray[np.intp]:
    """Return the bases chosen by forward selection (Orr, 1995).

    Each step adds the basis that lowers the cost most, and the prefix with the lowest GCV score is
    kept. This is a Cholesky factorisation that pivots on the gain: each prefix of the factor, and
    of its inverse, corresponds to the network with that many bases.
    """
    n_bases = len(moments.gram)
    factor, explained = np.zeros((n_bases, n_bases)), np.zeros_like(moments.cross, order="C")
    residuals, norms = moments.cross.copy(order="F"), moments.gram.diagonal() + ridge
    order, is_free = np.zeros(n_bases, np.intp), np.ones(n_bases, bool)
    for m in range(n_bases):
        gains = np.einsum("ij,ij->i", residuals, residuals) / np.maximum(norms, ridge)
        order[m] = j = np.where(is_free, gains, -1).argmax()
        root, is_free[j] = np.sqrt(max(norms[j], ridge)), False
        factor[m] = is_free * (moments.gram[j] - factor[:m, j].copy() @ factor[:m]) / root
        factor[m, j], explained[m] = root, residuals[j] / root
        residuals = blas.dger(-1, factor[m], explained[m], a=residuals, overwrite_a=True)
        norms -= factor[m] ** 2
    inverse = lapack.dtrtri(factor[:, order].T, lower=1)[0]
    overlaps = np.tril((inverse @ inverse.T) * (explained @ explained.T))
    weight_squares = (2 * overlaps.sum(axis=1) - overlaps.diagonal()).cumsum()
    errors = (
        moments.total_squares - np.square(explained).sum(axis=1).cumsum() - ridge * weight_squares
    )
    n_parameters = (1 - ridge * np.square(inverse).sum(axis=1)).cumsum()
    return np.sort(order[: moments.compute_gcv(errors, n_parameters).argmin() + 1])


def optimize_local_ridges(moments: Moments, initial_ridge: float) -> Float64Array:
    """Minimise GCV by coordinate descent on the ridges. Infinity marks a pruned basis."""
    max_ridge = PRUNING_RIDGE * max(moments.gram.trace(), initial_ridge)
    ridges, previous_score = np.full(len(moments.gram), initial_ridge), np.inf
    for _ in range(MAX_SWEEPS):
        inverse = lapack.dpotri(_compute_cholesky(moments, ridges), lower=1)[0]
        inverse += np.tril(inverse, -1).T
        weights = np.asfortranarray(inverse @ moments.cross)
        error = (
            moments.total_squares - (weights * (moments.cross + ridges[:, None] * weights)).sum()
        )
        n_parameters = len(ridges) - ridges @ inverse.diagonal()
        score = moments.compute_gcv(error, n_parameters)
        if score >= (1 - MIN_RELATIVE_GAIN) * previous_score:
            break
        previous_score, freedom = score, moments.n_rows - 1 - n_parameters
        _sweep_ridges(ridges, inverse, weights, error, freedom, (initial_ridge, float(max_ridge)))
    return np.where(ridges < max_ridge, ridges, np.inf) if ridges.min() < max_ridge else ridges


def _sweep_ridges(
    ridges: Float64Array,
    inverse: Float64Array,
    weights: Float64Array,
    error: float,
    freedom: float,
    limits: tuple[float, float],
) -> None:
    """Optimize each ridge once, overwriting `ridges`, `inverse` and `weights`.

    Changing ridge j subtracts kappa * b b' from the inverse, where b is its column j. The error
    then changes by kappa * (2p + kappa * s), and the degrees of freedom by kappa * q. The updates
    of one block are applied to `inverse` as one matrix product.
    """
    for block_start in range(0, len(ridges), SWEEP_BLOCK_SIZE):
        block = inverse[:, block_start : block_start + SWEEP_BLOCK_SIZE]
        kappas = np.zeros(block.shape[1])
        for i, j in enumerate(range(block_start, block_start + len(kappas))):
            b, w = block[:, i], weights[j].copy()
            b -= block[:, :i] @ (kappas[:i] * block[j, :i])
            q = b[j] - (ridges * b) @ b
            p, s = ((ridges * b) @ weights) @ w, q * (w @ w)
            with np.errstate(all="ignore"):
                kappa = (q * error - p * freedom) / (s * freedom - p * q)
                stationary = ridges[j] + kappa / (1 - kappa * b[j])
                candidates = np.array([ridges[j], *limits, np.clip(stationary, *limits)])
                changes = (candidates - ridges[j]) / (1 + (candidates - ridges[j]) * b[j])
                errors, freedoms = error + changes * (2 * p + changes * s), freedom + changes * q
                scores = np.where((errors > 0) & (freedoms > 0), errors / freedoms**2, np.inf)
            best = scores.argmin()
            ridges[j], kappas[i] = candidates[best], changes[best]
            error, freedom = errors[best], freedoms[best]
            weights = blas.dger(-kappas[i], b, w, a=weights, overwrite_a=True)
        remaining = slice(block_start + len(kappas), None)
        inverse[:, remaining] -= ((block[remaining] * kappas) @ block.T).T
