"""The metric-specific parts of clustering, shared by the in-memory and the Dask estimators."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.points import (
    Panel,
    Points,
    Scaler,
    as_counts,
    make_scaled_points,
    make_unit_points,
    sum_rows,
)
from fuzzytext._arrays.types import Float32Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.cluster.centers import Centers

METRICS = ("cosine", "euclidean", "kl")


class Metric(NamedTuple):
    """One of `METRICS`. Under "kl", `pseudocount` is added to every term count of a cluster."""

    name: str
    smoothing: float = 0.0  # the pseudocount as a fraction of `mean_count`
    mean_count: float = 1.0  # the mean nonzero value of the data

    @property
    def pseudocount(self) -> float:
        return self.smoothing * self.mean_count

    @property
    def native(self) -> _core.ClusterMetric:
        return _core.ClusterMetric[self.name]

    @property
    def ignores_zero_rows(self) -> bool:
        """Whether a zero row, which has no direction, is excluded from seeds and cluster sizes."""
        return self.name != "euclidean"

    def fit_smoothing(self, row_sums: Float32Array, nonzero_count: int) -> Self:
        """Return this metric with the `mean_count` of a matrix of counts."""
        if not row_sums.any():
            return self
        return self._replace(mean_count=float(row_sums.sum(dtype=np.float64) / nonzero_count))

    def make_points(
        self, X: Matrix, context: ExecutionContext, scaler: Scaler | None = None
    ) -> Points:
        """Validate and convert `X`. Under "kl", the result's `squared_norms` holds the row sums."""
        if self.name == "kl":
            counts = as_counts(X, context)
            return Points(counts, sum_rows(counts))
        if self.name == "cosine":
            return make_unit_points(X, context)
        return make_scaled_points(X, context, scaler)

    def make_seeding_points(self, points: Points, context: ExecutionContext) -> Points:
        """Return points whose Euclidean distances suit seeding: unit rows instead of counts."""
        return make_unit_points(points.rows, context) if self.name == "kl" else points

    def compute_cost_offsets(self, points: Points) -> NDArray[Any]:
        """Return the term that converts each row's cross-entropy to divergence; 0 unless "kl"."""
        if self.name != "kl" or not isinstance(rows := points.rows, CsrMatrix):
            return np.zeros(points.n_rows)
        count_terms = sum_rows(rows._replace(values=special.xlogy(rows.values, rows.values)))
        total_terms = special.xlogy(points.squared_norms, points.squared_norms, dtype=np.float64)
        return np.asarray(count_terms - total_terms)

    def compute_centers(self, sums: Panel, sizes: NDArray[Any]) -> Float32Array:
        """Return the term-major centres of clusters with these row `sums` and `sizes`."""
        if self.name != "kl":
            return self.make_cost_terms(sums, sizes).values
        smoothed = sums.values + np.float64(self.pseudocount)
        return np.asarray(smoothed / smoothed.sum(axis=0), np.float32)

    def make_cost_terms(self, sums: Panel, sizes: NDArray[Any]) -> Centers:
        """Return the terms that convert a row's dot products to its cost in each cluster."""
        if self.name != "kl":
            return Centers.from_sums(sums, self.name, np.maximum(sizes, 1.0))
        # The cross-entropy is minus the dot product with the logarithm of the centre.
        log_centers = Panel.from_array(np.log(self.compute_centers(sums, sizes)))
        ones = np.ones(sums.width, np.float32)
        return Centers(log_centers, scales=ones, biases=np.zeros_like(ones), is_cosine=False)
