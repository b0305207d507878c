"""Detection of the header row, and lookup of columns by name."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import count

from fuzzytext.cli.formatting import format_count, format_names, print_warning
from fuzzytext.cli.tables.source import INPUT_FORMATS, Source, get_extension

#: The header is searched for in this many rows from the start.
MAX_HEADER_SEARCH_ROWS = 50
#: Without a header, the columns are called column_1, column_2 and so on.
GENERATED_NAME_PREFIX = "column_"
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,:/ -]*")
_DIGITS = re.compile(r"\d+")

type TextRows = Sequence[Sequence[str]]


def normalize_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def count_filled_cells(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_identifier(rows: TextRows, index: int) -> bool:
    """Return whether a cell of row `index` and another in its column differ only in digits."""
    return any(
        cell != other_cell and _DIGITS.sub("0", cell) == _DIGITS.sub("0", other_cell)
        for other_row in rows
        for cell, other_cell in zip(rows[index], other_row, strict=False)
        if _DIGITS.search(cell)
    )


def find_named_header(rows: TextRows, source: Source) -> int | None:
    """Return the index of the first row that names the text column and is not data, or None.

    A row is data if an earlier row could be its header. Even with `source.no_header`, a row can be
    the header, so that the option can serve two inputs of which one has a header.
    """
    requested_name = normalize_name(source.text_columns[0] if source.text_columns else "text")
    max_width = adjacent_width = 0
    for index, row in enumerate(rows):
        width = count_filled_cells(row)
        if width > 1:  # Count leading unnamed columns too, such as the index that pandas writes.
            width += next(column for column, cell in enumerate(row) if cell.strip())
        if requested_name in map(normalize_name, row):
            has_number = any(map(_NUMBER.fullmatch, row)) or _has_identifier(rows, index)
            is_data = has_number and (max_width >= width or source.no_header)
            if not source.text_columns:
                is_data |= adjacent_width >= (2 if has_number else width)
                is_data |= source.no_header and width == 1
            if source.no_header and max_width:
                is_data |= width == 1 or not source.text_columns
            if not is_data:
                return index
        max_width, adjacent_width = max(max_width, width), width and max(adjacent_width, width)
    return None


def find_table_start(rows: TextRows) -> int | None:
    """Return the index of the first row with several cells, or None if `rows` look like prose.

    They look like a table if the rows from that index on all have the same number of cells.
    """
    start = next((index for index, row in enumerate(rows) if count_filled_cells(row) > 1), None)
    if start is None or any(cell.startswith(" ") for cell in rows[start]):
        return None
    widths = [len(row) for row in rows[start:] if count_filled_cells(row)]
    return start if len(widths) > 1 and len(set(widths)) == 1 else None


def find_header(rows: TextRows, source: Source) -> int | None:
    """Return the index of the most likely header, or None if `source.no_header` applies."""
    if (index := find_named_header(rows, source)) is not None or source.no_header:
        return index
    filled_indices = (index for index, row in enumerate(rows) if count_filled_cells(row))
    return find_table_start(rows) or next(filled_indices, 0)


def read_names(rows: TextRows, header_index: int | None, source: Source) -> list[str]:
    """Return the column names, and warn about skipped rows and a header that may be data."""
    if header_index is None:
        if (width := max(map(len, rows))) == 1:
            return [source.text_columns[0] if source.text_columns else "text"]
        return [f"{GENERATED_NAME_PREFIX}{number}" for number in range(1, width + 1)]
    if title_row_count := sum(map(bool, map(count_filled_cells, rows[:header_index]))):
        print_warning(f"{source}: skipped {format_count(title_row_count, 'row')} above the header")
    filled_names = list(filter(str.strip, rows[header_index]))
    if (
        not source.text_columns
        and len(filled_names) == 1
        and normalize_name(*filled_names) != "text"
    ):
        print_warning(
            f"{source}: using {filled_names[0]!r} as the header; if it is data, pass --no-header"
        )
    return list(rows[header_index])


def deduplicate_names(names: list[str], get_key: Callable[[str], str] = str) -> list[str]:
    """Append a number to each name whose key repeats an earlier one: status, status_2."""
    reserved_keys = set(map(get_key, names))
    unique_names: dict[str, str] = {}
    for name in names:
        if get_key(name) in unique_names:
            candidates = (f"{name}_{number}" for number in count(2))
            name = next(item for item in candidates if get_key(item) not in reserved_keys)
            reserved_keys.add(get_key(name))
        unique_names[get_key(name)] = name
    return list(unique_names.values())


def find_column(names: list[str], requested_name: str, flag: str, source: Source) -> int:
    """Return the index of `requested_name`, preferring an exact match to a normalized one."""
    matches = [
        index
        for index, name in enumerate(names)
        if normalize_name(name) == normalize_name(requested_name)
    ]
    matches = [index for index in matches if names[index] == requested_name] or matches
    if not matches:
        input_format = source.format or INPUT_FORMATS.get(get_extension(source.path))
        may_be_data = not source.no_header and input_format in ("csv", "tsv", "xlsx")
        raise ValueError(
            f"{source} has no column {requested_name!r}; "
            f"set {flag} to one of its columns: {format_names(names)}"
            + (" (if those are data, pass --no-header)" if may_be_data else "")
        )
    if len(matches) > 1:
        raise ValueError(
            f"{source} has {len(matches)} columns called {requested_name!r}; rename one"
        )
    return matches[0]
