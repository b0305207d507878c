"""Projection of documents into a dense space in which those on one topic are close together."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix, as_csr_matrix
from fuzzytext._arrays.points import Panel, Points, make_unit_points, multiply
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.decomposition.svd import MatrixOperator, compute_truncated_svd
from fuzzytext.similarity.engine import EligibleChoices, SearchEngine
from fuzzytext.text_clusterer.settings import CLUSTERING


def build_neighbor_graph(
    rows: CsrMatrix, neighbor_count: int, context: ExecutionContext
) -> CsrMatrix:
    """Return the k-nearest-neighbour graph plus its transpose, weighted by cosine."""
    nearest = (
        SearchEngine(rows, context)
        .find_top_k(rows, context, neighbor_count, 0, EligibleChoices.OTHERS)
        .to_csr()
    )
    nearest.sort_indices()
    return as_csr_matrix(nearest + nearest.T, context)


class TopicProjection(NamedTuple):
    """Maps each row to its unit LSI vector and embedding plus the mean of its neighbours'.

    The LSI factors relate terms that co-occur, and the neighbours relate documents that share only
    rare terms.
    """

    rows: CsrMatrix  # its last columns are `embeddings`
    singular_values: Float64Array
    factors: Float32Array
    embeddings: Float32Array  # unit rows; no columns without an embedder
    graph: CsrMatrix | None

    @classmethod
    def from_rows(
        cls,
        rows: CsrMatrix,
        embedding_width: int,
        n_clusters: int,
        rng: np.random.Generator,
        context: ExecutionContext,
    ) -> Self:
        term_rows, embeddings = rows, np.zeros((rows.n_rows, 0), np.float32)
        if embedding_width:
            matrix = rows.to_csr()
            term_rows = as_csr_matrix(matrix[:, :-embedding_width], context)
            embeddings = _normalize_rows(matrix[:, -embedding_width:].toarray(), context)
        operator = MatrixOperator(term_rows, context)
        singular_values, components = compute_truncated_svd(
            operator,
            _count_factors(rows.n_rows, n_clusters),
            CLUSTERING.svd_tolerance,
            rng,
            context,
        )
        factors = operator.apply_matrix(components).values
        graph = _build_smoothing_graph(rows, n_clusters, context)
        return cls(rows, singular_values, factors, embeddings, graph)

    def take(self, mask: NDArray[np.bool_], context: ExecutionContext) -> TopicProjection:
        """Return the projection of a subset of the rows, with neighbours from that subset."""
        rows = self.rows.take(mask)
        graph = _build_smoothing_graph(rows, 1, context)
        return TopicProjection(
            rows, self.singular_values, self.factors[mask], self.embeddings[mask], graph
        )

    def compute_directions(self, n_clusters: int, context: ExecutionContext) -> Points:
        """Return the projected rows before smoothing."""
        factors = self.factors * self._compute_weights(n_clusters)
        if self.embeddings.size:
            weighted = np.float32(CLUSTERING.embedding_weight) * self.embeddings
            factors = np.hstack([_normalize_rows(factors, context), weighted])
        return make_unit_points(factors, context)

    def compute_points(self, n_clusters: int, hop_count: int, context: ExecutionContext) -> Points:
        """Return the projected rows, for a partition into `n_clusters` clusters.

        Each row gets the mean of the rows at each distance up to `hop_count` in the graph.
        """
        directions = self.compute_directions(n_clusters, context)
        if (graph := self.graph) is None:
            return directions
        assert isinstance(directions.rows, Panel)
        degrees = np.bincount(graph.expand_row_indices(), graph.values, graph.n_rows)
        divisors = np.maximum(degrees.astype(np.float32), 1e-9)[:, None]
        means, total = directions.rows, directions.rows.values.copy()
        for _ in range(hop_count):
            means = multiply(graph, means, context)
            means.values[:] /= divisors
            total += means.values
        return make_unit_points(total, context)

    def _compute_weights(self, n_clusters: int) -> Float32Array:
        """Return factor weights that equalize the leading singular values.

        The leading factors capture what many topics share, such as a language, and would dominate
        the factors that separate those topics.
        """
        whitened_count = max(1, round(CLUSTERING.whitened_factors_per_cluster * n_clusters))
        max_value = self.singular_values[:whitened_count][-1]
        weights = np.minimum(1, max_value / np.maximum(self.singular_values, 1e-30))
        return np.asarray(weights, np.float32)


def _count_factors(row_count: int, n_clusters: int) -> int:
    return max(
        min(CLUSTERING.factor_count, row_count // CLUSTERING.rows_per_factor),
        n_clusters + min(n_clusters, CLUSTERING.factor_count),
        CLUSTERING.min_factor_count,
    )


def _build_smoothing_graph(
    rows: CsrMatrix, n_clusters: int, context: ExecutionContext
) -> CsrMatrix | None:
    rows_per_neighbor = max(
        CLUSTERING.rows_per_neighbor, CLUSTERING.cluster_size_per_neighbor * n_clusters
    )
    neighbor_count = min(CLUSTERING.smoothing_neighbor_count, rows.n_rows // rows_per_neighbor)
    return build_neighbor_graph(rows, neighbor_count, context) if neighbor_count else None


def _normalize_rows(values: Float32Array, context: ExecutionContext) -> Float32Array:
    rows = make_unit_points(values, context).rows
    assert isinstance(rows, Panel)
    return rows.values
