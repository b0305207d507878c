"""Reranking of names with ambiguous cosines, by edit distance and by conflicting tokens."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.strings import PackedStrings
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.matcher.legal_forms import LEGAL_FORMS
from fuzzytext.similarity.engine import select_first_k

# A pair with at least this cosine never conflicts, and its query gets no typo scores.
CONFIDENT_COSINE = 0.8
# Any other query gets typo scores for this many nearest choices with at least the minimum cosine.
TYPO_CANDIDATE_COUNT = 10
MIN_TYPO_CANDIDATE_COSINE = 0.1
SPACE_DELIMITED_LEGAL_FORMS = f" {' '.join(LEGAL_FORMS)} "

# `search(queries, context, k, threshold)` returns each query's `k` best choices by cosine, best
# first. A match result depends only on the choices that these calls return.
type CandidateSearch = Callable[[CsrMatrix, ExecutionContext, int | None, float], CsrMatrix]


class _Candidates(NamedTuple):
    """Scored (query, choice) pairs. A pair may occur more than once."""

    query: NDArray[np.int64]
    choice: NDArray[np.int32]
    score: NDArray[np.floating[Any]]

    def append_pairs(self, other: Self) -> _Candidates:
        return _Candidates._make(np.concatenate([self[i], other[i]]) for i in range(len(self)))


class NameReranker(NamedTuple):
    """Matches one batch of name queries."""

    queries: CsrMatrix
    # Returns the normalized names at the given query indices; most queries never need theirs.
    normalize_queries: Callable[[NDArray[np.int64]], PackedStrings]
    search: CandidateSearch
    choice_names: PackedStrings
    context: ExecutionContext

    def find_matches(self, k: int | None, threshold: float, *, reject_conflicts: bool) -> CsrMatrix:
        """Return each query's `k` best matches by cosine or typo score as a row, best first."""
        nearest = self.search(self.queries, self.context, k, min(threshold, CONFIDENT_COSINE))
        candidates = _Candidates(nearest.expand_row_indices(), nearest.columns, nearest.values)
        if reject_conflicts and k is not None and k > 1:
            is_truncated = np.diff(nearest.offsets)[candidates.query] == k
            candidates = candidates.append_pairs(
                self._search_past_conflicts(candidates, is_truncated, threshold)
            )
        is_confident = candidates.score >= np.float32(CONFIDENT_COSINE)
        needs_typo_scores = np.ones(self.queries.n_rows, bool)
        needs_typo_scores[candidates.query[is_confident]] = False
        if (
            not needs_typo_scores.any()
            and threshold <= CONFIDENT_COSINE
            and (is_confident.all() or not reject_conflicts)
        ):
            return nearest

        candidates = candidates.append_pairs(self._score_typos(needs_typo_scores))
        is_match = candidates.score >= np.float32(threshold)
        if reject_conflicts:
            # The appended typo candidates are checked whatever their scores.
            is_ambiguous = is_match.copy()
            is_ambiguous[: len(is_confident)] &= ~is_confident
            is_match[is_ambiguous] = ~self._find_query_conflicts(candidates, is_ambiguous)
        return _select_matches(candidates, is_match, k, nearest.n_rows, nearest.n_columns)

    def _search_past_conflicts(
        self, candidates: _Candidates, is_truncated: NDArray[np.bool_], threshold: float
    ) -> _Candidates:
        """Search without a limit for each query whose truncated top k contains a conflict."""
        is_ambiguous = is_truncated & (candidates.score < np.float32(CONFIDENT_COSINE))
        is_conflict = self._find_query_conflicts(candidates, is_ambiguous)
        query_mask = np.zeros(self.queries.n_rows, bool)
        query_mask[candidates.query[is_ambiguous][is_conflict]] = True
        rows = self.search(self.queries.take(query_mask), self.context, None, threshold)
        query = np.flatnonzero(query_mask)[rows.expand_row_indices()]
        return _Candidates(query, rows.columns, rows.values)

    def _score_typos(self, query_mask: NDArray[np.bool_]) -> _Candidates:
        """Score the selected queries' nearest choices by the higher of cosine and typo score."""
        query_indices = np.flatnonzero(query_mask)
        nearest = self.search(
            self.queries.take(query_mask),
            self.context,
            TYPO_CANDIDATE_COUNT,
            MIN_TYPO_CANDIDATE_COSINE,
        )
        rows, query_names = nearest.expand_row_indices(), self.normalize_queries(query_indices)
        typo_scores = _core.compute_typo_scores(
            query_names, rows, self.choice_names, nearest.columns, self.context
        )
        scores = np.maximum(nearest.values, typo_scores)
        return _Candidates(query_indices[rows], nearest.columns, scores)

    def _find_query_conflicts(
        self, candidates: _Candidates, mask: NDArray[np.bool_]
    ) -> NDArray[np.bool_]:
        """Return whether each pair that `mask` selects has conflicting tokens."""
        query_indices, rows = np.unique(candidates.query[mask], return_inverse=True)
        query_names = self.normalize_queries(query_indices)
        return _find_conflicts(
            query_names, rows, self.choice_names, candidates.choice[mask], self.context
        )


def remove_conflicts(
    pairs: CsrMatrix, names: PackedStrings, context: ExecutionContext
) -> CsrMatrix:
    """Return the self-join `pairs` of `names` without conflicting pairs. Overwrites `pairs`."""
    ambiguous = np.flatnonzero(pairs.values < np.float32(CONFIDENT_COSINE))
    rows = pairs.offsets.searchsorted(ambiguous, "right") - 1
    is_conflict = _find_conflicts(names, rows, names, pairs.columns[ambiguous], context)
    pairs.values[ambiguous] *= ~is_conflict
    return pairs.drop_zeros()


def _find_conflicts(
    a: PackedStrings,
    rows: NDArray[np.int64],
    b: PackedStrings,
    columns: NDArray[np.int32],
    context: ExecutionContext,
) -> NDArray[np.bool_]:
    flags = _core.find_conflicts(a, rows, b, columns, SPACE_DELIMITED_LEGAL_FORMS, context)
    return flags.view(bool)


def _select_matches(
    candidates: _Candidates,
    is_match: NDArray[np.bool_],
    k: int | None,
    query_count: int,
    choice_count: int,
) -> CsrMatrix:
    """Return the `k` best distinct pairs of each query, among those that `is_match` selects."""
    query, choice, score = candidates
    order = np.lexsort((choice, -score, query))
    order = order[is_match[order]]
    # Of a pair that several searches returned, keep the first occurrence, which scores highest.
    _, first_indices = np.unique(query[order] * choice_count + choice[order], return_index=True)
    order = select_first_k(order[np.sort(first_indices)], query, k)
    offsets = query[order].searchsorted(np.arange(query_count + 1))
    return CsrMatrix(offsets, choice[order], score[order], choice_count)
