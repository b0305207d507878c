"""Fuzzy ART and simplified Fuzzy ARTMAP, on complement-coded rows with values from 0 to 1."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzytext.reference.similarity import to_dense

type Vector = NDArray[np.float64]


def apply_complement_coding(X: Any) -> Vector:
    return np.hstack([to_dense(X), 1 - to_dense(X)])


class FuzzyARTMAP:
    """One network. `epsilon` is in units of box size, so it is M times the paper's."""

    def __init__(
        self,
        vigilance: float = 0.0,
        choice: str = "weber",
        alpha: float = 0.001,
        anchored: bool = False,
        learning_rate: float = 1.0,
        match_tracking: str = "+",
        epsilon: float = 0.0,
        n_epochs: int = 1,
    ) -> None:
        self.vigilance, self.choice, self.alpha, self.anchored = vigilance, choice, alpha, anchored
        self.beta, self.n_epochs = learning_rate, n_epochs
        self.epsilon = max(epsilon, 1e-9) if match_tracking == "+" else -epsilon

    def compute_activation(self, row: Vector, w: Vector) -> float:
        overlap, M = np.minimum(row, w).sum(), len(row) / 2
        if self.choice == "weber":
            return float(overlap / (self.alpha + w.sum()))
        # |I ^ w| + (1 - alpha)(M - |w|), grouped so that ties stay exact.
        return float(overlap + (M - w.sum()) - self.alpha * (M - w.sum()))

    def train_row(self, row: Vector, label: Any) -> int:
        M = len(row) // 2
        uncommitted = np.repeat([0.0, 1.0], M) if self.anchored else np.ones(2 * M)
        T = [self.compute_activation(row, w) for w in self.weights_]
        new_weights = np.minimum(row, uncommitted)
        min_match = self.vigilance * M
        for j in sorted(range(len(T)), key=lambda j: -T[j]):
            w = self.weights_[j]
            match = np.minimum(row, w).sum()
            if T[j] < self.compute_activation(row, uncommitted):
                break
            if match < min(min_match, new_weights.sum()):
                continue
            if self.category_labels_[j] == label:
                self.weights_[j] = self.beta * np.minimum(row, w) + (1 - self.beta) * w
                return j
            if np.array_equal(w, new_weights) and self.epsilon > 0:
                return -1
            min_match = match + self.epsilon
        self.weights_.append(new_weights)
        self.category_labels_.append(label)
        return len(T)

    def fit(self, X: Any, y: ArrayLike) -> Self:
        self.weights_: list[Vector] = []
        self.category_labels_: list[Any] = []
        pairs = list(zip(apply_complement_coding(X), np.asarray(y), strict=True))
        for _ in range(self.n_epochs):
            self.labels_ = np.array([self.train_row(row, label) for row, label in pairs])
        return self

    def find_winners(self, X: Any) -> NDArray[np.intp]:
        T = [
            [self.compute_activation(row, w) for w in self.weights_]
            for row in apply_complement_coding(X)
        ]
        return np.array([np.argmax(row) for row in T])

    def predict(self, X: Any) -> NDArray[Any]:
        return np.array(self.category_labels_)[self.find_winners(X)]


class FuzzyART(FuzzyARTMAP):
    """With one label for everything, match tracking never starts."""

    def fit(self, X: Any, y: object = None) -> Self:
        return super().fit(X, np.zeros(len(to_dense(X))))

    def predict(self, X: Any) -> NDArray[Any]:
        return self.find_winners(X)
