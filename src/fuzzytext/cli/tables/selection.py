"""Filtering of rows, and extraction of their texts and labels."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from unicodedata import normalize

from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext.cli.formatting import format_count, print_warning
from fuzzytext.cli.tables.batch import Batch
from fuzzytext.cli.tables.columns import Column, format_cell, format_column, get_cells, is_text
from fuzzytext.cli.tables.header import count_filled_cells, find_column, normalize_name
from fuzzytext.cli.tables.source import Source

# The error message for each cell type that cannot be a text or a label.
_INVALID_CELL_TYPES = frozendict(
    {
        type(None): "is missing or null",
        list: "contains a list",
        dict: "contains an object",
        bytes: "contains bytes",
    }
)


def select_rows(batches: Iterator[Batch], source: Source) -> Iterator[Batch]:
    """Yield at least one batch, with its `texts` and, if `source` reads labels, its `labels`."""
    first_batch = next(batches, None)
    if first_batch is None:
        raise ValueError(f"{source} is empty; there is nothing to read")
    names = first_batch.names
    text_indices = _find_text_columns(names, source)
    label_index = _find_label_column(names, source)
    is_multilabel = source.label_separator is not None
    allowed_values = defaultdict(set)
    for name, value in source.where:
        allowed_values[find_column(names, name, "--where", source)].add(value.strip())

    row_count = 0
    for batch in chain([first_batch], batches):
        for column_index, values in allowed_values.items():
            batch = batch.filter_rows(
                [cell.strip() in values for cell in format_column(batch.columns[column_index])]
            )
        for column_index in text_indices:
            batch = _reject_invalid_cells(batch, column_index, source, source.null_is_blank)
        if label_index is not None:
            is_multilabel = is_multilabel or list in _get_cell_types(batch.columns[label_index])
            attach_labels = _attach_label_lists if is_multilabel else _attach_labels
            batch = attach_labels(batch, label_index, source)
        row_count += len(batch)
        yield replace(batch, texts=_join_text_columns(batch, text_indices))
    _report_dropped_rows(source, row_count, has_labels=label_index is not None)


def _join_text_columns(batch: Batch, column_indices: list[int]) -> Texts:
    columns = [format_column(batch.columns[index], _format_document) for index in column_indices]
    if len(columns) == 1:
        return columns[0]
    return read_texts(map("\n".join, zip(*columns, strict=True)))


def _report_dropped_rows(source: Source, row_count: int, *, has_labels: bool) -> None:
    """Warn about dropped rows. Raise ValueError if `has_labels` is true and `row_count` is 0."""
    qualifier = " that match --where" if source.where else ""
    if not has_labels:
        if source.where and not row_count:
            print_warning(f"{source} has no rows{qualifier}")
    elif not row_count:
        raise ValueError(
            f"{source} has no labelled rows{qualifier}; check the options and the file"
        )
    elif counts := +source.skipped_counts:
        phrases = (format_count(count, reason) for reason, count in counts.items())
        print_warning(f"skipped {' and '.join(phrases)}")


def _get_cell_types(column: Column) -> set[type]:
    return {str} if is_text(column) else set(map(type, get_cells(column)))


def _format_document(cell: object) -> str:
    """Return the text of `cell`, which is empty for None and NaN."""
    return "" if cell != cell else format_cell(cell)


def _find_text_columns(names: list[str], source: Source) -> list[int]:
    if not source.text_columns and count_filled_cells(names) == 1:
        return [next(index for index, name in enumerate(names) if name.strip())]
    return [
        find_column(names, name, source.text_flag, source)
        for name in source.text_columns or ["text"]
    ]


def _find_label_column(names: list[str], source: Source) -> int | None:
    if source.label_column is None:
        return None
    keys = set(map(normalize_name, names))
    requested_name = source.label_column
    if requested_name == "label" and "label" not in keys and "labels" in keys:
        requested_name = "labels"
    if source.label_optional and normalize_name(requested_name) not in keys:
        return None
    return find_column(names, requested_name, "--label", source)


def _reject_cell(batch: Batch, position: int, column: int, message: str, source: Source) -> None:
    source.reject_row(f"{source}, {batch.unit} {position}: {batch.names[column]!r} {message}")


def _reject_invalid_cells(
    batch: Batch,
    column_index: int,
    source: Source,
    null_is_blank: bool,
    *,
    allow_lists: bool = False,
) -> Batch:
    """Reject the rows whose cell in the column at `column_index` has an invalid type."""
    invalid_types = _INVALID_CELL_TYPES | ({list: ""} if allow_lists else {})
    if _get_cell_types(batch.columns[column_index]).isdisjoint([float, *invalid_types]):
        return batch
    # pandas writes a missing value as NaN.
    values = [None if cell != cell else cell for cell in get_cells(batch.columns[column_index])]
    if null_is_blank or batch.null_is_blank:
        values = ["" if cell is None else cell for cell in values]
    for position, cell in zip(batch.positions, values, strict=True):
        if message := invalid_types.get(type(cell)):
            _reject_cell(batch, position, column_index, message, source)
    return batch.filter_rows([not invalid_types.get(type(cell)) for cell in values])


def _format_label(cell: object) -> str:
    return _format_document(int(cell) if type(cell) is float and cell.is_integer() else cell)


def _normalize_labels(column: Column) -> list[str]:
    """Return each cell as a stripped NFC string."""
    labels = get_cells(column) if is_text(column) else list(map(_format_label, get_cells(column)))
    normalized = {label: normalize("NFC", label.strip()) for label in set(labels)}
    return list(map(normalized.__getitem__, labels))


def _attach_labels(batch: Batch, column_index: int, source: Source) -> Batch:
    """Return `batch` with one label per row, dropping blank ones unless `source` keeps them."""
    batch = _reject_invalid_cells(batch, column_index, source, source.keep_unlabelled)
    labels = _normalize_labels(batch.columns[column_index])
    if source.keep_unlabelled or all(labels):
        return replace(batch, labels=labels)
    source.skipped_counts["blank label"] += labels.count("")
    return replace(batch.filter_rows(list(map(bool, labels))), labels=list(filter(None, labels)))


def _attach_label_lists(batch: Batch, column_index: int, source: Source) -> Batch:
    """Return `batch` with a list of labels per row. An empty list does not count as blank."""
    batch = _reject_invalid_cells(
        batch, column_index, source, source.keep_unlabelled, allow_lists=True
    )
    label_lists, is_selected = [], []
    for position, cell in zip(batch.positions, get_cells(batch.columns[column_index]), strict=True):
        items = cell if isinstance(cell, list) else [cell]
        if source.label_separator and isinstance(cell, str):
            items = cell.split(source.label_separator)
        labels = list(dict.fromkeys(filter(None, _normalize_labels(items))))
        if any(isinstance(item, list | dict | bytes) for item in items):
            _reject_cell(batch, position, column_index, "is not a list of plain labels", source)
            is_selected.append(False)
        elif labels or not items:
            label_lists.append(labels)
            is_selected.append(True)
        elif source.keep_unlabelled:
            label_lists.append([""])
            is_selected.append(True)
        else:
            source.skipped_counts["blank label"] += 1
            is_selected.append(False)
    return replace(batch.filter_rows(is_selected), labels=label_lists)
