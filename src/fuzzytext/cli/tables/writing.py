"""Writing of new tables, and of input rows with added columns."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any
lazy from gzip import GzipFile

lazy import numpy as np

from fuzzytext._io.atomic import open_atomic
from fuzzytext.cli.formatting import print_warning
from fuzzytext.cli.tables.header import deduplicate_names, normalize_name
from fuzzytext.cli.tables.reading import open_table
from fuzzytext.cli.tables.source import Source, get_extension
lazy from fuzzytext._arrays.texts import Texts
lazy from fuzzytext._native._rows import concatenate_texts
lazy from fuzzytext.cli.tables import delimited, jsonl, parquet, workbook
lazy from fuzzytext.cli.tables.batch import Batch, Writer
lazy from fuzzytext.cli.tables.columns import Column, format_column, take_rows, to_column
lazy from fuzzytext.cli.tables.pipeline import map_concurrently, open_background_writer

#: Maps texts to one array or list for each added column.
type ColumnFunction = Callable[[Texts], Iterable[Any]]
#: Maps batches to batches, each with one array or list for each added column.
type BatchFunction = Callable[[Iterator[Batch]], Generator[tuple[Batch, list[Any]]]]

_TEXT_EXTENSIONS = (".csv", ".tsv", ".jsonl")
_BINARY_EXTENSIONS = (".xlsx", ".parquet")


def check_output_name(output: Path | None) -> None:
    """Raise ValueError if the extension of `output` is not a supported format."""
    if output and not (
        get_extension(output) in _TEXT_EXTENSIONS or output.suffix.lower() in _BINARY_EXTENSIONS
    ):
        raise ValueError(
            f"cannot infer the output format from the name {output}; "
            "end it with .csv, .tsv, .jsonl (each also .gz), .xlsx or .parquet"
        )


def write_table(
    output: Path | None, names: list[str], columns: list[Any], *, keep_formulas: bool = False
) -> None:
    """Write `columns`, each an array or a list, to `output`, or to standard output if None."""
    check_output_name(output)
    columns = _join_list_cells(list(map(to_column, columns)), output, delimiter=",", separator=None)
    with _open_writer(output, ",", keep_formulas) as write_batch:
        write_batch(Batch([], [], np.arange(len(columns[0]))), names, columns)


def add_columns(
    source: Source,
    output: Path | None,
    names: list[str],
    compute_columns: ColumnFunction,
    *,
    streaming: bool = True,
    preload: Sequence[str] = (),
) -> None:
    """Copy `source` to `output`, or to standard output if None, adding the columns `names`.

    If `streaming` is true, `compute_columns` is called for each batch, possibly from two threads at
    once. Otherwise it is called once, with every text. None and masked values are written as empty
    cells. See `open_table` for `preload`.
    """

    def process_batches(batches: Iterator[Batch]) -> Generator[tuple[Batch, list[Column]]]:
        groups = ([batch] for batch in batches) if streaming else iter([list(batches)])
        process_group = partial(
            _process_batches, compute_columns=compute_columns, column_count=len(names)
        )
        with ExitStack() as stack:
            if source.concurrent_batches:
                results = map_concurrently(process_group, groups, stack)
            else:
                results = map(process_group, groups)
            yield from chain.from_iterable(results)

    write_batches(source, output, names, process_batches, preload=preload)


def write_batches(
    source: Source,
    output: Path | None,
    names: list[str],
    process_batches: BatchFunction,
    *,
    preload: Sequence[str] = (),
) -> None:
    """Write the batches that `process_batches` makes from those of `source`, with added columns.

    Unlike `add_columns`, this lets a command read any column, and drop or repeat rows.
    `process_batches` gets an empty batch only if there are no rows, and must yield at least one.
    """
    check_output_name(output)
    with ExitStack() as stack:
        batches = stack.enter_context(
            open_table(source, progress=bool(output or not sys.stdout.isatty()), preload=preload)
        )
        batches = _drop_empty_batches(batches)
        results = stack.enter_context(closing(process_batches(batches)))
        write_batch = None
        input_names: list[str] = []
        header: list[str] = []
        for batch, added_values in results:
            added_columns = list(map(to_column, added_values))
            if batch.names != input_names:
                if write_batch and output and get_extension(output) != ".jsonl":
                    raise ValueError(
                        f"{source}: the field {batch.names[len(input_names)]!r} first appears "
                        "after the header is written; write .jsonl instead"
                    )
                input_names = batch.names
                header = input_names + _rename_conflicts(names, input_names)
            if write_batch is None:
                write_batch = stack.enter_context(
                    _open_writer(output, batch.delimiter, source.keep_formulas)
                )
                # Workbooks are slow and pipes can block, so write those where Ctrl-C interrupts.
                if source.background_io and output and get_extension(output) != ".xlsx":
                    write_batch = stack.enter_context(open_background_writer(write_batch))
            added_columns = _join_list_cells(
                added_columns, output, batch.delimiter, source.label_separator
            )
            write_batch(batch, header, added_columns)
            sys.stdout.flush()


def _drop_empty_batches(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Drop empty batches, from which a writer cannot infer types. If all are empty, keep one."""
    first_batch = next(batches)
    later_batches = filter(None, batches)
    yield first_batch or next(later_batches, first_batch)
    yield from later_batches


def _process_batches(
    batches: list[Batch], compute_columns: ColumnFunction, column_count: int
) -> list[tuple[Batch, list[Column]]]:
    """Call `compute_columns` once for all `batches`, and pair each with its part of the result."""
    texts = concatenate_texts(batch.texts for batch in batches)
    columns = list(map(to_column, compute_columns(texts))) if len(texts) else [[]] * column_count
    if len(batches) == 1:
        return [(batches[0], columns)]
    bounds = pairwise(accumulate(map(len, batches), initial=0))
    return [
        (batch, [take_rows(column, np.arange(start, stop)) for column in columns])
        for batch, (start, stop) in zip(batches, bounds, strict=True)
    ]


def _join_list_cells(
    columns: list[Column], output: Path | None, delimiter: str | None, separator: str | None
) -> list[Column]:
    """Join each list cell with `separator`, unless the output format supports lists."""
    if get_extension(output) in (".jsonl", ".parquet") if output else delimiter is None:
        return columns
    separator = separator or "|"
    return [
        [separator.join(format_column(cell)) if isinstance(cell, list) else cell for cell in column]
        if isinstance(column, list) and list in set(map(type, column))
        else column
        for column in columns
    ]


def _rename_conflicts(added_names: list[str], input_names: list[str]) -> list[str]:
    """Return `added_names`, with a numeric suffix on those that are in `input_names`."""
    unique_names = deduplicate_names(input_names + added_names, normalize_name)[len(input_names) :]
    for name, unique_name in zip(added_names, unique_names, strict=True):
        if unique_name != name:
            print_warning(
                f"the input has a column {name!r}, so the added one is called {unique_name!r}"
            )
    return unique_names


@contextmanager
def _open_writer(
    output: Path | None, delimiter: str | None, keep_formulas: bool
) -> Iterator[Writer]:
    """Yield a writer for the format of `output`. `delimiter` is the input's; see `Batch`."""
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer
        if output:
            file = stack.enter_context(open_atomic(output))
            if output.suffix.lower() == ".gz":
                file = stack.enter_context(
                    GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0)
                )
            # An Excel locale that writes semicolons also expects them when reading.
            csv_delimiter = ";" if delimiter == ";" else ","
            delimiter = {".csv": csv_delimiter, ".tsv": "\t"}.get(get_extension(output))
        if delimiter:
            writer = delimited.open_writer(
                file, delimiter, for_excel=bool(output), keep_formulas=keep_formulas
            )
        elif output and get_extension(output) == ".xlsx":
            writer = workbook.open_writer(file)
        elif output and get_extension(output) == ".parquet":
            writer = parquet.open_writer(file)
        else:
            writer = jsonl.open_writer(file)
        yield stack.enter_context(writer)
