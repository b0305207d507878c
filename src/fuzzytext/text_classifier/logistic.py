"""Newton's method for the small logistic models that are fitted on held-out texts."""

from collections.abc import Callable

import numpy as np

from fuzzytext._arrays.types import Float64Array

MAX_NEWTON_STEPS = 30
NEWTON_TOLERANCE = 1e-4


def minimize_convex_loss(
    compute_derivatives: Callable[[Float64Array], tuple[Float64Array, Float64Array]],
    prior_mean: Float64Array,
    regularization: Float64Array,
) -> Float64Array:
    """Minimize a loss, given its gradient and Hessian, plus a Gaussian prior's penalty.

    Each step is limited to length 1 in the prior's metric. No `scipy.optimize` solver takes these
    steps, so using one would change fitted probabilities.
    """
    coefficients = prior_mean.copy()
    for _ in range(MAX_NEWTON_STEPS):
        gradient, hessian = compute_derivatives(coefficients)
        gradient += regularization * (coefficients - prior_mean)
        step = np.linalg.solve(hessian + np.diag(regularization), gradient)
        step_length = np.sqrt(regularization @ step**2)
        coefficients -= step / max(1, step_length)
        if step_length < NEWTON_TOLERANCE:
            break
    return coefficients
