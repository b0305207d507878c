"""Learning vector quantisation and fuzzy nearest neighbours."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzytext.reference.similarity import cosine_similarity, normalize_rows, to_dense


class LVQ:
    """Trains without shuffling. `start` is (prototypes, labels), and replaces the class means."""

    def __init__(
        self,
        rule: str = "2.1",
        metric: str = "cosine",
        learning_rate: float = 0.01,
        window: float = 0.02,
        n_epochs: int = 10,
    ) -> None:
        self.rule, self.metric, self.learning_rate = rule, metric, learning_rate
        self.window, self.n_epochs = window, n_epochs

    def transform_rows(self, X: Any) -> NDArray[np.float64]:
        return normalize_rows(X) if self.metric == "cosine" else to_dense(X)

    def compute_distances(self, x: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.array([np.linalg.norm(x - w) for w in self.transform_rows(self.prototypes_)])

    def fit(self, X: Any, y: ArrayLike, start: tuple[Any, ArrayLike] | None = None) -> Self:
        rows, labels = self.transform_rows(X), np.asarray(y)
        classes = np.unique(labels)
        start = start or ([rows[labels == c].mean(axis=0) for c in classes], classes)
        self.prototypes_: NDArray[np.float64] = to_dense(start[0])
        self.prototype_labels_ = np.asarray(start[1])
        n_steps = self.n_epochs * len(rows)
        for step in range(n_steps):
            x, label = rows[step % len(rows)], labels[step % len(rows)]
            if self.metric == "cosine" and not x.any():
                continue
            d = self.compute_distances(x)
            nearest = np.argsort(d, kind="stable")[: 1 if self.rule == "1" else 2]
            is_correct = self.prototype_labels_[nearest] == label
            if self.rule == "2.1":
                in_window = d[nearest[0]] / d[nearest[1]] > (1 - self.window) / (1 + self.window)
                if is_correct.sum() != 1 or not in_window:
                    continue
            eta = self.learning_rate * (1 - step / n_steps)
            for j, correct in zip(nearest, is_correct, strict=True):
                self.prototypes_[j] += (eta if correct else -eta) * (x - self.prototypes_[j])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return self.prototype_labels_[
            [self.compute_distances(x).argmin() for x in self.transform_rows(X)]
        ]


class FuzzyKNeighbors:
    def __init__(
        self, n_neighbors: int = 15, m: float = 1.2, membership_neighbors: int = 0
    ) -> None:
        self.k, self.m, self.K = n_neighbors, m, membership_neighbors

    @staticmethod
    def find_neighbors(cosines: NDArray[Any], k: int) -> list[int]:
        order = np.argsort(-cosines.astype(np.float32), kind="stable")
        return [j for j in order[:k] if cosines[j] > 0]

    def fit(self, X: Any, y: ArrayLike) -> Self:
        self.examples_, self.classes_ = to_dense(X), np.unique(y)
        crisp = np.equal.outer(np.asarray(y), self.classes_).astype(float)
        self.memberships_ = crisp.copy()
        for i, cosines in enumerate(cosine_similarity(X, X)):
            cosines[i] = -1
            if neighbors := self.find_neighbors(cosines, self.K):
                self.memberships_[i] = 0.51 * crisp[i] + 0.49 * crisp[neighbors].mean(axis=0)
        self.prior_ = crisp.mean(axis=0)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        probabilities = []
        for cosines in cosine_similarity(X, self.examples_):
            neighbors = self.find_neighbors(cosines, self.k)
            d = np.sqrt(np.maximum(2 - 2 * cosines[neighbors], 0))
            w = (d <= 1e-3) * 1.0 if (d <= 1e-3).any() else d ** (-2 / (self.m - 1))
            probabilities.append(
                w @ self.memberships_[neighbors] / w.sum() if neighbors else self.prior_
            )
        return np.array(probabilities)

    def predict(self, X: Any) -> NDArray[Any]:
        return np.array([self.classes_[row.argmax()] for row in self.predict_proba(X)])
