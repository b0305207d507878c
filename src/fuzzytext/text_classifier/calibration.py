"""Calibration of a method's probabilities and out-of-scope threshold on held-out texts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.types import Float32Array, Float64Array, FloatArray
from fuzzytext._base.calibration import Temperature, fit_temperature
from fuzzytext.text_classifier.novelty_detection import REJECTION_FACTOR, AnyNoveltyModel
from fuzzytext.text_classifier.protocols import TextScores
from fuzzytext.text_classifier.tuning import CALIBRATION


class HeldOutLabels(NamedTuple):
    """The labels of the held-out texts. A multilabel text has an entry for each of its labels."""

    rows: NDArray[np.int64]  # indices into the held-out scores
    classes: NDArray[np.int32]
    weights: Float32Array | None


def calibrate_temperature(
    held_out: TextScores, labels: HeldOutLabels, class_count: int, prior_scale: float | None
) -> Temperature:
    """Fit the temperature, and shrink its scale towards `prior_scale` if the method has one."""
    scale, exponent = (
        (prior_scale, 0.0)
        if prior_scale
        else (CALIBRATION.default_scale, CALIBRATION.default_exponent)
    )
    is_usable = held_out.similarities[labels.rows] > 0
    if len(rows := labels.rows[is_usable]):
        scale, exponent, _ = fit_temperature(
            held_out.scores[rows, :class_count],
            held_out.magnitudes[rows],
            labels.classes[is_usable],
            CALIBRATION.candidate_exponents if np.ptp(held_out.magnitudes) else (0,),
            weights=None if labels.weights is None else labels.weights[is_usable],
            max_classes=CALIBRATION.max_fitted_classes,
        )
        if prior_scale:
            weight = CALIBRATION.prior_scale_weight
            scale *= (prior_scale / scale) ** (weight / (weight + len(rows)))
    # Smooth by 1 / test_count, the smallest measurable error rate.
    return Temperature(float(scale), exponent, 1 / max(len(held_out.scores), class_count))


def compute_logits(result: TextScores, temperature: Temperature) -> Float32Array:
    """Return the scores in units of log odds."""
    row_scales = temperature.scale * np.maximum(result.magnitudes, 1e-12) ** temperature.exponent
    return np.asarray(result.scores * row_scales[:, None], np.float32)


def compute_softmax(logits: FloatArray) -> Float64Array:
    """Return each row's softmax. Importing `scipy.special` would take longer than a small `fit`."""
    return Temperature(1.0, 0.0, 0.0).compute_probabilities(logits, np.ones(len(logits)))


def compute_inlier_scores(
    result: TextScores, model: AnyNoveltyModel | None, temperature: Temperature, class_count: int
) -> FloatArray:
    """Return the scores that `min_similarity` applies to; without `model`, the similarities.

    If the scores have a column for out-of-scope examples, a text's result is multiplied by 1 minus
    the odds of that column against its best class.
    """
    scores = result.similarities
    if model:
        scores = model.compute_inlier_scores(result.novelty_features) * (scores > 0)
    if result.scores.shape[1] == class_count:
        return scores
    logits = compute_logits(result, temperature)
    log_odds = np.minimum(logits[:, -1] - logits[:, :-1].max(axis=1), 0)
    return np.asarray(scores * np.maximum(-np.expm1(log_odds), REJECTION_FACTOR))


def fit_min_similarity(inlier_scores: FloatArray, max_threshold: float) -> float:
    """Return a threshold that most of the held-out `inlier_scores` reach."""
    passing_scores = inlier_scores[inlier_scores > REJECTION_FACTOR]
    if not (text_count := len(passing_scores)):
        return CALIBRATION.min_threshold
    quantile = CALIBRATION.rejected_fraction - CALIBRATION.quantile_margin / text_count**0.5
    remaining = quantile - (1 - text_count / len(inlier_scores))
    quantile = max(0, remaining, CALIBRATION.min_quantile_factor * quantile)
    threshold = np.quantile(passing_scores, quantile)
    threshold *= min(1, text_count / CALIBRATION.full_threshold_count)
    return float(np.clip(threshold, CALIBRATION.min_threshold, max_threshold))
