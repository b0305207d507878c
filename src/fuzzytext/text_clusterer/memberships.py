"""Memberships stored by group, so that their size is rows times the clusters of one group."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.types import Float32Array
from fuzzytext._io.records import register_record
from fuzzytext._runtime.memory import check_memory


@register_record
class MembershipBlock(NamedTuple):
    """The memberships of some texts in the clusters of one group."""

    text_indices: NDArray[np.int64]
    first_cluster: int  # the label of the first column of `values`
    values: Float32Array  # a zero row for a text that is in no cluster


class TopMemberships(NamedTuple):
    """Each text's two best clusters, with shape (n_texts, 2). An absent one is -1, with value 0."""

    labels: NDArray[np.int32]
    values: Float32Array


def find_best_clusters(values: Float32Array, first_cluster: int = 0) -> NDArray[np.int32]:
    """Return `first_cluster` plus the column of each row's maximum, or -1 for a zero row."""
    return np.where(values.any(axis=1), values.argmax(axis=1) + first_cluster, -1).astype(np.int32)


def assign_labels(blocks: list[MembershipBlock], text_count: int) -> NDArray[np.int32]:
    """Return the cluster of each text's highest membership, or -1."""
    labels = np.full(text_count, -1, np.int32)
    for indices, first_cluster, values in blocks:
        labels[indices] = find_best_clusters(values, first_cluster)
    return labels


def find_top_memberships(blocks: list[MembershipBlock], text_count: int) -> TopMemberships:
    top = TopMemberships(
        np.full((text_count, 2), -1, np.int32), np.zeros((text_count, 2), np.float32)
    )
    for indices, first_cluster, values in blocks:
        remaining, rows = values.copy(), np.arange(len(values))
        for rank in range(2):
            columns = remaining.argmax(axis=1)
            top.values[indices, rank] = best = remaining[rows, columns]
            top.labels[indices, rank] = np.where(best > 0, columns + first_cluster, -1)
            remaining[rows, columns] = 0
    return top


def expand_memberships(
    blocks: list[MembershipBlock], text_count: int, n_clusters: int
) -> Float32Array:
    """Return the memberships in all clusters, with a uniform row for a text that is in none."""
    check_memory(
        4 * text_count * n_clusters,
        f"the memberships of {text_count:,} texts in {n_clusters:,} clusters",
        "use labels_ or predict, or call predict_proba on fewer texts",
    )
    memberships = np.zeros((text_count, n_clusters), np.float32)
    for indices, first_cluster, values in blocks:
        memberships[indices, first_cluster : first_cluster + values.shape[1]] = values
    memberships[~memberships.any(axis=1)] = 1 / n_clusters
    return memberships
