"""Classification scores computed from counts."""

import numpy as np
from numpy.typing import ArrayLike

from fuzzytext._arrays.types import Float64Array


def compute_f1(
    true_positives: ArrayLike, predicted_count: ArrayLike, support: ArrayLike
) -> Float64Array:
    """Return the elementwise F1 score, which is 0 where `predicted_count + support` is 0."""
    denominator = np.maximum(np.add(predicted_count, support), 1)
    f1: Float64Array = 2 * np.asarray(true_positives) / denominator
    return f1
