"""Initial centres: selected from the rows, or supplied by the caller."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.points import Panel, Points, make_unit_points, multiply, pack_points
from fuzzytext._arrays.types import Float32Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.memory import check_memory

INIT_METHODS = ("k-means++", "maximin", "maximin-scan", "random")
# k-means++ reads a sample of MIN_SEEDING_ROWS, or of ROWS_PER_CLUSTER per cluster if that is more.
MIN_SEEDING_ROWS = 3000
ROWS_PER_CLUSTER = 40
# "maximin-scan" tests this many rows in one vectorized step.
SCAN_BLOCK_ROWS = 1024

type RowIndices = NDArray[np.int64]


def compute_seeding_sample_size(n_clusters: int) -> int:
    return max(MIN_SEEDING_ROWS, ROWS_PER_CLUSTER * n_clusters)


def select_seed_rows(
    points: Points,
    n_clusters: int,
    rng: np.random.Generator,
    context: ExecutionContext,
    *,
    init: str,
    n_starts: int,
    ignore_zero_rows: bool,
) -> RowIndices:
    """Return the row indices of the initial centres, with shape (n_starts, n_clusters).

    There is only one start if the selection is deterministic.
    """
    candidates = (
        np.flatnonzero(points.squared_norms > 0) if ignore_zero_rows else np.arange(points.n_rows)
    )
    if len(candidates) <= n_clusters:
        return np.resize(candidates, (1, n_clusters))
    if init != "maximin-scan":
        # k-means++ also stores a random draw for each candidate of each seed.
        values_per_seed = 1 + (_core.seeding_candidates if init == "k-means++" else 1)
        check_memory(
            8 * n_starts * n_clusters * values_per_seed,
            f"the seeds of {n_starts:,} starts",
            "lower n_init",
        )
    if init == "random":
        return np.array(
            [rng.choice(candidates, n_clusters, replace=False) for _ in range(n_starts)]
        )
    sample_size = compute_seeding_sample_size(n_clusters)
    if init == "k-means++" and len(candidates) > sample_size:
        candidates = np.sort(rng.choice(candidates, sample_size, replace=False))
    if len(candidates) < points.n_rows:
        points = points.take(candidates, context)
    if init == "maximin-scan":
        return candidates[_select_by_maximin_scan(points, n_clusters, context)][None]
    if init == "k-means++":
        return candidates[_select_by_kmeans_plus_plus(points, n_clusters, n_starts, rng, context)]
    starts = [_select_farthest_first(points, n_clusters, rng, context) for _ in range(n_starts)]
    return candidates[np.array(starts)]


def convert_initial_centers(
    init: Any, n_clusters: int, metric: str, points: Points, context: ExecutionContext
) -> CsrMatrix | Panel:
    """Validate the array `init`, and return its rows on the scale of `points`."""
    centers = np.asarray(init.toarray() if hasattr(init, "toarray") else init)
    expected_shape = n_clusters, points.rows.n_columns
    invalid_error = ValueError(
        f"init must be a method name, or finite centres of shape {expected_shape}; "
        f"got shape {centers.shape}"
    )
    if centers.shape != expected_shape or centers.dtype.kind not in "biuf":
        raise invalid_error
    if metric == "euclidean":
        scaled = pack_points(centers, points.scaler, context)
        if scaled.squared_norms.max() < 1e30:
            return scaled.rows
    if not np.isfinite(centers).all():
        raise invalid_error
    if metric == "euclidean":
        raise ValueError(
            f"init has values far beyond those of X (up to {np.abs(centers).max():g}); "
            "pass centres on the scale of X"
        )
    if metric == "cosine":
        return make_unit_points(centers, context).rows
    if centers.min() < 0:
        raise ValueError(
            f"init has the negative value {centers.min():g}; "
            "with metric='kl', pass counts or probabilities"
        )
    # Give each centre the total count of an average cluster, which sets the effect of smoothing.
    totals = np.maximum(centers.sum(axis=1, keepdims=True, dtype=np.float64), 1e-300)
    return Panel.from_array(centers / totals * (points.squared_norms.sum() / len(centers)))


def _compute_squared_distances(
    points: Points, seeds: RowIndices, context: ExecutionContext
) -> Float32Array:
    """Return the squared distances from the rows `seeds` to all rows, with one row per seed."""
    products = multiply(points.rows, points.take_as_columns(seeds), context).values
    distances = np.multiply(products.T, -2, order="C")
    distances += points.squared_norms
    distances += points.squared_norms[seeds, None]
    distances[np.arange(len(seeds)), seeds] = 0
    return np.maximum(distances, 0, out=distances)


def _select_by_kmeans_plus_plus(
    points: Points,
    n_clusters: int,
    n_starts: int,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> RowIndices:
    n_columns = points.rows.n_columns
    check_memory(
        4 * _core.panel_lanes * n_columns * min(n_starts, context.thread_count),
        f"k-means++ candidates of {n_columns:,} columns",
        "prune the terms, or cluster LSI factors",
    )
    seeds = np.empty((n_starts, n_clusters), np.int64)
    draws = np.empty((n_starts, n_clusters - 1, _core.seeding_candidates))
    for start in range(n_starts):
        seeds[start] = rng.integers(points.n_rows, size=n_clusters)
        draws[start] = rng.random(draws.shape[1:])
    _core.seed_centers(points.rows, points.squared_norms, n_clusters, draws, seeds, context)
    return seeds


def _select_farthest_first(
    points: Points, n_clusters: int, rng: np.random.Generator, context: ExecutionContext
) -> RowIndices:
    """Repeatedly select the row farthest from the seeds so far (Gonzalez, 1985)."""
    seeds = rng.integers(points.n_rows, size=n_clusters)
    min_distances = np.full(points.n_rows, np.inf, np.float32)
    for j in range(1, n_clusters):
        distances = _compute_squared_distances(points, seeds[j - 1 : j], context)[0]
        min_distances = np.minimum(min_distances, distances)
        seeds[j] = min_distances.argmax()
    return seeds


def _select_by_maximin_scan(
    points: Points, n_clusters: int, context: ExecutionContext
) -> RowIndices:
    """Start from the first rows, and let each later row replace a seed of the closest pair.

    A row replaces one if it is farther from every seed than that pair's distance. No seed is nearer
    than that to another, so the closest pair is the only one to test.
    """
    check_memory(
        8 * n_clusters * points.n_rows,
        f"the distances from {n_clusters:,} seeds to {points.n_rows:,} rows",
        "lower n_clusters, or use another init than 'maximin-scan'",
    )
    seeds, row = np.arange(n_clusters), n_clusters
    distances = _compute_squared_distances(points, seeds, context)
    while n_clusters > 1 and row < points.n_rows:
        seed_distances = distances[:, seeds] + np.diag(np.full(n_clusters, np.inf))
        block = distances[:, row : row + SCAN_BLOCK_ROWS]
        distant_rows = np.flatnonzero(block.min(axis=0) > seed_distances.min())
        if not len(distant_rows):
            row += SCAN_BLOCK_ROWS
            continue
        row += int(distant_rows[0])
        closest_pair = np.array(np.unravel_index(seed_distances.argmin(), seed_distances.shape))
        replaced = closest_pair[distances[closest_pair, row].argmin()]
        seeds[replaced] = row
        distances[replaced] = _compute_squared_distances(points, np.array([row]), context)[0]
        row += 1
    return seeds
