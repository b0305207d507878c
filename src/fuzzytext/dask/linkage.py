"""Record linkage of a partitioned table with a fitted `RecordLinker`."""

from collections.abc import Hashable
from itertools import accumulate, chain, pairwise
from operator import getitem

from sklearn.utils.validation import check_is_fitted

from fuzzytext._arrays.parameters import check_integer
from fuzzytext._base.results import Matches
from fuzzytext.dask import matching
from fuzzytext.dask.tasks import (
    Delayed,
    Partitioned,
    broadcast_model,
    create_task,
    get_partitions,
    is_partitioned,
    map_partitions,
)
from fuzzytext.linkage.estimator import RecordLinker
from fuzzytext.linkage.review import slice_queries
from fuzzytext.linkage.tables import Table, read_columns
from fuzzytext.matcher.estimator import Matcher


def match(
    matcher: Matcher | RecordLinker,
    queries: Partitioned,
    choices: Partitioned | None = None,
    *,
    k: int | None = 1,
) -> list[Delayed]:
    """Return delayed `Matches` for each partition of `queries`, as `matcher.match` would.

    Without `choices`, `matcher` must be fitted, and each worker gets a copy. With partitioned
    `choices`, only a `Matcher`'s parameters are used, and this call reads the choices and counts
    their terms immediately. `query` indices are relative to their partition, and `choice` indices
    to all the choices.

    A `RecordLinker` takes a Dask data frame or delayed tables, and no `choices`. With `one_to_one`,
    all queries compete for the choices, so one task matches the fields of every partition.
    """
    if isinstance(matcher, RecordLinker):
        if choices is not None:
            raise TypeError("a RecordLinker takes no partitioned choices; pass them to its fit")
        return _link_partitions(matcher, queries, None if k is None else check_integer("k", k, 1))
    if not isinstance(matcher, Matcher):
        raise TypeError(
            f"expected a Matcher or RecordLinker, then the queries; got a {type(matcher).__name__}"
        )
    return matching.match(matcher, queries, choices, k=k)


def _link_partitions(linker: RecordLinker, queries: Partitioned, k: int | None) -> list[Delayed]:
    check_is_fitted(linker, "n_choices_", msg="this RecordLinker is not fitted yet; call fit first")
    if not is_partitioned(queries):
        raise TypeError(
            "queries must be a Dask data frame or a list of one or more delayed tables, not "
            f"{type(queries).__name__}; use dask.dataframe.from_pandas to partition a table"
        )
    partitions, model = get_partitions(queries, "queries"), broadcast_model(linker)
    if not linker.one_to_one:
        return map_partitions(_link_partition, partitions, model, k, argument_name="queries")
    names = tuple(linker.field_kinds_)
    tables = map_partitions(_read_fields, partitions, names, argument_name="queries")
    results = create_task(_link_concatenated, model, k, *tables)
    return [create_task(getitem, results, index) for index in range(len(tables))]


def _link_partition(queries: Table, linker: RecordLinker, k: int | None) -> Matches:
    return linker.match(queries, k)


def _read_fields(queries: Table, names: tuple[Hashable, ...]) -> list[list[str]]:
    return list(map(list, read_columns(queries, names, "queries")))


def _link_concatenated(
    linker: RecordLinker, k: int | None, *partitions: list[list[str]]
) -> list[Matches]:
    table = {
        name: list(chain.from_iterable(chunks))
        for name, *chunks in zip(linker.field_kinds_, *partitions, strict=True)
    }
    matches = linker.match(table, k)
    bounds = pairwise(accumulate((len(columns[0]) for columns in partitions), initial=0))
    return [slice_queries(matches, start, stop) for start, stop in bounds]
