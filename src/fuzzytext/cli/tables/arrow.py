"""Lossless conversion between Arrow arrays and Python values.

`pyarrow.array` and `to_pylist` alone do not suffice. They coerce mixed types, reject nanoseconds
and years after 9999, and import pandas, which takes longer than most commands.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Any
lazy from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fuzzytext._arrays.texts import Texts
from fuzzytext._native._rows import join_rows

_EPOCH = datetime(1970, 1, 1)
_NANOSECONDS = frozendict(D=86_400 * 10**9, s=10**9, ms=10**6, us=10**3, ns=1)
# Within this distance of the epoch (285 years), NumPy converts every unit without overflow.
_MAX_VECTORIZED_NANOSECONDS = 9e18
_PERIOD_UNITS = frozendict({"Y-DEC": "Y", "A-DEC": "Y", "M": "M", "D": "D"})
_DTYPES = frozendict(
    {bool: "?", int: "i8", float: "f8", date: "M8[D]", datetime: "M8[us]", timedelta: "m8[us]"}
)


def to_values(array: Any) -> list[Any]:
    """Return the cells of `array` as Python values, or as text where Python has no such value."""
    data_type = array.type
    if getattr(data_type, "vendor_name", None) == "pandas.period":
        return _map_valid(partial(_format_period, data_type.type_name), array.storage)
    if isinstance(array, pa.ExtensionArray):
        is_scalar = data_type in (pa.uuid(), pa.bool8())
        return list(array.to_pylist()) if is_scalar else to_values(array.storage)
    if pa.types.is_dictionary(data_type):
        return _map_valid(to_values(array.dictionary).__getitem__, array.indices)
    values: list[Any]
    if pa.types.is_temporal(data_type):
        values = _convert_ticks(_view_numbers(array, f"i{data_type.byte_width}"), data_type)
    elif data_type in (pa.float16(), pa.float32()):
        # Use the shortest decimal at the array's own precision: 19.99, not 19.989999771118164.
        values = list(
            map(float, _view_numbers(array, f"f{data_type.byte_width}").astype("S").tolist())
        )
    elif pa.types.is_struct(data_type):
        names = [field.name for field in data_type]
        rows = zip(*(to_values(array.field(index)) for index in range(len(names))), strict=True)
        values = [dict(zip(names, row, strict=True)) for row in rows]
    elif pa.types.is_nested(data_type):
        items = to_values(array.values)
        if pa.types.is_fixed_size_list(data_type):
            offsets = (array.offset + np.arange(len(array) + 1)) * data_type.list_size
        else:
            offsets = np.from_dlpack(array.offsets)
        ends = offsets + np.from_dlpack(array.sizes) if hasattr(array, "sizes") else offsets[1:]
        values = [items[start:end] for start, end in zip(offsets, ends, strict=False)]
    else:
        return list(array.to_pylist())
    if not array.null_count:
        return values
    is_valid = pa.Array.from_buffers(
        pa.bool_(), len(array), [None, array.buffers()[0]], 0, array.offset
    )
    return [
        value if valid else None for value, valid in zip(values, is_valid.to_pylist(), strict=True)
    ]


def _map_valid(convert: Callable[[Any], Any], array: Any) -> list[Any]:
    return [None if value is None else convert(value) for value in array.to_pylist()]


def _view_numbers(array: Any, dtype: str) -> NDArray[Any]:
    """Return the data of a fixed-width array, with arbitrary numbers at the indices of nulls."""
    return np.frombuffer(array.buffers()[1] or b"", dtype, array.offset + len(array))[
        array.offset :
    ]


def _convert_ticks(ticks: NDArray[Any], data_type: Any) -> list[Any]:
    """Convert the integers behind an array of dates, times, timestamps or durations."""
    unit: Any = getattr(data_type, "unit", "D" if data_type.bit_width == 32 else "ms")
    scale, max_tick = _NANOSECONDS[unit], 2 ** (data_type.bit_width - 1) - 1
    origin: Any = timedelta() if pa.types.is_duration(data_type) else _EPOCH
    finish: Any = datetime.time if pa.types.is_time(data_type) else None
    if pa.types.is_date(data_type):
        origin = _EPOCH.date()
    elif name := getattr(data_type, "tz", None):
        zone = time.strptime(name, "%z").tzinfo if name[0] in "+-" else ZoneInfo(name)
        origin, finish = _EPOCH.replace(tzinfo=UTC), lambda value: value.astimezone(zone)

    def convert_tick(tick: int) -> Any:
        microseconds, nanoseconds = divmod(tick * scale, 1000)
        try:
            value = origin + timedelta(0, 0, microseconds)
            value = finish(value) if finish else value
        except OverflowError:
            if abs(tick) >= max_tick:  # DuckDB and PostgreSQL use the extremes for infinity.
                return "infinity" if tick > 0 else "-infinity"
            if type(origin) is timedelta:
                return f"{tick} {unit}"
            return f"{np.datetime64(tick, unit)}{'+00:00' if finish else ''}".replace("T", " ")
        if not nanoseconds:
            return value
        # Print a placeholder fraction, and replace it with all nine digits.
        fraction = microseconds % 10**6
        text = str(
            value + timedelta(0, 0, 1 - fraction)
            if type(value) is timedelta
            else value.replace(microsecond=1)
        )
        return text.replace(".000001", f".{fraction:06}{nanoseconds:03}")

    if finish or np.abs(ticks * float(scale)).max(initial=0) >= _MAX_VECTORIZED_NANOSECONDS:
        return list(map(convert_tick, ticks.tolist()))
    dtype = _DTYPES[type(origin)]
    times = ticks.astype(f"{dtype[:2]}[{unit}]")
    values: list[Any] = times.astype(dtype).tolist()
    for index in np.flatnonzero(ticks % 1000).tolist() if unit == "ns" else ():
        values[index] = (
            convert_tick(ticks.item(index))
            if dtype == "m8[us]"
            else str(times[index]).replace("T", " ")
        )
    return values


def tag_periods(array: Any, field: Any) -> Any:
    """Return `array`, with a type that `to_values` recognizes if `field` is a pandas period."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    elif frequency := getattr(field.type, "freq", None):  # pandas has registered its type.
        array = array.storage
    return (
        pa.opaque(array.type, frequency, "pandas.period").wrap_array(array) if frequency else array
    )


def _format_period(frequency: str, ordinal: int) -> str:
    if frequency == "Q-DEC":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if frequency not in _PERIOD_UNITS:
        raise ValueError(f"has periods of frequency {frequency!r}; write .parquet instead")
    unit: Any = _PERIOD_UNITS[frequency]
    return str(np.datetime64(ordinal, unit))


def from_values(
    cells: list[Any], known_type: Any, format_cells: Callable[[list[Any]], Texts]
) -> Any:
    """Return `cells` as an array, of `known_type` (which may be None) if that is lossless.

    Cells without a common Arrow type become the strings that `format_cells` returns.
    """
    values = [cell for cell in cells if cell is not None]
    is_null = [cell is None for cell in cells] if len(values) < len(cells) else None
    types = set(map(type, values))
    if types <= {int, float} and (float in types or known_type == pa.float64()):
        is_exact = int not in types or all(abs(v) <= 2**53 for v in values if type(v) is int)
        types = {float} if is_exact else {str}
    cell_type = types.pop() if len(types) == 1 and known_type != pa.string() else str
    if not values:
        return pa.nulls(len(cells), pa.string() if known_type is None else known_type)
    if cell_type is list:
        offsets = np.cumsum([0, *(len(cell or ()) for cell in cells)], dtype=np.int32)
        item_type = getattr(known_type, "value_type", None)
        items = from_values([item for cell in values for item in cell], item_type, format_cells)
        buffers = [_pack_validity(is_null), pa.py_buffer(offsets)]
        return pa.Array.from_buffers(pa.list_(items.type), len(cells), buffers, children=[items])
    if cell_type is dict and values[0] and all(v.keys() == values[0].keys() for v in values):
        known_types = {field.name: field.type for field in getattr(known_type, "fields", ())}
        children = {
            key: from_values(
                [cell and cell[key] for cell in cells], known_types.get(key), format_cells
            )
            for key in (known_types if known_types.keys() == values[0].keys() else values[0])
        }
        mask = is_null and from_numpy(np.array(is_null))
        return pa.StructArray.from_arrays(children.values(), list(children), mask=mask)
    with suppress(OverflowError, pa.ArrowException):
        if cell_type in _DTYPES and not (cell_type is datetime and values[0].tzinfo):
            filled_cells = [0 if cell is None else cell for cell in cells] if is_null else cells
            return from_numpy(np.array(filled_cells, _DTYPES[cell_type]), is_null)
        if cell_type not in (str, dict):
            return pa.array(cells)
    return from_texts(format_cells(cells), is_null)


def from_numpy(values: NDArray[Any], is_null: Any = None) -> Any:
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    data = values.astype(np.int32) if values.dtype == "M8[D]" else np.ascontiguousarray(data)
    buffers = [_pack_validity(is_null), pa.py_buffer(data.view(np.uint8))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_texts(texts: Texts, is_null: Any = None) -> Any:
    data, offsets, _ = join_rows([texts], [b"", b""])
    if len(data) >= 2**31:
        raise ValueError("has more than 2 GB of text in one batch; split the longest rows")
    buffers = [_pack_validity(is_null), pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def _pack_validity(is_null: Any) -> Any:
    return None if is_null is None else from_numpy(np.logical_not(is_null)).buffers()[1]


def take_rows(array: Any, indices: NDArray[np.int64]) -> Any:
    try:
        return array.take(from_numpy(indices))
    except pa.ArrowNotImplementedError:  # `take` supports no type that contains a string view.
        return pa.concat_arrays([array[:0], *(array.slice(index, 1) for index in indices)])
