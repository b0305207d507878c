"""Finding the columns that identify a row rather than an entity, such as ids and timestamps.

They differ even between copies of a record, so comparing them would hide every match.
"""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.strings import PackedStrings, unpack_strings
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.linkage.fields import Field

# A shorter column of consecutive integers may as well hold years or house numbers.
MIN_NUMBERED_ROWS = 20
# The mean step between serial numbers; a sorted column of phone numbers has a larger one.
MAX_ASCENDING_STEP = 200
_SERIAL_NUMBER = re.compile(r"\D{0,12}(\d{1,18})")
# Normalization may shorten one, since it folds "ae" to "a".
_UUID = re.compile(r"(?:[0-9a-f]\W?){26,32}")
# Rows that agree on the other fields are copies if they are this many times as frequent as chance.
MIN_CHANCE_RATIO = 5
# The evidence needs this many copies, and this fraction of the rows.
MIN_COPY_COUNT, MIN_COPY_FRACTION = 3, 0.002
MAX_COMPARED_COPIES = 500
# A row identifier is equal in fewer than this fraction of the copies.
MAX_AGREEMENT = 0.1


def _read_values(column: PackedStrings, rows: NDArray[np.int64]) -> list[str]:
    return unpack_strings(_core.take_strings(column, rows))


def _are_generated(values: list[str], row_count: int) -> bool:
    """Return whether the values are distinct, and are UUIDs or serial numbers.

    Serial numbers nearly fill a range of `row_count`, or ascend in small steps.
    """
    if len(set(values)) < len(values):
        return False
    if all(map(_UUID.fullmatch, values)):
        return True
    numbers = np.array([int(match[1]) for match in map(_SERIAL_NUMBER.fullmatch, values) if match])
    if len(numbers) < len(values):
        return False
    max_mean_step = MAX_ASCENDING_STEP if (np.diff(numbers) > 0).all() else 2
    return bool(np.ptp(numbers) < max_mean_step * row_count)


def _holds_generated_ids(column: PackedStrings) -> bool:
    row_count = len(column[1]) - 1
    # The first rows rule out most columns quickly.
    return row_count >= MIN_NUMBERED_ROWS and all(
        _are_generated(_read_values(column, np.arange(sample_size)), row_count)
        for sample_size in (min(row_count, 200), row_count)
    )


def _concatenate_columns(columns: Sequence[PackedStrings]) -> PackedStrings:
    lengths = np.concatenate([[0], *(np.diff(offsets) for _, offsets in columns)])
    return np.concatenate([data for data, _ in columns]), lengths.cumsum()


def _find_copies(
    columns: list[PackedStrings], choice_count: int, context: ExecutionContext
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return rows with every value present, and the earlier choice that each one equals.

    If there are rows after the first `choice_count`, only those count: they are the queries.
    """
    values = _core.interleave_fields(columns, (), context)
    first_rows = _core.find_first_equal_records(values, len(columns), context)
    rows = np.arange(len(first_rows))
    is_copy = (first_rows < np.minimum(rows, choice_count)) & (rows >= choice_count % len(rows))
    is_copy &= np.diff(values[1]).reshape(len(rows), -1).all(axis=1)
    return rows[is_copy], first_rows[is_copy]


def find_row_identifiers(
    tables: Sequence[Sequence[PackedStrings]], fields: Sequence[Field], context: ExecutionContext
) -> set[int]:
    """Return the indices of such fields. `tables` has the choices' columns, then any queries'."""
    suspects = [i for i, field in enumerate(fields) if field.is_unique_code]
    generated = {
        i
        for i in suspects
        if fields[i].kind != "date" and all(_holds_generated_ids(table[i]) for table in tables)
    }
    others = [i for i, field in enumerate(fields) if i not in suspects and field.mean_length > 0]
    # Generated ids may be a key between two tables, but never within one.
    identifiers = generated if len(tables) == 1 and len(generated) < len(fields) else set()
    if not suspects or not others:
        return identifiers

    columns = [_concatenate_columns(parts) for parts in zip(*tables, strict=True)]
    choice_count, query_count = (len(tables[i][0][1]) - 1 for i in (0, -1))
    copy_rows = _find_copies([columns[i] for i in others], choice_count, context)
    if len(copy_rows[0]) < max(MIN_COPY_COUNT, MIN_COPY_FRACTION * choice_count):
        return identifiers
    # Further fields often depend on these two, as a state does on its city.
    entropy = sum(sorted(fields[i].entropy for i in others)[-2:])
    chance_count = query_count * -math.expm1(-choice_count * math.exp(-entropy))
    if len(copy_rows[0]) < MIN_CHANCE_RATIO * chance_count:
        suspects = sorted(generated)
    for i in suspects:
        values = (_read_values(columns[i], rows[:MAX_COMPARED_COPIES]) for rows in copy_rows)
        agreements = [a == b for a, b in zip(*values, strict=True) if a and b]
        if len(agreements) >= MIN_COPY_COUNT and np.mean(agreements) < MAX_AGREEMENT:
            identifiers.add(i)
    return identifiers
