"""What a review of a `RecordLinker`'s result needs, computed from its public methods."""

import copy
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.texts import Texts
from fuzzytext._base.results import Matches
from fuzzytext.features.pruning import EmptyVocabularyError
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.linkage.fields import is_blank
from fuzzytext.linkage.matching import compute_ranks
lazy from fuzzytext.linkage.estimator import RecordLinker

type TextTable = Mapping[Hashable, Texts]
#: Whether each labelled (query row, choice row) is a match.
type PairLabels = Mapping[tuple[int, int], bool]

# A row's closest fellow group member is searched for among this many matches.
NEIGHBOR_COUNT = 8
# Centrality uses this many characters of each value.
CENTRALITY_PREFIX_LENGTH = 300
# Centralities are compared at this precision, so that rounding errors break no ties.
CENTRALITY_DECIMALS = 5


def take_rows(table: TextTable, rows: NDArray[np.int64]) -> dict[Hashable, Texts]:
    return {name: column.take(rows) for name, column in table.items()}


def select_matches(matches: Matches, selection: NDArray[np.bool_] | NDArray[np.int64]) -> Matches:
    probability = None if matches.probability is None else matches.probability[selection]
    query, choice, score = (array[selection] for array in matches)
    return Matches(query, choice, score, matches.shape, probability)


def slice_queries(matches: Matches, start: int, stop: int) -> Matches:
    """Return the matches of the queries from `start` to `stop`, which are renumbered from 0."""
    part = select_matches(matches, np.arange(*matches.query.searchsorted([start, stop])))
    return replace(part, query=part.query - start, shape=(stop - start, matches.shape[1]))


def keep_first_matches(matches: Matches, k: int) -> Matches:
    return select_matches(matches, compute_ranks(matches.query) < k)


def find_candidates(linker: RecordLinker, queries: TextTable, k: int, one_to_one: bool) -> Matches:
    """Return each query's `k` best choices, whatever their probability."""
    # Unlike `set_params`, this shares the index that `linker` has built.
    linker = copy.copy(linker)
    linker.threshold, linker.one_to_one = 0.0, one_to_one
    return linker.match(queries, k)


def find_neighbors(linker: RecordLinker, table: TextTable, rows: NDArray[np.int64]) -> Matches:
    """Return the other rows that are closest to each of `rows` of the fitted `table`."""
    matches = find_candidates(linker, take_rows(table, rows), NEIGHBOR_COUNT, one_to_one=False)
    return select_matches(matches, rows[matches.query] != matches.choice)


def list_labeled_pairs(labels: PairLabels) -> list[tuple[int, int, bool]]:
    """Return `labels` in the form that `RecordLinker.fit` takes."""
    return [(*pair, is_match) for pair, is_match in labels.items()]


def restrict_labels(labels: PairLabels, sorted_rows: NDArray[np.int64]) -> PairLabels:
    """Return the labels of the queries in `sorted_rows`, renumbered by their index in it."""
    queries = [query for query, _ in labels]
    indices, is_present = sorted_rows.searchsorted(queries), np.isin(queries, sorted_rows)
    return {
        (index, choice): is_match
        for index, ((_, choice), is_match) in compress(
            zip(indices.tolist(), labels.items(), strict=True), is_present
        )
    }


def count_max_rejections(labels: PairLabels) -> int:
    """Return the highest number of labelled non-matches that one query has."""
    counts = Counter(query for (query, _), is_match in labels.items() if not is_match)
    return max(counts.values(), default=0)


def apply_labels(matches: Matches, labels: PairLabels, one_to_one: bool) -> Matches:
    """Remove the labelled non-matches, and rank the labelled matches first, with probability 1.

    A labelled match that is not in `matches` has a NaN score. With `one_to_one`, it displaces the
    other matches of its query and of its choice.
    """
    if not labels:
        return matches
    assert matches.probability is not None
    pairs, is_match = np.array(list(labels), np.int64), np.array(list(labels.values()))
    keys, labeled_keys = matches.query << 32 | matches.choice, pairs[:, 0] << 32 | pairs[:, 1]
    is_labeled = np.isin(keys, labeled_keys)
    known_scores = dict(zip(keys[is_labeled].tolist(), matches.score[is_labeled], strict=True))
    added_scores = [known_scores.get(key, np.nan) for key in labeled_keys[is_match].tolist()]
    added_query, added_choice = pairs[is_match].T
    is_kept = ~is_labeled
    if one_to_one:
        is_kept &= ~np.isin(matches.query, added_query) & ~np.isin(matches.choice, added_choice)
    merged = Matches(
        np.append(added_query, matches.query[is_kept]),
        np.append(added_choice.astype(np.int32), matches.choice[is_kept]),
        np.append(np.array(added_scores, np.float32), matches.score[is_kept]),
        matches.shape,
        np.append(np.ones(len(added_query)), matches.probability[is_kept]),
    )
    return select_matches(merged, np.argsort(merged.query, kind="stable"))


def compute_member_probabilities(
    linker: RecordLinker, table: TextTable, groups: NDArray[np.int64], labels: PairLabels
) -> np.ma.MaskedArray[tuple[int], np.dtype[np.float64]]:
    """Return each row's highest match probability with another row of its group.

    A row is masked if it is alone in its group, or if no other member is among its neighbors.
    """
    probabilities = np.full(len(groups), -1.0)
    if len(rows := np.flatnonzero(np.bincount(groups)[groups] > 1)):
        matches = find_neighbors(linker, table, rows)
        matches = select_matches(matches, groups[rows[matches.query]] == groups[matches.choice])
        assert matches.probability is not None
        for side in (rows[matches.query], matches.choice):
            np.maximum.at(probabilities, side, matches.probability)
    for (row, other_row), is_match in labels.items():
        if is_match and row != other_row and groups[row] == groups[other_row]:
            probabilities[[row, other_row]] = 1
    return np.ma.MaskedArray(probabilities.clip(min=0), probabilities < 0)


def _compute_centralities(
    column: Texts, groups: NDArray[np.int64], n_jobs: int | None
) -> NDArray[np.float64]:
    """Return each value's mean 3-gram cosine with the values of its group."""
    vectorizer = Vectorizer(analyzer="name", ngram_range=(3, 3), weighting="bnc", n_jobs=n_jobs)
    try:
        matrix = vectorizer.fit_transform(column.take_prefixes(CENTRALITY_PREFIX_LENGTH))
    except EmptyVocabularyError:
        return np.zeros(len(groups))
    entries = matrix.tocoo()
    _, term_ids = np.unique(groups[entries.row] << 32 | entries.col, return_inverse=True)
    group_sums = np.bincount(term_ids, entries.data)[term_ids]
    cosine_sums = np.bincount(entries.row, entries.data * group_sums, len(groups))
    centralities: NDArray[np.float64] = cosine_sums / np.bincount(groups)[groups]
    return centralities


def select_representatives(
    columns: Sequence[Texts], groups: NDArray[np.int64], n_jobs: int | None = -1
) -> NDArray[np.bool_]:
    """Mark one row of each group: the one with the most non-blank values.

    Ties go to the row that is most similar to the others, then to the longest, then to the first.
    """
    sizes = np.bincount(groups)[groups]
    rows = np.flatnonzero(sizes > 1)
    # The two rows of a pair are equally central.
    is_large, centralities = sizes[rows] > 2, np.zeros(len(rows))
    lengths = np.zeros((len(columns), len(rows)), np.int64)
    for column_lengths, column in zip(lengths, columns, strict=True):
        column_lengths[:] = [
            0 if is_blank(value) else len(value.strip()) for value in column.take(rows)
        ]
        if len(large_rows := rows[is_large]):
            centralities[is_large] += _compute_centralities(
                column.take(large_rows), groups[large_rows], n_jobs
            )
    preferences = lengths.sum(0), centralities.round(CENTRALITY_DECIMALS), (lengths > 0).sum(0)
    rows = rows[np.lexsort([*(-values for values in preferences), groups[rows]])]
    is_representative: NDArray[np.bool_] = sizes == 1
    is_representative[rows[compute_ranks(groups[rows]) == 0]] = True
    return is_representative
