"""Equal choices. They are searched once, since n copies would give n * n pairs."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.texts import Texts
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.similarity.engine import select_first_k


class Copies(NamedTuple):
    """The sets of equal, non-blank choices, in order of first appearance."""

    members: NDArray[np.int64]  # the choices, by set and then ascending
    offsets: NDArray[np.int64]  # of each set in `members`
    first_members: NDArray[np.int64]
    choice_count: int

    @classmethod
    def from_keys(cls, keys: NDArray[np.integer], is_blank: NDArray[np.bool_]) -> Self:
        """Collect the choices that have equal `keys`."""
        indices = np.flatnonzero(~is_blank)
        _, first, inverse = np.unique(keys[indices], return_index=True, return_inverse=True)
        order = np.argsort(first[inverse], kind="stable")
        starts = np.flatnonzero(first[inverse][order] == order)
        return cls(indices[order], np.append(starts, len(order)), indices[order[starts]], len(keys))

    def expand_matches(self, matches: CsrMatrix, k: int | None) -> CsrMatrix:
        """Convert each query's `k` best sets to its `k` best choices."""
        if k == 1 or len(self.members) == len(self.first_members):
            choice = self.first_members[matches.columns].astype(np.int32)
            return CsrMatrix(matches.offsets, choice, matches.values, self.choice_count)
        starts = self.offsets[matches.columns]
        counts = self.offsets[matches.columns + 1] - starts
        counts = counts if k is None else counts.clip(max=min(k, self.choice_count))
        positions = np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)
        query, score = matches.expand_row_indices().repeat(counts), matches.values.repeat(counts)
        choice = self.members[positions].astype(np.int32)
        order = select_first_k(np.lexsort((choice, -score, query)), query, k)
        offsets = query[order].searchsorted(np.arange(matches.n_rows + 1))
        return CsrMatrix(offsets, choice[order], score[order], self.choice_count)

    def expand_groups(self, first_sets: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return each choice's group id, given the first set in each set's group."""
        first_choices = np.arange(self.choice_count)
        first_choices[self.members] = self.first_members[first_sets].repeat(np.diff(self.offsets))
        is_first = first_choices == np.arange(self.choice_count)
        group_ids: NDArray[np.int64] = is_first.cumsum()[first_choices] - 1
        return group_ids


class IdenticalChoices(NamedTuple):
    """Finds the first choice that equals a query before any normalization."""

    hashes: NDArray[np.uint64]  # ascending
    choices: NDArray[np.int32]

    @classmethod
    def from_texts(cls, texts: Texts, context: ExecutionContext) -> Self:
        hashes = _core.hash_texts(texts, context.hide_progress())
        hashes, choices = np.unique(hashes, return_index=True)
        return cls(hashes, choices.astype(np.int32))

    def find_choices(
        self, queries: Texts, context: ExecutionContext
    ) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Return the indices of the queries that have an identical choice, and of those choices."""
        hashes = _core.hash_texts(queries, context.hide_progress())
        positions = self.hashes.searchsorted(hashes)
        (query_indices,) = (self.hashes.searchsorted(hashes, "right") > positions).nonzero()
        return query_indices, self.choices[positions[query_indices]]

    def rank_first(
        self, matches: CsrMatrix, queries: Texts, context: ExecutionContext, k: int | None
    ) -> CsrMatrix:
        """Move each query's identical choice ahead of the others, which at best tie with it."""
        query_indices, identical = self.find_choices(queries, context)
        if len(query_indices) == 0:
            return matches
        starts, ends = matches.offsets[query_indices], matches.offsets[query_indices + 1]
        has_match = starts < ends
        identical, starts, ends = identical[has_match], starts[has_match], ends[has_match]
        if k == 1:
            matches.columns[starts] = identical
            return matches
        # Rotate each row up to the identical choice, or up to its end if `k` excluded that choice.
        for i in np.flatnonzero(matches.columns[starts] != identical):
            row = matches.columns[starts[i] : ends[i]]
            row[:] = np.append(identical[i], row[row != identical[i]])[: len(row)]
        return matches
