"""Non-negative matrix factorization of counts (Lee and Seung, 2001)."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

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
    Scaler,
    as_counts,
    choose_scale,
    make_unit_points,
    multiply,
    pad_width,
    sum_rows,
    transpose,
)
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.memory import check_output_memory
from fuzzytext.cluster.kmeans import KMeansSolver
from fuzzytext.decomposition.base import Decomposition, check_factor_memory
from fuzzytext.features.smart import Scheme

# `fit` computes the loss once per this many iterations.
LOSS_INTERVAL = 5
# `transform` updates a row until its relative change is below the tolerance, or this many times.
TRANSFORM_TOLERANCE, TRANSFORM_MAX_ITERATIONS = 1e-3, 200
# The lower limit of a factor's entries, because a multiplicative update cannot increase a zero.
MIN_FACTOR_VALUE = 1e-14
# init="k-means" needs only an approximate partition.
KMEANS_SOLVER = KMeansSolver(max_iter=6, tol=0.03)


def _pad_totals(column_sums: NDArray[Any]) -> Float32Array:
    """Return `column_sums` as safe divisors: positive, and padded with ones."""
    totals = np.ones(pad_width(len(column_sums)), np.float32)
    totals[: len(column_sums)] = np.maximum(column_sums, 1e-30)
    return totals


def _compute_totals(factor: Panel) -> Float32Array:
    return _pad_totals(factor.values.sum(axis=0, dtype=np.float64))


def _update_factor(
    counts: CsrMatrix,
    factor: Panel,
    fixed_factor: Panel,
    fixed_totals: Float32Array,
    context: ExecutionContext,
    *,
    max_iterations: int = 1,
    needs_loss: bool = False,
) -> tuple[float, Float32Array]:
    """Apply the multiplicative update to `factor` in place, and return (loss, totals).

    With `needs_loss`, the loss is the sum of count * log(count / mean) before the update. The
    totals are the updated column sums of `factor`, and are valid only if `max_iterations` is 1.
    """
    loss, column_sums = _core.update_poisson(
        counts,
        factor,
        fixed_factor,
        fixed_totals,
        max_iterations=max_iterations,
        tolerance=TRANSFORM_TOLERANCE,
        min_value=MIN_FACTOR_VALUE,
        needs_loss=needs_loss,
        context=context,
    )
    return loss, _pad_totals(column_sums)


def _scale_counts(X: Matrix, context: ExecutionContext) -> tuple[CsrMatrix, Scaler]:
    """Rescale the counts so that `MIN_FACTOR_VALUE` is negligible and no ratio overflows."""
    counts = as_counts(X, context)
    scaler = Scaler(None, choose_scale(counts.values))
    values = scaler.transform(counts.values).astype(np.float32, copy=False)
    return counts._replace(values=values), scaler


def _cluster_documents(
    counts: CsrMatrix,
    columns: CsrMatrix,
    n_clusters: int,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> NDArray[np.int32]:
    """Return the spherical k-means labels of the rows, weighted by sqrt(count) * idf."""
    idf = Scheme("b", "s", "n").compute_idf(np.diff(columns.offsets), counts.n_rows, np.float32)
    weighted = counts._replace(values=np.sqrt(counts.values) * idf[counts.columns])
    points = make_unit_points(weighted, context)
    return KMEANS_SOLVER.find_partition(points, n_clusters, rng, context, init="random").labels


def initialize_factors(
    counts: CsrMatrix,
    columns: CsrMatrix,
    n_components: int,
    init: str,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> tuple[Panel, Panel]:
    """Return the initial mixtures and term-major concepts. `columns` is `counts` transposed."""
    n_rows = counts.n_rows
    mixtures = Panel.from_array(rng.random((n_rows, n_components), np.float32) + np.float32(0.1))
    if init == "k-means" and n_components <= n_rows:
        labels = _cluster_documents(counts, columns, n_components, rng, context)
        mixtures.padded[np.arange(n_rows), labels] += 2 * n_components
    np.divide(mixtures.padded, mixtures.padded.sum(axis=1, keepdims=True), out=mixtures.padded)
    concepts = multiply(columns, mixtures, context)
    np.divide(concepts.padded, _compute_totals(concepts), out=concepts.padded)
    np.multiply(mixtures.padded, sum_rows(counts)[:, None], out=mixtures.padded)
    return mixtures, concepts


class PoissonNMF(Decomposition):
    """A topic model in which counts are Poisson draws from a mixture of concepts, as in PLSA.

    It takes raw counts, as from `Vectorizer(weighting="nnn")`, and minimizes the generalised
    Kullback-Leibler divergence by multiplicative updates.

    Parameters
    ----------
    n_components : int
    init : {"k-means", "random"}
        "k-means" initializes each concept from a cluster of documents.
    max_iter : int
    tol : float
        Stop when an iteration lowers the loss by less than this fraction.
    random_state : int
    n_jobs : int
        Threads; -1 is every usable core.
    progress : bool

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Each row is a distribution over the terms. Rows are sorted by descending total count.
    mixtures_ : ndarray of shape (n_samples, n_components)
        The factor of the training rows. `transform` solves for each row again, and may fit better.
    loss_ : float
        The divergence of the counts from `mixtures_ @ components_`.
    n_iter_ : int
    """

    state_fields = ("mixtures_", "loss_", "n_iter_")

    def __init__(
        self,
        n_components: int = 20,
        *,
        init: str = "k-means",
        max_iter: int = 200,
        tol: float = 1e-4,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_components = n_components
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Factorize the counts `X`."""
        self._reset_state()
        n_components = check_integer("n_components", self.n_components, 1)
        init = check_choice("init", self.init, ("k-means", "random"))
        check_integer("max_iter", self.max_iter, 1)
        check_real("tol", self.tol)
        rng = make_random_generator(self.random_state)
        with open_context(self.n_jobs, self.progress, "Factoring") as context:
            counts, scaler = _scale_counts(self._check_matrix(X, reset=True), context)
            column_map = ColumnMap.from_model_input(counts)
            shape = counts.n_rows, counts.n_columns
            counts = column_map.compact_columns(counts)
            # Sorting the concepts at the end holds three copies of each factor in turn. The result
            # includes the unused columns.
            value_count = max(
                3 * shape[0] + counts.n_columns, 2 * shape[0] + max(3 * counts.n_columns, shape[1])
            )
            check_factor_memory(4 * pad_width(n_components) * value_count, n_components, shape)
            columns = transpose(counts, context)
            mixtures, concepts = initialize_factors(
                counts, columns, n_components, init, rng, context.hide_progress()
            )
            mixtures, loss, self.n_iter_ = self._optimize_factors(
                counts, columns, mixtures, concepts, context
            )
        self.loss_ = loss / scaler.scale
        self._store_factors(mixtures, concepts, scaler, column_map)
        return self

    def transform(self, X: Matrix) -> Float32Array:
        """Return the part of each row's total count that each concept accounts for."""
        context, concepts = make_context(self.n_jobs), self._get_component_panel()
        counts, scaler = _scale_counts(self._check_matrix(X, reset=False), context)
        check_output_memory(counts.n_rows, concepts.width, 8, "components")
        mixtures = Panel.zeros(counts.n_rows, concepts.width)
        mixtures.values[:] = sum_rows(counts)[:, None] / concepts.width
        totals = self._get_cached("totals", lambda: _compute_totals(concepts))
        _update_factor(
            counts, mixtures, concepts, totals, context, max_iterations=TRANSFORM_MAX_ITERATIONS
        )
        return scaler.unscale_lengths(mixtures.values)

    def inverse_transform(self, X: Matrix) -> Float64Array:
        """Return the expected counts for the mixtures `X`, as dense rows."""
        return self._reconstruct_rows(X)

    def _optimize_factors(
        self,
        counts: CsrMatrix,
        columns: CsrMatrix,
        mixtures: Panel,
        concepts: Panel,
        context: ExecutionContext,
    ) -> tuple[Panel, float, int]:
        """Update `concepts` in place. Return the matching mixtures, their loss and `n_iter_`."""
        total_count, final_loss = counts.values.sum(dtype=np.float64), np.inf
        concept_totals = _compute_totals(concepts)
        for n_iter in range(self.max_iter + 1):
            is_last = n_iter == self.max_iter
            needs_loss = is_last or (self.tol > 0 and n_iter % LOSS_INTERVAL == 0)
            # The loss describes the mixtures before their update, so keep a copy of those.
            final_mixtures = Panel.from_array(mixtures.values) if needs_loss else mixtures
            # After an update of the concepts, the means sum to the total count, so the linear terms
            # of the divergence cancel.
            loss, mixture_totals = _update_factor(
                counts, mixtures, concepts, concept_totals, context, needs_loss=needs_loss
            )
            if needs_loss:
                decrease, final_loss = final_loss - loss, max(loss, 0.0)
                if is_last or decrease <= LOSS_INTERVAL * self.tol * max(loss, 1e-4 * total_count):
                    break
            _, concept_totals = _update_factor(columns, concepts, mixtures, mixture_totals, context)
            context.report_progress(n_iter + 1, self.max_iter)
        return final_mixtures, final_loss, n_iter

    def _store_factors(
        self, mixtures: Panel, concepts: Panel, scaler: Scaler, column_map: ColumnMap
    ) -> None:
        """Normalize each concept to sum to 1, and sort the concepts by their total count."""
        totals = _compute_totals(concepts)[: concepts.width]
        concept_counts = _compute_totals(mixtures)[: concepts.width] * totals
        order = np.argsort(-concept_counts, kind="stable")
        self.mixtures_ = scaler.unscale_lengths(mixtures.padded.take(order, axis=1) * totals[order])
        distributions = Panel.from_array(concepts.padded.take(order, axis=1) / totals[order])
        panel = self._get_cached("panel", lambda: column_map.expand_columns(distributions))
        self.components_ = panel.values.T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
