"""Column operations, and the rule for printing a typed value."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.texts import Texts, TextTypeError, read_texts
from fuzzytext._native._rows import concatenate_texts, format_decimals
lazy from fuzzytext.cli.tables import arrow

#: An Arrow array, or one of three forms that need no import of pyarrow: `Texts` for strings, a
#: NumPy array (perhaps masked) from `to_column`, and a list of individually typed cells.
type Column = Any

_DECIMALS = 4


def to_column(values: Any) -> Column:
    """Convert the values that a command computed to a column, rounding floats in an array."""
    if isinstance(values, Texts | list):
        return values
    if not isinstance(values, np.ndarray):
        return list(values)
    if values.dtype == object and values.ndim == 1:
        with suppress(TextTypeError):
            return read_texts(values)
    if values.ndim > 1 or values.dtype.kind not in "iuf":
        return values.tolist()
    return values.astype(float).round(_DECIMALS) if values.dtype.kind == "f" else values


def is_text(column: Column) -> bool:
    """Return whether `column` is stored as strings, with no nulls."""
    has_string_type = str(getattr(column, "type", "")) in ("string", "large_string", "string_view")
    return isinstance(column, Texts) or (has_string_type and not column.null_count)


def get_cells(column: Column) -> list[Any]:
    """Return the cells of `column` as Python values."""
    if isinstance(column, np.ndarray):
        return list(column.tolist())
    return list(column) if isinstance(column, list | Texts) else arrow.to_values(column)


def take_rows(column: Column, indices: NDArray[np.int64]) -> Column:
    if isinstance(column, list):
        return list(map(column.__getitem__, indices.tolist()))
    is_native = isinstance(column, Texts | np.ndarray)
    return column.take(indices) if is_native else arrow.take_rows(column, indices)


def map_columns[T](convert: Callable[..., T], names: list[str], *arguments: Any) -> Iterator[T]:
    """Like `map(convert, *arguments)`, but name the column that raises a ValueError."""
    for name, *column_arguments in zip(names, *arguments, strict=True):
        try:
            yield convert(*column_arguments)
        except ValueError as error:
            raise ValueError(f"the column {name!r} {error}") from None


def format_cell(cell: object) -> str:
    """Return the text of `cell` in every format that has no type for it."""
    return _FORMATTERS.get(type(cell), str)(cell)


_encode_strict_json = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, default=format_cell
).encode


def encode_json(cell: Any) -> str:
    """Return `cell` as valid JSON, in which NaN is null and an infinity is a string."""
    if type(cell) is str:
        return encode_basestring(cell)
    if type(cell) is int or (type(cell) is float and math.isfinite(cell)):
        return repr(cell)
    try:
        return "null" if cell is None else _encode_strict_json(cell)
    except ValueError:
        text = json.dumps(cell, default=format_cell)
        return encode_json(json.loads(text, parse_constant=lambda n: None if n == "NaN" else n))


_FORMATTERS: dict[type, Callable[[Any], str]] = {
    **dict.fromkeys([bool, list, dict], encode_json),
    type(None): lambda _: "",
    bytes: lambda cell: cell.hex().upper(),
    Decimal: "{:f}".format,
}


def format_column(
    column: Column, format_value: Callable[[Any], str] = format_cell, decimal_point: str = "."
) -> Texts:
    """Return the text of each cell. `decimal_point` applies to the scores of `to_column`.

    Strings, integers and scores take native paths. `format_value` formats the other cells.
    """
    if is_text(column):
        return read_texts(column)
    if str(getattr(column, "type", "")).startswith("int") and not column.null_count:
        column = np.from_dlpack(column)
    if not isinstance(column, np.ndarray):
        return read_texts(list(map(format_value, get_cells(column))))
    values, is_masked = np.asarray(column), getattr(column, "mask", np.False_)
    if np.can_cast(values.dtype, np.int64):
        texts = format_decimals(values.astype(np.int64), 0)
    elif values.dtype.kind == "f" and ((values >= 0) & (values <= 1)).all():
        scaled_values = np.rint(values * 10**_DECIMALS).astype(np.int64)
        texts = format_decimals(scaled_values, _DECIMALS, decimal_point)
    else:
        texts = read_texts([format_value(v).replace(".", decimal_point) for v in values.tolist()])
    if not is_masked.any():
        return texts
    indices = np.where(is_masked, len(texts), np.arange(len(texts)))
    return concatenate_texts([texts, read_texts([format_value(None)])]).take(indices)
