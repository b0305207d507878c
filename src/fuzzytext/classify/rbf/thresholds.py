"""Per-class decision thresholds, tuned on the outputs for held-out rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.types import Float64Array
from fuzzytext._base.scores import compute_f1

BIN_COUNT = 100
# The penalty, in F1, on the squared distance from the global threshold, for a class with one row.
REGULARIZATION = 2.0


class OutputHistogram:
    """Counts each class's outputs in equal bins over [0, 1]: for all rows, and for its own rows."""

    def __init__(self, n_classes: int) -> None:
        self.counts = np.zeros((n_classes, BIN_COUNT), np.int64)
        self.positive_counts = np.zeros_like(self.counts)

    def add_outputs(self, outputs: NDArray[Any], targets: Any) -> None:
        bins = np.clip(outputs * BIN_COUNT, 0, BIN_COUNT - 1).astype(np.intp)
        bins += BIN_COUNT * np.arange(len(self.counts))
        np.add.at(self.counts.reshape(-1), bins.ravel(), 1)
        np.add.at(self.positive_counts.reshape(-1), bins[targets.tocoo().coords], 1)

    def choose_thresholds(self) -> Float64Array:
        """Maximize each class's F1, regularized towards the threshold with the best micro-F1.

        The regularization is stronger for rarer classes.
        """
        candidates = np.arange(1, BIN_COUNT) / BIN_COUNT
        support = self.positive_counts.sum(axis=1, keepdims=True)
        predicted, true_positives = (
            _count_outputs_above(self.counts),
            _count_outputs_above(self.positive_counts),
        )
        micro_f1 = compute_f1(true_positives.sum(axis=0), predicted.sum(axis=0), support.sum())
        global_threshold = np.median(candidates[micro_f1 == micro_f1.max()])
        class_f1 = compute_f1(true_positives, predicted, support)
        penalties = REGULARIZATION * (candidates - global_threshold) ** 2
        scores = class_f1 - penalties / np.sqrt(np.maximum(support, 1))
        thresholds: Float64Array = candidates[scores.argmax(axis=1)]
        return thresholds


def _count_outputs_above(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return each class's total count above each inner bin edge."""
    return counts[:, ::-1].cumsum(axis=1)[:, -2::-1]
