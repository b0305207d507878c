"""A conditional logit model, which weights several sources of class scores on held-out texts."""

import numpy as np

from fuzzytext._arrays.types import Float64Array, FloatArray
from fuzzytext.text_classifier.calibration import HeldOutLabels, compute_softmax
from fuzzytext.text_classifier.logistic import minimize_convex_loss
from fuzzytext.text_classifier.training_set import TrainingSet
from fuzzytext.text_classifier.tuning import IMBALANCE, Prior


def fit_source_weights(
    sources: list[FloatArray], priors: list[Prior], labels: HeldOutLabels, data: TrainingSet
) -> Float64Array:
    """Return the weights under which the softmax of the summed `sources` best predicts `labels`.

    Each source broadcasts to (n_held_out, n_classes). Each class counts as if it had at least
    `IMBALANCE.min_class_fraction` of the mean class weight.
    """
    means, spreads = np.array(priors, np.float64).T
    if not len(labels.rows):
        return np.asarray(means)
    stacked = np.stack(np.broadcast_arrays(*sources))[:, labels.rows, : data.class_count]
    true_sources = stacked[:, np.arange(len(labels.rows)), labels.classes]
    weights = np.exp(_compute_rarities(data.compute_class_weights()))[labels.classes]
    if labels.weights is not None:
        weights *= labels.weights
    weights /= weights.mean()

    def compute_derivatives(coefficients: Float64Array) -> tuple[Float64Array, Float64Array]:
        probabilities = compute_softmax(np.einsum("k,kic->ic", coefficients, stacked))
        weighted = stacked * probabilities
        expected = weighted.sum(axis=2)
        moments = np.einsum("kic,lic->kli", weighted, stacked) - expected[:, None] * expected
        return (
            np.einsum("ki,i->k", expected - true_sources, weights),
            np.einsum("kli,i->kl", moments, weights),
        )

    return minimize_convex_loss(compute_derivatives, means, spreads**-2)


def list_bias_sources(data: TrainingSet) -> tuple[list[FloatArray], list[Prior]]:
    """Return the per-class sources that correct for rare classes and for sample weights.

    Both lists are empty for unweighted classes of comparable sizes.
    """
    if data.is_multilabel:
        return [], []
    class_weights, sizes = data.compute_class_weights(), data.example_labels.count_column_entries()
    log_mean_weights = np.log(np.where(sizes > 0, class_weights / np.maximum(sizes, 1), 1))
    candidates = [
        (_compute_rarities(sizes.astype(np.float64)), IMBALANCE.rarity_prior),
        (log_mean_weights, IMBALANCE.class_weight_prior),
    ]
    padding = (0, data.labels.n_columns - data.class_count)
    used = [(np.pad(source, padding), prior) for source, prior in candidates if source.any()]
    return [source for source, _ in used], [prior for _, prior in used]


def _compute_rarities(class_sizes: FloatArray) -> Float64Array:
    """Return the log of the factor by which each class is below the minimum size, or 0."""
    min_size = IMBALANCE.min_class_fraction * class_sizes.mean()
    sizes = np.where(class_sizes > 0, class_sizes, min_size)
    return np.asarray(np.log(np.maximum(min_size / sizes, 1)))
