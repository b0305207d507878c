"""Pairs that the user has labelled as matches or non-matches."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._io.records import register_record
from fuzzytext.linkage.index import Pairs, Records
from fuzzytext.linkage.tables import list_columns

_EXPECTED_FORM = "(query row, choice row) or (query row, choice row, is_match)"


@register_record
class LabeledPairs(NamedTuple):
    """Indices are those of the distinct records."""

    query: NDArray[np.int64]
    choice: NDArray[np.int32]
    is_match: NDArray[np.bool_]

    @property
    def pairs(self) -> Pairs:
        return Pairs(self.query, self.choice)


NO_LABELS = LabeledPairs(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, bool))


def _read_rows(labeled_pairs: Any) -> NDArray[Any]:
    try:
        if isinstance(labeled_pairs, Mapping) or hasattr(labeled_pairs, "columns"):
            names = list_columns(labeled_pairs, "labeled_pairs")
            if {"query", "choice"} <= set(names):
                names = [name for name in ("query", "choice", "is_match") if name in names]
            rows = np.column_stack([np.asarray(labeled_pairs[name], np.float64) for name in names])
            return rows.compress(~np.isnan(rows[:, 2:]).any(axis=1), axis=0)
        return np.array([(*pair, 1) if len(pair) == 2 else pair for pair in labeled_pairs])
    except (TypeError, ValueError) as error:
        raise ValueError(f"each of labeled_pairs must be {_EXPECTED_FORM}") from error


def read_labeled_pairs(labeled_pairs: Any, queries: Records, choices: Records) -> LabeledPairs:
    if labeled_pairs is None or not len(rows := _read_rows(labeled_pairs)):
        return NO_LABELS
    if rows.ndim != 2 or rows.shape[1] not in (2, 3) or rows.dtype.kind not in "biuf":
        raise ValueError(
            f"each of labeled_pairs must be {_EXPECTED_FORM}, in numbers; got {rows[0].tolist()!r}"
        )
    rows = np.column_stack([rows, np.ones(len(rows))])[:, :3]
    limits = len(queries.record_indices), len(choices.record_indices), 2
    is_valid = ((rows >= 0) & (rows < limits) & (rows == np.floor(rows))).all(axis=1)
    if not is_valid.all():
        values = ", ".join(f"{value:g}" for value in rows[is_valid.argmin()])
        raise ValueError(
            f"labeled_pairs[{is_valid.argmin()}] is ({values}); "
            f"expected a query row below {limits[0]}, a choice row below {limits[1]}, and 0 or 1"
        )
    query, choice, is_match = rows.astype(np.int64).T
    return LabeledPairs(
        queries.record_indices[query],
        choices.record_indices[choice].astype(np.int32),
        is_match.astype(bool),
    )
