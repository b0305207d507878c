"""The layout of a pair's features, and their weights before any training."""

from collections.abc import Sequence

import numpy as np

from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext.linkage.fields import Field, list_comparison_kinds

# The features of each field, in the order of `PairFeature` in the core.
FEATURE_NAMES = (
    *("similarity", "containment", "word_cosine", "word_containment", "code", "number", "rarity"),
    *("conflict", "alignment", "distinction"),
)
SIMILARITY = FEATURE_NAMES.index("similarity")
_TEXT_WEIGHTS: dict[str, float] = {
    "similarity": 1,
    "containment": 0.5,
    "word_cosine": 0.4,
    "word_containment": 0.3,
    "code": 0.3,
    "number": 0.3,
    "rarity": 0.15,
}
_CODE_WEIGHTS = {"similarity": 1, "rarity": 0.15}
# The relative weights within a field of each kind.
FEATURE_WEIGHTS: dict[str, dict[str, float]] = {
    "text": _TEXT_WEIGHTS,
    "name": _TEXT_WEIGHTS
    | {"containment": 0.2, "word_containment": 0.1, "alignment": 1.5, "distinction": 0.25},
    "code": _CODE_WEIGHTS,
    "date": _CODE_WEIGHTS,
    "quantity": {"similarity": 1},
}
# A conflict has this weight in any field, however little its agreement says.
CONFLICT_WEIGHT = 0.5
# These features only ever lower a score, and the others are absent from some equal values.
IS_PENALTY = np.isin(FEATURE_NAMES, ["conflict", "distinction"])
_IS_OPTIONAL = IS_PENALTY | np.isin(FEATURE_NAMES, ["code", "number", "rarity"])

# With every field present, a pair's score runs from about -SCORE_RANGE / 2 to +SCORE_RANGE / 2.
SCORE_RANGE = 12.0
# The fraction of the weight that goes to the pooled comparison of whole records.
POOLED_FRACTION = 0.3
# Values of about this many characters identify a record best; longer ones are prose.
NAME_LENGTH_RANGE = (20, 60)
# A field's importance grows as these powers of its entropy and of its length.
ENTROPY_EXPONENT, LENGTH_EXPONENT = 0.4, 0.15
# With more fields, some word of a matching record is free of typos, and words are faster to search.
MAX_NGRAM_SEARCH_FIELDS = 4


def estimate_importances(fields: Sequence[Field]) -> Float64Array:
    """Return each field's fraction of the weight, and then the pooled pseudo-field's if any."""
    lengths = np.maximum([field.mean_length for field in fields], 1)
    importances: Float64Array = (
        np.power([field.entropy for field in fields], ENTROPY_EXPONENT)
        * np.minimum(1, lengths / NAME_LENGTH_RANGE[0]) ** LENGTH_EXPONENT
        * np.minimum(1, NAME_LENGTH_RANGE[1] / lengths)
    ) + 1e-6
    importances /= importances.sum()
    if len(fields) == 1:
        return importances
    return np.append((1 - POOLED_FRACTION) * importances, POOLED_FRACTION)


def _list_kinds(fields: Sequence[Field]) -> list[str]:
    return list_comparison_kinds(fields) + ["text"] * (len(fields) > 1)


def make_prior_weights(fields: Sequence[Field]) -> Float64Array:
    """Return a row of feature weights for each field, and for the pooled pseudo-field if any."""
    weights = np.array(
        [
            [FEATURE_WEIGHTS[kind].get(name, 0) for name in FEATURE_NAMES]
            for kind in _list_kinds(fields)
        ],
        np.float64,
    )
    weights /= weights[:, ~_IS_OPTIONAL].sum(axis=1, keepdims=True)
    weights *= SCORE_RANGE * estimate_importances(fields)[:, None]
    weights[: len(fields), FEATURE_NAMES.index("conflict")] = CONFLICT_WEIGHT
    return weights


def make_search_weights(fields: Sequence[Field]) -> Float32Array:
    """Return the weight of each segment in the candidate search, in the order of `TermView`."""
    searchable_count = sum(field.kind != "quantity" and field.mean_length > 0 for field in fields)
    # Columns: n-grams, words, code trigrams, numbers.
    by_kind = {
        "text": (0.7, 0.3, 0, 0) if searchable_count <= MAX_NGRAM_SEARCH_FIELDS else (0, 1, 0, 0),
        "name": (0.7, 0.3, 0, 0),
        "code": (1, 0, 0, 0),
        "date": (1, 0, 0, 0),
        "quantity": (0, 0, 0, 0),
    }
    weights = np.array([by_kind[kind] for kind in _list_kinds(fields)], np.float64)
    # The last row covers the whole record. Its words are always indexed, to form word pairs.
    code_weight = 0.2 * (searchable_count <= MAX_NGRAM_SEARCH_FIELDS)
    weights[-1] = (0, 0.6, code_weight, 0) if len(fields) > 1 else (0.7, 0.3, 0.1, 0)
    return (estimate_importances(fields)[:, None] * weights).astype(np.float32).ravel()


def center_features(features: Float32Array) -> Float32Array:
    """Return the features as the scores use them: minus 0.5, and 0 where missing."""
    return np.where(np.isnan(features), np.float32(0), features - np.float32(0.5))


def score_features(features: Float32Array, weights: Float64Array) -> Float32Array:
    scores: Float32Array = np.einsum(
        "ijk,jk->i", center_features(features), weights.astype(np.float32)
    )
    return scores


def attribute_score(features: Float32Array, weights: Float64Array) -> Float64Array:
    """Return each field's part of one pair's score.

    The pooled pseudo-field's part goes to the fields that agree if it is positive, and otherwise to
    those that differ.
    """
    contributions: Float64Array = (center_features(features) * weights).sum(axis=1)
    if len(contributions) == 1:
        return contributions
    similarities, pooled = features[:-1, SIMILARITY], contributions[-1]
    agreements = np.nan_to_num(0.01 + (similarities if pooled > 0 else 1 - similarities))
    fractions: Float64Array = agreements * weights[:-1].sum(axis=1)
    return contributions[:-1] + float(pooled / max(fractions.sum(), 1e-12)) * fractions
