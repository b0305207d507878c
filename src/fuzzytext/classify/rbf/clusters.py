"""The clusters on which the bases are centred. A cluster is an array of row indices."""

import heapq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fuzzytext._arrays.column_map import ColumnMap, find_used_columns
from fuzzytext._arrays.labels import group_rows_by_class
from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.points import Points
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.cluster.kmeans import KMeansSolver

type Cluster = NDArray[np.int64]

# K-means stores dense centres, so more than MAX_SPLIT_CLUSTERS clusters are found recursively,
# STAGE_CLUSTERS at a time.
MAX_SPLIT_CLUSTERS = 64
STAGE_CLUSTERS = 16
KMEANS_ITERATIONS = 4


def group_by_rarest_class(targets: sparse.csr_array[Any], max_groups: int) -> list[Cluster]:
    """Group the rows by their rarest class, merging the rarest groups if over `max_groups`."""
    n_classes = targets.shape[1]
    ranks = np.bincount(targets.indices, minlength=n_classes).argsort(kind="stable").argsort()
    rarest = np.full(targets.shape[0], n_classes)
    np.minimum.at(rarest, targets.tocoo().coords[0], ranks[targets.indices])
    codes = np.unique(rarest, return_inverse=True)[1]
    if (n_groups := codes.max() + 1) > max_groups:
        codes = np.maximum(codes - (n_groups - 1 - max_groups // 2), 0)
    return group_rows_by_class(codes.astype(np.int32))


def _allocate_cluster_counts(groups: list[Cluster], total: int) -> list[int]:
    """Return a cluster count per group: 1 plus a part proportional to size, at most its size."""
    cumulative_capacity = np.cumsum([0, *(len(group) - 1 for group in groups)])
    extra_count = min(total - len(groups), cumulative_capacity[-1])
    counts: list[int] = (
        1 + np.diff(cumulative_capacity * extra_count // max(cumulative_capacity[-1], 1))
    ).tolist()
    return counts


class Splitter(NamedTuple):
    """Splits groups of rows into clusters by k-means."""

    points: Points
    is_cosine: bool
    rng: np.random.Generator
    context: ExecutionContext

    def split_groups(self, groups: list[Cluster], total: int) -> list[Cluster]:
        """Return `total` clusters, or one per row if that is fewer, each within one group."""
        clusters = []
        for group, k in zip(groups, _allocate_cluster_counts(groups, total), strict=True):
            if k > MAX_SPLIT_CLUSTERS and k < len(group):
                clusters += self.split_groups(self._split_cluster(group, STAGE_CLUSTERS), k)
            else:
                clusters += self._split_cluster(group, k)
        return clusters

    def bisect_groups(self, groups: list[Cluster], total: int) -> list[Cluster]:
        """Bisect the largest leaf repeatedly, and return all tree nodes, at most `total`."""
        nodes = list(groups)
        leaf_heap = sorted((-len(node), i) for i, node in enumerate(nodes))
        while len(nodes) + 2 <= total and leaf_heap[0][0] < -1:
            for half in self._split_cluster(nodes[heapq.heappop(leaf_heap)[1]], 2):
                heapq.heappush(leaf_heap, (-len(half), len(nodes)))
                nodes.append(half)
        return nodes

    def _split_cluster(self, members: Cluster, k: int) -> list[Cluster]:
        if k in (1, len(members)):
            return list(members.reshape(k, -1))
        points = Points(
            gather_compact_rows(self.points.rows, members)[0], self.points.squared_norms[members]
        )
        search = KMeansSolver("cosine" if self.is_cosine else "euclidean", KMEANS_ITERATIONS, 0.02)
        labels = search.find_partition(points, k, self.rng, self.context, init="random").labels
        clusters = [members[cluster] for cluster in group_rows_by_class(labels) if len(cluster)]
        # Duplicate rows can leave clusters empty. Halve the largest cluster instead.
        while len(clusters) < k:
            clusters += np.array_split(
                clusters.pop(int(np.argmax([len(cluster) for cluster in clusters]))), 2
            )
        return clusters


def find_leaves(nodes: list[Cluster]) -> NDArray[np.intp]:
    """Return the indices of the leaves. In `nodes`, children must follow their parents."""
    leaf_indices = np.zeros(max(node.max() for node in nodes) + 1, np.intp)
    for node_index, node in enumerate(nodes):
        leaf_indices[node] = node_index
    return np.unique(leaf_indices)


def gather_compact_rows(rows: Any, members: Cluster) -> tuple[CsrMatrix, NDArray[np.int32]]:
    """Return the rows `members` compacted to their used columns, and those columns."""
    starts, sizes = rows.offsets[members], rows.offsets[members + 1] - rows.offsets[members]
    offsets = np.concatenate([[0], sizes.cumsum()])
    entries = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes)
    subset = CsrMatrix(
        offsets, rows.columns.take(entries), rows.values.take(entries), rows.n_columns
    )
    # K-means needs at least one column.
    used_columns = find_used_columns(subset) if len(entries) else np.zeros(1, np.int32)
    return ColumnMap(used_columns, subset.n_columns).compact_columns(subset), used_columns
