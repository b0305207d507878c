"""Reading texts from lists, iterators and data frame columns."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
lazy import pyarrow

from fuzzytext._arrays.parameters import check_choice
from fuzzytext._native._texts import Texts as Texts

type TextsLike = Iterable[Any] | Texts
# Called with an item that is not a string and its row index; returns a string or raises.
type ItemConverter = Callable[[object, int], str]

# The maximum size of one batch of a stream.
BATCH_TEXTS = 1 << 16
BATCH_CHARACTERS = 1 << 23
LIST_METHODS = ("tolist", "to_list", "to_pylist")


def is_missing(item: object) -> bool:
    if item is None:
        return True
    if isinstance(item, float | np.floating):
        return bool(item != item)
    pandas = sys.modules.get("pandas")
    return pandas is not None and (item is pandas.NA or item is pandas.NaT)


def _make_item_converter(missing: str, encoding: str, first_row: int = 0) -> ItemConverter:
    def convert_item(item: object, row: int) -> str:
        row += first_row
        if isinstance(item, bytes | bytearray):
            try:
                return item.decode(encoding)
            except UnicodeDecodeError as error:
                raise ValueError(
                    f"row {row} is not valid {encoding} at byte offset {error.start}; "
                    "decode the texts first, or set the vectorizer's encoding"
                ) from error
        if not is_missing(item):
            raise TextTypeError(
                f"row {row} is of type {type(item).__name__}, not a string; convert it with str()"
            )
        if missing == "error":
            raise TextTypeError(f"row {row} is missing; drop it, or pass missing='empty'")
        return ""

    return convert_item


class TextTypeError(TypeError, ValueError):
    """An input is not text. Like scikit-learn's parameter errors, it has both base types."""


def is_table(data: Any) -> bool:
    """Return whether `data` has several dimensions or named columns, without reading it."""
    if hasattr(data, "shape"):
        return len(data.shape) != 1
    schema = getattr(data, "schema", None)
    # nanoarrow also calls the type of a single column its schema.
    if hasattr(schema, "__arrow_c_schema__"):
        return bool(pyarrow.types.is_struct(pyarrow.field(schema).type))
    return schema is not None


def _exports_arrow(data: object) -> bool:
    return hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")


def _import_arrow_only_column(column: Any) -> Any:
    """Wrap an Arrow producer that has no list method, since it may export its data only once."""
    if _exports_arrow(column) and not any(hasattr(column, method) for method in LIST_METHODS):
        return pyarrow.chunked_array(column)
    return column


def _check_collection(texts: object) -> None:
    type_name = type(texts).__name__
    if isinstance(texts, str | bytes | bytearray):
        raise TextTypeError("expected a collection of texts, not a single string; pass [text]")
    if is_table(texts):
        raise TextTypeError(
            f"expected one column of texts, not a whole {type_name}; select the column"
        )
    if isinstance(texts, Mapping | set | frozenset) or not (
        isinstance(texts, Iterable) or _exports_arrow(texts)
    ):
        raise TextTypeError(f"expected a list or column of texts, not {type_name}")


def _read_collection(texts: Any, convert_item: ItemConverter) -> Texts | None:
    """Read an in-memory collection, or return None if `texts` is a stream."""
    if isinstance(texts, Texts):
        return texts
    if isinstance(texts, list | tuple):
        return Texts.from_tuple(tuple(texts), convert_item)
    _check_collection(texts)
    return read_column(texts, convert_item)


def read_column(column: Any, convert_item: ItemConverter) -> Texts | None:
    """Read a NumPy, pandas, polars or Arrow column without copying, or else return None."""
    pandas, arrow_texts = sys.modules.get("pandas"), None
    if pandas is not None and isinstance(
        column, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        # pandas would copy a column to export it, unless Arrow holds it already.
        values = getattr(column, "array", column)
        if getattr(values.dtype, "storage", None) == "pyarrow":
            arrow_texts = _read_arrow(values.__arrow_array__(), convert_item)
        elif values.dtype.kind == "O":
            column = np.asarray(values, object)
    else:
        column = _import_arrow_only_column(column)
        arrow_texts = _read_arrow(column, convert_item)
    if arrow_texts is not None:
        return arrow_texts
    if type(column) is np.ndarray and column.dtype == object:
        return Texts.from_objects(column, convert_item)
    items = as_list(column)
    return None if items is None else Texts.from_tuple(tuple(items), convert_item)


def _read_arrow(column: Any, convert_item: ItemConverter) -> Texts | None:
    if hasattr(column, "__arrow_c_stream__"):
        return Texts.from_arrow_stream(column.__arrow_c_stream__(), convert_item)
    if hasattr(column, "__arrow_c_array__"):
        schema, array = column.__arrow_c_array__()
        return Texts.from_arrow_array(schema, array, convert_item)
    return None


def as_list(column: Any) -> list[Any] | None:
    """Return the Python values of a NumPy, pandas, polars or Arrow column, or else None."""
    column = _import_arrow_only_column(column)
    for method in LIST_METHODS:
        if hasattr(column, method):
            items = getattr(column, method)()
            return items if type(items) is list else list(items)
    return None


def iter_text_batches(
    texts: TextsLike, missing: str = "error", encoding: str = "utf-8"
) -> Iterator[Texts]:
    """Yield at least one batch: a collection whole, and a stream in batches of bounded size."""
    check_choice("missing", missing, ("error", "empty"))
    if (collection := _read_collection(texts, _make_item_converter(missing, encoding))) is not None:
        yield collection
    else:
        yield from iter_stream_batches(
            texts, lambda first_row: _make_item_converter(missing, encoding, first_row)
        )


def iter_stream_batches(
    texts: Iterable[Any], make_converter: Callable[[int], ItemConverter]
) -> Iterator[Texts]:
    """Yield at least one batch. `make_converter` receives the index of each batch's first row."""
    items: list[object] = []
    first_row = character_count = 0
    for item in texts:
        items.append(item)
        character_count += len(item) if isinstance(item, str | bytes) else 0
        if character_count >= BATCH_CHARACTERS or len(items) == BATCH_TEXTS:
            yield Texts.from_tuple(tuple(items), make_converter(first_row))
            first_row += len(items)
            items, character_count = [], 0
    if items or first_row == 0:
        yield Texts.from_tuple(tuple(items), make_converter(first_row))


def read_texts(texts: TextsLike, missing: str = "error", encoding: str = "utf-8") -> Texts:
    """Read all of `texts` as one batch, consuming a stream."""
    check_choice("missing", missing, ("error", "empty"))
    convert_item = _make_item_converter(missing, encoding)
    collection = _read_collection(texts, convert_item)
    return Texts.from_tuple(tuple(texts), convert_item) if collection is None else collection


def read_single_text(text: object, missing: str = "error", encoding: str = "utf-8") -> Texts:
    if not isinstance(text, str | bytes) and not is_missing(text):
        raise TextTypeError(f"expected one text, not {type(text).__name__}")
    return read_texts((text,), missing, encoding)
