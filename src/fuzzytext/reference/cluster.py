"""Reference implementations of k-means, fuzzy c-means, linkage and the clustering metrics."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import xlogy

from fuzzytext.reference.similarity import normalize_rows, to_dense

type Float64Array = NDArray[np.float64]


def _prepare_rows(X: Any, metric: str) -> Float64Array:
    return normalize_rows(X) if metric == "cosine" else to_dense(X)


def _compute_distances(rows: Float64Array, centers: Float64Array, metric: str) -> Float64Array:
    """Return 1 - cosine, the squared distance, or the row sum times the KL divergence."""
    x, v = rows[:, None], centers[None]
    if metric == "cosine":
        return np.asarray(1 - (x * v).sum(axis=2))
    if metric == "euclidean":
        return np.asarray(((x - v) ** 2).sum(axis=2))
    return np.asarray((xlogy(x, x) - xlogy(x, x.sum(axis=2, keepdims=True) * v)).sum(axis=2))


class KMeans:
    """Iterates from the centres `init` until no row moves. Requires nonzero rows and clusters."""

    def __init__(
        self,
        n_clusters: int,
        *,
        init: Any,
        metric: str = "cosine",
        refine: bool = False,
        max_iter: int = 100,
        smoothing: float = 0.01,
    ) -> None:
        self.n_clusters, self.init, self.metric = n_clusters, init, metric
        self.refine, self.max_iter, self.smoothing = refine, max_iter, smoothing

    def fit(self, X: Any) -> Self:
        """Run Lloyd's passes or, with `refine`, one of those followed by Hartigan's passes."""
        rows, starts = _prepare_rows(X, self.metric), to_dense(self.init)
        self.pseudocount_ = self.smoothing * rows[rows != 0].mean()
        if self.metric == "kl":
            starts *= rows.sum() / len(starts) / starts.sum(axis=1, keepdims=True)
        self.cluster_centers_ = np.array([self._compute_center(start[None]) for start in starts])
        labels = np.full(len(rows), -1)
        for iteration in range(self.max_iter):
            previous_labels = labels
            labels = (
                self._refine_labels(rows, labels) if self.refine and iteration else self.predict(X)
            )
            self.cluster_centers_ = np.array(
                [self._compute_center(rows[labels == j]) for j in range(self.n_clusters)]
            )
            if np.array_equal(previous_labels, labels):
                break
        self.labels_ = self.predict(X)
        self.inertia_ = (
            _compute_distances(rows, self.cluster_centers_, self.metric).min(axis=1).sum()
        )
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        distances = _compute_distances(
            _prepare_rows(X, self.metric), self.cluster_centers_, self.metric
        )
        return np.asarray(distances.argmin(axis=1))

    def _compute_center(self, members: Float64Array) -> Float64Array:
        total: Float64Array = members.sum(axis=0)
        if self.metric == "kl":
            return np.asarray((total + self.pseudocount_) / (total + self.pseudocount_).sum())
        return total / (np.linalg.norm(total) if self.metric == "cosine" else len(members))

    def _compute_cost(self, members: Float64Array) -> float:
        if self.metric == "kl":
            return -float(
                (members.sum(axis=0) + self.pseudocount_) @ np.log(self._compute_center(members))
            )
        return float(
            _compute_distances(members, self._compute_center(members)[None], self.metric).sum()
        )

    def _refine_labels(self, rows: Float64Array, labels: NDArray[Any]) -> NDArray[Any]:
        """Remove each row in turn, and add it to the cluster where the cost increases least."""
        labels = labels.copy()
        for i, row in enumerate(rows):
            if np.count_nonzero(labels == labels[i]) > 1:
                labels[i] = -1
                clusters = [rows[labels == j] for j in range(self.n_clusters)]
                cost_increases = [
                    self._compute_cost(np.vstack([c, row])) - self._compute_cost(c)
                    for c in clusters
                ]
                labels[i] = np.argmin(cost_increases)
        return labels


def select_farthest_first_seeds(X: Any, k: int, first_seed: int) -> list[int]:
    """Return the seed rows of init="maximin", starting from row `first_seed`."""
    rows, seeds = to_dense(X), [first_seed]
    while len(seeds) < k:
        seeds.append(int(_compute_distances(rows, rows[seeds], "euclidean").min(axis=1).argmax()))
    return seeds


def select_kmeans_plus_plus_seeds(X: Any, first_seed: int, draws: Float64Array) -> list[int]:
    """Return the seed rows. Each row of `draws`, in [0, 1), samples one centre's candidates."""
    rows = _prepare_rows(X, "euclidean")
    distances, seeds = _compute_distances(rows, rows, "euclidean"), [first_seed]
    for quantiles in draws:
        min_distances = distances[seeds].min(axis=0)
        candidates = np.searchsorted(
            min_distances.cumsum() / min_distances.sum(), quantiles, "right"
        )
        costs = np.minimum(distances[candidates], min_distances).sum(axis=1)
        seeds.append(int(candidates[costs.argmin()]))
    return seeds


def select_maximin_scan_seeds(X: Any, k: int) -> list[int]:
    """Return the seed rows of init="maximin-scan"."""
    distances, seeds = _compute_distances(to_dense(X), to_dense(X), "euclidean"), list(range(k))
    for i in range(k, len(distances)):
        nearest_seed = min(seeds, key=lambda c: distances[i, c])
        pair = min(combinations(seeds, 2), key=lambda pair: distances[pair])
        if distances[i, nearest_seed] > distances[pair]:
            seeds[seeds.index(min(pair, key=lambda c: distances[i, c]))] = i
        elif distances[i, nearest_seed] > min(
            distances[nearest_seed, c] for c in seeds if c != nearest_seed
        ):
            seeds[seeds.index(nearest_seed)] = i
    return seeds


class FuzzyCMeans:
    """Alternates membership and centre updates `max_iter` times, from the centres `init`."""

    def __init__(
        self, n_clusters: int, *, init: Any, m: float, metric: str = "cosine", max_iter: int = 300
    ) -> None:
        self.n_clusters, self.init, self.m = n_clusters, init, m
        self.metric, self.max_iter = metric, max_iter

    def fit(self, X: Any) -> Self:
        rows, self.cluster_centers_ = (
            _prepare_rows(X, self.metric),
            _prepare_rows(self.init, self.metric),
        )
        for _ in range(self.max_iter):
            weights = self.transform(X) ** self.m
            means = weights.T @ rows / weights.sum(axis=0)[:, None]
            self.cluster_centers_ = _prepare_rows(means, self.metric)
        u, v = self.transform(X), self.cluster_centers_
        distances = _compute_distances(rows, v, self.metric)
        center_distance = _compute_distances(v, v, self.metric)[~np.eye(len(v), dtype=bool)].min()
        self.memberships_, self.labels_ = u, u.argmax(axis=1)
        self.objective_ = (u**self.m * distances).sum()
        self.validity_ = {
            "partition_coefficient": partition_coefficient(u),
            "modified_partition_coefficient": partition_coefficient(u, normalize=True),
            "partition_entropy": -xlogy(u, u).sum() / len(u),
            "xie_beni": (u**2 * distances).sum() / (len(u) * center_distance),
        }
        return self

    def transform(self, X: Any) -> Float64Array:
        memberships = []
        for row_distances in _compute_distances(
            _prepare_rows(X, self.metric), self.cluster_centers_, self.metric
        ):
            is_zero = row_distances < 1e-12
            weights = (
                is_zero
                if is_zero.any()
                else (row_distances / row_distances.min()) ** (-1 / (self.m - 1))
            )
            memberships.append(weights / weights.sum())
        return np.array(memberships)


class Agglomerative:
    """Recomputes the distance of every pair of clusters from its definition before each merge."""

    def __init__(
        self, n_clusters: int = 2, *, linkage: str = "complete", metric: str = "cosine"
    ) -> None:
        self.n_clusters, self.linkage, self.metric = n_clusters, linkage, metric

    def fit(self, X: Any) -> Self:
        rows = _prepare_rows(X, self.metric)
        distances = _compute_distances(rows, rows, self.metric) ** (
            1 if self.metric == "cosine" else 0.5
        )
        clusters, merges = {i: [i] for i in range(len(rows))}, []

        def compute_height(pair: tuple[int, int]) -> float:
            a, b = clusters[pair[0]], clusters[pair[1]]
            if self.linkage == "ward":
                center_distance = np.linalg.norm(rows[a].mean(axis=0) - rows[b].mean(axis=0))
                return float(center_distance * np.sqrt(2 * len(a) * len(b) / (len(a) + len(b))))
            pair_distances = distances[np.ix_(a, b)]
            heights = {"complete": pair_distances.max(), "single": pair_distances.min()}
            return float(heights.get(self.linkage, pair_distances.mean()))

        self.labels_ = np.zeros(len(rows), int)
        while len(clusters) > 1:
            if len(clusters) == self.n_clusters:
                for label, members in enumerate(sorted(clusters.values(), key=min)):
                    self.labels_[members] = label
            a, b = min(combinations(clusters, 2), key=compute_height)
            merges.append([a, b, compute_height((a, b)), len(clusters[a] + clusters[b])])
            clusters[len(rows) + len(merges) - 1] = clusters.pop(a) + clusters.pop(b)
        self.linkage_ = np.array(merges)
        return self


def _count_classes(classes: ArrayLike, clusters: ArrayLike) -> list[NDArray[Any]]:
    y, c = np.asarray(classes), np.asarray(clusters)
    return [np.unique(y[c == cluster], return_counts=True)[1] for cluster in np.unique(c)]


def cluster_entropy(classes: ArrayLike, clusters: ArrayLike, *, base: float = np.e) -> float:
    total = sum(-n @ np.log(n / n.sum()) for n in _count_classes(classes, clusters))
    return float(total / np.size(classes) / np.log(base))


def cluster_precision(classes: ArrayLike, clusters: ArrayLike) -> float:
    return float(sum(n.max() for n in _count_classes(classes, clusters)) / np.size(classes))


def partition_coefficient(memberships: ArrayLike, *, normalize: bool = False) -> float:
    u = np.asarray(memberships, float)
    coefficient, c = float((u**2).sum() / len(u)), len(u[0])
    return (c * coefficient - 1) / (c - 1) if normalize else coefficient
