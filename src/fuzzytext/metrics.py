"""Clustering quality metrics."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
lazy from sklearn.metrics.cluster import contingency_matrix

from fuzzytext._arrays.labels import encode_labels
from fuzzytext._arrays.parameters import check_real


def _build_contingency_table(classes: Any, clusters: Any) -> Any:
    """Return sparse document counts, with shape (n_classes, n_clusters)."""
    if len(classes) != len(clusters):
        raise ValueError(
            f"got {len(classes)} classes but {len(clusters)} clusters; pass both for each document"
        )
    codes = [encode_labels(labels, len(classes))[1] for labels in (classes, clusters)]
    return contingency_matrix(*codes, sparse=True)


def cluster_entropy(classes: ArrayLike, clusters: ArrayLike, *, base: float = math.e) -> float:
    """Return the within-cluster class entropy, averaged over the documents. Lower is better.

    The unit is nats, or bits with `base=2`.
    """
    table = _build_contingency_table(classes, clusters)
    total = special.entr(table.data).sum() - special.entr(np.asarray(table.sum(axis=0))).sum()
    return max(0.0, float(total / table.sum() / np.log(check_real("base", base, 1.001, np.inf))))


def cluster_precision(classes: ArrayLike, clusters: ArrayLike) -> float:
    """Return the purity: the fraction of documents that are in their cluster's majority class."""
    table = _build_contingency_table(classes, clusters)
    return float(table.max(axis=0).sum() / table.sum())


def partition_coefficient(memberships: ArrayLike, *, normalize: bool = False) -> float:
    """Return the mean over the documents of the sum of squared memberships.

    It is 1 for crisp memberships and 1 / n_clusters for uniform ones. `normalize` rescales that
    range to [0, 1], which gives the modified partition coefficient.
    """
    matrix = np.asarray(memberships)
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(
            "memberships must have a row for each document and a column for each cluster; "
            f"got shape {matrix.shape}"
        )
    n_rows, n_clusters = matrix.shape
    coefficient = float(np.square(matrix).sum(dtype=np.float64) / n_rows)
    return (
        (n_clusters * coefficient - 1) / (n_clusters - 1)
        if normalize and n_clusters > 1
        else coefficient
    )
