"""Reading and writing of Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from math import isfinite
from typing import IO, Any
lazy from tempfile import TemporaryDirectory
lazy from zipfile import BadZipFile

import numpy as np
lazy from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError

from fuzzytext.cli.formatting import format_names, print_warning
from fuzzytext.cli.tables import header
from fuzzytext.cli.tables.batch import Batch, Writer
from fuzzytext.cli.tables.columns import Column, format_cell, get_cells, map_columns
from fuzzytext.cli.tables.header import MAX_HEADER_SEARCH_ROWS, normalize_name
from fuzzytext.cli.tables.source import Source
lazy from fuzzytext.cli.tables.number_formats import find_padded_cells, format_padded

# The number format and the range of each temporal type. Excel and LibreOffice number the days
# before March 1900 differently, and show no negative duration.
_TEMPORAL_TYPES: frozendict[type, tuple[str, Any, Any]] = frozendict(
    {
        date: ("yyyy-mm-dd", date(1900, 3, 1), date.max),
        datetime: (
            "yyyy-mm-dd hh:mm:ss",
            datetime(1900, 3, 1),
            datetime.max.replace(microsecond=0),
        ),
        time: ("hh:mm:ss", time.min, time.max.replace(microsecond=999_000)),
        timedelta: ("[h]:mm:ss", timedelta(), timedelta(2**16)),
    }
)


def _format_leading_rows(rows: list[list[Any]]) -> list[list[str]]:
    return [list(map(format_cell, row)) for row in rows[:MAX_HEADER_SEARCH_ROWS]]


def _choose_sheet(workbook: Any, source: Source) -> Any:
    """Return the sheet `source.sheet`, or else the first visible one with the text column."""
    load_sheet = partial(workbook.get_sheet_by_name, load_merged_cells=False)
    if source.sheet is not None:
        for name in workbook.sheet_names:
            if normalize_name(name) == normalize_name(source.sheet):
                return load_sheet(name)
        raise ValueError(
            f"{source} has no sheet {source.sheet!r}; "
            f"its sheets: {format_names(workbook.sheet_names)}"
        )
    names = [
        info.name for info in workbook.sheets_metadata if info.visible == SheetVisibleEnum.Visible
    ]
    nonempty_sheets = [sheet for sheet in map(load_sheet, names) if sheet.start]
    sheets = nonempty_sheets or [load_sheet(workbook.sheet_names[0])]

    def lacks_text_column(sheet: Any) -> bool:
        leading_rows = _format_leading_rows(sheet.to_python(nrows=MAX_HEADER_SEARCH_ROWS))
        return header.find_named_header(leading_rows, source) is None

    sheet = min(sheets, key=lacks_text_column)
    if len(sheets) > 1:
        print_warning(
            f"{source}: reading the sheet {sheet.name!r}; "
            f"--sheet selects one of {format_names(names)}"
        )
    return sheet


def _convert_cell(cell: object) -> object:
    """Return `cell` as a spreadsheet shows it: a whole number is an int, and an error is text."""
    if type(cell) is float and cell.is_integer() and abs(cell) < 1e21:
        return int(cell) if abs(cell) < 2**53 else int(Decimal(repr(cell)))
    return cell.value if isinstance(cell, CellError) else cell


def _unify_dates(cells: list[Any]) -> list[Any]:
    """Restore the timestamps at midnight, which calamine reads as dates."""
    if not set(map(type, cells)) >= {date, datetime}:
        return cells
    return [datetime.combine(cell, time.min) if type(cell) is date else cell for cell in cells]


def read_batches(file: IO[bytes], source: Source) -> Iterator[Batch]:
    """Read a sheet as one batch, because calamine loads the whole sheet into memory."""
    try:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), source)
        rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    except CalamineError as error:
        raise ValueError(
            f"{source} is not a readable workbook ({error}); save it again, or pass --format"
        ) from None
    if not (rows := [list(map(_convert_cell, row)) for row in rows]):
        return
    top, left = sheet.start
    with suppress(BadZipFile, KeyError):  # Only .xlsx and .xlsm files have a styles.xml.
        for row, column, code in find_padded_cells(file, sheet.name):
            if top <= row <= sheet.end[0] and left <= column <= sheet.end[1]:
                cell = rows[row - top][column - left]
                if type(cell) is int and cell >= 0:
                    rows[row - top][column - left] = format_padded(cell, code)
    leading_rows = _format_leading_rows(rows)
    header_index = header.find_header(leading_rows, source)
    names = header.read_names(leading_rows, header_index, source)
    start = 0 if header_index is None else header_index + 1
    body = rows[start:]
    columns = [_unify_dates([row[index] for row in body]) for index in range(len(names))]
    is_filled = [any(cell is not None and str(cell).strip() for cell in row) for row in body]
    source.skipped_counts["empty row"] += is_filled.count(False)
    row_numbers = top + start + 1 + np.arange(len(body))
    yield Batch(names, columns, row_numbers, "row", null_is_blank=True).filter_rows(is_filled)


class _ExactFloat(float):
    """A float that XlsxWriter writes with all 17 significant digits, rather than 16."""

    def __format__(self, _specification: str) -> str:
        return repr(self)


def _write_cell(sheet: Any, row: int, column: int, cell: Any, formats: dict[type, Any]) -> Any:
    """Write `cell`, as text unless its type is lossless. Return a true value if it does not fit."""
    cell_type = type(cell)
    if cell_type in formats and not getattr(cell, "tzinfo", None):
        _, minimum, maximum = _TEMPORAL_TYPES[cell_type]
        if minimum <= cell <= maximum:
            return sheet.write_datetime(row, column, cell, formats[cell_type])
    # Excel shows 15 significant digits.
    if cell_type in (bool, int) and abs(cell) < 10**15:
        return sheet.write(row, column, cell)
    if (cell_type is float and isfinite(cell)) or (
        cell_type is Decimal and Decimal(f"{cell:.15g}") == cell
    ):
        return sheet.write_number(row, column, _ExactFloat(cell))
    text = cell if cell_type is str else format_cell(cell)
    text = text.encode(errors="backslashreplace").decode()
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the file as markup.
        return sheet.write_rich_string(row, column, *text[:2], text[2:])
    return text and sheet.write_string(row, column, text)


@contextmanager
def open_writer(file: IO[bytes]) -> Iterator[Writer]:
    """Yield a writer that stores strings as text, even those that resemble numbers or formulas."""
    row_index = 0

    def write_batch(batch: Batch, names: list[str], added_columns: list[Column]) -> None:
        nonlocal row_index
        rows = zip(*map_columns(get_cells, names, batch.columns + added_columns), strict=True)
        for row in rows if row_index else [tuple(names), *rows]:
            for column, cell in enumerate(row):
                if _write_cell(sheet, row_index, column, cell, formats):
                    raise ValueError(
                        f"the column {names[column]!r} of output row {row_index + 1} does not fit "
                        "a workbook, whose limits are 1,048,576 rows, 16,384 columns and 32,767 "
                        "characters per cell; write .csv or .parquet instead"
                    )
            row_index += 1

    # XlsxWriter removes its temporary files only on success.
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        workbook = Workbook(file, {"constant_memory": True, "tmpdir": directory, "use_zip64": True})
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        formats = {
            cell_type: workbook.add_format({"num_format": pattern})
            for cell_type, (pattern, _, _) in _TEMPORAL_TYPES.items()
        }
        try:
            yield write_batch
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
