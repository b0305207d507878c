"""K-means: the solver on prepared points, and the estimator."""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning

from fuzzytext._arrays.column_map import ColumnMap
from fuzzytext._arrays.matrices import CsrMatrix, Matrix
from fuzzytext._arrays.parameters import (
    check_choice,
    check_flag,
    check_integer,
    check_real,
    make_random_generator,
)
from fuzzytext._arrays.points import Panel, Points, Scaler, multiply, pad_width
from fuzzytext._arrays.types import Float32Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.memory import check_memory
from fuzzytext.cluster.base import CenterClusterer, check_cluster_count
from fuzzytext.cluster.centers import compute_squared_column_norms
from fuzzytext.cluster.initialization import (
    INIT_METHODS,
    RowIndices,
    convert_initial_centers,
    select_seed_rows,
)
from fuzzytext.cluster.metric import METRICS, Metric


class Partition(NamedTuple):
    labels: NDArray[np.int32]
    centers: Panel  # term-major
    cost: float  # excludes `Metric.compute_cost_offsets`
    n_iter: int


class KMeansSolver(NamedTuple):
    """K-means on validated `Points`. The fields are `KMeans`'s parameters of the same names."""

    metric: str = "cosine"
    max_iter: int = 100
    tol: float = 1e-3
    refine: bool = True
    smoothing: float = 0.01

    def find_partition(
        self,
        points: Points,
        n_clusters: int,
        rng: np.random.Generator,
        context: ExecutionContext,
        n_starts: int = 1,
        init: str = "k-means++",
    ) -> Partition:
        """Return the lowest-cost partition of `n_starts` runs, each seeded by the method `init`."""
        metric = Metric(self.metric)
        # KL smoothing gives unused columns probability mass too, so they cannot be dropped.
        column_map = (
            ColumnMap(None, 0) if self.metric == "kl" else ColumnMap.from_model_input(points.rows)
        )
        result_column_count = points.rows.n_columns
        points = column_map.compact_points(points)
        start_count = 1 if init == "maximin-scan" else n_starts
        self._check_memory(points, result_column_count, n_clusters, start_count, context)
        starts = select_seed_rows(
            metric.make_seeding_points(points, context),
            n_clusters,
            rng,
            context.hide_progress(),
            init=init,
            n_starts=n_starts,
            ignore_zero_rows=metric.ignores_zero_rows,
        )
        partition = self._run_starts(points, points.rows, starts, context)
        return partition._replace(centers=column_map.expand_columns(partition.centers))

    def run_from_centers(
        self, points: Points, centers: CsrMatrix | Panel, context: ExecutionContext
    ) -> Partition:
        """Return the partition of one run that starts from the rows of `centers`."""
        self._check_memory(points, points.rows.n_columns, centers.n_rows, 1, context)
        return self._run_starts(points, centers, np.arange(centers.n_rows)[None], context)

    def _check_memory(
        self,
        points: Points,
        result_column_count: int,
        n_clusters: int,
        n_starts: int,
        context: ExecutionContext,
    ) -> None:
        """Check the concurrent starts, and the result, which includes the unused columns."""
        n_columns = points.rows.n_columns
        # Each running start holds its sums, and under KL their logarithms.
        values_per_cluster = (2 if self.metric == "kl" else 1) * n_columns
        if isinstance(points.rows, Panel) and n_clusters <= 4 * n_columns:
            # `BoundedCenters` holds float64 sums, two layouts of the centres, and a bound per row.
            values_per_cluster = 4 * n_columns + points.n_rows
        running_value_count = values_per_cluster * min(n_starts, context.thread_count)
        best_value_count = n_columns if n_starts > 1 else 0
        check_memory(
            4
            * pad_width(n_clusters)
            * max(running_value_count + best_value_count, result_column_count),
            f"{n_clusters:,} centres of {result_column_count:,} columns",
            "use fewer clusters, prune the terms, or cluster LSI factors",
        )

    def _run_starts(
        self,
        points: Points,
        seed_points: CsrMatrix | Panel,
        starts: RowIndices,
        context: ExecutionContext,
    ) -> Partition:
        n_clusters, n_columns = starts.shape[1], points.rows.n_columns
        metric = Metric(self.metric, self.smoothing)
        if self.metric == "kl":
            metric = metric.fit_smoothing(
                points.squared_norms, int(np.count_nonzero(points.rows.values))
            )
        labels, centers, cost, n_iter = _core.run_kmeans(
            points.rows,
            points.squared_norms,
            seed_points,
            np.ascontiguousarray(starts, np.int64),
            metric=metric.native,
            smoothing=metric.pseudocount,
            n_clusters=n_clusters,
            max_iter=self.max_iter,
            tolerance=self.tol,
            refine=self.refine,
            context=context,
        )
        return Partition(labels, Panel(centers.reshape(n_columns, -1), n_clusters), cost, n_iter)


class KMeans(CenterClusterer):
    """K-means clustering: assign each row to the cluster with the nearest centre.

    Parameters
    ----------
    n_clusters : int
    metric : {"cosine", "euclidean", "kl"}
        "cosine" is spherical k-means (Dhillon and Modha, 2001). "kl" takes counts, and its centres
        are distributions over the terms (Banerjee et al., 2005). Under either, a zero row affects
        no centre and gets cluster 0.
    init : {"k-means++", "maximin", "maximin-scan", "random"} or array of centres
        "maximin" repeatedly selects the row farthest from the centres so far. "maximin-scan" starts
        from the first rows, and lets each later row replace a centre of the closest pair. Both
        tend to select outliers.
    n_init : int
        The number of starts; the one with the lowest inertia is kept. An array `init` and
        "maximin-scan" are deterministic, and run once.
    max_iter : int
        The maximum number of passes over the rows in one start.
    tol : float
        Stop when at most this fraction of the rows change cluster in a pass.
    refine : bool or "auto"
        Move one row at a time (Hartigan, 1975), which escapes local minima of the batch passes.
        With "kl" this is the sequential information bottleneck (Slonim et al., 2002).
        False is Lloyd's algorithm, and "auto" refines unless `init` is an array.
    smoothing : float
        With "kl", the pseudocount added to each term count of a cluster, as a fraction of the mean
        nonzero value of `X`.
    random_state : int
    n_jobs : int
        Threads; -1 is every usable core.
    progress : bool

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The sum over the rows of 1 - cosine, squared distance, or row sum times KL divergence.
    n_iter_ : int
    """

    state_fields = ("inertia_",)

    inertia_: float

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "cosine",
        init: str | ArrayLike = "k-means++",
        n_init: int = 4,
        max_iter: int = 100,
        tol: float = 1e-3,
        refine: bool | str = "auto",
        smoothing: float = 0.01,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.refine = refine
        self.smoothing = smoothing
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Compute the centres and label the rows of `X`."""
        self._reset_state()
        solver = self._make_solver()
        n_init = check_integer("n_init", self.n_init, 1)
        rng, metric = make_random_generator(self.random_state), Metric(self.metric)
        with open_context(self.n_jobs, self.progress, "Clustering") as context:
            points = metric.make_points(self._check_matrix(X, reset=True), context)
            n_clusters = check_cluster_count(self.n_clusters, points.n_rows)
            if isinstance(self.init, str):
                init = check_choice("init, unless an array of centres,", self.init, INIT_METHODS)
                partition = solver.find_partition(points, n_clusters, rng, context, n_init, init)
            else:
                centers = convert_initial_centers(
                    self.init, n_clusters, self.metric, points, context
                )
                partition = solver.run_from_centers(points, centers, context)
        if (nonempty_count := np.count_nonzero(np.bincount(partition.labels))) < n_clusters:
            warnings.warn(
                f"found {nonempty_count} distinct clusters, not {n_clusters}; "
                "X may have duplicate rows, so lower n_clusters",
                ConvergenceWarning,
                stacklevel=2,
            )
        store_partition(self, partition, points.scaler, metric.compute_cost_offsets(points).sum())
        return self

    def predict(self, X: Matrix) -> NDArray[np.int32]:
        """Return the index of each row's nearest centre. Ties go to the lowest index."""
        _, costs = self._compute_costs(X)
        return np.asarray(costs.argmin(axis=1), np.int32)

    def transform(self, X: Matrix) -> Float32Array:
        """Return each row's 1 - cosine, Euclidean distance or KL divergence to each centre."""
        points, costs = self._compute_costs(X)
        if self.metric == "euclidean":
            distances = np.sqrt(np.maximum(costs + points.squared_norms[:, None], 0))
            return points.scaler.unscale_lengths(distances)
        if self.metric == "kl":
            offsets = Metric(self.metric).compute_cost_offsets(points)
            row_sums = np.maximum(points.squared_norms, 1e-30)
            costs = (costs + offsets[:, None]) / row_sums[:, None]
        return np.asarray(np.maximum(costs, 0), np.float32)

    def score(self, X: Matrix, y: object = None) -> float:
        """Return the negated inertia of `X`."""
        points, costs = self._compute_costs(X)
        is_euclidean = self.metric == "euclidean"
        offsets = (
            points.squared_norms
            if is_euclidean
            else Metric(self.metric).compute_cost_offsets(points)
        )
        total_cost = float((costs.min(axis=1) + offsets).sum(dtype=np.float64))
        return -total_cost / points.scaler.scale / points.scaler.scale

    def _make_solver(self) -> KMeansSolver:
        return KMeansSolver(
            metric=check_choice("metric", self.metric, METRICS),
            max_iter=check_integer("max_iter", self.max_iter, 1, 10**9),
            tol=check_real("tol", self.tol),
            refine=resolve_refine(self),
            smoothing=check_real("smoothing", self.smoothing, 1e-6, 1e6),
        )

    def _compute_costs(self, X: Matrix) -> tuple[Points, Float32Array]:
        """Return the points and their cost in each cluster, up to a constant per row."""
        context = make_context(self.n_jobs)
        points, centers = self._prepare_queries(X, context)
        products = multiply(points.rows, centers, context).values
        if self.metric == "euclidean":
            squared_norms = self._get_cached(
                f"squared_norms {id(centers)}", lambda: compute_squared_column_norms(centers)
            )
            return points, squared_norms - 2 * products
        return points, np.float32(self.metric == "cosine") - products

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.metric == "kl"
        return tags


def resolve_refine(model: KMeans) -> bool:
    """Validate `model.refine`, and replace "auto" with True or False."""
    refine = isinstance(model.init, str) if model.refine == "auto" else model.refine
    return check_flag("refine, unless 'auto',", refine)


def store_partition(
    model: KMeans, partition: Partition, scaler: Scaler, cost_offset: float
) -> None:
    """Set the fitted attributes of `model`. `cost_offset` is the sum of the rows' cost offsets."""
    model._store_centers(partition.centers.values, scaler)
    model.inertia_ = max(0.0, partition.cost + cost_offset) / scaler.scale / scaler.scale
    model.n_iter_ = partition.n_iter
    model.labels_ = partition.labels
