"""Hierarchical clustering."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin

from fuzzytext._arrays.column_map import ColumnMap
from fuzzytext._arrays.matrices import Matrix
from fuzzytext._arrays.parameters import check_choice
from fuzzytext._arrays.points import Panel, Points, multiply
from fuzzytext._arrays.types import Float64Array
from fuzzytext._base.estimator import Estimator
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, open_context
from fuzzytext._runtime.memory import check_memory
from fuzzytext.cluster.base import check_cluster_count
from fuzzytext.cluster.metric import Metric

LINKAGES = ("complete", "average", "single", "ward")


def _compute_pairwise_products(points: Points, context: ExecutionContext) -> Panel:
    """Return the dot products of all pairs of dense rows, or the cosines of sparse rows."""
    if isinstance(points.rows, Panel):
        return multiply(points.rows, Panel.from_array(points.rows.values.T), context)
    rows = ColumnMap.from_model_input(points.rows).compact_columns(points.rows)
    cosines, quiet_context = Panel.zeros(points.n_rows, points.n_rows), context.hide_progress()
    _core.CosinePanel(rows, quiet_context).write_cosines(rows, cosines, quiet_context)
    return cosines


def compute_linkage(
    points: Points, linkage: str, metric: str, context: ExecutionContext
) -> Float64Array:
    """Return the linkage matrix, in SciPy's format."""
    is_cosine = metric == "cosine"
    # The other linkages give the same tree on squared distances, so only their heights need roots.
    needs_sqrt = linkage == "average" and not is_cosine
    merges = _core.compute_linkage(
        _compute_pairwise_products(points, context),
        points.rows,
        points.squared_norms,
        linkage=_core.Linkage[linkage],
        is_cosine=is_cosine,
        needs_sqrt=needs_sqrt,
        context=context,
    ).reshape(-1, 4)
    if linkage == "ward" or not (is_cosine or needs_sqrt):
        # For unit vectors, the squared distance is twice 1 - cosine.
        merges[:, 2] = np.sqrt(merges[:, 2] * (2 if is_cosine else 1))
    merges[:, 2] /= points.scaler.scale
    return merges


def cut_tree(merges: Float64Array, n_clusters: int) -> NDArray[np.int32]:
    """Return the labels before the last `n_clusters - 1` merges, in order of first appearance."""
    n_rows = len(merges) + 1
    merge_count = n_rows - n_clusters
    roots = np.arange(n_rows + merge_count)
    roots[merges[:merge_count, :2].astype(np.intp)] = n_rows + np.arange(merge_count)[:, None]
    # Pointer jumping: each step doubles the distance from a node to its recorded ancestor.
    for _ in range(n_rows.bit_length()):
        roots = roots[roots]
    _, first_rows, labels = np.unique(roots[:n_rows], return_index=True, return_inverse=True)
    return first_rows.argsort().argsort()[labels].astype(np.int32)


class Agglomerative(ClusterMixin, Estimator):
    """Hierarchical clustering: start from single rows and repeatedly merge the nearest clusters.

    It stores all pairwise distances, which takes 4 * n_samples ** 2 bytes. If the machine, a
    container limit or `ulimit` leaves less memory, `fit` raises `MemoryError` before any work.

    Parameters
    ----------
    n_clusters : int
        The number of clusters in `labels_`. `cut` returns the labels for any other number.
    linkage : {"complete", "average", "single", "ward"}
        Documents with no common term are all equidistant, so the last merges of complete linkage
        are arbitrary. Use "ward" on such rows, or cluster their LSI factors.
    metric : {"cosine", "euclidean"}
        With "cosine", heights are 1 - cosine, and a zero row is at distance 1 from all others.
        Ward's method is always Euclidean, so with "cosine" it uses the L2-normalized rows.
    n_jobs : int
        Threads; -1 is every usable core.
    progress : bool

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    linkage_ : ndarray of shape (n_samples - 1, 4)
        The linkage matrix in SciPy's format, for `dendrogram` and `fcluster`.
    """

    state_fields = ("n_features_in_", "linkage_", "labels_")
    optional_state_fields = ("feature_names_in_",)

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        linkage: str = "complete",
        metric: str = "cosine",
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.metric = metric
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Build the full tree, and cut it into `n_clusters` clusters."""
        self._reset_state()
        check_choice("linkage", self.linkage, LINKAGES)
        check_choice("metric", self.metric, ("cosine", "euclidean"))
        with open_context(self.n_jobs, self.progress, "Linking") as context:
            X = self._check_matrix(X, reset=True)
            n_rows = X.shape[0]
            n_clusters = check_cluster_count(self.n_clusters, n_rows)
            check_memory(
                4 * n_rows * n_rows,
                f"the distances between {n_rows:,} documents",
                "use KMeans, or cluster a sample",
            )
            points = Metric(self.metric).make_points(X, context)
            self.linkage_ = compute_linkage(points, self.linkage, self.metric, context)
        self.labels_ = cut_tree(self.linkage_, n_clusters)
        return self

    def cut(self, n_clusters: int) -> NDArray[np.int32]:
        """Return the labels for `n_clusters` clusters, without refitting."""
        self._check_fitted("labels_")
        return cut_tree(self.linkage_, check_cluster_count(n_clusters, len(self.labels_)))
