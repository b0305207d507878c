"""Fuzzy joins of partitioned texts with a `Matcher`.

With partitioned choices, per-partition results cannot simply be merged: a query's threshold, and
which choices get typo scores, depend on its candidates in all partitions. Instead, each partition
returns a shortlist of the candidates that its search generated, and the final result comes from
matching against the concatenated shortlists.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from fuzzytext._arrays.parameters import check_integer
from fuzzytext._arrays.texts import TextsLike, read_texts
from fuzzytext._base.results import Matches
from fuzzytext._native import _core
from fuzzytext.dask.search import compute_partition_offsets
from fuzzytext.dask.tasks import (
    Delayed,
    Partitioned,
    broadcast_model,
    compute,
    create_task,
    get_partitions,
    make_worker_context,
    map_partitions,
    persist,
    reduce_tree,
)
from fuzzytext.dask.vectorizing import fit_vectorizer
from fuzzytext.features.pruning import EmptyVocabularyError
from fuzzytext.matcher.automatic import (
    AutomaticIndex,
    AutomaticPipeline,
    TermCounts,
    compute_slot_count,
)
from fuzzytext.matcher.copies import Copies, IdenticalChoices
from fuzzytext.matcher.cosine import (
    CosineIndex,
    CosinePipeline,
    compute_sample_stride,
    infer_features,
    make_vectorizer,
)
from fuzzytext.matcher.estimator import Matcher
from fuzzytext.similarity.engine import as_matches

type _Pipeline = AutomaticPipeline | CosinePipeline


class _Shortlist(NamedTuple):
    indices: NDArray[np.int32]  # ascending indices into all the choices
    texts: list[str]


class _Shard(NamedTuple):
    choices: _Shortlist
    choice_index: AutomaticIndex | CosineIndex
    identical: IdenticalChoices


def match(
    matcher: Matcher, queries: Partitioned, choices: Partitioned | None = None, *, k: int | None = 1
) -> list[Delayed]:
    """Return delayed `Matches` for each partition of `queries`, as `Matcher.match` would.

    Without `choices`, `matcher` must be fitted, and each worker gets a copy. With partitioned
    `choices`, only its parameters are used, and this call reads the choices and counts their terms
    immediately. `query` indices are relative to their partition, and `choice` indices to all the
    choices.
    """
    if not isinstance(matcher, Matcher):
        raise TypeError(f"expected a Matcher, then the queries; got a {type(matcher).__name__}")
    k = None if k is None else check_integer("k", k, 1)
    query_partitions = _read_partitions(queries, "queries", matcher.missing)
    if choices is None:
        check_is_fitted(matcher, "n_choices_", msg="this Matcher is not fitted yet; call fit first")
        return map_partitions(
            _match_partition, query_partitions, broadcast_model(matcher), k, argument_name="queries"
        )

    # Fitting on no choices validates the parameters.
    clone(matcher).fit([])
    choice_partitions = list(persist(*_read_partitions(choices, "choices", matcher.missing)))
    *offsets, choice_count = compute_partition_offsets(
        list(compute(*map_partitions(len, choice_partitions)))
    )
    pipeline = broadcast_model(
        _fit_automatic_pipeline(matcher, choice_partitions, offsets)
        if matcher.threshold == "auto"
        else _fit_cosine_pipeline(matcher, choice_partitions, offsets, choice_count)
    )
    shards = [
        create_task(_index_partition, texts, offset, pipeline)
        for texts, offset in zip(choice_partitions, offsets, strict=True)
    ]

    def join_partition(texts: Delayed) -> Delayed:
        shortlists = [create_task(_make_shortlist, shard, texts, k) for shard in shards]
        shortlist = reduce_tree(_merge_shortlists, shortlists, texts, pipeline, k)
        return create_task(_match_shortlist, shortlist, texts, pipeline, k, choice_count)

    return [join_partition(texts) for texts in query_partitions]


def _read_partitions(texts: Partitioned, name: str, missing: str) -> list[Delayed]:
    return map_partitions(_read_partition, get_partitions(texts, name), missing, argument_name=name)


def _read_partition(texts: TextsLike, missing: str) -> list[str]:
    return list(read_texts(texts, missing))


def _match_partition(queries: list[str], matcher: Matcher, k: int | None) -> Matches:
    return matcher.match(queries, k)


def _fit_automatic_pipeline(
    matcher: Matcher, choice_partitions: list[Delayed], offsets: list[int]
) -> AutomaticPipeline:
    """Count the terms of the distinct choices, which the client finds from their hashes."""
    pipeline = AutomaticPipeline(matcher.features, matcher.strip_accents, matcher.legal_suffixes)
    summaries = compute(*(create_task(_hash_names, texts, pipeline) for texts in choice_partitions))
    hashes, sizes = map(np.concatenate, zip(*summaries, strict=True))
    distinct = Copies.from_keys(hashes, sizes == 0).first_members
    slot_count = compute_slot_count(sizes[distinct])
    partition_rows = np.split(distinct, distinct.searchsorted(offsets[1:]))
    tables = [
        create_task(_count_terms, texts, rows - offset, pipeline, slot_count)
        for texts, rows, offset in zip(choice_partitions, partition_rows, offsets, strict=True)
    ]
    (table,) = compute(reduce_tree(sum, tables))
    return pipeline._replace(counts=TermCounts(table, len(distinct)))


def _hash_names(
    texts: list[str], pipeline: AutomaticPipeline
) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """Return the hash and the byte size of each text's canonical form."""
    context = make_worker_context()
    names = pipeline.normalize_texts(read_texts(texts), context)
    return _core.hash_strings(names, context), np.diff(names[1])


def _count_terms(
    texts: list[str], rows: NDArray[np.int64], pipeline: AutomaticPipeline, slot_count: int
) -> NDArray[np.uint32]:
    context = make_worker_context()
    names = pipeline.normalize_texts(read_texts(texts), context)
    return _core.count_search_terms(names, rows, slot_count, context)


def _fit_cosine_pipeline(
    matcher: Matcher, choice_partitions: list[Delayed], offsets: list[int], choice_count: int
) -> CosinePipeline:
    """Return the pipeline that `matcher` would learn from the concatenated partitions."""
    features = matcher.features
    if features == "auto":
        stride = compute_sample_stride(choice_count)
        byte_sizes = (
            create_task(_sample_byte_sizes, texts, -offset % stride, stride)
            for texts, offset in zip(choice_partitions, offsets, strict=True)
        )
        features = infer_features(chain.from_iterable(compute(*byte_sizes)))
    vectorizer = make_vectorizer(
        features,
        strip_accents=matcher.strip_accents,
        legal_suffixes=matcher.legal_suffixes,
        n_jobs=matcher.n_jobs,
    )
    try:
        vectorizer = fit_vectorizer(vectorizer, choice_partitions)
    except EmptyVocabularyError:
        return CosinePipeline(None, features, matcher.threshold)
    return CosinePipeline(vectorizer, features, matcher.threshold)


def _sample_byte_sizes(texts: list[str], start: int, stride: int) -> list[int]:
    return read_texts(texts[start::stride]).compute_utf8_sizes()


def _index_partition(texts: list[str], offset: int, pipeline: _Pipeline) -> _Shard:
    indices = np.arange(offset, offset + len(texts), dtype=np.int32)
    return _make_shard(_Shortlist(indices, texts), pipeline)


def _make_shard(choices: _Shortlist, pipeline: _Pipeline) -> _Shard:
    texts, context = read_texts(choices.texts), make_worker_context()
    return _Shard(
        choices, pipeline.index_choices(texts, context), IdenticalChoices.from_texts(texts, context)
    )


def _make_shortlist(shard: _Shard, queries: list[str], k: int | None) -> _Shortlist:
    """Return every choice in `shard` that can affect the matches of `queries`."""
    choices, index, identical = shard
    texts, context = read_texts(queries), make_worker_context()
    selected = np.union1d(
        index.list_candidates(texts, context, k), identical.find_choices(texts, context)[1]
    )
    return _Shortlist(choices.indices[selected], [choices.texts[i] for i in selected])


def _merge_shortlists(
    shortlists: list[_Shortlist], queries: list[str], pipeline: _Pipeline, k: int | None
) -> _Shortlist:
    concatenated = _Shortlist(
        np.concatenate([shortlist.indices for shortlist in shortlists]),
        [text for shortlist in shortlists for text in shortlist.texts],
    )
    return _make_shortlist(_make_shard(concatenated, pipeline), queries, k)


def _match_shortlist(
    shortlist: _Shortlist,
    queries: list[str],
    pipeline: _Pipeline,
    k: int | None,
    choice_count: int,
) -> Matches:
    _, index, identical = _make_shard(shortlist, pipeline)
    texts, context = read_texts(queries), make_worker_context()
    matches = identical.rank_first(index.match_texts(texts, context, k), texts, context, k)
    query, choice, score = as_matches(matches)
    return Matches(query, shortlist.indices[choice], score, (len(queries), choice_count))
