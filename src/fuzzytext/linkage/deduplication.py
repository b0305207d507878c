"""Fitting a model of the duplicates within one table, and grouping them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.linkage.calibration import (
    Calibration,
    MixturePrior,
    Normal,
    Observations,
    fit_calibration,
)
from fuzzytext.linkage.coincidences import estimate_min_boundary, find_coincidences
from fuzzytext.linkage.features import make_prior_weights, score_features
from fuzzytext.linkage.fields import Field
from fuzzytext.linkage.index import ChoiceIndex, Pairs, ScoredCandidates, SearchLimits
from fuzzytext.linkage.labels import LabeledPairs
from fuzzytext.linkage.latent_classes import estimate_match_probabilities
from fuzzytext.linkage.matching import compute_ranks, expand_ranges
from fuzzytext.linkage.model import MIN_SCORE, LinkageModel
from fuzzytext.linkage.training import (
    TrainingSet,
    make_labeled_set,
    sample_records,
    train_weights,
)

# Each record gets `TOTAL_CANDIDATES / record_count` candidates, within these bounds.
TOTAL_CANDIDATES = 1e6
CANDIDATE_COUNT_RANGE = (6, 16)
MIN_CANDIDATE_COUNT = 4
# Most pairs with a lower score are left out of training, since they are too easy.
MIN_TRAINING_SCORE, EASY_PAIR_STRIDE = -3.5, 8
# The minimum search score is a fraction of what the pairs within some points of the decision
# boundary reach, or at least the best few pairs.
SEARCH_SCORE_SLACK, BOUNDARY_WIDTH, MIN_BOUNDARY_PAIRS = 0.8, 1.0, 20
# Every pair is compared within a connected component of up to this many records.
MAX_COMPLETED_SIZE = 100
# Near-identical records form a spike at the top of the scores, which the mixture cannot fit.
SPIKE_WIDTH = 0.5
# A large group searches for further members from this many of its records, at most this many times.
PROBE_COUNT = 8
MAX_EXPANSION_COUNT = 12
# A labelled pair counts as plus or minus this probability, which outweighs any other pairs.
LABELED_SCORE = 1000
# Without decoys, near misses cannot be told from corrupted matches, so the boundary is kept high.
PRIOR = MixturePrior(
    match_mode=Normal(6.5, 0.9), match_log_scale=Normal(0.4, 0.2), near_miss_mode=Normal(1.5, 1.0)
)
BOUNDARY_RANGE = (1.5, 4.5)


def _count_candidates(record_count: int) -> int:
    return int(np.clip(TOTAL_CANDIDATES / max(record_count, 1), *CANDIDATE_COUNT_RANGE))


def _make_limits(record_count: int) -> SearchLimits:
    return SearchLimits(MIN_CANDIDATE_COUNT, _count_candidates(record_count))


def _find_merge_scores(pairs: Pairs, scores: Float32Array) -> Float32Array:
    """Return each record's best score with an earlier record.

    The first record of each entity gives a non-match and every other record a match, so large
    groups do not dominate, as they would among pairs.
    """
    is_earlier = pairs.choice < pairs.query
    best_scores = np.full(pairs.query.max(initial=0) + 1, -np.inf, np.float32)
    np.maximum.at(best_scores, pairs.query[is_earlier], scores[is_earlier])
    merge_scores: Float32Array = best_scores[np.isfinite(best_scores)].clip(min=MIN_SCORE)
    spike_start = max(float(merge_scores.max(initial=0)), PRIOR.match_mode.mean) - SPIKE_WIDTH
    return merge_scores[merge_scores < spike_start]


def _label_latent_classes(
    pairs: Pairs, features: Float32Array, is_coincidence: NDArray[np.bool_], fields: Sequence[Field]
) -> TrainingSet | None:
    scores = score_features(features, make_prior_weights(fields))
    if (targets := estimate_match_probabilities(features, scores, is_coincidence, fields)) is None:
        return None
    # A pair is usually listed twice, and the pairs of a large group repeat the same evidence.
    sample_weight = 0.5 / np.sqrt(1 + targets * np.bincount(pairs.query, targets)[pairs.query])
    is_kept = (targets > 0.01) | (scores > MIN_TRAINING_SCORE)
    is_kept[::EASY_PAIR_STRIDE] = True
    return TrainingSet(features[is_kept], targets[is_kept], sample_weight[is_kept])


def _train_on_sample(
    pairs: Pairs, features: Float32Array, labeled_set: TrainingSet, index: ChoiceIndex
) -> tuple[Float64Array, Calibration]:
    """Train on the labels and the latent classes. Without classes, a mixture calibrates."""
    fields, record_count = index.fields, index.records.record_count
    sample_size = len(sample_records(record_count))
    is_coincidence = find_coincidences(features, fields, sample_size, record_count)
    examples = _label_latent_classes(pairs, features, is_coincidence, fields)
    weights = make_prior_weights(fields)

    is_match = labeled_set.targets > 0
    if trained := train_weights([labeled_set, examples] if examples else [labeled_set], weights):
        weights = trained.weights
    scores = score_features(features, weights)
    min_boundary = estimate_min_boundary(scores, is_coincidence, sample_size)
    if trained and examples:
        return weights, Calibration.from_line(trained.slope, max(trained.boundary, min_boundary))

    labeled_scores = score_features(labeled_set.features, weights)
    observations = Observations(_find_merge_scores(pairs, scores), labeled_scores[is_match])
    calibration = fit_calibration(observations, PRIOR, BOUNDARY_RANGE).raise_boundary(min_boundary)
    return weights, calibration.fit_boundary(labeled_scores, is_match)


def _estimate_min_search_score(
    search_scores: Float32Array, scores: Float32Array, boundary: float
) -> float:
    """Return a search score that nearly every pair close to `boundary`, or above it, exceeds."""
    if len(scores) < MIN_BOUNDARY_PAIRS:
        return 0.0
    min_score = min(boundary - BOUNDARY_WIDTH, np.sort(scores)[-MIN_BOUNDARY_PAIRS])
    return SEARCH_SCORE_SLACK * float(np.quantile(search_scores[scores >= min_score], 0.01))


def fit_duplicate_model(
    index: ChoiceIndex, labels: LabeledPairs, context: ExecutionContext
) -> LinkageModel:
    records, record_count = index.records, index.records.record_count
    pairs, search_scores = index.find_candidates(
        records,
        sample_records(record_count),
        _make_limits(record_count),
        context,
        np.arange(record_count),
    )
    features = index.compute_features(records, pairs, context)
    labeled_set = make_labeled_set(index, records, labels, context)
    weights, calibration = _train_on_sample(pairs, features, labeled_set, index)
    min_search_score = _estimate_min_search_score(
        search_scores, score_features(features, weights), calibration.find_score(0.5)
    )
    return LinkageModel(weights, calibration, None, min_search_score)


def _build_graph(parts: list[ScoredCandidates], record_count: int) -> CsrMatrix:
    """List each unordered pair once, with its score in the first of `parts` that has it."""
    query, choice = (np.concatenate([part.pairs[side] for part in parts]) for side in (0, 1))
    keys = Pairs(np.minimum(query, choice), np.maximum(query, choice)).compute_keys()
    keys, first_indices = np.unique(keys, return_index=True)
    scores = np.concatenate([part.scores for part in parts])[first_indices]
    offsets = keys.searchsorted(np.arange(record_count + 1) << 32)
    return CsrMatrix(offsets, keys.astype(np.int32), scores, record_count)


def _link_records(
    graph: CsrMatrix, linkage: str, threshold: float, context: ExecutionContext
) -> NDArray[np.int64]:
    if linkage == "average":
        return _core.link_groups_by_average(graph, threshold, None, context)
    # The other linkages take only the matches, with positive scores.
    values = np.where(graph.values >= threshold, graph.values + 1, 0).astype(np.float32)
    matches = graph.copy()._replace(values=values).drop_zeros()
    return _core.link_groups(matches, linkage == "complete", context)


def _sort_members(
    groups: NDArray[np.int64], min_size: int, max_size: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Return the members of groups of these sizes, by group, with their ranks and group sizes."""
    sizes = np.bincount(groups, minlength=1)[groups]
    members = np.flatnonzero((sizes >= min_size) & (sizes <= max_size))
    members = members[np.argsort(groups[members], kind="stable")]
    return members, compute_ranks(groups[members]), sizes[members]


def _list_group_pairs(groups: NDArray[np.int64]) -> Pairs:
    """Return every pair within each group of 3 to `MAX_COMPLETED_SIZE` records."""
    members, ranks, _ = _sort_members(groups, 3, MAX_COMPLETED_SIZE)
    earlier_members = members[expand_ranges(np.arange(len(members)) - ranks, ranks)]
    return Pairs(members.repeat(ranks), earlier_members.astype(np.int32))


def _select_probes(groups: NDArray[np.int64], min_size: int) -> NDArray[np.int64]:
    """Return up to `PROBE_COUNT` evenly spaced members of each group of `min_size` or more."""
    members, ranks, sizes = _sort_members(groups, min_size, len(groups))
    return np.sort(members[ranks % -(-sizes // PROBE_COUNT) == 0])


def group_records(
    index: ChoiceIndex,
    model: LinkageModel,
    labels: LabeledPairs,
    linkage: str,
    threshold: float,
    context: ExecutionContext,
) -> NDArray[np.int64]:
    """Return the first member of each distinct record's group.

    The candidates of a record in a large group all lie within it. Such a group therefore searches
    again, outside itself, until no group grows: the pairs stay linear in the records.
    """
    records, record_count = index.records, index.records.record_count
    labeled_values = np.where(labels.is_match, LABELED_SCORE, -LABELED_SCORE).astype(np.float32)
    parts = [ScoredCandidates(labels.pairs, labeled_values)]

    def add_pairs(pairs: Pairs) -> bool:
        """Return whether any of the pairs is a match."""
        scores = index.compute_scores(records, pairs, model.weights, context)
        probabilities = model.calibration.compute_probabilities(scores).astype(np.float32)
        parts.append(ScoredCandidates(pairs, probabilities))
        return bool((probabilities >= threshold).any())

    components = probes = np.arange(record_count)
    limits = _make_limits(record_count)._replace(
        min_score=model.min_search_score, earlier_only=True
    )
    for _ in range(MAX_EXPANSION_COUNT):
        pairs = index.find_candidates(records, probes, limits, context, components).pairs
        # The first pass also applies the labels.
        if not add_pairs(pairs) and not limits.earlier_only:
            break
        limits = limits._replace(earlier_only=False)
        matches = [part.select(part.scores >= threshold) for part in parts]
        components = _link_records(
            _build_graph(matches, record_count), "single", threshold, context
        )
        probes = _select_probes(components, _count_candidates(record_count))
    if linkage != "single":
        add_pairs(_list_group_pairs(components))
    parts = [
        part.select(components[part.pairs.query] == components[part.pairs.choice]) for part in parts
    ]
    return _link_records(_build_graph(parts, record_count), linkage, threshold, context)
