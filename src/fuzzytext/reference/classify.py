"""Rocchio, k-nearest neighbours and n-gram profile classifiers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzytext.reference.profiles import ngram_profile, out_of_place
from fuzzytext.reference.similarity import cosine_similarity, normalize_rows, to_dense


class Rocchio:
    def __init__(self, repulsion: float = 0.0) -> None:
        self.repulsion = repulsion

    def fit(self, X: Any, y: ArrayLike) -> Self:
        rows, labels = normalize_rows(X), np.asarray(y)
        self.classes_ = np.unique(labels)
        prototypes = np.array(
            [
                rows[labels == c].mean(axis=0) - self.repulsion * rows[labels != c].mean(axis=0)
                for c in self.classes_
            ]
        )
        self.prototypes_ = normalize_rows(prototypes if rows.min() < 0 else prototypes.clip(min=0))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return np.array(
            [self.classes_[row.argmax()] for row in cosine_similarity(X, self.prototypes_)]
        )


class KNeighbors:
    def __init__(self, n_neighbors: int = 30, weights: str = "squared") -> None:
        self.n_neighbors = n_neighbors
        self.power = ["uniform", "cosine", "squared"].index(weights)

    def fit(self, X: Any, y: ArrayLike) -> Self:
        self.examples_, self.labels_ = to_dense(X), np.asarray(y)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        predictions = []
        for cosines in cosine_similarity(X, self.examples_).astype(np.float32):
            votes: dict[Any, float] = {}
            for j in np.argsort(-cosines, kind="stable")[: self.n_neighbors]:
                weight = max(float(cosines[j]), 0) ** self.power
                votes[self.labels_[j]] = votes.get(self.labels_[j], 0) + weight
            # Classes were inserted nearest first, and max returns the first of tied items.
            predictions.append(max(votes, key=votes.__getitem__))
        return np.array(predictions)


class ProfileClassifier:
    """`profile_options` are keyword arguments of `ngram_profile`."""

    def __init__(self, profile_size: int = 400, **profile_options: Any) -> None:
        self.size, self.profile_options = profile_size, profile_options

    def fit(self, texts: Sequence[str], labels: Sequence[Any]) -> Self:
        self.classes_ = np.unique(labels)
        self.profiles_ = []
        for c in self.classes_:
            joined = " ".join(text for text, label in zip(texts, labels, strict=True) if label == c)
            self.profiles_.append(ngram_profile(joined, self.size, **self.profile_options))
        return self

    def distances(self, texts: Sequence[str]) -> NDArray[np.int64]:
        documents = [ngram_profile(text, self.size, **self.profile_options) for text in texts]
        return np.array(
            [[out_of_place(d, c, self.size) for c in self.profiles_] for d in documents]
        )

    def predict(self, texts: Sequence[str]) -> NDArray[Any]:
        return np.array([self.classes_[row.argmin()] for row in self.distances(texts)])
