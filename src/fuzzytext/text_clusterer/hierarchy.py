"""A hierarchy of coarser and finer clusters around the fitted ones."""

import heapq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from fuzzytext._arrays.labels import group_rows_by_class
from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.points import Panel, Points
from fuzzytext._io.records import register_record
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.cluster.centers import sum_cluster_rows
from fuzzytext.cluster.kmeans import KMeansSolver
from fuzzytext.text_clusterer.settings import CLUSTERING


@register_record
class ClusterTree(NamedTuple):
    leaves: NDArray[np.int32]  # each text's finest cluster, or -1
    merges: NDArray[np.int32]  # rows of (source leaf, target leaf), from the finest to the coarsest

    def cut(self, n_clusters: int) -> NDArray[np.int32]:
        """Return labels of at most `n_clusters` clusters, numbered by descending size."""
        leaf_count = len(self.merges) + 1
        sizes = np.bincount(self.leaves[self.leaves >= 0], minlength=leaf_count)
        roots, count = np.arange(leaf_count), np.count_nonzero(sizes)
        for source, target in self.merges.tolist():
            count -= bool(sizes[source] and sizes[target])
            if count < n_clusters and sizes[source] and sizes[target]:
                break
            roots[roots == source] = target
            sizes[target], sizes[source] = sizes[target] + sizes[source], 0
        ranks = np.argsort(-sizes, kind="stable").argsort()
        return np.append(ranks[roots], -1).astype(np.int32)[self.leaves]


def build_tree(
    points: Points, labels: NDArray[np.int32], rng: np.random.Generator, context: ExecutionContext
) -> ClusterTree:
    """Return a tree that splits the clusters by 2-means, and merges them by Ward's criterion."""
    assert isinstance(points.rows, Panel)
    values, members = points.rows.values, group_rows_by_class(labels)
    sums = np.array([values[indices].sum(axis=0, dtype=np.float64) for indices in members])
    coarse_merges = merge_clusters(sums, np.bincount(labels).astype(np.float64))

    def make_heap_entry(leaf: int) -> tuple[float, int]:
        """Return the negated k-means cost of `leaf`, so that the least cohesive is split first."""
        norm = np.sqrt(np.square(values[members[leaf]].sum(axis=0, dtype=np.float64)).sum())
        return float(norm) - len(members[leaf]), leaf

    heap = sorted(map(make_heap_entry, range(len(members))))
    max_leaf_count = max(CLUSTERING.leaves_per_cluster * len(members), CLUSTERING.min_leaf_count)
    solver, leaves, splits = KMeansSolver(tol=CLUSTERING.split_tolerance), labels.copy(), []
    while heap and len(members) < max_leaf_count:
        leaf = heapq.heappop(heap)[1]
        if len(indices := members[leaf]) < CLUSTERING.min_split_size:
            continue
        halves = solver.find_partition(
            points.take(indices, context), 2, rng, context, CLUSTERING.split_start_count
        ).labels
        if halves.min() < halves.max():
            new_leaf = len(members)
            members[leaf], members[new_leaf:] = indices[halves == 0], [indices[halves == 1]]
            leaves[members[new_leaf]] = new_leaf
            splits.append((new_leaf, leaf))
            heapq.heappush(heap, make_heap_entry(leaf))
            heapq.heappush(heap, make_heap_entry(new_leaf))
    return ClusterTree(leaves, np.array(splits[::-1] + coarse_merges, np.int32).reshape(-1, 2))


class LeafAssigner:
    """Assigns a row to the nearest leaf of its cluster, by the leaves' centres in term space."""

    def __init__(self, rows: CsrMatrix, labels: NDArray[np.int32], tree: ClusterTree) -> None:
        sums = sum_cluster_rows(rows, tree.leaves)
        norms = np.sqrt(sums.multiply(sums).sum(axis=1))
        self._centers: Any = sums.multiply(1 / np.maximum(norms, 1e-30)[:, None]).tocsr()
        cluster_by_leaf = np.zeros(len(norms), np.int32)
        cluster_by_leaf[tree.leaves] = labels
        self._leaves_by_cluster = group_rows_by_class(cluster_by_leaf)

    def assign_leaves(self, rows: CsrMatrix, labels: NDArray[np.int32]) -> NDArray[np.int32]:
        leaves, matrix = np.full(len(labels), -1, np.int32), rows.to_csr()
        members = group_rows_by_class(labels + 1)[1:]
        for candidates, indices in zip(self._leaves_by_cluster, members, strict=False):
            cosines = matrix[indices] @ self._centers[candidates].T.toarray()
            leaves[indices] = candidates[cosines.argmax(axis=1)]
        return leaves


def merge_clusters(sums: NDArray[np.float64], sizes: NDArray[np.float64]) -> list[tuple[int, int]]:
    """Return the (source, target) merges that each increase the sum of squares the least.

    `sums` and `sizes` are overwritten.
    """

    def compute_costs(indices: slice) -> NDArray[np.float64]:
        means = sums / sizes[:, None]
        weights = 1 / (1 / sizes[indices, None] + 1 / sizes)
        return np.asarray(weights * cdist(means[indices], means, "sqeuclidean"))

    costs, is_merged, merges = compute_costs(slice(None)), np.zeros(len(sizes), bool), []
    np.fill_diagonal(costs, np.inf)
    for _ in range(len(sizes) - 1):
        target, source = sorted(divmod(int(costs.argmin()), len(sizes)))
        merges.append((source, target))
        sums[target] += sums[source]
        sizes[target] += sizes[source]
        is_merged[source] = True
        row = np.where(is_merged, np.inf, compute_costs(slice(target, target + 1))[0])
        costs[target] = costs[:, target] = row
        costs[source] = costs[:, source] = costs[target, target] = np.inf
    return merges
