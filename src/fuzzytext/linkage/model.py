"""The fitted model, which turns the comparison of a query's candidates into probabilities."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.types import Float32Array, Float64Array
from fuzzytext._io.records import register_record
from fuzzytext.linkage.calibration import Calibration
from fuzzytext.linkage.index import Pairs

# The score of an absent candidate.
MIN_SCORE = -5.0
# A margin over a competitor counts up to this many points.
MAX_MARGIN = 8.0
# What a point of margin adds to a score: over the query's other candidates; behind another query of
# the same choice; and ahead of those. Chosen with `python -m benchmarks.linkage_accuracy`.
QUERY_MARGIN_WEIGHT = 0.4
CHOICE_DEFICIT_WEIGHT = 1.0
CHOICE_MARGIN_WEIGHT = 0.2


class Ranking(NamedTuple):
    """A row for each query, which lists its candidates best first."""

    pair_indices: NDArray[np.int64]  # -1 past the last candidate
    scores: Float64Array

    @classmethod
    def from_pairs(cls, query: NDArray[np.int64], scores: Float32Array, query_count: int) -> Self:
        """`query` must be sorted. Each row has at least three columns."""
        counts = np.bincount(query, minlength=query_count)
        is_present = np.arange(counts.max(initial=3)) < counts[:, None]
        padded_scores = np.full(is_present.shape, -np.inf)
        padded_scores[is_present] = scores
        order = np.argsort(-padded_scores, axis=1, kind="stable")
        return cls(
            np.where(is_present, order + (counts.cumsum() - counts)[:, None], -1),
            np.take_along_axis(padded_scores, order, axis=1).clip(min=MIN_SCORE),
        )

    def add_margins(self, first_rank: int = 0) -> Float64Array:
        """Return the scores from `first_rank` on, each adjusted by its lead over the best other."""
        scores = self.scores[:, first_rank:]
        margins = scores - scores[:, :1]
        margins[:, 0] = scores[:, 0] - scores[:, 1]
        return scores + QUERY_MARGIN_WEIGHT * margins.clip(-MAX_MARGIN, MAX_MARGIN)


@register_record
class Competition(NamedTuple):
    """The two highest distinct scores that the fitted queries gave each choice.

    Where each choice has one partner, a choice that suits another query better is unlikely to be
    this one's. Storing the scores keeps a query's result independent of its batch.
    """

    best_scores: Float32Array
    second_scores: Float32Array
    # From 0, if choices often have several partners, to 1, if they never do.
    exclusivity: float

    @classmethod
    def from_scores(
        cls, choice: NDArray[np.int32], scores: Float32Array, choice_count: int
    ) -> Self:
        best, second = np.full((2, choice_count), MIN_SCORE, np.float32)
        np.maximum.at(best, choice, scores)
        np.maximum.at(
            second, choice, np.where(scores < best[choice], scores, np.float32(MIN_SCORE))
        )
        return cls(best, second, 1.0)

    def compute_margins(self, choice: NDArray[np.int32], scores: Float32Array) -> Float32Array:
        """A query with the best score is the one that set it, so it competes with the second."""
        best = self.best_scores[choice]
        return scores - np.where(scores == best, self.second_scores[choice], best)

    def adjust_scores(self, choice: NDArray[np.int32], scores: Float32Array) -> Float32Array:
        margins = self.compute_margins(choice, scores).clip(-MAX_MARGIN, MAX_MARGIN / 2)
        weights = np.where(margins < 0, CHOICE_DEFICIT_WEIGHT, CHOICE_MARGIN_WEIGHT)
        return (scores + self.exclusivity * weights * margins).astype(np.float32)


@register_record
class LinkageModel(NamedTuple):
    weights: Float64Array  # (fields, features)
    calibration: Calibration
    # None for a model of one table, where a record may have any number of duplicates.
    competition: Competition | None
    # Deduplication compares no pair with a lower search score.
    min_search_score: float = 0.0

    def compute_probabilities(
        self, pairs: Pairs, scores: Float32Array, query_count: int
    ) -> tuple[NDArray[np.int64], Float64Array]:
        """Return `Ranking.pair_indices` for these scored pairs, and their probabilities."""
        if self.competition is not None:
            scores = self.competition.adjust_scores(pairs.choice, scores)
        ranking = Ranking.from_pairs(pairs.query, scores, query_count)
        adjusted_scores = ranking.scores if self.competition is None else ranking.add_margins()
        return ranking.pair_indices, self.calibration.compute_probabilities(adjusted_scores)
