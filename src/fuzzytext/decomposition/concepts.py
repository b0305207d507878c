"""Concept decomposition (Dhillon and Modha, 2001)."""

from typing import NamedTuple, Self

import numpy as np

from fuzzytext._arrays.linalg import compute_eigenpairs, limit_blas_threads
from fuzzytext._arrays.matrices import Matrix
from fuzzytext._arrays.parameters import check_choice, check_integer, make_random_generator
from fuzzytext._arrays.points import (
    Panel,
    make_scaled_points,
    make_unit_points,
    multiply,
    multiply_transposed,
)
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._io.records import register_record
from fuzzytext._runtime.context import make_context, open_context
from fuzzytext._runtime.memory import check_output_memory
from fuzzytext.cluster.base import check_cluster_count
from fuzzytext.cluster.kmeans import KMeansSolver
from fuzzytext.decomposition.base import Decomposition, check_factor_memory

# The span of the centres converges long before the labels do, so the tolerance is loose.
KMEANS_SOLVER = KMeansSolver("cosine", max_iter=30, tol=0.03)
# Above this many rows per component, k-means starts from random rows instead of k-means++ seeds.
RANDOM_INIT_ROWS_PER_COMPONENT = 40
# Coordinates are the dot products with the centres times their Gram matrix to minus this power.
GRAM_POWERS = frozendict({"orthonormal": 0.5, "least-squares": 1.0, "projection": 0.0})


@register_record
class GramEigenpairs(NamedTuple):
    """The non-negligible eigenpairs of the centres' Gram matrix."""

    values: Float64Array
    vectors: Float64Array


class ConceptDecomposition(Decomposition):
    """Use the centres of spherical k-means as concepts, which are interpretable as topics.

    Parameters
    ----------
    n_components : int
    coordinates : {"orthonormal", "least-squares", "projection"}
        "orthonormal" projects on the orthonormal basis closest to the concepts, which preserves
        distances within their span. "least-squares" gives the linear combination of concepts
        nearest to the row. "projection" gives the row's dot products with the concepts (Karypis
        and Han, 2000).
    n_init : int
        The number of k-means starts.
    random_state : int
    n_jobs : int
        Threads; -1 is every usable core.
    progress : bool

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Unit rows, sorted by descending cluster size.
    """

    state_fields = ("_gram_eigenpairs_",)

    def __init__(
        self,
        n_components: int = 20,
        *,
        coordinates: str = "orthonormal",
        n_init: int = 1,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_components = n_components
        self.coordinates = coordinates
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Cluster the rows of `X`, and store the centres as components."""
        self._reset_state()
        check_choice("coordinates", self.coordinates, GRAM_POWERS)
        n_init = check_integer("n_init", self.n_init, 1)
        rng = make_random_generator(self.random_state)
        with open_context(self.n_jobs, self.progress, "Clustering") as context:
            points = make_unit_points(self._check_matrix(X, reset=True), context)
            n_components = check_cluster_count(self.n_components, points.n_rows, "n_components")
            # The centres before and after sorting, and the float64 Gram matrix and eigenvectors.
            shape = points.n_rows, points.rows.n_columns
            check_factor_memory(
                n_components * (8 * shape[1] + 20 * n_components), n_components, shape
            )
            has_many_rows = points.n_rows > RANDOM_INIT_ROWS_PER_COMPONENT * n_components
            init = "random" if has_many_rows else "k-means++"
            partition = KMEANS_SOLVER.find_partition(
                points, n_components, rng, context, n_init, init
            )
        centers = partition.centers
        order = np.argsort(-np.bincount(partition.labels, minlength=n_components), kind="stable")
        gram = multiply_transposed(centers, centers, make_context(self.n_jobs)).values
        values, vectors = compute_eigenpairs(gram[np.ix_(order, order)].astype(np.float64))
        is_significant = values > max(1e-6 * values[0], 0)
        self._gram_eigenpairs_ = GramEigenpairs(values[is_significant], vectors[:, is_significant])
        self.components_ = centers.padded.take(order, axis=1).T
        return self

    def transform(self, X: Matrix) -> Float32Array:
        """Return each row's coordinates, with shape (n_samples, n_components)."""
        context, components = make_context(self.n_jobs), self._get_component_panel()
        points = make_scaled_points(self._check_matrix(X, reset=False), context, center=False)
        check_output_memory(points.n_rows, components.width, 8, "components")
        coordinates = multiply(points.rows, components, context)
        if self.coordinates != "projection":
            inverse_power = self._get_cached("inverse_gram_power", self._compute_inverse_gram_power)
            coordinates = multiply(coordinates, inverse_power, context)
        return points.scaler.unscale_lengths(coordinates.values)

    def _compute_inverse_gram_power(self) -> Panel:
        values, vectors = self._gram_eigenpairs_
        power = GRAM_POWERS[check_choice("coordinates", self.coordinates, GRAM_POWERS)]
        with limit_blas_threads():
            return Panel.from_array((vectors / values**power) @ vectors.T)
