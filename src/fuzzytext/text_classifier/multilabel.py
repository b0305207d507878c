"""Probabilities, thresholds and decisions for multilabel classification."""

from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import special

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.types import Float64Array, FloatArray
from fuzzytext._base.calibration import make_decisions
from fuzzytext._base.results import Decisions
from fuzzytext._base.scores import compute_f1
from fuzzytext._io.records import register_record
from fuzzytext.text_classifier.logistic import minimize_convex_loss
from fuzzytext.text_classifier.tuning import MULTILABEL


@register_record
class MultilabelModel(NamedTuple):
    """One logistic model shared by all classes, so that rare classes benefit from common ones."""

    # Of a constant, the score, its gap to the text's best score, and the class's rarity.
    coefficients: Float64Array
    rarities: Float64Array
    thresholds: Float64Array
    requires_label: bool  # if set, a text below every threshold gets its most probable class

    def compute_probabilities(self, scores: FloatArray) -> Float64Array:
        intercept, score_slope, gap_slope, rarity_slope = self.coefficients
        best_scores = scores.max(axis=1, keepdims=True).astype(np.float64)
        logits = (
            (score_slope + gap_slope) * scores
            - gap_slope * best_scores
            + (intercept + rarity_slope * self.rarities)
        )
        return special.expit(logits)  # type: ignore[no-any-return]

    def select_labels(self, probabilities: FloatArray) -> NDArray[np.bool_]:
        is_selected = probabilities >= self.thresholds
        if self.requires_label:
            best_classes = probabilities.argmax(axis=1)
            is_selected[np.arange(len(is_selected)), best_classes] |= ~is_selected.any(axis=1)
        return is_selected

    def decide(
        self,
        classes: NDArray[Any],
        probabilities: FloatArray,
        is_out_of_scope: NDArray[np.bool_],
        min_confidence: float,
    ) -> Decisions:
        """Return each text's labels by descending probability; their mean is the confidence."""
        is_selected = (
            self.select_labels(probabilities)
            & (probabilities >= min_confidence)
            & ~is_out_of_scope[:, None]
        )
        rows, columns = np.nonzero(is_selected)
        names = classes[columns[np.lexsort((-probabilities[is_selected], rows))]].tolist()
        label_counts = is_selected.sum(axis=1)
        bounds = pairwise([0, *label_counts.cumsum()])
        labels = np.fromiter(
            (names[start:stop] for start, stop in bounds), object, len(label_counts)
        )
        confidence = np.where(is_selected, probabilities, 0).sum(axis=1) / np.maximum(
            label_counts, 1
        )
        runner_up = np.where(is_selected, 0, probabilities).max(axis=1)
        return make_decisions(labels, confidence, runner_up, label_counts == 0)


def fit_multilabel_model(
    scores: FloatArray, test_indices: NDArray[np.int64], labels: CsrMatrix
) -> tuple[MultilabelModel, float, float]:
    """Fit to the held-out `scores` of `test_indices`. Return the model, micro-F1 and macro-F1."""
    n_texts, n_classes = scores.shape
    rarities = MULTILABEL.rarity_midpoint / (
        MULTILABEL.rarity_midpoint + labels.count_column_entries()
    )
    requires_label = bool(np.mean(np.diff(labels.offsets) > 0) >= MULTILABEL.min_labelled_fraction)
    y_true = labels.to_csr()[test_indices]
    n_candidates = min(MULTILABEL.candidate_count, n_classes)
    candidates = np.argpartition(-scores, n_candidates - 1, axis=1)[:, :n_candidates]
    is_true = np.isin(
        np.arange(n_texts)[:, None] * n_classes + candidates,
        np.repeat(np.arange(n_texts), np.diff(y_true.indptr)) * n_classes + y_true.indices,
    )
    candidate_scores = np.take_along_axis(scores, candidates, axis=1).astype(np.float64)
    coefficients, probabilities = _fit_probabilities(
        candidate_scores, rarities[candidates], is_true
    )
    support = np.bincount(y_true.indices, minlength=n_classes)
    thresholds, micro_f1, macro_f1 = _search_thresholds(
        probabilities, candidates, is_true, support, rarities, requires_label
    )
    return MultilabelModel(coefficients, rarities, thresholds, requires_label), micro_f1, macro_f1


def _fit_probabilities(
    scores: Float64Array, rarities: Float64Array, is_true: NDArray[np.bool_]
) -> tuple[Float64Array, Float64Array]:
    """Return the coefficients and fitted probabilities. Arguments are (n_texts, n_candidates)."""
    gaps = scores - scores.max(axis=1, keepdims=True)
    features = np.stack([np.ones(scores.shape), scores, gaps, rarities])
    coefficients = _fit_logistic(features.reshape(4, -1), is_true.ravel())
    if coefficients[1] < 0:
        # A negative slope on the score is sampling noise, so refit without that feature.
        features[1] = 0
        coefficients = _fit_logistic(features.reshape(4, -1), is_true.ravel())
    return coefficients, special.expit(np.einsum("k,kij->ij", coefficients, features))


def _search_thresholds(
    probabilities: Float64Array,
    candidates: NDArray[np.intp],
    is_true: NDArray[np.bool_],
    support: NDArray[np.intp],
    rarities: Float64Array,
    requires_label: bool,
) -> tuple[Float64Array, float, float]:
    """Grid-search class thresholds that are linear in rarity. Return the best and its F1 scores."""
    is_best = probabilities == probabilities.max(axis=1, keepdims=True)
    trials = []
    for common, rare in product(MULTILABEL.common_thresholds, MULTILABEL.rare_thresholds):
        thresholds = common + (rare - common) * rarities
        is_selected = probabilities >= thresholds[candidates]
        is_selected |= is_best & ~is_selected.any(axis=1, keepdims=True) & requires_label
        true_positives = np.bincount(candidates[is_selected & is_true], minlength=len(support))
        predicted_counts = np.bincount(candidates[is_selected], minlength=len(support))
        micro_f1 = float(compute_f1(true_positives.sum(), predicted_counts.sum(), support.sum()))
        macro_f1 = compute_macro_f1(true_positives, predicted_counts, support)
        objective = MULTILABEL.micro_f1_weight * micro_f1 + macro_f1
        trials.append((objective, thresholds, micro_f1, macro_f1))
    return max(trials, key=lambda trial: trial[0])[1:]


def compute_macro_f1(
    true_positives: NDArray[np.intp], predicted_counts: NDArray[np.intp], support: NDArray[np.intp]
) -> float:
    """Return the mean F1 score of the classes whose `support` is positive."""
    class_f1 = compute_f1(true_positives, predicted_counts, support)[support > 0]
    return float(class_f1.sum() / max(len(class_f1), 1))


def _fit_logistic(features: Float64Array, is_true: NDArray[np.bool_]) -> Float64Array:
    """Fit logistic regression, with a Gaussian prior that favours classes near the best score."""
    gaps, gap_scale = features[2], 1.0
    if gaps.any():
        gap_scale = max(float(np.sqrt(np.square(gaps).sum() / np.count_nonzero(gaps))), 1e-6)
    prior_mean = np.array([1, 0, MULTILABEL.prior_gap_slope / gap_scale, 0])
    regularization = np.array([1, gap_scale**2, gap_scale**2, 1])

    def compute_derivatives(coefficients: Float64Array) -> tuple[Float64Array, Float64Array]:
        probabilities = special.expit(np.einsum("k,ki->i", coefficients, features))
        gradient = np.einsum("ki,i->k", features, probabilities - is_true)
        hessian = np.einsum("ki,li->kl", features * (probabilities * (1 - probabilities)), features)
        return gradient, hessian

    return minimize_convex_loss(compute_derivatives, prior_mean, regularization)
