"""The radial basis function network, with dense covariance and projection matrices."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar

from fuzzytext.reference.similarity import normalize_rows, to_dense

type Array = NDArray[Any]


def compute_gcv(H: Array, Y: Array, ridges: Any) -> float:
    """Return the generalised cross-validation score (Orr, 1996), with a free intercept."""
    N, H = len(H), H - H.mean(axis=0)
    P = np.eye(N) - 1 / N - H @ np.linalg.solve(H.T @ H + ridges * np.eye(H.shape[1]), H.T)
    return float(N * np.sum((P @ Y) ** 2) / P.trace() ** 2) if P.trace() > 0.02 * N else np.inf


def choose_global_ridge(H: Array, Y: Array, min_fraction: float) -> float:
    largest = np.linalg.norm(H - H.mean(axis=0), 2) ** 2
    grid = 10 ** (np.arange(np.ceil(4 * np.log10(largest)), -33, -1) / 4)
    grid = grid[grid >= min_fraction * len(H) * H.var(axis=0).mean()]
    return float(min(grid, key=lambda ridge: compute_gcv(H, Y, ridge)))


def select_bases_forward(H: Array, Y: Array, ridge: float) -> list[int]:
    """Return the columns of H chosen by regularised forward selection (Orr, 1995)."""
    P, chosen = np.eye(len(H)) - 1 / len(H), list[int]()
    while remaining := [j for j in range(H.shape[1]) if j not in chosen]:
        gains = [np.sum((Y.T @ P @ f) ** 2) / (ridge + f @ P @ f) for f in H.T[remaining]]
        chosen.append(remaining[np.argmax(gains)])
        f = H[:, chosen[-1]]
        P = P - np.outer(P @ f, P @ f) / (ridge + f @ P @ f)
    prefixes = [chosen[: m + 1] for m in range(len(chosen))]
    return sorted(min(prefixes, key=lambda prefix: compute_gcv(H[:, prefix], Y, ridge)))


def optimize_local_ridges(H: Array, Y: Array, start: float) -> Array:
    """Optimize each ridge in turn by a numerical search from `start` to 1e12 * `start`."""
    ridges, previous_score = np.full(H.shape[1], start), np.inf

    def score_ridge(ratio: float, j: int) -> float:
        return compute_gcv(H, Y, np.where(np.arange(len(ridges)) == j, start / ratio, ridges))

    for _ in range(10):
        if compute_gcv(H, Y, ridges) >= 0.999 * previous_score:
            break
        previous_score = compute_gcv(H, Y, ridges)
        for j in range(len(ridges)):
            options: Any = {"xatol": 1e-9}
            optimum = minimize_scalar(score_ridge, bounds=(1e-12, 1), args=(j,), options=options)
            ridges[j] = start / optimum.x
    return ridges


class RBFNetwork:
    """`fit` takes the clusters as lists of row indices; by default each row is a cluster."""

    def __init__(
        self,
        centers: str = "auto",
        ridge: float | str = "gcv",
        basis: str = "spherical",
        width: float = 1.0,
        rank: int = 2,
        shrinkage: float = 0.5,
        metric: str = "cosine",
    ) -> None:
        self.centers, self.ridge, self.basis, self.width = centers, ridge, basis, width
        self.rank, self.shrinkage, self.metric = rank, shrinkage, metric

    def transform_rows(self, X: Any) -> Array:
        return normalize_rows(X) if self.metric == "cosine" else to_dense(X)

    def compute_shape(self, members: Array) -> tuple[Array, Array]:
        """Return the variances that a basis retains, and their directions as columns."""
        covariance = np.atleast_2d(np.cov(members.T, bias=True))
        if self.basis == "diagonal":
            return covariance.diagonal(), np.eye(len(covariance))
        variances, axes = np.linalg.eigh(covariance)
        return variances[-self.rank :] * (self.basis == "low-rank"), axes[:, -self.rank :]

    def compute_activations(self, X: Any) -> Array:
        columns = []
        for c, precision, r in zip(self.centers_, self.precisions_, self.radii_, strict=True):
            z = self.transform_rows(X) - c
            # Under cosine, a zero row is orthogonal to every centre.
            norm_deficit = (
                1 - np.sum(self.transform_rows(X) ** 2, axis=1) if self.metric == "cosine" else 0
            )
            columns.append(np.exp(-(np.sum(z @ precision * z, axis=1) + norm_deficit) / r**2))
        return np.column_stack(columns)

    def fit(self, X: Any, y: ArrayLike, clusters: list[Any] | None = None) -> Self:
        rows, labels = self.transform_rows(X), np.asarray(y)
        self.classes_ = np.unique(labels) if labels.ndim == 1 else np.arange(labels.shape[1])
        Y = 1.0 * (np.equal.outer(labels, self.classes_) if labels.ndim == 1 else labels)
        clusters = clusters or [[i] for i in range(len(rows))]

        self.centers_ = self.transform_rows([rows[members].mean(axis=0) for members in clusters])
        squared_distances = np.sort(
            [np.sum((self.centers_ - c) ** 2, axis=1) for c in self.centers_]
        )
        spacing = squared_distances[:, min(10, len(clusters) - 1)].mean()
        if self.metric == "cosine":
            spacing = max(spacing, squared_distances.mean() / 4)
        total_variances = np.array([rows[members].var(axis=0).sum() for members in clusters])
        self.radii_ = self.width * np.sqrt(total_variances + spacing)

        shapes = [self.compute_shape(rows[members]) for members in clusters]
        variances = np.concatenate([values for values, _ in shapes])
        sphere = self.shrinkage * (
            variances @ variances / variances.sum() if variances.any() else 1
        )
        self.precisions_ = [
            np.linalg.inv(
                np.eye(len(axes)) + (1 - self.shrinkage) * axes * values @ axes.T / sphere
            )
            for values, axes in shapes
        ]

        H, sets = self.compute_activations(X), [set(members) for members in clusters]
        leaves = [j for j, members in enumerate(sets) if not any(other < members for other in sets)]
        min_fraction = 0.002 if self.metric == "cosine" else 0
        ridge = (
            choose_global_ridge(H[:, leaves], Y, min_fraction)
            if isinstance(self.ridge, str)
            else self.ridge
        )
        is_selected = self.centers == "select"
        self.selected_ = (
            select_bases_forward(H, Y, ridge) if is_selected else list(range(len(sets)))
        )
        H = H[:, self.selected_]
        is_local = self.ridge == "local"
        self.ridges_ = (
            optimize_local_ridges(H, Y, ridge) if is_local else np.full(H.shape[1], ridge)
        )
        centred = H - H.mean(axis=0)
        self.weights_ = np.linalg.solve(centred.T @ centred + np.diag(self.ridges_), centred.T @ Y)
        self.intercept_ = (Y - H @ self.weights_).mean(axis=0)
        return self

    def compute_outputs(self, X: Any) -> Array:
        return np.asarray(
            self.compute_activations(X)[:, self.selected_] @ self.weights_ + self.intercept_
        )

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self.compute_outputs(X).argmax(axis=1)])
