"""Reading the columns of a pandas, polars or Arrow table, or of a dict, as text."""

from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from fuzzytext._arrays.texts import Texts, is_missing, read_column

type Table = Any
type Fields = Iterable[Hashable] | Mapping[Hashable, Hashable] | None


def list_columns(table: Table, table_name: str) -> list[Hashable]:
    if isinstance(table, Mapping):
        return list(table)
    for attribute in ("column_names", "columns"):
        if hasattr(type(table), attribute) and not hasattr(type(table), "collect"):
            return list(getattr(table, attribute))
    raise TypeError(
        f"{table_name} must be a pandas, polars or Arrow table, or a dict of columns; got "
        f"{type(table).__name__}. Collect a lazy frame, convert a list of records to a data "
        "frame, or pass {'name': names} for a list of names"
    )


def _fold_name(name: Hashable) -> str:
    return str(name).strip().casefold()


def find_column(name: Hashable, columns: list[Hashable], table_name: str) -> Hashable:
    """Return the column called `name`, or else the only one that differs in case or padding."""
    candidates = [column for column in columns if column == name] or [
        column for column in columns if _fold_name(column) == _fold_name(name)
    ]
    if len(candidates) > 1:
        raise ValueError(f"{table_name} has {len(candidates)} columns named {name!r}; rename them")
    if not candidates:
        raise ValueError(
            f"{table_name} has no column {name!r}; its columns are {columns}. "
            "Pass fields={query_column: choice_column} if the names differ"
        )
    return candidates[0]


def resolve_fields(fields: Fields, choices: Table, queries: Table) -> dict[Hashable, Hashable]:
    """Return the choices' column name for each of the queries' that is compared."""
    choice_columns = list_columns(choices, "choices")
    if isinstance(fields, Mapping):
        column_names = dict(fields)
    elif fields is not None:
        column_names = {name: name for name in ([fields] if isinstance(fields, str) else fields)}
    else:
        query_columns = choice_columns if queries is None else list_columns(queries, "queries")
        query_names = set(map(_fold_name, query_columns))
        column_names = {name: name for name in choice_columns if _fold_name(name) in query_names}
        if choice_columns and not column_names:
            raise ValueError(
                f"choices has the columns {choice_columns} and queries has {query_columns}, so "
                "none is shared; pass fields={query_column: choice_column}"
            )
    if not column_names:
        raise ValueError("there is no column to compare; fields must name at least one")
    return column_names


def format_value(value: object, row: int) -> str:
    """Return a cell as text. A whole float loses its ".0", which a column with NaN adds to ids."""
    if value is None or is_missing(value):
        return ""
    if isinstance(value, float | np.floating | Decimal) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, list | tuple | np.ndarray):
        return " ".join(format_value(item, row) for item in value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(value)


def _read_texts(column: Any, description: str) -> Texts:
    if isinstance(column, str | bytes | Mapping | set) or not isinstance(column, Iterable | Texts):
        raise TypeError(
            f"{description} must be a list or column of values; got {type(column).__name__}. "
            "For one record, put each value in a list"
        )
    if isinstance(column, Texts):
        return column
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = column.astype("datetime64[s]")
    texts = read_column(column, format_value)
    return Texts.from_tuple(tuple(column), format_value) if texts is None else texts


def read_columns(table: Table, names: Iterable[Hashable], table_name: str) -> list[Texts]:
    columns = list_columns(table, table_name)
    texts = [
        (
            name,
            _read_texts(table[find_column(name, columns, table_name)], f"{table_name}[{name!r}]"),
        )
        for name in names
    ]
    if len({len(column) for _, column in texts}) > 1:
        lengths = {name: len(column) for name, column in texts}
        raise ValueError(f"the columns of {table_name} must have one length; got {lengths}")
    return [column for _, column in texts]
