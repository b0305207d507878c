"""Partitioning of a sample's rows into clusters, without its outliers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.labels import group_rows_by_class
from fuzzytext._arrays.matrices import as_csr_matrix
from fuzzytext._arrays.points import Panel, Points, make_unit_points, multiply
from fuzzytext._arrays.types import Float32Array
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.cluster.centers import compute_squared_column_norms, sum_cluster_rows
from fuzzytext.cluster.kmeans import KMeansSolver
from fuzzytext.text_clusterer.encoding import EncodedTexts
from fuzzytext.text_clusterer.settings import CLUSTERING


class TermCenters(NamedTuple):
    centers: Float32Array  # a unit row for each cluster, by descending size
    labels: NDArray[np.int32]  # each row's nearest centre, or -1
    cosines: Float32Array  # of each row with its nearest centre
    min_similarity: float


def partition_rows(
    encoded: EncodedTexts,
    projected: Points,
    n_clusters: int,
    is_frequent: NDArray[np.bool_],
    rng: np.random.Generator,
    context: ExecutionContext,
    *,
    is_count_fixed: bool,
) -> NDArray[np.int32]:
    """Return the k-means labels of the `projected` rows, with -1 for outliers.

    A first partition identifies the outliers, which would otherwise form clusters of their own. A
    row in `is_frequent` that fits no other cluster gets an additional one. Unless
    `is_count_fixed`, each cluster that consisted mostly of such rows lowers `n_clusters` by 1.
    """
    labels = _run_kmeans(projected, n_clusters, CLUSTERING.reduced_start_count, rng, context)
    similarities = _compute_held_out_cosines(encoded, labels, context) * encoded.coverage
    reference = np.quantile(similarities, CLUSTERING.reference_quantile)
    is_separate = is_frequent & (
        similarities <= CLUSTERING.frequent_text_fraction * reference + 1e-4
    )
    is_inlier = ~is_separate
    if can_detect_outliers(len(labels), n_clusters):
        is_inlier &= ~_find_outliers(similarities, labels, float(reference))
    if not is_count_fixed:
        inlier_counts = np.bincount(labels, is_inlier)
        n_clusters = max(1, int(np.count_nonzero(2 * inlier_counts > np.bincount(labels))))
    labels[:] = -1
    if inlier_count := int(np.count_nonzero(is_inlier)):
        has_many_clusters = n_clusters > CLUSTERING.many_clusters
        n_starts = CLUSTERING.reduced_start_count if has_many_clusters else CLUSTERING.start_count
        inliers = projected.take(np.flatnonzero(is_inlier), context)
        labels[is_inlier] = _run_kmeans(
            inliers, min(n_clusters, inlier_count), n_starts, rng, context
        )
    labels[is_separate] = labels.max() + 1 + np.arange(np.count_nonzero(is_separate))
    return labels


def can_detect_outliers(row_count: int, n_clusters: int) -> bool:
    return row_count >= max(
        CLUSTERING.min_rows_for_outliers, CLUSTERING.min_rows_per_cluster * n_clusters
    )


def compute_term_centers(
    encoded: EncodedTexts,
    labels: NDArray[np.int32],
    copy_counts: NDArray[np.int64],
    context: ExecutionContext,
) -> TermCenters:
    """Return the centres of the rows with `labels` other than -1, and reassign all rows to them.

    Centres are sorted by the number of texts nearest to them, and dropped if that is 0.
    """
    sums = sum_cluster_rows(encoded.rows.take(labels >= 0), labels[labels >= 0])
    unit_sums = make_unit_points(as_csr_matrix(sums, context), context)
    panel = unit_sums.take_as_columns(np.flatnonzero(unit_sums.squared_norms))
    all_cosines = multiply(encoded.rows, panel, context).values
    nearest, cosines = all_cosines.argmax(axis=1), all_cosines.max(axis=1)
    similarities, min_similarity = cosines * encoded.coverage, 0.0
    if can_detect_outliers(len(labels), panel.width):
        reference = np.quantile(similarities, CLUSTERING.reference_quantile)
        min_similarity = float(CLUSTERING.off_topic_fraction * reference)
    is_assigned = (similarities >= min_similarity) | (min_similarity == 0)
    sizes = np.bincount(nearest, copy_counts * is_assigned)
    order = np.argsort(-sizes, kind="stable")
    return TermCenters(
        np.ascontiguousarray(panel.values.T)[order[: np.count_nonzero(sizes)]],
        np.where(is_assigned, order.argsort()[nearest], -1).astype(np.int32),
        cosines,
        min_similarity,
    )


def _find_outliers(
    similarities: Float32Array, labels: NDArray[np.int32], reference: float
) -> NDArray[np.bool_]:
    """Return the rows with a low similarity, and most rows of a cluster of miscellaneous texts."""
    is_outlier = similarities < CLUSTERING.outlier_fraction * reference
    for indices in group_rows_by_class(labels):
        if (
            0 < len(indices) <= CLUSTERING.max_loose_cluster_size * len(labels)
            and np.median(similarities[indices]) < CLUSTERING.loose_cluster_fraction * reference
        ):
            is_outlier[indices] = similarities[indices] < reference
    return is_outlier


def _run_kmeans(
    points: Points,
    n_clusters: int,
    n_starts: int,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> NDArray[np.int32]:
    solver = KMeansSolver(tol=CLUSTERING.kmeans_tolerance)
    return solver.find_partition(points, n_clusters, rng, context, n_starts).labels


def _compute_held_out_cosines(
    encoded: EncodedTexts, labels: NDArray[np.int32], context: ExecutionContext
) -> Float32Array:
    """Return each row's best cosine with a centre, leaving the row out of its own cluster."""
    sums = Panel.from_array(sum_cluster_rows(encoded.rows, labels).T.toarray())
    squared_norms, rows = compute_squared_column_norms(sums), np.arange(len(labels))
    cosines = multiply(encoded.rows, sums, context).values
    own_products = cosines[rows, labels]
    cosines /= np.sqrt(np.maximum(squared_norms, 1e-6))
    # For a unit row x in a cluster with sum s, this is x @ (s - x) / |s - x|. |s - x| is at least
    # about 1 unless the cluster is a singleton.
    held_out_norms = np.sqrt(np.maximum(squared_norms[labels] - 2 * own_products + 1, 0.5))
    cosines[rows, labels] = (own_products - 1) / held_out_norms
    return np.asarray(cosines.max(axis=1))
