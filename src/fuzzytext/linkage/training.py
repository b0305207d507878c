"""Learning feature weights from pairs that are labelled, by the user or by the model itself."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import expit

from fuzzytext._arrays.linalg import limit_blas_threads
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.linkage.features import IS_PENALTY, SIMILARITY, center_features
from fuzzytext.linkage.index import ChoiceIndex, Records
from fuzzytext.linkage.labels import LabeledPairs

# The L2 penalty on the distance from the prior weights.
REGULARIZATION = 3.0
NEWTON_STEP_COUNT = 8
# A field whose mean similarity in matches is below this, such as a row id, is ignored.
MIN_MATCH_SIMILARITY = 0.2
# That mean is smoothed by this many pseudo-matches with a similarity of 1.
PRIOR_MATCH_COUNT = 10
MAX_TRAINING_RECORDS = 2500
LABELED_SAMPLE_WEIGHT = 3.0


class TrainingSet(NamedTuple):
    features: Float32Array  # (pairs, fields, features)
    targets: Float64Array  # the probability of a match
    sample_weight: Float64Array


class TrainedWeights(NamedTuple):
    """The log-odds of a match are `slope * (score - boundary)`."""

    weights: Float64Array
    slope: float
    boundary: float


def sample_records(record_count: int) -> NDArray[np.int64]:
    """Return the evenly spaced indices of the records to train on."""
    sample_size = min(record_count, MAX_TRAINING_RECORDS)
    return np.arange(sample_size) * record_count // max(sample_size, 1)


def make_labeled_set(
    index: ChoiceIndex, queries: Records, labels: LabeledPairs, context: ExecutionContext
) -> TrainingSet:
    features = index.compute_features(queries, labels.pairs, context)
    sample_weight = np.full(len(features), LABELED_SAMPLE_WEIGHT)
    return TrainingSet(features, labels.is_match.astype(np.float64), sample_weight)


def _sum_agreement_weights(weights: Float64Array) -> float:
    """Return the sum that sets the scale of the scores. Penalties do not raise the top of it."""
    return float(weights[:, ~IS_PENALTY].sum())


def _drop_disagreeing_fields(prior: Float64Array, match_features: Float32Array) -> Float64Array:
    """Move the weight of fields that differ even between matches to the other fields."""
    similarities = match_features[:, :, SIMILARITY]
    means = (np.nansum(similarities, axis=0, dtype=np.float64) + PRIOR_MATCH_COUNT) / (
        np.isfinite(similarities).sum(axis=0) + PRIOR_MATCH_COUNT
    )
    weights: Float64Array = prior * (means >= min(MIN_MATCH_SIMILARITY, means.max()))[:, None]
    return weights * (_sum_agreement_weights(prior) / _sum_agreement_weights(weights))


def _fit_logistic_regression(
    X: Float32Array, examples: TrainingSet, prior: Float64Array
) -> Float64Array:
    """Return coefficients that are shrunk towards `prior`, and non-negative except for the last.

    The last column of `X` is the intercept. scikit-learn's regression offers neither the prior nor
    the bounds.
    """
    penalties = np.append(np.full(len(prior) - 1, REGULARIZATION), 0.1)
    minimums = np.append(np.zeros(len(prior) - 1), -np.inf)
    coefficients = prior.copy()
    for _ in range(NEWTON_STEP_COUNT):
        probabilities = expit(X @ coefficients.astype(np.float32))
        residuals = examples.sample_weight * (probabilities - examples.targets)
        gradient = residuals.astype(np.float32) @ X + penalties * (coefficients - prior)
        is_free = (coefficients > minimums) | (gradient < 0)
        curvatures = examples.sample_weight * probabilities * (1 - probabilities)
        scaled = X * np.sqrt(curvatures, dtype=np.float32)[:, None]
        hessian = (scaled.T @ scaled + np.diag(penalties))[np.ix_(is_free, is_free)]
        step = np.linalg.solve(hessian, gradient[is_free])
        coefficients[is_free] -= step / max(1, np.abs(step).max() / 3)
        coefficients = np.maximum(coefficients, minimums)
        if np.abs(step).max() < 0.05:
            break
    return coefficients


def train_weights(example_sets: list[TrainingSet], prior: Float64Array) -> TrainedWeights | None:
    """Return weights on the scale of `prior`, or None if no example is a match."""
    examples = TrainingSet(*map(np.concatenate, zip(*example_sets, strict=True)))
    if not (is_match := examples.targets >= 0.5).any():
        return None
    prior = _drop_disagreeing_fields(prior, examples.features[is_match])
    is_used = prior > 0
    X = np.ones((len(is_match), is_used.sum() + 1), np.float32)
    X[:, :-1] = center_features(examples.features[:, is_used])
    with limit_blas_threads():
        coefficients = _fit_logistic_regression(X, examples, np.append(prior[is_used], -1.0))
    weights = np.zeros_like(prior)
    weights[is_used] = coefficients[:-1] + 1e-6 * prior[is_used]
    slope = _sum_agreement_weights(weights) / _sum_agreement_weights(prior)
    return TrainedWeights(weights / slope, slope, -coefficients[-1] / slope)
