"""Calibration of class scores into probabilities, and of probabilities into decisions."""

from collections.abc import Iterator
from math import exp
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.types import Float32Array, FloatArray
from fuzzytext._base.results import Decisions
from fuzzytext._io.records import register_record
from fuzzytext._native import _core
from fuzzytext._runtime.context import make_context
lazy from fuzzytext._arrays.points import Panel  # Loads SciPy, which language prediction avoids.

# The status is "between" if the runner-up has at least this fraction of the top probability.
BETWEEN_RATIO = 0.5
STATUSES = np.array(["clear", "between", "none"], object)

# The weight, in rows, of the prior on held-out accuracy.
_PRIOR_ROW_COUNT = 10
# Classes ranked below this have negligible probability, and would only slow the fit.
_MAX_FITTED_CLASSES = 32
_LOG_SCALE_BOUNDS = (-20.0, 20.0)
_BISECTION_STEPS = 14
_SCORES_PER_BLOCK = 1 << 22


@register_record
class Temperature(NamedTuple):
    """Probabilities are the softmax of `scale * magnitude**exponent * scores`.

    `magnitude` is a positive measure of the scale of each row's scores. The fraction `smoothing`
    of the probability is then spread uniformly over the classes.
    """

    scale: float
    exponent: float
    smoothing: float = 0.0

    def compute_probabilities(
        self, scores: FloatArray, magnitudes: NDArray[Any]
    ) -> NDArray[np.float64]:
        return _core.compute_softmax(scores, magnitudes, *self)


def fit_temperature(
    scores: FloatArray,
    magnitudes: NDArray[Any],
    y_true: NDArray[np.int32],
    exponents: tuple[float, ...],
    *,
    weights: Float32Array | None = None,
    max_classes: int = _MAX_FITTED_CLASSES,
) -> Temperature:
    """Fit a `Temperature` whose mean confidence on held-out rows equals their accuracy.

    Of `exponents`, the one with the lowest Brier score is chosen. `weights` are the rows' sample
    weights. Only each row's `max_classes` highest scores are used.
    """
    is_correct = scores.argmax(axis=1) == y_true
    weights = np.ones(len(scores), np.float32) if weights is None else weights / weights.mean()
    accuracy = _estimate_accuracy(is_correct * weights, scores.shape[1])
    top_scores = np.sort(scores, axis=1)[:, -max_classes:].astype(np.float64).T
    candidates = []
    for exponent in exponents:
        row_factors = np.maximum(magnitudes, 1e-12, dtype=np.float64) ** exponent
        margins = Panel.from_array(np.maximum((top_scores - top_scores[-1]) * row_factors, -1e20))
        scale, confidence = _bisect_scale(margins, accuracy, weights)
        brier_score = (np.square(confidence - is_correct) * weights).sum(dtype=np.float64)
        candidates.append((brier_score, Temperature(scale, exponent)))
    return min(candidates)[1]


def _estimate_accuracy(is_correct: Float32Array, class_count: int) -> float:
    """Return the accuracy, shrunk towards the midpoint of chance and 1, and kept above chance."""
    chance = 1 / class_count
    correct_count = is_correct.sum(dtype=np.float64) + _PRIOR_ROW_COUNT * (1 + chance) / 2
    return max(chance * 1.02, float(correct_count / (len(is_correct) + _PRIOR_ROW_COUNT)))


def _bisect_scale(
    margins: Panel, accuracy: float, weights: Float32Array
) -> tuple[float, Float32Array]:
    """Return the scale at which the mean confidence is `accuracy`, and the rows' confidences.

    `margins` has a column for each row: its scores minus its top score. The fixed steps of this
    bisection define the fitted scale, so `scipy.optimize` would change every probability slightly.
    """
    context = make_context(1)
    low, high = _LOG_SCALE_BOUNDS
    for _ in range(_BISECTION_STEPS):
        log_scale = (low + high) / 2
        confidence = _core.compute_top_probabilities(margins, exp(log_scale), context)[
            : margins.width
        ]
        is_underconfident = (confidence * weights).sum(dtype=np.float64) < accuracy * margins.width
        low, high = (log_scale, high) if is_underconfident else (low, log_scale)
    return exp(log_scale), confidence


def make_decisions(
    labels: NDArray[Any],
    confidence: FloatArray,
    runner_up: FloatArray,
    is_rejected: NDArray[np.bool_],
    rejected_label: object = None,
) -> Decisions:
    """Return decisions from each row's top label and its two highest probabilities."""
    label = labels.astype(object)
    label[is_rejected] = rejected_label
    status = STATUSES[np.where(is_rejected, 2, runner_up >= BETWEEN_RATIO * confidence)]
    return Decisions(label, confidence.astype(np.float64), status)


def make_class_decisions(
    classes: NDArray[Any],
    probabilities: FloatArray,
    is_out_of_scope: NDArray[np.bool_],
    min_confidence: float = 0,
) -> Decisions:
    """Return decisions from class probabilities. An out-of-scope row has confidence 0."""
    top_indices, confidence, runner_up = _core.find_top_two(probabilities)
    confidence[is_out_of_scope] = 0
    is_rejected = (
        is_out_of_scope | (confidence < min_confidence) if min_confidence else is_out_of_scope
    )
    return make_decisions(classes[top_indices], confidence, runner_up, is_rejected)


def concatenate_blocks(blocks: list[NDArray[Any]]) -> NDArray[Any]:
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def concatenate_decisions(blocks: list[Decisions]) -> Decisions:
    return (
        blocks[0]
        if len(blocks) == 1
        else Decisions(*map(np.concatenate, zip(*blocks, strict=True)))
    )


def iter_row_blocks(n_rows: int, n_classes: int) -> Iterator[slice]:
    """Return at least one slice of rows, sized to bound the memory of each block's scores."""
    block_size = max(64, _SCORES_PER_BLOCK // n_classes)
    return (
        slice(start, min(start + block_size, n_rows))
        for start in range(0, max(n_rows, 1), block_size)
    )
