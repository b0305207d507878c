"""From the ranked candidates of distinct records to the matches of table rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.types import FloatArray
from fuzzytext._runtime.memory import check_memory
from fuzzytext.linkage.index import Pairs, Records

MATCH_BYTES = 80


class RowMatches(NamedTuple):
    """Sorted by query row, and then by descending probability."""

    query: NDArray[np.int64]
    choice: NDArray[np.int64]
    # The index of the pair of distinct records that each match repeats.
    pair_indices: NDArray[np.int64]

    def select(self, selection: NDArray[np.bool_] | NDArray[np.int64]) -> RowMatches:
        return RowMatches(*(array[selection] for array in self))


def compute_ranks(sorted_keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return each item's index within its run of equal keys."""
    return np.arange(len(sorted_keys)) - sorted_keys.searchsorted(sorted_keys)


def expand_ranges(starts: NDArray[np.int64], counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the concatenation of `range(start, start + count)` for each start and count."""
    check_memory(MATCH_BYTES * int(counts.sum()), f"{counts.sum():,} matches", "pass a lower k")
    return np.arange(counts.sum()) + (starts - (counts.cumsum() - counts)).repeat(counts)


def expand_to_rows(pairs: Pairs, queries: Records, choices: Records, k: int | None) -> RowMatches:
    """Repeat each pair for the copies of its records, and keep `k` matches for each query row."""
    choice_rows, copy_starts, copy_counts = choices.list_copies(pairs.choice)
    if k is not None:
        ends = copy_counts.cumsum()
        ends -= (ends - copy_counts)[pairs.query.searchsorted(pairs.query)]
        copy_counts = (k - (ends - copy_counts)).clip(0, copy_counts)
    pair_indices = np.arange(len(copy_counts)).repeat(copy_counts)
    choice = choice_rows[expand_ranges(copy_starts, copy_counts)]

    offsets = pairs.query[pair_indices].searchsorted(np.arange(queries.record_count + 1))
    counts = np.diff(offsets)[queries.record_indices]
    selection = expand_ranges(offsets[queries.record_indices], counts)
    return RowMatches(
        np.arange(len(counts)).repeat(counts), choice[selection], pair_indices[selection]
    )


def assign_one_to_one(
    pairs: Pairs, priorities: tuple[FloatArray, ...], queries: Records, choices: Records
) -> RowMatches:
    """Accept pairs greedily, by descending `priorities`, so that no row is matched twice.

    Copies of a record are handed out in row order.
    """
    query_rows, query_starts, query_counts = queries.list_copies(pairs.query)
    choice_rows, choice_starts, choice_counts = choices.list_copies(pairs.choice)
    used_queries, used_choices = [0] * queries.record_count, [0] * choices.record_count
    order = np.lexsort([-values for values in reversed(priorities)])
    accepted = []
    columns = (pairs.query, pairs.choice, query_counts, choice_counts)
    for pair_index, query, choice, query_count, choice_count in zip(
        order.tolist(), *(column[order].tolist() for column in columns), strict=True
    ):
        if count := min(query_count - used_queries[query], choice_count - used_choices[choice]):
            accepted.append((pair_index, used_queries[query], used_choices[choice], count))
            used_queries[query] += count
            used_choices[choice] += count
    indices, query_offsets, choice_offsets, counts = np.array(accepted, np.int64).reshape(-1, 4).T
    matches = RowMatches(
        query_rows[expand_ranges(query_starts[indices] + query_offsets, counts)],
        choice_rows[expand_ranges(choice_starts[indices] + choice_offsets, counts)],
        indices.repeat(counts),
    )
    return matches.select(np.argsort(matches.query))
