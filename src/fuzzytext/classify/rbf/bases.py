"""Construction of the Gaussian bases: their centres, radii and shapes.

A cluster's covariance is shrunk to `shrinkage * pooled * I + (1 - shrinkage) * sample`, where
`sample` is the diagonal or the leading principal axes of its sample covariance. Relative to the
spherical term, a displacement along a direction of variance v loses a fraction of its squared
length, called the discount. Every shape is therefore a sphere minus a correction that is as sparse
as the cluster.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.linalg import compute_eigenpairs
from fuzzytext._arrays.matrices import CsrMatrix, as_csr_matrix, stack_rows
from fuzzytext._arrays.points import Points
from fuzzytext._arrays.types import Float64Array
from fuzzytext._io.records import register_record
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.classify.cosine import compute_row_norms
from fuzzytext.classify.rbf.clusters import Cluster, gather_compact_rows
from fuzzytext.classify.rbf.products import ProductPanel

SHAPES = ("spherical", "diagonal", "low-rank")
# The spacing is the mean squared distance from a centre to its neighbour of this rank.
NEIGHBOR_RANK = 10
SPACING_SAMPLE_SIZE = 256
# A fraction of the mean over all pairs. Without it, near-duplicates would shrink the radii to 0.
MIN_COSINE_SPACING = 0.25
# The principal axes of a cluster are estimated from at most this many rows.
MAX_AXIS_ROWS = 256

type SparseArray = Any  # a csr_array


@register_record
class RbfBases(NamedTuple):
    centers: SparseArray
    radii: Float64Array
    discounts: SparseArray | None = None  # "diagonal": one per centre and column
    axes: SparseArray | None = (
        None  # "low-rank": `rank` rows per centre, of squared norm = discount
    )

    def select_bases(self, indices: NDArray[np.intp]) -> RbfBases:
        discounts, axes = None if self.discounts is None else self.discounts[indices], self.axes
        if axes is not None:
            axes = axes[np.arange(axes.shape[0]).reshape(len(self.radii), -1)[indices].ravel()]
        return RbfBases(self.centers[indices], self.radii[indices], discounts, axes)


class BasisParameters(NamedTuple):
    """The parameters that turn clusters into bases."""

    is_cosine: bool
    shape: str
    width: float
    rank: int
    shrinkage: float

    def build_bases(
        self, points: Points, clusters: list[Cluster], context: ExecutionContext
    ) -> RbfBases:
        rows: Any = points.rows
        sizes = np.array([len(cluster) for cluster in clusters])
        offsets, members = np.concatenate([[0], sizes.cumsum()]), np.concatenate(clusters)
        weights = (1 / sizes).astype(np.float32).repeat(sizes)
        averaging = CsrMatrix(offsets, members.astype(np.int32), weights, rows.n_rows).to_csr()
        means = _sort_columns(averaging @ rows.to_csr(), context)
        norms = compute_row_norms(means)
        total_variances = np.maximum(averaging @ points.squared_norms - norms**2, 0)
        centers = means
        if self.is_cosine:
            centers = means._replace(values=_core.scale_rows(means, 1, True, context)[0])
        # The minimum exceeds the rounding error of a squared distance.
        min_variance = 1e-5 * float(points.squared_norms.mean()) or 1.0
        squared_radii = np.maximum(
            total_variances + self._estimate_spacing(centers, context), min_variance
        )
        bases = RbfBases(centers.to_csr(), self.width * np.sqrt(squared_radii))
        if self.shape == "diagonal":
            return bases._replace(
                discounts=self._compute_column_discounts(
                    rows, averaging, means, min_variance, context
                )
            )
        if self.shape == "low-rank":
            return bases._replace(axes=self._compute_scaled_axes(rows, clusters, min_variance))
        return bases

    def _compute_column_discounts(
        self,
        rows: CsrMatrix,
        averaging: SparseArray,
        means: CsrMatrix,
        min_variance: float,
        context: ExecutionContext,
    ) -> SparseArray:
        moments = averaging @ rows._replace(values=rows.values**2).to_csr()
        variances = _sort_columns(moments, context).to_csr() - means.to_csr().power(2)
        variances.data = self._compute_discounts(variances.data, min_variance).astype(np.float32)
        variances.eliminate_zeros()
        return variances

    def _compute_scaled_axes(
        self, rows: CsrMatrix, clusters: list[Cluster], min_variance: float
    ) -> SparseArray:
        cluster_axes, variances = zip(
            *(_compute_principal_axes(rows, cluster, self.rank) for cluster in clusters),
            strict=True,
        )
        axes = stack_rows(list(cluster_axes))
        scales = np.sqrt(self._compute_discounts(np.concatenate(variances), min_variance))
        values = (axes.values * scales[axes.expand_row_indices()]).astype(np.float32)
        return axes._replace(values=values).drop_zeros().to_csr()

    def _compute_discounts(self, variances: NDArray[Any], min_variance: float) -> Float64Array:
        clipped = np.maximum(variances, 0, dtype=np.float64)
        # Weight each variance by itself. On text, most terms of a cluster hardly vary, so the
        # unweighted mean would be near 0.
        pooled = max(np.square(clipped).sum() / max(clipped.sum(), 1e-300), min_variance / 10)
        clipped *= 1 - self.shrinkage
        discounts: Float64Array = clipped / (clipped + self.shrinkage * pooled)
        return discounts

    def _estimate_spacing(self, centers: CsrMatrix, context: ExecutionContext) -> float:
        stride = -(-centers.n_rows // SPACING_SAMPLE_SIZE)
        sample = centers.take(np.arange(centers.n_rows) % stride == 0)
        panel, norms = ProductPanel(centers, context), compute_row_norms(sample)
        distances = norms[:, None] ** 2 + panel.norms**2 - 2 * panel.multiply_rows(sample, context)
        rank = min(NEIGHBOR_RANK, centers.n_rows - 1)
        neighbor_distance = np.partition(distances, rank, axis=1)[:, rank].mean()
        return float(max(neighbor_distance, self.is_cosine * MIN_COSINE_SPACING * distances.mean()))


def _sort_columns(matrix: SparseArray, context: ExecutionContext) -> CsrMatrix:
    """Sort each row's columns by transposing twice, which is faster than `sort_indices`."""
    return as_csr_matrix(matrix.tocsc().tocsr(), context)


def _compute_principal_axes(
    rows: CsrMatrix, members: Cluster, rank: int
) -> tuple[CsrMatrix, Float64Array]:
    """Return `rank` unit axes and their variances, zero-padded if the cluster has lower rank."""
    sample, used_columns = gather_compact_rows(rows, members[:: -(-len(members) // MAX_AXIS_ROWS)])
    matrix = sample._replace(values=sample.values.astype(np.float64)).to_csr()
    gram = (matrix @ matrix.T).toarray()
    centering = np.eye(sample.n_rows) - 1 / sample.n_rows
    values, vectors = compute_eigenpairs(centering @ gram @ centering, rank)
    n_axes = int(np.count_nonzero(values > 1e-10 * gram.trace()))
    axes = (matrix.T @ (centering @ vectors[:, :n_axes] / np.sqrt(values[:n_axes]))).T
    offsets = np.minimum(np.arange(rank + 1), n_axes) * len(used_columns)
    variances = np.pad(values[:n_axes], (0, rank - n_axes)) / sample.n_rows
    columns = np.tile(used_columns, n_axes)
    return CsrMatrix(offsets, columns, axes.ravel(), rows.n_columns), variances
