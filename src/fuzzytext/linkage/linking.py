"""Fitting a model that links the records of one table to those of another."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.linkage.calibration import MixturePrior, Observations, fit_calibration
from fuzzytext.linkage.coincidences import estimate_min_boundary, find_coincidences
from fuzzytext.linkage.features import make_prior_weights, score_features
from fuzzytext.linkage.fields import Field
from fuzzytext.linkage.index import ChoiceIndex, Pairs, Records, ScoredCandidates, SearchLimits
from fuzzytext.linkage.labels import NO_LABELS, LabeledPairs
from fuzzytext.linkage.latent_classes import estimate_match_probabilities
from fuzzytext.linkage.model import MAX_MARGIN, MIN_SCORE, Competition, LinkageModel, Ranking
from fuzzytext.linkage.training import (
    TrainingSet,
    make_labeled_set,
    sample_records,
    train_weights,
)

# Calibration needs three candidates.
MIN_CANDIDATE_COUNT, MAX_CANDIDATE_COUNT = 4, 12
# A confident match and this many of its query's next candidates form the training examples.
NEGATIVE_COUNT = 5
MIN_TRAINING_PROBABILITY = 0.3
CONFIDENT_FRACTION = 0.5
# What the margins typically add to the score of a best candidate near the boundary.
TYPICAL_MARGIN_BONUS = 1.0
PRIOR = MixturePrior()

BOUNDARY_RANGE = (-6.0, 9.0)


def find_link_candidates(
    index: ChoiceIndex, queries: Records, k: int, context: ExecutionContext
) -> Pairs:
    limits = SearchLimits(max(k, MIN_CANDIDATE_COUNT), max(k, MAX_CANDIDATE_COUNT))
    return index.find_candidates(queries, np.arange(queries.record_count), limits, context).pairs


def _fit_competition(
    candidates: ScoredCandidates, query_count: int, choice_count: int
) -> Competition:
    """Estimate exclusivity from how often the clearest matches share their choice."""
    (query, choice), scores = candidates
    competition = Competition.from_scores(choice, scores, choice_count)
    ranking = Ranking.from_pairs(query, scores, query_count)
    best_scores = ranking.add_margins()[:, 0]
    is_clear = (best_scores >= np.quantile(best_scores, 0.75)) & (ranking.pair_indices[:, 0] >= 0)
    best_pairs = ranking.pair_indices[is_clear, 0]
    shared_count = (competition.compute_margins(choice[best_pairs], scores[best_pairs]) < 0).sum()
    # Smoothing by 2 shared choices keeps the exclusivity low if there are few queries.
    return competition._replace(
        exclusivity=max(0, 1 - 2 * (shared_count + 2) / (len(best_pairs) + 2))
    )


def _calibrate(
    weights: Float64Array,
    candidates: ScoredCandidates,
    labels: LabeledPairs,
    query_count: int,
    choice_count: int,
    min_boundary: float = -math.inf,
    coincidences: Pairs = NO_LABELS.pairs,
) -> LinkageModel:
    """`coincidences` are those of the training sample."""
    (query, choice), scores = candidates
    competition = _fit_competition(candidates, query_count, choice_count)
    ranking = Ranking.from_pairs(query, competition.adjust_scores(choice, scores), query_count)
    best_scores = ranking.add_margins()[:, 0]
    has_candidate, has_decoy = (ranking.pair_indices[:, rank] >= 0 for rank in (0, 2))
    decoy_gaps = (ranking.scores[:, 1] - ranking.scores[:, 2])[has_decoy].clip(max=MAX_MARGIN)

    # A labelled match says something about a best score only if it is the best candidate.
    matches = labels.pairs.select(labels.is_match & has_candidate[labels.query])
    is_best = choice[ranking.pair_indices[matches.query, 0]] == matches.choice
    observations = Observations(
        best_scores[has_candidate],
        best_scores[matches.query[is_best]],
        ranking.add_margins(1)[has_decoy, 0],
        float(decoy_gaps.sum() / max(len(decoy_gaps), 1)),
    )
    sampled_queries = sample_records(query_count)
    sampled_queries = sampled_queries[has_candidate[sampled_queries]]
    best_pairs = candidates.pairs.select(ranking.pair_indices[sampled_queries, 0])
    is_coincidence = np.isin(best_pairs.compute_keys(), coincidences.compute_keys())
    min_boundary = max(
        min_boundary,
        estimate_min_boundary(best_scores[sampled_queries], is_coincidence, len(sampled_queries)),
    )
    calibration = fit_calibration(observations, PRIOR, BOUNDARY_RANGE)
    return LinkageModel(weights, calibration.raise_boundary(min_boundary), competition)


def _label_confident_pairs(
    pairs: Pairs,
    features: Float32Array,
    is_labeled: NDArray[np.bool_],
    weights: Float64Array,
    choice_count: int,
) -> TrainingSet:
    """Label the clearer half of the matches, and the candidates that they beat.

    `is_labeled` has an item for each query; those that the user has labelled are skipped.
    """
    candidates, query_count = (
        ScoredCandidates(pairs, score_features(features, weights)),
        len(is_labeled),
    )
    model = _calibrate(weights, candidates, NO_LABELS, query_count, choice_count)
    pair_indices, probabilities = model.compute_probabilities(*candidates, query_count)
    is_usable = (
        (probabilities[:, 0] > MIN_TRAINING_PROBABILITY) & (pair_indices[:, 0] >= 0) & ~is_labeled
    )
    scores = np.append(candidates.scores, np.float32(MIN_SCORE))[pair_indices[is_usable, :2]]
    order = np.argsort(scores[:, 1] - scores[:, 0], kind="stable")
    rows = np.sort(
        np.flatnonzero(is_usable)[order[: int(np.ceil(len(order) * CONFIDENT_FRACTION))]]
    )
    example_indices = pair_indices[rows, : 1 + NEGATIVE_COUNT]
    example_rows, ranks = np.nonzero(example_indices >= 0)
    return TrainingSet(
        features[example_indices[example_rows, ranks]],
        (ranks == 0).astype(np.float64),
        probabilities[rows[example_rows], 0],
    )


def _label_latent_classes(
    pairs: Pairs,
    features: Float32Array,
    is_coincidence: NDArray[np.bool_],
    fields: Sequence[Field],
    is_labeled: NDArray[np.bool_],
) -> TrainingSet | None:
    """A query's best candidate is as probable a match as its class; the others are non-matches."""
    scores = score_features(features, make_prior_weights(fields))
    probabilities = estimate_match_probabilities(features, scores, is_coincidence, fields)
    if probabilities is None:
        return None
    best_pairs = Ranking.from_pairs(pairs.query, scores, len(is_labeled)).pair_indices[:, 0]
    is_best = np.isin(np.arange(len(scores)), best_pairs, kind="table")
    # Another probable candidate may be a duplicate of the best one.
    sample_weight = np.where(is_best, 1, 1 - probabilities) * ~is_labeled[pairs.query]
    return TrainingSet(features, probabilities * is_best, sample_weight)


def _add_implied_labels(labels: LabeledPairs, pairs: Pairs, query_count: int) -> LabeledPairs:
    """The other candidates of a query with a labelled match are non-matches."""
    has_match = np.zeros(query_count, bool)
    has_match[labels.query[labels.is_match]] = True
    others = pairs.select(has_match[pairs.query])
    others = others.select(~np.isin(others.compute_keys(), labels.pairs.compute_keys()))
    return LabeledPairs(
        np.append(labels.query, others.query),
        np.append(labels.choice, others.choice),
        np.append(labels.is_match, np.zeros(len(others.query), bool)),
    )


def fit_link_model(
    index: ChoiceIndex,
    queries: Records,
    labels: LabeledPairs,
    context: ExecutionContext,
) -> tuple[LinkageModel, ScoredCandidates]:
    """Train the weights on the confident matches of a sample of the queries, then calibrate."""
    counts = queries.record_count, index.records.record_count
    pairs = find_link_candidates(index, queries, 1, context)
    sampled_queries = sample_records(queries.record_count)
    sample = pairs.select(np.isin(pairs.query, sampled_queries, kind="table"))
    features = index.compute_features(queries, sample, context)
    is_labeled = np.isin(sampled_queries, labels.query)
    renumbered = sample._replace(query=sampled_queries.searchsorted(sample.query))
    prior_weights = make_prior_weights(index.fields)
    is_coincidence = find_coincidences(features, index.fields, len(sampled_queries), counts[1])
    class_examples = _label_latent_classes(
        renumbered, features, is_coincidence, index.fields, is_labeled
    )
    examples = class_examples or _label_confident_pairs(
        renumbered, features, is_labeled, prior_weights, counts[1]
    )
    labeled_set = make_labeled_set(
        index, queries, _add_implied_labels(labels, pairs, counts[0]), context
    )
    trained = train_weights([examples, labeled_set], prior_weights)
    weights = prior_weights if trained is None else trained.weights
    candidates = ScoredCandidates(pairs, index.compute_scores(queries, pairs, weights, context))
    # The classes know which low scores are namesakes, where the mixture knows only their frequency.
    min_boundary = (
        trained.boundary + TYPICAL_MARGIN_BONUS if trained and class_examples else -math.inf
    )
    coincidences = sample.select(is_coincidence)
    return _calibrate(weights, candidates, labels, *counts, min_boundary, coincidences), candidates
