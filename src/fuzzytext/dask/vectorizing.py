"""Distributed `Vectorizer` fitting: count each partition, then merge the statistics."""

from sklearn.base import clone

from fuzzytext._arrays.texts import TextsLike
from fuzzytext.dask.tasks import (
    Delayed,
    broadcast_model,
    create_task,
    make_worker_context,
    map_partitions,
    reduce_tree,
)
from fuzzytext.features.settings import check_settings
from fuzzytext.features.term_statistics import CorpusStatistics, merge_corpus_statistics
from fuzzytext.features.vectorizer import Vectorizer


def fit_vectorizer(vectorizer: Vectorizer, text_partitions: list[Delayed]) -> Vectorizer:
    """Return a fitted clone. A worker prunes the terms, to minimise the data sent back."""
    check_settings(vectorizer)
    template = broadcast_model(clone(vectorizer))
    partition_statistics = map_partitions(_count_partition, text_partitions, template)
    statistics = reduce_tree(_merge_statistics, partition_statistics, template)
    fitted: Vectorizer = create_task(_fit_clone, statistics, template).compute()
    return fitted


def _count_partition(texts: TextsLike, template: Vectorizer) -> CorpusStatistics:
    return template.compute_statistics(texts, make_worker_context())


def _merge_statistics(statistics: list[CorpusStatistics], template: Vectorizer) -> CorpusStatistics:
    return merge_corpus_statistics(statistics, template.settings, make_worker_context())


def _fit_clone(statistics: CorpusStatistics, template: Vectorizer) -> Vectorizer:
    vectorizer: Vectorizer = clone(template)
    return vectorizer.fit_statistics(statistics)
