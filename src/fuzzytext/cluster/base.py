"""Validation and the base class of the centre-based clusterers."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.parameters import check_integer
from fuzzytext._arrays.points import Panel, Points, Scaler
from fuzzytext._arrays.types import Float32Array
from fuzzytext._base.estimator import Estimator
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.memory import check_output_memory
from fuzzytext.cluster.metric import Metric


def check_cluster_count(n_clusters: Any, n_rows: int, name: str = "n_clusters") -> int:
    """Return `n_clusters` as an integer in [1, n_rows]. `name` is the parameter to report."""
    count = check_integer(name, n_clusters, 1)
    if count > n_rows:
        raise ValueError(
            f"{name}={count} is more than the number of documents (n_samples={n_rows}); "
            f"lower {name}"
        )
    return count


class CenterClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """A clusterer that represents each cluster by a centre and can label new rows."""

    state_fields: ClassVar[tuple[str, ...]] = (
        "n_features_in_",
        "cluster_centers_",
        "labels_",
        "n_iter_",
        "_scaler_",
    )
    optional_state_fields = ("feature_names_in_",)

    metric: str
    cluster_centers_: NDArray[Any]
    labels_: NDArray[np.int32]
    n_iter_: int

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _store_centers(self, centers: Float32Array, scaler: Scaler) -> None:
        """Store the term-major `centers`, which are in the coordinates of `scaler`."""
        self._scaler_ = scaler
        self.cluster_centers_ = scaler.inverse_transform(centers.T)

    def _prepare_queries(self, X: Matrix, context: ExecutionContext) -> tuple[Points, Panel]:
        """Return `X` and the term-major centres (logarithms under KL) in the same coordinates."""
        self._check_fitted("labels_")
        X = self._check_matrix(X, reset=False)
        check_output_memory(X.shape[0], len(self.cluster_centers_), 8, "clusters")
        points = Metric(self.metric).make_points(X, context, self._scaler_)

        def build_panel() -> Panel:
            centers = points.scaler.transform(self.cluster_centers_).T
            return Panel.from_array(
                np.log(np.maximum(centers, 1e-37)) if self.metric == "kl" else centers
            )

        # Dense rows are centred and sparse rows are not, so each layout needs its own panel.
        return points, self._get_cached(f"panel {isinstance(points.rows, CsrMatrix)}", build_panel)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
