"""Reference implementations of LSI, concept decomposition and Poisson NMF."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import kl_div

from fuzzytext.reference.cluster import KMeans
from fuzzytext.reference.similarity import to_dense

type Float64Array = NDArray[np.float64]


class LSI:
    def __init__(self, n_components: int = 100, *, center: bool = False) -> None:
        self.n_components, self.center = n_components, center

    def fit(self, X: Any) -> Self:
        self.mean_ = to_dense(X).mean(axis=0) * self.center
        _, values, vectors = np.linalg.svd(to_dense(X) - self.mean_, full_matrices=False)
        self.singular_values_ = values[: self.n_components]
        self.components_ = np.array(
            [
                vector * np.sign(vector[np.abs(vector).argmax()])
                for vector in vectors[: self.n_components]
            ]
        )
        return self

    def transform(self, X: Any) -> Float64Array:
        return np.asarray((to_dense(X) - self.mean_) @ self.components_.T)


class ConceptDecomposition:
    """Uses the centres of spherical k-means, started from `init`, as components."""

    def __init__(self, n_components: int, *, init: Any, coordinates: str = "orthonormal") -> None:
        self.n_components, self.init, self.coordinates = n_components, init, coordinates

    def fit(self, X: Any) -> Self:
        kmeans = KMeans(self.n_components, init=self.init).fit(X)
        order = np.argsort(-np.bincount(kmeans.labels_), kind="stable")
        self.components_ = kmeans.cluster_centers_[order]
        return self

    def transform(self, X: Any) -> Float64Array:
        C = self.components_.T
        if self.coordinates == "projection":
            return np.asarray(to_dense(X) @ C)
        if self.coordinates == "orthonormal":
            U, _, Vt = np.linalg.svd(C, full_matrices=False)
            return np.asarray(to_dense(X) @ U @ Vt)
        return np.asarray(to_dense(X) @ C @ np.linalg.pinv(C.T @ C))


def _compute_ratios(counts: Float64Array, means: Float64Array) -> Float64Array:
    return np.asarray(np.divide(counts, means, where=means > 0, out=np.zeros_like(counts)))


class PoissonNMF:
    """Applies `max_iter` multiplicative updates to the factors `init = (W, H)`."""

    def __init__(self, n_components: int, *, init: tuple[Any, Any], max_iter: int = 200) -> None:
        self.n_components, self.init, self.max_iter = n_components, init, max_iter

    def fit(self, X: Any) -> Self:
        counts, (W, H) = to_dense(X), map(to_dense, self.init)
        for _ in range(self.max_iter):
            W = W * (_compute_ratios(counts, W @ H) @ H.T) / H.sum(axis=1)
            H = H * (W.T @ _compute_ratios(counts, W @ H)) / W.sum(axis=0)[:, None]
        W, H = W * H.sum(axis=1), H / H.sum(axis=1, keepdims=True)
        order = np.argsort(-W.sum(axis=0), kind="stable")
        self.mixtures_, self.components_ = W[:, order], H[order]
        self.loss_ = kl_div(counts, W @ H).sum()
        return self

    def transform(self, X: Any) -> Float64Array:
        counts, H = to_dense(X), self.components_
        W = np.ones((len(counts), len(H)))
        for _ in range(1000):
            W = W * (_compute_ratios(counts, W @ H) @ H.T)
        return W
