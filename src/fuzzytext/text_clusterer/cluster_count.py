"""Selection of the number of clusters."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from fuzzytext._arrays.matrices import CsrMatrix, make_indicator_matrix
from fuzzytext._arrays.points import Panel, Points, multiply, transpose
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.cluster.kmeans import KMeansSolver
from fuzzytext.text_clusterer.projection import TopicProjection, build_neighbor_graph
from fuzzytext.text_clusterer.settings import CLUSTERING


def score_cluster_counts(
    projection: TopicProjection,
    mean_word_count: float,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> dict[int, float]:
    """Return a score for each tested cluster count that gives a valid partition. Higher is better.

    Counts grow geometrically until the score has clearly fallen. The gaps next to the best count
    are then bisected.
    """
    if (row_count := projection.rows.n_rows) > CLUSTERING.selection_sample_size:
        is_selected = rng.permutation(row_count) < CLUSTERING.selection_sample_size
        projection = projection.take(is_selected, context)
    graph = _build_selection_graph(projection, context)
    directions = projection.compute_directions(1, context)
    solver, scores = KMeansSolver(tol=CLUSTERING.selection_tolerance), dict[int, float]()
    exponent = np.interp(mean_word_count, CLUSTERING.word_count_range, CLUSTERING.count_exponents)
    if projection.embeddings.size:
        exponent -= CLUSTERING.embedding_exponent_offset

    def evaluate_count(count: int) -> None:
        points = projection.compute_points(count, 1, context)
        affordable_starts = max(1, CLUSTERING.selection_budget // (count * points.n_rows))
        n_starts = min(affordable_starts, CLUSTERING.max_selection_start_count)
        labels = solver.find_partition(points, count, rng, context, n_starts).labels
        scores[count] = _score_partition(labels, count, directions, graph, context) / float(
            count**exponent
        )

    def get_best_count() -> int:
        return max(scores, key=scores.__getitem__)

    for count in _iter_candidate_counts(directions.n_rows):
        evaluate_count(count)
        best = get_best_count()
        is_far = count > max(CLUSTERING.stopping_ratio * best, CLUSTERING.min_stopping_count)
        if is_far and scores[count] < CLUSTERING.stopping_score_fraction * scores[best]:
            break
    for _ in range(CLUSTERING.refinement_rounds if scores else 0):
        tested, best = sorted(scores), get_best_count()
        index = bisect_left(tested, best)
        for neighbor in tested[max(index - 1, 0) : index + 2]:
            if abs(neighbor - best) > 1:
                evaluate_count((neighbor + best) // 2)
    return {count: round(score, 4) for count, score in sorted(scores.items()) if score > 0}


def compute_assortativity(labels: NDArray[np.int32], graph: CsrMatrix) -> float:
    """Return the fraction of edge weight within clusters, rescaled so that chance is 0.

    `graph` is symmetric. See Newman (2003).
    """
    source_labels = labels[graph.expand_row_indices()]
    weights = graph.values / max(graph.values.sum(dtype=np.float64), 1e-9)
    expected = np.square(np.bincount(source_labels, weights)).sum()
    observed = weights[source_labels == labels[graph.columns]].sum()
    return float((observed - expected) / max(1 - expected, 1e-6))


def compute_silhouette(
    points: Points, labels: NDArray[np.int32], context: ExecutionContext
) -> float:
    """Return the mean cosine silhouette (Rousseeuw, 1987), in linear time from cluster sums."""
    assert isinstance(points.rows, Panel)
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    indicator = transpose(make_indicator_matrix(labels, len(sizes)), context)
    sums = multiply(indicator, points.rows, context).values
    totals = multiply(points.rows, Panel.from_array(sums.T), context).values
    own = (totals[rows, labels] - points.squared_norms) / np.maximum(sizes[labels] - 1, 1)
    totals /= np.maximum(sizes, 1)
    totals[rows, labels] = totals[:, sizes == 0] = -1
    other = totals.max(axis=1)
    silhouettes = (own - other) / np.maximum(1 - np.minimum(own, other), 1e-6)
    return float(np.mean(silhouettes * (sizes[labels] > 1)))


def _build_selection_graph(projection: TopicProjection, context: ExecutionContext) -> CsrMatrix:
    max_count, row_count = CLUSTERING.smoothing_neighbor_count, projection.rows.n_rows
    if projection.graph is not None and row_count >= max_count * CLUSTERING.rows_per_neighbor:
        return projection.graph
    neighbor_count = min(max_count, max(1, row_count // CLUSTERING.rows_per_graph_neighbor))
    return build_neighbor_graph(projection.rows, neighbor_count, context)


def _iter_candidate_counts(row_count: int) -> Iterator[int]:
    max_count = max(
        row_count // CLUSTERING.min_rows_per_cluster,
        min(row_count // 2, CLUSTERING.small_cluster_count),
    )
    count = 2
    while count <= min(max_count, CLUSTERING.max_cluster_count):
        yield count
        count = max(count + 1, round(count * CLUSTERING.candidate_ratio))


def _score_partition(
    labels: NDArray[np.int32],
    count: int,
    points: Points,
    graph: CsrMatrix,
    context: ExecutionContext,
) -> float:
    """Return the product of three factors, or 0 for a partition with too many singletons.

    Assortativity falls when a topic is split, and the silhouette is low while topics are merged.
    The entropy of the sizes, which the caller divides by a power of `count`, decides when both are
    flat: it favours about a dozen balanced clusters.
    """
    sizes = np.bincount(labels, minlength=count)
    if np.mean(sizes <= 1) > CLUSTERING.max_singleton_fraction:
        return 0.0
    silhouette = max(compute_silhouette(points, labels, context), CLUSTERING.min_silhouette)
    entropy = entr(sizes / len(labels)).sum()
    return float(
        compute_assortativity(labels, graph) * silhouette**CLUSTERING.silhouette_exponent * entropy
    )
