"""Recognizing the pairs whose agreement is too little to tell one record from all the others.

In a large table, some unrelated records share a birth date, or a surname and a city. They may be
the best pairs that it has, but they are not matches.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.types import Float32Array, FloatArray
from fuzzytext.linkage.features import SIMILARITY
from fuzzytext.linkage.fields import MAX_ENTROPY, Field, can_cross_check

# Two values differ up to the first similarity, and agree from the second on.
AGREEMENT_RANGE = (0.3, 0.8)
# Minus the log of the probability that a field differs between matches.
DISAGREEMENT_COST = 3.0
# A field without repeats has at least this much more entropy than the log of the record count.
UNIQUE_ENTROPY_MARGIN = 2.0
# A key field has this fraction of the highest entropy, and agrees from this similarity on.
KEY_ENTROPY_FRACTION, MIN_KEY_SIMILARITY = 0.75, 0.65
PRIOR_ITERATION_COUNT = 4
# The prior allows a query at least this many matches.
MIN_MATCH_RATE = 0.1
# The coincidences above the decision boundary may be this fraction of the queries plus this
# fraction of the other pairs.
QUERY_TOLERANCE, MATCH_TOLERANCE = 0.005, 0.03


def find_coincidences(
    features: Float32Array, fields: Sequence[Field], query_count: int, choice_count: int
) -> NDArray[np.bool_]:
    """Return whether each pair has odds of a match below 1, or agrees on none of its key fields.

    The odds assume independent fields, so they overrate a city, its state and its postcode. The
    keys rule those out.
    """
    if not can_cross_check(fields):
        return np.zeros(len(features), bool)
    similarities = features[:, : len(fields), SIMILARITY]
    entropies = np.array([field.entropy for field in fields])
    keys = similarities[:, entropies >= KEY_ENTROPY_FRACTION * entropies.max()]
    log_count = math.log(max(choice_count, 1))
    entropies[entropies >= MAX_ENTROPY] = max(MAX_ENTROPY, log_count + UNIQUE_ENTROPY_MARGIN)
    low, high = AGREEMENT_RANGE
    agreements = ((similarities - low) / (high - low)).clip(0, 1)
    # Fields change together, as in a move, so each further disagreement costs less.
    costs = DISAGREEMENT_COST * np.sqrt(np.nansum(1 - agreements, axis=1))
    evidence = np.nansum(agreements * entropies, axis=1) - costs
    evidence[np.fmax.reduce(keys, axis=1) < MIN_KEY_SIMILARITY] = -np.inf
    # The prior odds are the matches of a query over the choices, which is a fixed point.
    min_evidence = log_count
    for _ in range(PRIOR_ITERATION_COUNT):
        match_rate = np.count_nonzero(evidence >= min_evidence) / max(query_count, 1)
        min_evidence = log_count - math.log(match_rate + MIN_MATCH_RATE)
    is_coincidence: NDArray[np.bool_] = evidence < min_evidence
    return is_coincidence


def estimate_min_boundary(
    scores: FloatArray, is_coincidence: NDArray[np.bool_], query_count: int
) -> float:
    """Return a score above nearly all of the coincidences among the pairs of these queries."""
    tolerated_count = int(QUERY_TOLERANCE * query_count + MATCH_TOLERANCE * (~is_coincidence).sum())
    excess = np.sort(scores[is_coincidence])[::-1][tolerated_count:]
    return float(excess[0]) + 0.1 if len(excess) else -math.inf
