"""Corpus statistics: what a vectorizer counts while fitting, and what it keeps after pruning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.strings import PackedStrings
from fuzzytext._io.records import register_record
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.features.pruning import Pruning
from fuzzytext.features.settings import Settings


@register_record
class TermStatistics(NamedTuple):
    """Counts for each term or, under feature hashing, for each column."""

    terms: PackedStrings | None  # in code point order; None under feature hashing
    document_frequencies: NDArray[np.int64]
    occurrence_counts: NDArray[np.int64]  # empty unless `max_features` is set
    is_pruned: bool = False

    @classmethod
    def from_counter(cls, counter: _core.TermCounter, context: ExecutionContext) -> TermStatistics:
        return cls(*counter.compute_statistics(context))

    @classmethod
    def from_hashed_columns(cls, document_frequencies: NDArray[np.int64]) -> TermStatistics:
        return cls(None, document_frequencies, np.zeros(0, np.int64))

    def add_to_counter(self, counter: _core.TermCounter) -> None:
        if self.terms is None:
            raise ValueError("n_features was unset after partial_fit began; fit again")
        counter.add_statistics(self.terms, self.document_frequencies, self.occurrence_counts)

    def prune_terms(
        self, pruning: Pruning, n_documents: int
    ) -> tuple[TermStatistics, NDArray[np.int32]]:
        """Return the statistics of the selected terms, and each term's new column or -1.

        The column array is empty if no term is removed. Hashed columns are never removed.
        """
        terms, frequencies, occurrences, _ = self
        if (
            terms is None
            or (selected := pruning.select_terms(frequencies, occurrences, n_documents)) is None
        ):
            return self, np.zeros(0, np.int32)
        columns = np.full(len(frequencies), -1, np.int32)
        columns[selected] = np.arange(len(selected))
        pruned = TermStatistics(
            terms=_core.take_strings(terms, selected),
            document_frequencies=frequencies[selected],
            occurrence_counts=occurrences[selected] if len(occurrences) else occurrences,
            is_pruned=True,
        )
        return pruned, columns


class CorpusStatistics(NamedTuple):
    """The unpruned statistics of some texts. Those of disjoint texts can be merged."""

    term_statistics: TermStatistics
    n_documents: int
    n_bytes: int  # 0 unless the weighting normalises by bytes


def merge_corpus_statistics(
    partitions: list[CorpusStatistics], settings: Settings, context: ExecutionContext
) -> CorpusStatistics:
    """Return the statistics of the texts of all `partitions`."""
    statistics, document_counts, byte_counts = zip(*partitions, strict=True)
    if statistics[0].terms is None:
        frequencies = [partition.document_frequencies for partition in statistics]
        merged = TermStatistics.from_hashed_columns(sum(frequencies[1:], frequencies[0]))
    else:
        counter = settings.make_counter(keeps_rows=False)
        for partition in statistics:
            partition.add_to_counter(counter)
        merged = TermStatistics.from_counter(counter, context)
    return CorpusStatistics(merged, sum(document_counts), sum(byte_counts))
