"""The registry of criteria, and a uniform way to call them."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import Matrix
from fuzzytext.selection import supervised, unsupervised

type Criterion = Callable[..., NDArray[Any]]

SUPERVISED: frozendict[str, Criterion] = frozendict(
    {
        "chi_square": supervised.chi_square,
        "information_gain": supervised.information_gain,
        "profile_rank": supervised.profile_rank,
    }
)
CRITERIA: frozendict[str, Criterion] = frozendict(
    {
        "document_frequency": unsupervised.document_frequency,
        "term_contribution": unsupervised.term_contribution,
        "term_strength": unsupervised.term_strength,
        "entropy_rank": unsupervised.entropy_rank,
        **SUPERVISED,
    }
)


def score_terms(
    criterion: Criterion, X: Matrix, y: Any, options: dict[str, Any] | None, **run_options: Any
) -> NDArray[Any]:
    """Call `criterion`, passing `y` and each of `run_options` only if it accepts them."""
    signature = inspect.signature(criterion)
    data = (X, y) if "y" in signature.parameters else (X,)
    if not isinstance(options, dict | None):
        raise ValueError(f"criterion_params must be a dict or None; got {options!r}")
    arguments = {name: value for name, value in run_options.items() if name in signature.parameters}
    arguments |= options or {}
    try:
        signature.bind(*data, **arguments)
    except TypeError as error:
        raise ValueError(f"the criterion {error}; check criterion_params") from None
    scores = np.asarray(criterion(*data, **arguments), np.float64)
    if scores.shape != X.shape[1:] or np.isnan(scores).any():
        raise ValueError(
            f"the criterion must return {X.shape[1]} scores, one per term and none NaN; "
            f"got shape {scores.shape} with {np.isnan(scores).sum()} NaN"
        )
    return scores
