"""Fuzzy c-means (Bezdek, 1981)."""

import warnings
from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn.exceptions import ConvergenceWarning

from fuzzytext._arrays.column_map import ColumnMap
from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.parameters import (
    check_choice,
    check_integer,
    check_real,
    make_random_generator,
)
from fuzzytext._arrays.points import (
    Panel,
    Points,
    Scaler,
    multiply_transposed,
    pad_width,
    transpose,
)
from fuzzytext._arrays.types import Float32Array
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.memory import check_memory
from fuzzytext.cluster.base import CenterClusterer, check_cluster_count
from fuzzytext.cluster.centers import Centers
from fuzzytext.cluster.initialization import select_seed_rows
from fuzzytext.cluster.kmeans import KMeansSolver
from fuzzytext.cluster.metric import Metric
from fuzzytext.metrics import partition_coefficient

MIN_M, MAX_M = 1.001, 8.0
# The crispness that m="auto" aims for; see `select_fuzzifier`.
DEFAULT_CRISPNESS = 0.95
# `select_fuzzifier` searches this many values, evenly spaced in log(m - 1).
FUZZIFIER_GRID_SIZE = 4096
# A modified partition coefficient below this means that the centres nearly coincide.
COLLAPSE_THRESHOLD = 0.01


class FuzzyStart(NamedTuple):
    centers: Centers
    m: float


class FuzzyPartition(NamedTuple):
    """The result of a fit, in the coordinates of the points' scaler."""

    centers: Float32Array  # shape (n_features, n_clusters)
    memberships: Float32Array  # shape (n_rows, n_clusters)
    m: float
    objective: float
    scatter: float  # from `Centers.compute_scatter`
    n_iter: int


class _Run(NamedTuple):
    centers: Centers
    memberships: Panel
    m: float
    objective: float
    n_iter: int


def check_membership_memory(values_per_cluster: int, n_rows: int, n_clusters: int) -> None:
    check_memory(
        4 * values_per_cluster * pad_width(n_clusters),
        f"the centres and memberships of {n_clusters:,} clusters of {n_rows:,} rows",
        "lower n_clusters, prune the terms, or use KMeans",
    )


def select_fuzzifier(
    points: Points,
    centers: Centers,
    context: ExecutionContext,
    crispness: float = DEFAULT_CRISPNESS,
) -> float:
    """Return the largest m, up to 2, at which the memberships in `centers` reach `crispness`.

    Crispness is the mean top membership, rescaled so that 1 / n_clusters is 0 and 1 is 1. It is
    measured on at most 1,000 rows.
    """
    skips_zero_rows = centers.is_cosine and points.squared_norms.any()
    row_indices = (
        np.flatnonzero(points.squared_norms) if skips_zero_rows else np.arange(points.n_rows)
    )
    sample = points.take(row_indices[:: 1 + len(row_indices) // 1000], context)
    target_membership = crispness + (1 - crispness) / centers.n_clusters
    # At m = 2, memberships are proportional to the inverse distances. At any other m, they are
    # proportional to those raised to the power 1 / (m - 1).
    ratios = centers.compute_memberships(sample, 2, context).astype(np.float64)
    ratios /= ratios.max(axis=1, keepdims=True)
    log_power_step = -np.log(MIN_M - 1) / FUZZIFIER_GRID_SIZE

    def reaches_target(grid_index: int) -> bool:
        power = np.exp(grid_index * log_power_step)
        return bool(np.mean(1 / (ratios**power).sum(axis=1)) >= target_membership)

    grid_index = bisect_left(range(1, FUZZIFIER_GRID_SIZE), True, key=reaches_target)
    return round(float(1 + np.exp(-grid_index * log_power_step)), 4)


class FuzzyCMeans(CenterClusterer):
    """Fuzzy c-means (soft clustering): give each row a degree of membership in every cluster.

    Parameters
    ----------
    n_clusters : int
    m : "auto" or float
        The fuzzifier, from 1.001 to 8. On text, the classic value 2 makes every membership
        1 / n_clusters. "auto" starts from the best k-means partition, and selects the largest m up
        to 2 at which the mean top membership is 95% of the way from 1 / n_clusters to 1.
    metric : {"cosine", "euclidean"}
        The distance is 1 - cosine (Mendes and Sacks, 2003), or squared Euclidean as in the classic
        method. With "cosine", a zero row has equal membership in all clusters.
    n_init : int
        The number of starts; the best is kept. With m="auto" they are runs of k-means, and
        otherwise runs of fuzzy c-means from k-means++ seeds.
    max_iter : int
    tol : float
        Stop when every membership changes by less than this in an iteration.
    random_state : int
    n_jobs : int
        Threads; -1 is every usable core.
    progress : bool

    Attributes
    ----------
    memberships_ : ndarray of shape (n_samples, n_clusters)
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
    m_, objective_ : float
    n_iter_ : int
    validity_ : dict
        "partition_coefficient" and "modified_partition_coefficient", where higher is better, and
        "partition_entropy" and "xie_beni", where lower is better.
    """

    state_fields = ("memberships_", "m_", "objective_", "_scatter_")

    memberships_: Float32Array
    m_: float
    objective_: float
    _scatter_: float

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float | str = "auto",
        metric: str = "cosine",
        n_init: int = 4,
        max_iter: int = 300,
        tol: float = 1e-3,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.metric = metric
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Compute the centres and the memberships of the rows of `X`."""
        self._reset_state()
        self._check_parameters()
        with open_context(self.n_jobs, self.progress, "Clustering") as context:
            points = Metric(self.metric).make_points(self._check_matrix(X, reset=True), context)
            n_clusters = check_cluster_count(self.n_clusters, points.n_rows)
            partition = self._find_partition(points, n_clusters, context)
        self._warn_if_collapsed(partition)
        store_fuzzy_partition(self, partition, points.scaler)
        return self

    def transform(self, X: Matrix) -> Float32Array:
        """Return each row's membership in each cluster."""
        return self._compute_memberships(X)

    def predict(self, X: Matrix) -> NDArray[np.int32]:
        """Return the cluster in which each row has its highest membership."""
        return np.asarray(self._compute_memberships(X).argmax(axis=1), np.int32)

    @property
    def predict_proba(self) -> NoReturn:
        """Unavailable, because scikit-learn treats an estimator that has it as a classifier."""
        raise AttributeError(
            "FuzzyCMeans has no predict_proba; transform(X) gives the memberships of new rows"
        )

    @property
    def validity_(self) -> dict[str, float]:
        self._check_fitted("labels_")
        memberships, n_rows = self.memberships_, len(self.memberships_)
        return {
            "partition_coefficient": partition_coefficient(memberships),
            "modified_partition_coefficient": partition_coefficient(memberships, normalize=True),
            "partition_entropy": float(special.entr(memberships).sum(dtype=np.float64) / n_rows),
            "xie_beni": self._scatter_ / n_rows / self._compute_min_center_distance(),
        }

    def _check_parameters(self) -> None:
        check_choice("metric", self.metric, ("cosine", "euclidean"))
        check_integer("n_init", self.n_init, 1)
        check_integer("max_iter", self.max_iter, 1)
        check_real("tol", self.tol)
        if self.m != "auto":
            check_real("m, unless 'auto',", self.m, MIN_M, MAX_M)

    def _find_partition(
        self, points: Points, n_clusters: int, context: ExecutionContext
    ) -> FuzzyPartition:
        column_map = ColumnMap.from_model_input(points.rows)
        result_column_count = points.rows.n_columns
        points = column_map.compact_points(points)
        # The peak holds the memberships in two layouts and the distances, and either three
        # arrays of centres or the result, which includes the unused columns.
        center_value_count = max(3 * points.rows.n_columns, result_column_count)
        check_membership_memory(3 * points.n_rows + center_value_count, points.n_rows, n_clusters)
        columns = transpose(points.rows, context) if isinstance(points.rows, CsrMatrix) else None
        runs = (
            self._run_start(points, columns, start, context)
            for start in generate_starts(self, points, n_clusters, context)
        )
        best = min(runs, key=attrgetter("objective"))
        memberships = np.ascontiguousarray(best.memberships.values.T)
        return FuzzyPartition(
            centers=column_map.expand_columns(Panel.from_array(best.centers.values)).values,
            memberships=memberships,
            m=best.m,
            objective=best.objective,
            scatter=best.centers.compute_scatter(points, memberships, context),
            n_iter=best.n_iter,
        )

    def _run_start(
        self,
        points: Points,
        columns: CsrMatrix | None,
        start: FuzzyStart,
        context: ExecutionContext,
    ) -> _Run:
        centers, m = start
        memberships = Panel.zeros(centers.n_clusters, points.n_rows)
        next_sums = Panel.zeros(centers.sums.n_rows, centers.n_clusters)
        for n_iter in range(1, self.max_iter + 1):
            step = centers.update_memberships(
                points, m, memberships, context, columns=columns, next_sums=next_sums
            )
            # Swap the two buffers of sums.
            sums, next_sums = next_sums, centers.sums
            centers = Centers.from_sums(sums, self.metric, step.weights, step.squared_norms)
            context.report_progress(n_iter, self.max_iter)
            if step.max_change < self.tol:
                break
        objective = centers.update_memberships(points, m, memberships, context).objective
        return _Run(centers, memberships, m, objective, n_iter)

    def _warn_if_collapsed(self, partition: FuzzyPartition) -> None:
        n_rows, n_clusters = partition.memberships.shape
        sample = partition.memberships[:: 1 + n_rows // 2000]
        if partition_coefficient(sample, normalize=True) < COLLAPSE_THRESHOLD:
            hint = (
                "the rows of X may be identical"
                if self.m == "auto"
                else "use m='auto' or a smaller m"
            )
            warnings.warn(
                f"every membership is close to 1/{n_clusters} at m={partition.m:g}; {hint}",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _compute_memberships(self, X: Matrix) -> Float32Array:
        context = make_context(self.n_jobs)
        points, panel = self._prepare_queries(X, context)
        centers = self._get_cached(
            f"centers {id(panel)}", lambda: Centers.from_sums(panel, self.metric)
        )
        return centers.compute_memberships(points, self.m_, context)

    def _compute_min_center_distance(self) -> float:
        scaled = self._scaler_.transform(self.cluster_centers_)
        centers = Panel.from_array((scaled - scaled.mean(axis=0)).T)
        products = multiply_transposed(centers, centers, make_context(self.n_jobs)).values
        squared_distances = np.diag(products)[:, None] + np.diag(products) - 2 * products
        np.fill_diagonal(squared_distances, np.inf)
        # For unit vectors, 1 - cosine is half the squared distance.
        return max(float(squared_distances.min()) / (2 if self.metric == "cosine" else 1), 1e-30)


def generate_starts(
    model: FuzzyCMeans, points: Points, n_clusters: int, context: ExecutionContext
) -> Iterator[FuzzyStart]:
    """Yield the initial centres and the fuzzifier of each run. The parameters must be valid."""
    rng = make_random_generator(model.random_state)
    if model.m == "auto":
        partition = KMeansSolver(model.metric).find_partition(
            points, n_clusters, rng, context, model.n_init
        )
        centers = Centers.from_sums(partition.centers, model.metric)
        yield FuzzyStart(centers, select_fuzzifier(points, centers, context))
        return
    starts = select_seed_rows(
        points,
        n_clusters,
        rng,
        context,
        init="k-means++",
        n_starts=model.n_init,
        ignore_zero_rows=Metric(model.metric).ignores_zero_rows,
    )
    for seeds in starts:
        yield FuzzyStart(
            Centers.from_sums(points.take_as_columns(seeds), model.metric), float(model.m)
        )


def store_fuzzy_partition(model: FuzzyCMeans, partition: FuzzyPartition, scaler: Scaler) -> None:
    """Set the fitted attributes of `model`."""
    model._store_centers(partition.centers, scaler)
    model.memberships_ = partition.memberships
    model.m_ = partition.m
    model.objective_ = partition.objective / scaler.scale / scaler.scale
    model._scatter_ = partition.scatter
    model.n_iter_ = partition.n_iter
    model.labels_ = partition.memberships.argmax(axis=1).astype(np.int32)
