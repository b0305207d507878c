"""Unsupervised labels for pairs of records with several fields (Fellegi and Sunter, 1969).

Candidate pairs fall into latent classes, within which the fields agree independently. With three
classes or more, near misses such as the members of one household get a class of their own.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext.linkage.features import SIMILARITY
from fuzzytext.linkage.fields import Field, can_cross_check

MIN_PAIR_COUNT = 300
# The similarities that separate the levels of agreement.
LEVEL_BOUNDS = (0.2, 0.45, 0.7, 0.999)
LEVEL_COUNT = len(LEVEL_BOUNDS) + 1
# EM finds a local optimum, so the results of several starts are averaged. Each start lists the
# scores that separate its classes.
START_BOUNDS = ((-2.0, 2.0), (-2.0, 0.5, 3.0), (-3.0, -1.5, 0.0, 3.0))
ITERATION_COUNT = 12
# A class holds matches if it has this mean score, with the identifier bonus below, and this
# fraction of pairs that are not coincidences.
MIN_CLASS_MEANS = (1.0, 0.7)
# A person who has moved and two members of a household agree on as many fields. Only identifiers,
# which are dates and long codes, tell which of these classes holds matches, so their mean agreement
# adds to the score with this weight.
IDENTIFIER_WEIGHT, MIN_IDENTIFIER_LENGTH = 6.0, 7
# The result needs this many matches, and as many non-matches.
MIN_CLASS_SIZE = 10


class _Patterns(NamedTuple):
    """The distinct combinations of agreement levels."""

    # A row for each pattern, with a 1 for the level of each field that is not missing.
    indicators: csr_array[np.float64]
    pair_patterns: NDArray[np.intp]

    @classmethod
    def from_similarities(cls, similarities: Float32Array) -> Self:
        levels = np.digitize(similarities, LEVEL_BOUNDS) + np.isnan(similarities)
        hashes = levels @ np.random.default_rng(0).integers(1 << 62, size=levels.shape[1])
        _, first_pairs, pair_patterns = np.unique(hashes, return_index=True, return_inverse=True)
        levels = levels[first_pairs]
        rows, fields = np.nonzero(levels < LEVEL_COUNT)
        entries = np.ones(len(rows)), (rows, fields * LEVEL_COUNT + levels[rows, fields])
        return cls(csr_array(entries, (len(levels), levels.shape[1] * LEVEL_COUNT)), pair_patterns)


def _fit_classes(
    patterns: _Patterns, scores: Float32Array, bounds: tuple[float, ...]
) -> Float64Array:
    """Run EM, and return a row for each class with the probability of each pattern."""
    indicators, pair_patterns = patterns
    class_count, pair_counts = len(bounds) + 1, np.bincount(pair_patterns)
    class_counts = np.zeros((len(pair_counts), class_count))
    np.add.at(class_counts, (pair_patterns, np.digitize(scores, bounds)), 1)
    transposed = indicators.T
    for _ in range(ITERATION_COUNT):
        level_counts = (transposed @ class_counts + 1).reshape(-1, LEVEL_COUNT, class_count)
        class_sizes = np.einsum("ij->j", class_counts) + 1e-3
        log_likelihoods = np.log(level_counts / level_counts.sum(axis=1, keepdims=True))
        log_joint = np.ascontiguousarray((indicators @ log_likelihoods.reshape(-1, class_count)).T)
        posteriors = np.exp(log_joint - log_joint.max(axis=0)) * class_sizes[:, None]
        posteriors /= posteriors.sum(axis=0)
        class_counts = (posteriors * pair_counts).T
    return posteriors  # type: ignore[no-any-return]


def _is_identifier(field: Field) -> bool:
    return field.kind == "date" or (
        field.kind == "code" and field.mean_length >= MIN_IDENTIFIER_LENGTH
    )


def estimate_match_probabilities(
    features: Float32Array,
    scores: Float32Array,
    is_coincidence: NDArray[np.bool_],
    fields: Sequence[Field],
) -> Float64Array | None:
    """Return each pair's probability, or None unless the pairs hold matches and non-matches.

    `scores` are those of the prior weights.
    """
    if len(scores) < MIN_PAIR_COUNT or not can_cross_check(fields):
        return None
    similarities = features[:, : len(fields), SIMILARITY]
    identifier_agreements = similarities[:, list(map(_is_identifier, fields))] - 0.5
    identifier_counts = np.isfinite(identifier_agreements).sum(axis=1).clip(min=1)
    bonuses = IDENTIFIER_WEIGHT * np.nansum(identifier_agreements, axis=1) / identifier_counts
    adjusted_scores = (scores + bonuses).astype(np.float32)

    patterns = _Patterns.from_similarities(similarities)
    pair_counts = np.bincount(patterns.pair_patterns)
    criteria = (adjusted_scores, ~is_coincidence)
    totals = np.array([np.bincount(patterns.pair_patterns, values) for values in criteria])
    pattern_probabilities = np.zeros(len(pair_counts))
    for bounds in START_BOUNDS:
        posteriors = _fit_classes(patterns, adjusted_scores, bounds)
        means = np.einsum("cp,kp->ck", posteriors, totals) / (
            (posteriors * pair_counts).sum(axis=1, keepdims=True) + 1
        )
        pattern_probabilities += posteriors[(means >= MIN_CLASS_MEANS).all(axis=1)].sum(axis=0)
    probabilities = pattern_probabilities[patterns.pair_patterns] / len(START_BOUNDS)
    match_count = np.count_nonzero(probabilities >= 0.5)
    return probabilities if MIN_CLASS_SIZE <= match_count <= len(scores) - MIN_CLASS_SIZE else None
