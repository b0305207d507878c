"""Reading and writing of Parquet."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import IO, Any
lazy from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
lazy import pyarrow.dataset as ds

from fuzzytext._arrays.texts import Texts
from fuzzytext.cli.formatting import print_warning
from fuzzytext.cli.tables import arrow
from fuzzytext.cli.tables.batch import Batch, Writer
from fuzzytext.cli.tables.columns import Column, format_column, get_cells, map_columns
from fuzzytext.cli.tables.decoding import BATCH_BYTES
from fuzzytext.cli.tables.header import deduplicate_names
from fuzzytext.cli.tables.source import Source

_BATCH_ROWS = 1 << 13
# Columns with larger cells on average are free text, which gains nothing from dictionary encoding
# or from min/max statistics.
_MAX_DICTIONARY_CELL_BYTES = 48
# Spark and Avro readers take the list of columns from these keys, and would omit the added ones.
_STALE_METADATA_KEYS = (
    b"org.apache.spark.sql.parquet.row.metadata",
    b"parquet.avro.schema",
    b"avro.schema",
)
# A partition value that int32 holds without loss. pyarrow would also read zip=02134 as an integer.
_INTEGER_PARTITION_VALUE = re.compile(r"0|-?[1-9][0-9]{0,8}|__HIVE_DEFAULT_PARTITION__")
# Without `buffer_size`, pyarrow reads a whole row group at once.
_open_file = partial(pq.ParquetFile, buffer_size=BATCH_BYTES, pre_buffer=False)


def read_batches(file: IO[bytes] | list[str], source: Source) -> Iterator[Batch]:
    """Read one file, or the listed files of the dataset directory `source.path`."""
    try:
        if isinstance(file, list):
            schema, record_batches = _scan_dataset(file, source)
        else:
            reader = _open_file(
                file, coerce_int96_timestamp_unit=_choose_int96_unit([file], source)
            )
            schema = reader.schema_arrow
            record_batches = reader.iter_batches(_BATCH_ROWS, use_threads=False)
        row_count = 0
        for arrays in chain((batch.columns for batch in record_batches), [None]):
            if arrays or not row_count:
                arrays = arrays or [pa.nulls(0, field.type) for field in schema]
                row_numbers = row_count + 1 + np.arange(len(arrays[0]))
                columns = list(map(arrow.tag_periods, arrays, schema, strict=True))
                yield Batch(schema.names, columns, row_numbers, "row", schema=schema)
                row_count += len(row_numbers)
    except pa.ArrowException as error:
        raise ValueError(f"{source} is not readable as Parquet ({error})") from None


def _choose_int96_unit(files: Sequence[IO[bytes] | str], source: Source) -> str:
    """Return "us" if an INT96 timestamp, as Spark and Hive write, would wrap around in "ns"."""
    for file in files:
        reader = _open_file(file, coerce_int96_timestamp_unit="us")
        if all(column.physical_type != "INT96" for column in reader.schema):
            continue
        pairs = zip(_open_file(file).schema_arrow, reader.schema_arrow, strict=True)
        types = {field.name: field.type for field, coerced in pairs if field != coerced}
        for batch in reader.iter_batches(_BATCH_ROWS, columns=list(types), use_threads=False):
            for name, array in zip(batch.schema.names, batch.columns, strict=True):
                try:
                    array.cast(types[name])
                except pa.ArrowInvalid:
                    print_warning(
                        f"{source}: the column {name!r} has a timestamp outside the years 1678 to "
                        "2261, so INT96 timestamps are read to the microsecond"
                    )
                    return "us"
    return "ns"


def _unify_schemas(paths: list[str], file_format: Any) -> Any:
    files = ds.dataset(paths, format=file_format).get_fragments()
    return pa.unify_schemas([file.physical_schema for file in files], promote_options="permissive")


def _scan_dataset(paths: list[str], source: Source) -> tuple[Any, Iterator[Any]]:
    """Return the union of the files' columns and their Hive partition keys, and the batches."""
    file_format = ds.ParquetFileFormat(use_buffered_stream=True, pre_buffer=False)
    schema = _unify_schemas(paths, file_format)
    if _choose_int96_unit(paths, source) == "us":
        read_options = ds.ParquetReadOptions(coerce_int96_timestamp_unit="us")
        file_format = ds.ParquetFileFormat(read_options, file_format.default_fragment_scan_options)
        schema = _unify_schemas(paths, file_format)
    partition_values = defaultdict(set)
    for path in paths:
        for part in Path(path).relative_to(source.path).parent.parts:
            key, separator, value = map(unquote, part.partition("="))
            if separator and key not in schema.names:  # polars also stores the key in each file.
                partition_values[key].add(value)
    partition_schema = pa.schema(
        (key, "int32" if all(map(_INTEGER_PARTITION_VALUE.fullmatch, values)) else "string")
        for key, values in partition_values.items()
    )
    schema = pa.schema([*schema, *partition_schema], schema.metadata)
    partitioning = ds.HivePartitioning(partition_schema)
    dataset = ds.dataset(
        paths, schema, file_format, partitioning=partitioning, partition_base_dir=str(source.path)
    )
    return schema, chain.from_iterable(
        file.to_batches(schema, batch_size=_BATCH_ROWS, batch_readahead=0, use_threads=False)
        for file in dataset.get_fragments()
    )


@contextmanager
def open_writer(file: IO[bytes]) -> Iterator[Writer]:
    """Yield a writer that keeps a Parquet input's schema, and infers other types from one batch."""
    writer: Any = None
    warn_once = cache(print_warning)

    def convert_column(column: Column, name: str, known_type: Any) -> Any:
        def format_cells(cells: list[Any]) -> Texts:
            if not set(map(type, cells)) <= {str, type(None)}:
                warn_once(f"the column {name!r} has no single Parquet type; it is written as text")
            return format_column(cells)

        if isinstance(column, np.ndarray):
            is_masked = np.broadcast_to(getattr(column, "mask", False), len(column))
            column = arrow.from_numpy(np.asarray(column), is_masked)
        elif isinstance(column, Texts):
            column = arrow.from_texts(column)
        elif isinstance(column, pa.ExtensionArray) and column.type != known_type:
            return column.storage.view(known_type)  # Undo `tag_periods`.
        if isinstance(column, list) or known_type not in (None, column.type):
            column = arrow.from_values(get_cells(column), known_type, format_cells)
        if known_type not in (None, column.type):
            raise ValueError(
                f"changes type from {known_type} to {column.type}; write .jsonl or .csv instead"
            )
        return column

    def write_batch(batch: Batch, names: list[str], added_columns: list[Column]) -> None:
        nonlocal writer
        schema = writer.schema if writer else batch.schema or pa.schema([])
        types = schema.types + [None] * (len(names) - len(schema))
        arrays = list(
            map_columns(convert_column, names, batch.columns + added_columns, names, types)
        )
        if writer is None:
            named_arrays = list(zip(deduplicate_names(names), arrays, strict=True))
            new_fields = [(name, array.type) for name, array in named_arrays[len(schema) :]]
            metadata = {
                key: value
                for key, value in (schema.metadata or {}).items()
                if key not in _STALE_METADATA_KEYS
            }
            schema = pa.schema([*schema, *new_fields], metadata or None)
            short_names = [
                name
                for name, array in named_arrays
                if array.get_total_buffer_size() <= _MAX_DICTIONARY_CELL_BYTES * len(array)
                or pa.types.is_dictionary(array.type)
            ]
            writer = stack.enter_context(
                pq.ParquetWriter(
                    file, schema, use_dictionary=short_names, write_statistics=short_names
                )
            )
        writer.write_table(pa.Table.from_arrays(arrays, schema=schema))

    with ExitStack() as stack:
        yield write_batch
