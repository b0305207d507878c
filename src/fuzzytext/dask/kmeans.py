"""Distributed Lloyd's k-means: each block labels and sums its rows, and a tree adds the sums."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.parameters import make_random_generator
from fuzzytext._arrays.points import Panel, multiply, multiply_transposed
from fuzzytext._arrays.types import Float32Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, open_context
from fuzzytext.cluster.centers import Centers
from fuzzytext.cluster.initialization import convert_initial_centers, select_seed_rows
from fuzzytext.cluster.kmeans import KMeans, Partition, resolve_refine, store_partition
from fuzzytext.cluster.metric import Metric
from fuzzytext.dask.points import Block, DistributedPoints, add_panels
from fuzzytext.dask.tasks import (
    Delayed,
    compute,
    create_task,
    make_constant,
    make_worker_context,
    map_partitions,
    persist,
    reduce_tree,
)


class _Assignment(NamedTuple):
    """The label and the cost of each row of a block."""

    labels: NDArray[np.int32]
    costs: Float32Array


class _Totals(NamedTuple):
    sums: Panel  # each cluster's sum of rows, term-major
    sizes: NDArray[np.int64]
    moved_count: int


class _Iteration(NamedTuple):
    """The persisted results of one pass, and the two values that the client needs from them."""

    totals: Delayed
    assignments: list[Delayed]
    sizes: NDArray[np.int64]
    moved_count: int


class _Run(NamedTuple):
    cost: float
    n_iter: int
    totals: Delayed
    assignments: list[Delayed]


def fit_kmeans(estimator: KMeans, parts: list[Delayed], sample_size: int) -> KMeans:
    """Return a copy of `estimator` fitted on the partitions `parts`."""
    points = DistributedPoints(estimator, parts, sample_size)
    model: KMeans = points.sample_model
    metric, cost_offset = Metric(model.metric, model.smoothing), 0.0
    if model.metric == "kl" and points.squared_norms.any():
        statistics = compute(*map_partitions(_compute_kl_statistics, points.blocks))
        nonzero_count, cost_offset = np.sum(statistics, axis=0)
        metric = metric.fit_smoothing(points.squared_norms, nonzero_count)
    with open_context(model.n_jobs, model.progress, "Clustering") as context:
        starts = _generate_starts(model, points, metric, context.hide_progress())
        runs = (_run_start(model, points, metric, start, context) for start in starts)
        best = min(runs, key=attrgetter("cost"))
    totals, *labels = compute(best.totals, *map_partitions(_get_labels, best.assignments))
    centers = Panel.from_array(metric.compute_centers(totals.sums, totals.sizes))
    partition = Partition(np.concatenate(labels), centers, best.cost, best.n_iter)
    store_partition(model, partition, points.scaler, cost_offset)
    return model


def _generate_starts(
    model: KMeans, points: DistributedPoints, metric: Metric, context: ExecutionContext
) -> Iterator[Panel]:
    """Yield the term-major initial centres of each run. `model` is fitted on the sample."""
    # Refinement moves one row at a time, so it runs only on the sample, whose result is the start.
    init = model.cluster_centers_ if resolve_refine(model) else model.init
    if not isinstance(init, str):
        # Under KL, the centres are scaled by the total count of all rows, not of the sample.
        scale_reference = points.sample._replace(squared_norms=points.squared_norms)
        centers = convert_initial_centers(
            init, points.n_clusters, metric.name, scale_reference, context
        )
        yield Panel.from_array(centers.values.T)
        return
    # Maximin and KL read every row that they receive, so they are limited to the sample.
    uses_sample = metric.name == "kl" or init.startswith("maximin")
    seed_points = points.sample if uses_sample else points.get_seeding_points(context)
    starts = select_seed_rows(
        metric.make_seeding_points(seed_points, context),
        points.n_clusters,
        make_random_generator(model.random_state),
        context,
        init=init,
        n_starts=model.n_init,
        ignore_zero_rows=metric.ignores_zero_rows,
    )
    yield from map(seed_points.take_as_columns, starts)


def _run_start(
    model: KMeans,
    points: DistributedPoints,
    metric: Metric,
    start: Panel,
    context: ExecutionContext,
) -> _Run:
    shared_metric = make_constant(metric)

    def assign_rows(totals: Delayed) -> list[Delayed]:
        cost_terms = create_task(_make_cost_terms, totals, shared_metric)
        return map_partitions(_assign_block, points.blocks, cost_terms, shared_metric)

    totals = make_constant(_Totals(start, np.ones(points.n_clusters, np.int64), 0))
    previous: list[Delayed] = [None] * len(points.blocks)
    for n_iter in range(1, model.max_iter + 1):
        iteration = _sum_clusters(points, assign_rows(totals), previous, shared_metric)
        if not iteration.sizes.all():
            assignments = _fill_empty_clusters(iteration.assignments, points, metric)
            iteration = _sum_clusters(points, assignments, previous, shared_metric)
        totals, previous = iteration.totals, iteration.assignments
        context.report_progress(n_iter, model.max_iter)
        if iteration.moved_count <= model.tol * points.n_rows:
            break
    assignments = list(persist(*assign_rows(totals)))
    return _Run(sum(compute(*map_partitions(_sum_costs, assignments))), n_iter, totals, assignments)


def _sum_clusters(
    points: DistributedPoints, assignments: list[Delayed], previous: list[Delayed], metric: Delayed
) -> _Iteration:
    block_totals = [
        create_task(_sum_block, *arguments, metric, points.n_clusters)
        for arguments in zip(points.blocks, assignments, previous, strict=True)
    ]
    totals = reduce_tree(_add_totals, block_totals)
    summary = create_task(attrgetter("sizes", "moved_count"), totals)
    summary, totals, *assignments = persist(summary, totals, *assignments)
    return _Iteration(totals, assignments, *summary.compute())


def _fill_empty_clusters(
    assignments: list[Delayed], points: DistributedPoints, metric: Metric
) -> list[Delayed]:
    """Move into each empty cluster the highest-cost row that is not alone in its cluster."""
    labels, costs = map(np.concatenate, zip(*compute(*assignments), strict=True))
    _core.fill_empty_clusters(
        labels, costs, points.squared_norms, metric=metric.native, n_clusters=points.n_clusters
    )
    return [
        create_task(_replace_labels, assignment, block_labels)
        for assignment, block_labels in zip(assignments, points.split_by_block(labels), strict=True)
    ]


# The functions below run on the workers.


def _make_cost_terms(totals: _Totals, metric: Metric) -> Centers:
    return metric.make_cost_terms(totals.sums, totals.sizes)


def _assign_block(block: Block, centers: Centers, metric: Metric) -> _Assignment:
    products = multiply(block.points.rows, centers.sums, make_worker_context()).values
    costs = centers.biases - centers.scales * products
    offsets = (
        block.points.squared_norms if metric.name == "euclidean" else np.float32(centers.is_cosine)
    )
    return _Assignment(costs.argmin(axis=1).astype(np.int32), costs.min(axis=1) + offsets)


def _sum_block(
    block: Block,
    assignment: _Assignment,
    previous: _Assignment | None,
    metric: Metric,
    n_clusters: int,
) -> _Totals:
    rows, labels, context = block.points.rows, assignment.labels, make_worker_context()
    indicator = Panel.zeros(rows.n_rows, n_clusters)
    indicator.values[np.arange(rows.n_rows), labels] = 1
    if isinstance(rows, Panel):
        sums = multiply_transposed(rows, indicator, context)
    else:
        assert block.columns is not None
        sums = multiply(block.columns, indicator, context)
    counted_labels = labels[block.points.squared_norms > 0] if metric.ignores_zero_rows else labels
    moved_count = rows.n_rows if previous is None else np.count_nonzero(labels != previous.labels)
    return _Totals(sums, np.bincount(counted_labels, minlength=n_clusters), int(moved_count))


def _add_totals(totals: list[_Totals]) -> _Totals:
    sums, sizes, moved_counts = zip(*totals, strict=True)
    return _Totals(add_panels(list(sums)), np.sum(sizes, axis=0), sum(moved_counts))


def _compute_kl_statistics(block: Block) -> tuple[int, float]:
    """Return the block's number of nonzero values and the sum of its cost offsets."""
    offsets = Metric("kl").compute_cost_offsets(block.points)
    return int(np.count_nonzero(block.points.rows.values)), float(offsets.sum())


def _replace_labels(assignment: _Assignment, labels: NDArray[np.int32]) -> _Assignment:
    return assignment._replace(labels=labels)


def _get_labels(assignment: _Assignment) -> NDArray[np.int32]:
    return assignment.labels


def _sum_costs(assignment: _Assignment) -> float:
    return float(assignment.costs.sum(dtype=np.float64))
