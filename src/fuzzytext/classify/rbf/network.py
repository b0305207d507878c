"""The radial basis function network (Orr, 1996)."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fuzzytext._arrays.labels import align_label_sets
from fuzzytext._arrays.linalg import limit_blas_threads
from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.parameters import (
    check_choice,
    check_integer,
    check_real,
    check_real_or_auto,
    make_random_generator,
)
from fuzzytext._arrays.points import Panel, multiply
from fuzzytext._arrays.types import Float64Array, FloatArray
from fuzzytext._base.calibration import iter_row_blocks
from fuzzytext._io.records import register_record
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.memory import check_memory
from fuzzytext._runtime.progress import open_progress_bar
from fuzzytext.classify.cosine import CosineClassifier
from fuzzytext.classify.rbf.bases import SHAPES, BasisParameters, RbfBases
from fuzzytext.classify.rbf.clusters import Cluster, Splitter, group_by_rarest_class
from fuzzytext.classify.rbf.hidden_layer import HiddenLayer, slice_points
from fuzzytext.classify.rbf.scaler import RbfScaler
from fuzzytext.classify.rbf.training import Trainer

MAX_CENTERS = 16_384
# Estimating the shape of a non-spherical basis needs about this many rows.
MIN_ROWS_PER_SHAPE = 8


@register_record
class IndicatorFormat(NamedTuple):
    """The format of the label matrix given to `fit`, which `predict` reproduces."""

    dtype: str
    is_sparse: bool


class RBFNetwork(CosineClassifier):
    """Centre a Gaussian basis on each cluster of each class, and fit the outputs by ridge.

    Parameters
    ----------
    centers : "auto", "select" or int
        The number of k-means clusters, divided among the classes by size. "auto" uses as many as
        the row count and `max_centers` allow. "select" chooses the number and size of the clusters
        by generalised cross-validation (GCV), from all nodes of bisecting k-means trees.
    ridge : "gcv", "local" or float
        "gcv" uses the single penalty with the lowest GCV score. "local" then raises the penalty of
        each basis while the score falls, and prunes the bases that this disables. A number below
        the rounding error is raised to it.
    basis : {"spherical", "diagonal", "low-rank"}
        "diagonal" stretches a basis along the columns in which its cluster varies, and "low-rank"
        along its principal axes.
    max_centers : int
        The limit for "auto" and "select". Training time is quadratic to cubic in it.
    width : "auto" or float
        The radius of a basis, in units of sqrt(cluster variance + spacing). The spacing is the mean
        squared distance from a centre to its tenth nearest; under cosine it is at least a quarter
        of the mean over all pairs. "auto" is 1 under cosine, and otherwise 3.
    rank : int
        The number of axes of a low-rank basis.
    shrinkage : float
        Shrinkage of a non-spherical basis's covariance towards a sphere; 1 gives a sphere.
    metric : {"auto", "cosine", "euclidean"}
        "cosine" normalizes rows and centres. "auto" is "cosine" if the rows are already normalized,
        or have over 64 columns and are mostly zeros.
    threshold : "auto" or float
        For multilabel targets, the output above which a class is predicted. "auto" tunes one per
        class on held-out rows.
    random_state : int, RandomState or None
    n_jobs : int
        Number of threads; -1 uses every available core.
    progress : bool

    Attributes
    ----------
    classes_, class_count_, intercept_ : ndarray of shape (n_classes,)
    n_centers_ : int
    centers_ : csr_array of shape (n_centers, n_features)
    radii_, ridges_ : ndarray of shape (n_centers,)
    weights_ : ndarray of shape (n_centers, n_classes)
    thresholds_ : ndarray of shape (n_classes,), or None for single-label targets
    """

    state_fields = (
        "weights_",
        "intercept_",
        "ridges_",
        "thresholds_",
        "_scaler_",
        "_bases_",
        "_indicator_format_",
    )

    _scaler_: RbfScaler
    _bases_: RbfBases
    _indicator_format_: IndicatorFormat | None

    def __init__(
        self,
        *,
        centers: int | str = "auto",
        ridge: float | str = "gcv",
        basis: str = "spherical",
        max_centers: int = 2048,
        width: float | str = "auto",
        rank: int = 2,
        shrinkage: float = 0.5,
        metric: str = "auto",
        threshold: float | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.centers = centers
        self.ridge = ridge
        self.basis = basis
        self.max_centers = max_centers
        self.width = width
        self.rank = rank
        self.shrinkage = shrinkage
        self.metric = metric
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: Any) -> Self:
        """Train the network. `y` has a label or a list of labels per row, or is a 0/1 matrix."""
        self._reset_state()
        context, rng = make_context(self.n_jobs), make_random_generator(self.random_state)
        metric = check_choice("metric", self.metric, ("auto", "cosine", "euclidean"))
        threshold = check_real_or_auto("threshold", self.threshold)
        if self.ridge not in ("gcv", "local"):
            check_real("ridge, unless 'gcv' or 'local',", self.ridge, 0, 1e30)
        rows = self._check_input(X, context, reset=True)
        scaler = RbfScaler.from_rows(rows, metric, context)
        basis_parameters = self._make_basis_parameters(scaler.is_cosine)
        targets, self._indicator_format_ = self._encode_targets(y, rows.n_rows, context)
        points = scaler.transform_rows(rows, context)
        with limit_blas_threads(), open_progress_bar(self.progress, "Learning") as report_progress:
            clusters = self._make_clusters(
                Splitter(points, scaler.is_cosine, rng, context), targets
            )
            trainer = Trainer(
                basis_parameters, self.ridge, self.centers == "select", context, report_progress
            )
            network = trainer.train_network(points, targets, clusters)
            if self._indicator_format_ is None:
                self.thresholds_: Float64Array | None = None
            elif threshold is None:
                self.thresholds_ = trainer.tune_thresholds(points, targets, clusters, rng)
            else:
                self.thresholds_ = np.full(targets.shape[1], threshold)
        self._scaler_, self._bases_ = scaler, network.bases
        self.ridges_, self.intercept_ = network.ridges, network.intercept
        self.weights_ = np.ascontiguousarray(network.weights, np.float32)
        self.class_count_ = np.bincount(targets.indices, minlength=targets.shape[1])
        return self

    @property
    def n_centers_(self) -> int:
        return len(self.radii_)

    @property
    def radii_(self) -> Float64Array:
        self._check_fitted("class_count_")
        return self._bases_.radii / self._scaler_.scale

    @property
    def centers_(self) -> sparse.csr_array[Any]:
        self._check_fitted("class_count_")
        centers: sparse.csr_array[Any] = self._scaler_.inverse_transform(self._bases_.centers)
        return centers

    def decision_function(self, X: Matrix) -> FloatArray:
        """Return the outputs, which are fitted to 1 for a row's classes and 0 for the others.

        For multilabel targets, each class's threshold is subtracted. For two exclusive classes,
        return the second output minus the first.
        """
        scores = self._compute_scores(X)
        if self.thresholds_ is not None:
            return scores - self.thresholds_
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Matrix) -> Any:
        """Return each row's best class or, for multilabel targets, a 0/1 indicator matrix.

        The matrix is sparse if the labels given to `fit` were sparse.
        """
        self._check_fitted("class_count_")
        if self.thresholds_ is None or self._indicator_format_ is None:
            return super().predict(X)
        predicted = self._predict_label_sets(X, self.thresholds_)
        dtype, is_sparse = self._indicator_format_
        if is_sparse:
            return predicted.astype(dtype)
        check_memory(
            np.dtype(dtype).itemsize * predicted.shape[0] * predicted.shape[1],
            "{:,} rows of {:,} classes".format(*predicted.shape),
            "fit on a sparse matrix of labels, or predict fewer rows at a time",
        )
        return predicted.astype(dtype).toarray()

    def score(self, X: Matrix, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy; for multilabel targets, the subset accuracy."""
        self._check_fitted("class_count_")
        if self.thresholds_ is None:
            return float(super().score(X, y, sample_weight))
        predicted = self._predict_label_sets(X, self.thresholds_)
        y_true = align_label_sets(y, predicted.shape[0], self.classes_)
        true_positives = y_true[:, : len(self.classes_)].multiply(predicted).sum(axis=1)
        is_correct = (true_positives == y_true.sum(axis=1)) & (
            true_positives == predicted.sum(axis=1)
        )
        return float(np.average(is_correct, weights=sample_weight))

    def _predict_label_sets(self, X: Matrix, thresholds: Float64Array) -> Any:
        with open_context(self.n_jobs, self.progress, "Classifying") as context:
            rows = self._check_queries(X, context)
            blocks = iter_row_blocks(rows.n_rows, len(self.classes_))
            outputs = (self.score_rows(rows.slice_rows(block), context)[0] for block in blocks)
            return sparse.vstack([sparse.csr_array(scores > thresholds) for scores in outputs])

    def _check_input(self, X: Matrix, context: ExecutionContext, *, reset: bool) -> CsrMatrix:
        is_float32 = getattr(X, "dtype", None) == np.float32
        return self._check_rows(X, context, reset=reset, dtype=None if is_float32 else np.float64)

    def _check_queries(self, X: Matrix, context: ExecutionContext) -> CsrMatrix:
        self._check_fitted("class_count_")
        return self._check_input(X, context, reset=False)

    def _encode_targets(
        self, y: Any, n_rows: int, context: ExecutionContext
    ) -> tuple[sparse.csr_array[Any], IndicatorFormat | None]:
        """Return the 0/1 target matrix, and the format of `y` if it is multilabel."""
        if not hasattr(y, "__iter__") and hasattr(y, "__array__"):
            y = np.asarray(y)
        targets, is_multilabel = self._fit_targets(y, n_rows, context)
        indicator_format = None
        if is_multilabel:
            dtype = getattr(y, "dtype", None)
            is_numeric = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
            indicator_format = IndicatorFormat(
                np.dtype(dtype if is_numeric else int).name, sparse.issparse(y)
            )
        return targets.to_csr().astype(bool), indicator_format

    def _make_clusters(self, splitter: Splitter, targets: Any) -> list[Cluster]:
        n_rows, n_classes = targets.shape
        center_count = self._choose_center_count(n_rows, n_classes)
        n_bases = min(center_count, n_rows)
        check_memory(
            8 * n_bases * (6 * n_bases + 4 * n_classes),
            f"{n_bases:,} centres for {n_classes:,} classes",
            "use fewer centres",
        )
        split_groups = splitter.bisect_groups if self.centers == "select" else splitter.split_groups
        return split_groups(group_by_rarest_class(targets, center_count), center_count)

    def _choose_center_count(self, n_rows: int, n_classes: int) -> int:
        max_centers = check_integer("max_centers", self.max_centers, 1, MAX_CENTERS)
        if self.centers not in ("auto", "select"):
            return check_integer(
                "centers, unless 'auto' or 'select',", self.centers, 1, MAX_CENTERS
            )
        if self.centers == "select":
            # With one candidate per row, selection would interpolate, which GCV cannot detect.
            return min(max_centers, max(n_classes + 1, n_rows // 2))
        if self.basis != "spherical":
            return min(max_centers, max(n_classes + 1, n_rows // MIN_ROWS_PER_SHAPE))
        return max_centers

    def _make_basis_parameters(self, is_cosine: bool) -> BasisParameters:
        width = (1 if is_cosine else 3) if self.width == "auto" else self.width
        return BasisParameters(
            is_cosine,
            check_choice("basis", self.basis, SHAPES),
            check_real("width, unless 'auto',", width, 1e-3, 1e3),
            check_integer("rank", self.rank, 1, 64),
            check_real("shrinkage", self.shrinkage, 1e-3),
        )

    def _get_hidden_layer(self, context: ExecutionContext) -> HiddenLayer:
        return self._get_cached(
            "layer", lambda: HiddenLayer(self._bases_, self._scaler_.is_cosine, context)
        )

    def score_rows(
        self, rows: CsrMatrix, context: ExecutionContext
    ) -> tuple[FloatArray, FloatArray]:
        """Under cosine, a row that shares no column with any centre scores 0 for every class."""
        scaler, layer = self._scaler_, self._get_hidden_layer(context)
        weights = self._get_cached("weights", lambda: Panel.from_array(self.weights_))
        scores = np.empty((rows.n_rows, weights.width), np.float32)
        similarities = np.empty(rows.n_rows, np.float32)
        points, block_context = scaler.transform_rows(rows, context), context.hide_progress()
        for block in iter_row_blocks(rows.n_rows, 4 * layer.n_products):
            activations, similarities[block] = layer.compute_activations(
                slice_points(points, block), block_context
            )
            scores[block] = (
                multiply(Panel.from_array(activations), weights, block_context).values
                + self.intercept_
            )
            context.report_progress(block.stop, rows.n_rows)
        if scaler.is_cosine:
            scores[similarities == 0] = 0
        return scores, np.maximum(similarities, 0)

    def compute_term_weights(self, row: CsrMatrix, label: int) -> NDArray[np.float64]:
        """Return each entry times the partial derivative of the output of `label`."""
        context = make_context(self.n_jobs)
        scaler, layer = self._scaler_, self._get_hidden_layer(context)
        point = scaler.transform_rows(row, context)
        transformed: Any = point.rows
        weights = (
            layer.compute_gradient(point, self.weights_[:, label], context) * transformed.values
        )
        column_weights = dict(zip(transformed.columns.tolist(), weights.tolist(), strict=True))
        return np.array([column_weights.get(column, 0.0) for column in row.columns.tolist()])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
