"""Distributed fuzzy c-means: each block runs the in-memory step, and a tree adds the sums."""

from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from fuzzytext._arrays.points import Panel
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._runtime.context import ExecutionContext, open_context
from fuzzytext.cluster.centers import Centers
from fuzzytext.cluster.fuzzy import (
    FuzzyCMeans,
    FuzzyPartition,
    FuzzyStart,
    generate_starts,
    store_fuzzy_partition,
)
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


class _Totals(NamedTuple):
    sums: Panel  # each cluster's membership-weighted sum of rows, term-major
    weights: Float64Array
    objective: float
    max_change: float


class _Run(NamedTuple):
    centers: Delayed
    m: float
    objective: float
    n_iter: int


def fit_fuzzy_cmeans(estimator: FuzzyCMeans, parts: list[Delayed], sample_size: int) -> FuzzyCMeans:
    """Return a copy of `estimator` fitted on the partitions `parts`."""
    points = DistributedPoints(estimator, parts, sample_size)
    model: FuzzyCMeans = points.sample_model
    with open_context(model.n_jobs, model.progress, "Clustering") as context:
        seed_points = points.sample if model.m == "auto" else points.get_seeding_points(context)
        starts = generate_starts(model, seed_points, points.n_clusters, context.hide_progress())
        runs = (_run_start(model, points.blocks, start, context) for start in starts)
        best = min(runs, key=attrgetter("objective"))
    centers, *block_results = compute(
        best.centers,
        *map_partitions(_compute_block_memberships, points.blocks, best.centers, best.m),
    )
    memberships, scatters = zip(*block_results, strict=True)
    partition = FuzzyPartition(
        centers=centers.values,
        memberships=np.concatenate(memberships),
        m=best.m,
        objective=best.objective,
        scatter=sum(scatters),
        n_iter=best.n_iter,
    )
    store_fuzzy_partition(model, partition, points.scaler)
    return model


def _run_start(
    model: FuzzyCMeans, blocks: list[Delayed], start: FuzzyStart, context: ExecutionContext
) -> _Run:
    centers = make_constant(start.centers)
    memberships: list[Delayed] = [None] * len(blocks)
    for n_iter in range(1, model.max_iter + 1):
        totals, memberships = _schedule_step(blocks, memberships, centers, start.m)
        max_change, centers, *memberships = persist(
            create_task(attrgetter("max_change"), totals),
            create_task(_compute_centers, totals, model.metric),
            *memberships,
        )
        context.report_progress(n_iter, model.max_iter)
        if max_change.compute() < model.tol:
            break
    totals, _ = _schedule_step(blocks, memberships, centers, start.m)
    return _Run(centers, start.m, create_task(attrgetter("objective"), totals).compute(), n_iter)


def _schedule_step(
    blocks: list[Delayed], memberships: list[Delayed], centers: Delayed, m: float
) -> tuple[Delayed, list[Delayed]]:
    """Return the delayed `_Totals` of one iteration, and each block's delayed new memberships."""
    steps = [
        create_task(_step_block, block, previous, centers, m)
        for block, previous in zip(blocks, memberships, strict=True)
    ]
    totals = reduce_tree(_add_totals, [create_task(itemgetter(0), step) for step in steps])
    return totals, [create_task(itemgetter(1), step) for step in steps]


# The functions below run on the workers.


def _step_block(
    block: Block, previous: Panel | None, centers: Centers, m: float
) -> tuple[_Totals, Panel]:
    if previous is None:
        memberships = Panel.zeros(centers.n_clusters, block.points.n_rows)
    else:
        # Copy, because the update is in place and Dask may rerun this task with the same input.
        memberships = Panel.from_array(previous.values)
    sums = Panel.zeros(centers.sums.n_rows, centers.n_clusters)
    step = centers.update_memberships(
        block.points, m, memberships, make_worker_context(), columns=block.columns, next_sums=sums
    )
    return _Totals(sums, step.weights, step.objective, step.max_change), memberships


def _add_totals(totals: list[_Totals]) -> _Totals:
    sums, weights, objectives, changes = zip(*totals, strict=True)
    return _Totals(add_panels(list(sums)), np.sum(weights, axis=0), sum(objectives), max(changes))


def _compute_centers(totals: _Totals, metric: str) -> Centers:
    return Centers.from_sums(totals.sums, metric, totals.weights)


def _compute_block_memberships(
    block: Block, centers: Centers, m: float
) -> tuple[Float32Array, float]:
    """Return the block's memberships and its scatter."""
    memberships = centers.compute_memberships(block.points, m, make_worker_context())
    return memberships, centers.compute_scatter(block.points, memberships, make_worker_context())
