"""Reading and writing of CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from fuzzytext._native._rows import Rows, Splitter, find_line_ends, join_rows
from fuzzytext.cli.formatting import escape_unprintable, format_count, print_warning
from fuzzytext.cli.tables import header
from fuzzytext.cli.tables.batch import Batch, Writer
from fuzzytext.cli.tables.columns import Column, format_column, map_columns
from fuzzytext.cli.tables.decoding import Blocks, ensure_line_ending
from fuzzytext.cli.tables.source import Source

_DELIMITERS = ",;\t|"
# The placeholder delimiter of a one-column file, whose texts may contain all of `_DELIMITERS`.
_NO_DELIMITER = "\x1f"
# Excel's delimiter declaration on the first line, such as `sep=;`.
_SEP_DECLARATION = re.compile(rb'"?sep=([\t !#-~])"?[,; \t]*(?![^\r\n])', re.IGNORECASE)
# Before exactly three digits, a point or a comma may also separate thousands.
_DECIMAL_NUMBER = re.compile(r"-?\d+(?:[.,']\d{3})*([.,])(?:\d\d?|\d{4,})")


def _create_lenient_reader(block: bytes, delimiter: str, source: Source) -> Any:
    """Return a `csv.reader` that tolerates malformed quotes, for detecting the layout."""
    csv.field_size_limit(2**31 - 1)
    quoting: Any = csv.QUOTE_NONE if source.no_quotes else csv.QUOTE_MINIMAL
    lines = io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")
    return csv.reader(lines, delimiter=delimiter, quoting=quoting)


def _sample_rows(block: bytes, delimiter: str, source: Source) -> list[list[str]]:
    reader = _create_lenient_reader(block, delimiter, source)
    return list(islice(reader, header.MAX_HEADER_SEARCH_ROWS))


def _sample_each_delimiter(block: bytes, source: Source) -> Iterator[list[list[str]]]:
    return (_sample_rows(block, delimiter, source) for delimiter in _DELIMITERS)


def is_table(block: bytes, source: Source) -> bool:
    return any(
        header.find_named_header(rows, source) is not None or header.find_table_start(rows) == 0
        for rows in _sample_each_delimiter(block, source)
    )


def is_text_file_table(block: bytes, source: Source) -> bool:
    """Return whether a .txt file is a table, such as Excel's "Unicode text", rather than lines."""
    if not source.names_columns:
        rows = _sample_rows(block, "\t", source)
        return header.find_named_header(rows, source) == 0 and len(rows[0]) > 1
    # Lines have only the column "text".
    names_other_column = set(map(header.normalize_name, source.text_columns)) - {"text"}
    return any(
        (index := header.find_named_header(rows, source)) == 0
        or (index and len(rows[index]) > 1)
        or (names_other_column and header.find_table_start(rows) == 0)
        for rows in _sample_each_delimiter(block, source)
    )


def _detect_layout(block: bytes, delimiters: str, source: Source) -> tuple[str, int | None]:
    """Return the delimiter, and the header's row index or None."""

    def rank_delimiter(delimiter: str) -> tuple[float, int, int | None]:
        rows = _sample_rows(block, delimiter, source)
        if not any(map(header.count_filled_cells, rows)):
            raise ValueError(f"{source} is empty; there is nothing to read")
        index = header.find_header(rows, source)
        is_named = header.find_named_header(rows, source) is not None
        return (index or 0) if is_named else np.inf, -len(next(filter(None, rows[index:]))), index

    ranks = {delimiter: rank_delimiter(delimiter) for delimiter in delimiters}
    delimiter = min(ranks, key=lambda delimiter: ranks[delimiter][:2])
    _, negative_width, index = ranks[delimiter]
    is_split = negative_width < -1 and (
        index is not None
        or any(name.startswith(header.GENERATED_NAME_PREFIX) for name in source.text_columns)
        or is_table(block, source)
    )
    return delimiter if is_split else _NO_DELIMITER, index


def read_batches(blocks: Blocks, source: Source, default_delimiter: str = ",") -> Iterator[Batch]:
    """Read a table, detecting its delimiter. `default_delimiter` is preferred in a tie."""
    first_block = ensure_line_ending(next(blocks))
    delimiters = default_delimiter + _DELIMITERS.replace(default_delimiter, "")
    if declaration := _SEP_DECLARATION.match(first_block):
        delimiters, first_block = declaration[1].decode(), first_block[declaration.end() :]
    delimiter, header_index = _detect_layout(first_block, delimiters, source)
    output_delimiter = default_delimiter if delimiter == _NO_DELIMITER else delimiter
    leading_rows = _sample_rows(first_block, delimiter, source)
    sampled_names = header.read_names(leading_rows, header_index, source)
    later_cells = next(filter(None, leading_rows[header_index:]))[1:]
    is_padded = bool(later_cells) and all(cell.startswith(" ") for cell in later_cells)

    # Title rows are free text, so skip them with the parser that tolerates malformed quotes.
    title_reader = _create_lenient_reader(first_block, delimiter, source)
    list(islice(title_reader, header_index or 0))
    header_line = title_reader.line_num + 1
    if header_index is None:
        header_line, first_block = 0, f"{delimiter.join(sampled_names)}\n".encode() + first_block
    elif header_line > 1:
        first_block = first_block[find_line_ends(first_block)[header_line - 2] :]
    splitter = Splitter(ord(delimiter), not source.no_quotes, is_padded, header_line)
    names: list[str] = []
    for block in chain([first_block], map(ensure_line_ending, blocks), [b""]):
        rows = splitter.split(block)
        names = names or splitter.names
        if any("\n" in name and delimiter in name for name in names):
            raise _make_quote_error(header_line, source)
        _report_invalid_rows(rows, len(names), delimiter, source)
        if names:
            yield Batch(
                names, list(rows.take_columns()), rows.line_numbers, delimiter=output_delimiter
            )


def _report_invalid_rows(rows: Rows, column_count: int, delimiter: str, source: Source) -> None:
    if rows.bad_quote_line:
        raise _make_quote_error(rows.bad_quote_line, source)
    source.skipped_counts["empty row"] += rows.blank_row_count
    for line, cell_count in rows.overlong_rows:
        source.reject_row(
            f"{source}, line {line}: {cell_count} cells under {column_count} column names "
            f"(a cell that contains {delimiter!r} needs quotes)"
        )
    if rows.merged_lines:
        start, end = rows.merged_lines
        print_warning(
            f"{source}, line {start}: quotes join lines {start} to {end} into one row; "
            "if they are separate rows, fix the quotes or pass --no-quotes"
        )


def _make_quote_error(line: int, source: Source) -> ValueError:
    """Return an error that `--on-error skip` cannot skip, as the next row's start is unknown."""
    return ValueError(
        f"{source}, line {line}: a quote is unclosed or misplaced; "
        "fix it, or pass --no-quotes if this file does not quote its cells"
    )


def _detect_decimal_point(batch: Batch) -> str:
    """Return a comma, as in most locales whose CSV has semicolons, unless the rows disagree."""
    cells = (cell for column in batch.columns for cell in islice(column, 100))
    separators = {number[1] for number in map(_DECIMAL_NUMBER.fullmatch, cells) if number}
    return "." if separators == {"."} else ","


@contextmanager
def open_writer(
    file: IO[bytes], delimiter: str, *, for_excel: bool, keep_formulas: bool = False
) -> Iterator[Writer]:
    """Yield a writer that escapes the cells that a spreadsheet could run as formulas."""
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    byte_order_mark, newline = ("\ufeff", b"\r\n") if for_excel else ("", b"\n")
    decimal_point, escaped_count = "", 0

    def write_rows(names: list[str], columns: list[Column]) -> None:
        nonlocal escaped_count
        texts = list(
            map_columns(partial(format_column, decimal_point=decimal_point), names, columns)
        )
        if file.isatty():
            texts = [format_column(list(map(escape_unprintable, column))) for column in texts]
        separators = [b"", *[delimiter.encode()] * (len(texts) - 1), newline]
        rows, _, count = join_rows(texts, separators, ord(delimiter), (), not keep_formulas)
        escaped_count += count
        file.write(rows.data)

    def write_batch(batch: Batch, names: list[str], added_columns: list[Column]) -> None:
        nonlocal decimal_point
        if not decimal_point:
            decimal_point = _detect_decimal_point(batch) if for_excel and delimiter == ";" else "."
            file.write(byte_order_mark.encode())
            write_rows(names, [[name] for name in names])
        write_rows(names, batch.columns + added_columns)

    yield write_batch
    if escaped_count:
        print_warning(
            f"put ' before {format_count(escaped_count, 'cell')} that a spreadsheet could run as "
            "a formula; pass --keep-formulas to write every cell unchanged"
        )
