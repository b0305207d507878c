"""Cluster centres, stored as sums of rows, and fuzzy memberships in them."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.points import Panel, Points, multiply
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext


def sum_cluster_rows(rows: CsrMatrix, labels: NDArray[np.int32]) -> Any:
    """Return a `csr_array` whose row `j` is the sum of the rows with label `j`."""
    n_rows = len(labels)
    indicator = sparse.csr_array((np.ones(n_rows, np.float32), (labels, np.arange(n_rows))))
    return indicator @ rows.to_csr()


def compute_squared_column_norms(panel: Panel) -> Float32Array:
    squared_norms: Float64Array = np.einsum(
        "ij,ij->j", panel.values, panel.values, dtype=np.float64
    )
    return squared_norms.astype(np.float32)


class FuzzyStepResult(NamedTuple):
    objective: float
    max_change: float  # the largest change of any membership
    weights: Float64Array  # each cluster's total of memberships to the power m
    squared_norms: Float64Array  # of each column of `next_sums`


class Centers(NamedTuple):
    """Centres as term-major sums of rows, with the terms that convert dot products to distances.

    The distance from `row` to centre `j` is `|row|^2 + biases[j] - scales[j] * row @ sums[:, j]`.
    Under the cosine, `|row|^2` is taken as 1.
    """

    sums: Panel
    scales: Float32Array
    biases: Float32Array
    is_cosine: bool

    @classmethod
    def from_sums(
        cls,
        sums: Panel,
        metric: str,
        weights: Float64Array | float = 1.0,
        squared_norms: Float64Array | None = None,
    ) -> Self:
        """Build centres from sums with total `weights`. `squared_norms` is computed if omitted."""
        if squared_norms is None:
            squared_norms = compute_squared_column_norms(sums).astype(np.float64)
        if metric == "cosine":
            scales = 1 / np.sqrt(np.where(squared_norms > 0, squared_norms, np.inf))
            biases = 0 * squared_norms
        else:
            scales, biases = np.full(len(squared_norms), 2 / weights), squared_norms / weights**2
        return cls(sums, scales.astype(np.float32), biases.astype(np.float32), metric == "cosine")

    @property
    def n_clusters(self) -> int:
        return self.sums.width

    @property
    def values(self) -> Float32Array:
        """The centres, with shape (n_features, n_clusters)."""
        return self.sums.values * (self.scales * np.float32(1 if self.is_cosine else 0.5))

    def compute_scatter(
        self, points: Points, memberships: Float32Array, context: ExecutionContext
    ) -> float:
        """Return the sum of squared membership times distance: the Xie-Beni index's numerator."""
        distances = multiply(points.rows, self.sums, context).values
        distances *= -self.scales
        distances += self.biases
        distances += 1 if self.is_cosine else points.squared_norms[:, None]
        row_totals = np.einsum("ij,ij,ij->i", distances, memberships, memberships)
        return max(0.0, float(row_totals.sum(dtype=np.float64)))

    def update_memberships(
        self,
        points: Points,
        m: float,
        memberships: Panel,
        context: ExecutionContext,
        *,
        columns: CsrMatrix | None = None,
        next_sums: Panel | None = None,
    ) -> FuzzyStepResult:
        """Overwrite `memberships`, which has shape (n_clusters, n_rows).

        If `next_sums` is passed, it receives the membership-weighted sums of the rows. Sparse rows
        then need their transpose in `columns`.
        """
        squared_norms = (
            np.ones(points.n_rows, np.float32) if self.is_cosine else points.squared_norms
        )
        # Positional, because this is on the path of a one-row prediction.
        outputs = _core.run_fuzzy_step(
            points.rows,
            squared_norms,
            m,
            self.sums,
            self.scales,
            self.biases,
            memberships,
            columns,
            next_sums,
            context,
        )
        return FuzzyStepResult(*outputs)

    def compute_memberships(
        self, points: Points, m: float, context: ExecutionContext
    ) -> Float32Array:
        """Return the memberships for fuzzifier `m`, with shape (n_rows, n_clusters)."""
        memberships = Panel.zeros(self.n_clusters, points.n_rows)
        if points.n_rows:
            self.update_memberships(points, m, memberships, context)
        return np.ascontiguousarray(memberships.values.T)
