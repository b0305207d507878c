"""Selection of the distinct texts on which clusters are fitted."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext._arrays.texts import Texts
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_clusterer.boilerplate import Boilerplate, find_boilerplate
from fuzzytext.text_clusterer.settings import CLUSTERING


class TextSample(NamedTuple):
    indices: NDArray[np.int64]  # ascending
    texts: Texts  # without boilerplate
    copy_counts: NDArray[np.int64]  # the number of duplicates that each text represents

    def take(self, mask: NDArray[np.bool_]) -> TextSample:
        texts = self.texts.take(np.flatnonzero(mask))
        return TextSample(self.indices[mask], texts, self.copy_counts[mask])


def draw_sample(
    texts: Texts, n_clusters: int, rng: np.random.Generator, context: ExecutionContext
) -> tuple[TextSample, Boilerplate]:
    """Return a sample of `texts` without duplicates or boilerplate, and that boilerplate."""
    max_size = max(CLUSTERING.sample_size, CLUSTERING.sample_rows_per_cluster * n_clusters)
    indices, counts = sample_distinct_texts(texts, max_size, rng)
    distinct_texts = texts.take(indices)
    boilerplate = find_boilerplate(distinct_texts)
    cleaned = boilerplate.remove_from(distinct_texts)
    _, first_rows, group_ids = np.unique(
        _compute_duplicate_keys(cleaned, context), return_index=True, return_inverse=True
    )
    if len(first_rows) < n_clusters:  # the requested clusters need every difference between texts
        return TextSample(indices, cleaned, counts), boilerplate
    group_counts = np.bincount(group_ids, counts).astype(np.int64)[group_ids]
    is_first = first_rows[group_ids] == np.arange(len(indices))
    return TextSample(indices, cleaned, group_counts).take(is_first), boilerplate


def sample_distinct_texts(
    texts: Texts, max_size: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the indices of up to `max_size` distinct texts, and how often each was drawn."""
    order = range(len(texts)) if len(texts) <= max_size else rng.permutation(len(texts))
    index_by_text: dict[str, int] = {}
    counts: Counter[int] = Counter()
    for index in map(int, order):
        counts[index_by_text.setdefault(texts[index], index)] += 1
        if len(counts) == max_size:
            break
    indices, copy_counts = np.array(sorted(counts.items()), np.int64).reshape(-1, 2).T.copy()
    return indices, copy_counts


def _compute_duplicate_keys(texts: Texts, context: ExecutionContext) -> NDArray[np.uint64]:
    """Return a hash that is equal for texts with the same words, or from the same template.

    A template's texts differ only in rare words, such as identifiers and names.
    """
    vectorizer = Vectorizer(weighting="nnn", min_word_length=1, n_jobs=context.thread_count)
    unique_keys = np.arange(len(texts), dtype=np.uint64)
    try:
        rows = vectorizer.fit_transform_rows(texts)
    except ValueError:  # the vocabulary is empty
        return unique_keys
    term_hashes = np.random.default_rng(0).integers(2**64, size=rows.n_columns, dtype=np.uint64)
    entry_hashes = term_hashes[rows.columns] * rows.values.astype(np.uint64)
    is_common = (vectorizer.document_frequency_ > CLUSTERING.max_rare_word_count)[rows.columns]
    template_keys = _sum_entries(rows, entry_hashes * is_common)
    _, group_ids, sizes = np.unique(template_keys, return_inverse=True, return_counts=True)
    term_counts, common_counts = np.diff(rows.offsets), _sum_entries(rows, is_common)
    is_template = (
        (sizes[group_ids] >= CLUSTERING.min_template_count)
        & (common_counts >= CLUSTERING.min_template_words)
        & (common_counts >= CLUSTERING.min_template_fraction * term_counts)
    )
    # A text without words, such as an emoji, may still have an embedding.
    exact_keys = np.where(term_counts > 0, _sum_entries(rows, entry_hashes), unique_keys)
    return np.where(is_template, template_keys, exact_keys)


def _sum_entries(rows: CsrMatrix, values: NDArray[np.generic]) -> NDArray[np.uint64]:
    """Return the sum of `values` over each row's entries, modulo 2**64."""
    totals = np.cumulative_sum(values, dtype=np.uint64, include_initial=True)
    return np.diff(totals[rows.offsets])
