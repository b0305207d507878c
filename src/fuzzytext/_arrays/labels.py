"""Validation and encoding of single-label and multilabel targets.

Language identification imports this module, so SciPy, which only label sets need, is imported
lazily.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array, issparse

from fuzzytext._arrays.texts import as_list, is_missing
from fuzzytext._runtime.context import make_context
lazy from fuzzytext._arrays.matrices import as_csr_matrix

_LABEL_SET_TYPES = (list, tuple, set, frozenset, np.ndarray)


def encode_labels(labels: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Return the sorted classes, and each row's class index."""
    items = _read_row_labels(labels, n_rows)
    classes, codes = _encode_items(items, range(n_rows))
    if isinstance(labels, np.ndarray):
        return np.array(classes, labels.dtype), codes
    return _make_class_array(classes), codes


def is_multilabel(labels: Any) -> bool:
    """Return whether `labels` holds label sets. An iterator is not consumed, and gives False."""
    shape: Any = getattr(labels, "shape", ())
    if len(shape) == 2:
        return bool(shape[1] >= 2)
    if getattr(getattr(labels, "dtype", None), "kind", "O") != "O":
        return False
    if isinstance(labels, str | bytes | Iterator) or not hasattr(labels, "__iter__"):
        return False
    return any(
        issubclass(label_type, _LABEL_SET_TYPES)
        for label_type in set(map(type, as_list(labels) or labels))
    )


def encode_label_sets(labels: Any, n_rows: int) -> tuple[NDArray[Any], csr_array[np.bool_]]:
    """Return the sorted classes, and a canonical indicator matrix with a column for each.

    `labels` is either a collection of labels per row, where a bare label is a set of one, or a 0/1
    matrix, whose classes are its column indices. Equal-length lists of 0 and 1 are read as a
    matrix, because as label sets they would contain duplicates or all be identical.
    """
    classes, indicator = _parse_label_sets(labels, n_rows)
    if not len(classes):
        raise ValueError("no row has a label; give labels to some rows")
    return classes, indicator


def align_label_sets(labels: Any, n_rows: int, known_classes: NDArray[Any]) -> csr_array[np.bool_]:
    """Return an indicator matrix with columns for `known_classes`, then for unseen labels."""
    classes, indicator = _parse_label_sets(labels, n_rows)
    if getattr(labels, "shape", ())[1:] == known_classes.shape:
        return indicator
    columns = {name: i for i, name in enumerate(known_classes.tolist())}
    column_indices = np.array(
        [columns.setdefault(name, len(columns)) for name in classes.tolist()], np.int32
    )
    row_indices = np.arange(n_rows).repeat(np.diff(indicator.indptr))
    return _make_indicator(row_indices, column_indices[indicator.indices], (n_rows, len(columns)))


def _parse_label_sets(labels: Any, n_rows: int) -> tuple[NDArray[Any], csr_array[np.bool_]]:
    if len(getattr(labels, "shape", ())) == 2 and labels.shape[1] >= 2:
        _check_label_count(labels.shape[0], n_rows)
        return _parse_indicator_matrix(labels)
    items = _read_row_labels(labels, n_rows)
    label_sets = [item if isinstance(item, _LABEL_SET_TYPES) else (item,) for item in items]
    set_sizes = np.fromiter(map(len, label_sets), np.int64, n_rows)
    flat_labels, row_indices = (
        list(chain.from_iterable(label_sets)),
        np.arange(n_rows).repeat(set_sizes),
    )
    if not flat_labels:
        return np.zeros(0), _make_indicator(row_indices, np.zeros(0, np.int32), (n_rows, 0))
    classes, codes = _encode_items(flat_labels, row_indices)
    is_binary_matrix = set_sizes.min() == set_sizes.max() >= 2 and set(classes) <= {0, 1}
    if is_binary_matrix and not any(isinstance(item, set | frozenset) for item in label_sets):
        return _parse_indicator_matrix(np.array(flat_labels).reshape(n_rows, -1))
    return _make_class_array(classes), _make_indicator(row_indices, codes, (n_rows, len(classes)))


def group_rows_by_class(codes: NDArray[np.int32]) -> list[NDArray[np.int64]]:
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def _read_row_labels(labels: Any, n_rows: int) -> list[Any]:
    if labels is None:
        raise ValueError("fitting requires y to be passed, but the target y is None; give labels")
    if isinstance(labels, str | bytes):
        raise ValueError("expected a label for each row, not a single string")
    items = as_list(labels)
    if items is None:
        items = list(labels)
    _check_label_count(len(items), n_rows)
    return items


def _check_label_count(n_labels: int, n_rows: int) -> None:
    if n_labels != n_rows:
        raise ValueError(f"got {n_rows} rows but {n_labels} labels; give one label for each row")
    if n_rows == 0:
        raise ValueError("there are no rows to learn from")


def _encode_items(
    items: list[Any], row_indices: Iterable[int]
) -> tuple[list[Any], NDArray[np.int32]]:
    try:
        unique_labels = set(items)
    except TypeError:
        unique_labels = None
    if unique_labels is None or not _are_valid_labels(unique_labels):
        _raise_for_invalid_label(items, row_indices)
    classes = sorted(unique_labels or ())
    class_indices = {label: i for i, label in enumerate(classes)}
    return classes, np.fromiter(map(class_indices.__getitem__, items), np.int32, len(items))


def _make_class_array(classes: list[Any]) -> NDArray[Any]:
    return np.array(classes, object if isinstance(classes[0], str) else None)


def _parse_indicator_matrix(matrix: Any) -> tuple[NDArray[Any], csr_array[np.bool_]]:
    if not issparse(matrix):
        matrix = np.asarray(matrix)
        if matrix.dtype.kind not in "biuf":
            raise ValueError(
                f"a matrix of labels must hold 0 and 1, not {matrix.dtype} values; "
                "or give a list of labels for each row"
            )
    entries = as_csr_matrix(matrix, make_context(1), "the label matrix", np.float64)
    row_indices, is_set = entries.expand_row_indices(), entries.values != 0
    if len(invalid_entries := np.flatnonzero(is_set & (entries.values != 1))):
        raise ValueError(
            f"Unknown label type: row {row_indices[invalid_entries[0]]} of the label matrix has "
            f"{entries.values[invalid_entries[0]]:g}; it must hold only 0 and 1"
        )
    indicator = _make_indicator(row_indices[is_set], entries.columns[is_set], matrix.shape)
    return np.arange(entries.n_columns), indicator


def _make_indicator(
    row_indices: NDArray[np.int64], codes: NDArray[np.int32], shape: tuple[int, int]
) -> csr_array[np.bool_]:
    return csr_array(
        (np.ones(len(codes), bool), (row_indices.astype(np.int32), codes)), shape=shape
    )


def _is_valid_label(label: object) -> bool:
    if isinstance(label, float | np.floating):
        return float(label).is_integer()
    return isinstance(label, str | int | np.integer | np.bool_)


def _are_valid_labels(labels: set[object]) -> bool:
    return (
        all(map(_is_valid_label, labels)) and len({isinstance(label, str) for label in labels}) == 1
    )


def _raise_for_invalid_label(items: list[Any], row_indices: Iterable[int]) -> None:
    for row, label in zip(row_indices, items, strict=True):
        if is_missing(label):
            raise ValueError(f"the label of row {row} is missing (None or NaN); drop that row")
        if isinstance(label, _LABEL_SET_TYPES):
            raise ValueError(f"row {row} has a list of labels; give one label for each row")
        if not _is_valid_label(label):
            raise ValueError(
                f"Unknown label type: row {row} has {label!r}; classes are strings or whole "
                "numbers, not continuous values"
            )
        if isinstance(label, str) != isinstance(items[0], str):
            raise ValueError(
                f"the label of row {row} is {label!r} but the first is {items[0]!r}; "
                "use only strings or only numbers"
            )
