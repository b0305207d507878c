"""Reading of JSON Lines and JSON arrays, and writing of JSON Lines."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa
lazy from pyarrow.json import ParseOptions, ReadOptions, read_json

from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext._native._rows import find_line_ends, join_rows, slice_texts
from fuzzytext.cli.tables.batch import Batch, Writer
from fuzzytext.cli.tables.columns import Column, encode_json, format_column, is_text, map_columns
from fuzzytext.cli.tables.decoding import Blocks, ensure_line_ending
from fuzzytext.cli.tables.header import deduplicate_names
from fuzzytext.cli.tables.source import Source

type Record = dict[str, Any]

_ARROW_TYPES = frozendict({str: "string", int: "int64", bool: "bool"})
ARRAY_START = re.compile(rb'\s*\[\s*[{"\]]')
# Matches what precedes an item or, as group 1, the end of the array.
_ARRAY_DELIMITER = re.compile(r"\s*,\s*|\A\s*\[\s*+(?!\])|((?:\A\s*\[)?\s*\]\s*\Z)")
_LINE_BREAK = re.compile(r"[\r\n]\s*")
# A random sentinel that marks the line boundaries when many lines are decoded as one JSON array.
_LINE_SENTINEL = int.from_bytes(os.urandom(7))


def convert_array(blocks: Blocks, source: Source) -> Blocks:
    """Yield a JSON array as one block of JSON Lines. A string item becomes the field "text"."""
    text, decoder, lines, end = b"".join(blocks).decode(), json.JSONDecoder(), [], 0
    try:
        while (delimiter := _ARRAY_DELIMITER.match(text, end)) and not delimiter[1]:
            item, end = decoder.raw_decode(text, delimiter.end())
            line = _LINE_BREAK.sub("", text[delimiter.end() : end])
            lines.append(f'{{"text": {line}}}\n' if type(item) is str else f"{line}\n")
        if not delimiter:
            raise json.JSONDecodeError("Expecting ',' or a final ']'", text, end)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{source} is not a valid JSON array ({error}); fix it, or pass --format txt"
        ) from None
    if lines:
        yield "".join(lines).encode()


def read_batches(blocks: Blocks, source: Source, unit: str = "line") -> Iterator[Batch]:
    """Read one object per line. The columns are the fields seen so far."""
    fields: dict[str, None] = {}
    first_line_number, is_flat = 1, True
    for block in map(ensure_line_ending, blocks):
        ends = find_line_ends(block)
        line_numbers = first_line_number + np.arange(len(ends))
        first_line_number += len(ends)
        # Once Arrow has rejected a block, stop trying it, so that no other block is parsed twice.
        if is_flat and (arrow_result := _parse_with_arrow(block, ends)):
            columns_by_name, closing_offsets = arrow_result
            has_fields = np.ones(len(ends), np.int64)
        else:
            is_flat = False
            if (records := _parse_objects(block, len(ends))) is None:
                valid_lines = list(_parse_valid_lines(block, int(line_numbers[0]), source, unit))
                if not valid_lines:
                    continue
                line_numbers = np.array([line_number for line_number, _, _ in valid_lines])
                records = [record for _, record, _ in valid_lines]
                block = b"".join(line for _, _, line in valid_lines)
                ends = np.cumsum([len(line) for _, _, line in valid_lines])
            braces = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("}"))
            closing_offsets = braces[braces.searchsorted(ends) - 1]
            has_fields = np.fromiter(map(bool, records), np.int64)
            if not fields.keys() >= set().union(*records):
                fields |= dict.fromkeys(chain.from_iterable(records))
            columns_by_name = {name: list(map(dict.get, records, repeat(name))) for name in fields}
        fields |= dict.fromkeys(columns_by_name)
        columns = [
            columns_by_name[name] if name in columns_by_name else [None] * len(ends)
            for name in fields
        ]
        prefixes = slice_texts(block, np.append(0, ends[:-1]), closing_offsets)
        suffixes = slice_texts(block, closing_offsets, ends)
        json_parts = [prefixes, read_texts(["", ", "]).take(has_fields), suffixes]
        yield Batch(
            list(fields), columns, line_numbers, unit, delimiter=None, json_parts=json_parts
        )


def _parse_with_arrow(block: bytes, ends: NDArray[Any]) -> tuple[Record, NDArray[Any]] | None:
    """Parse `block` without the GIL, and return its columns and its closing braces' offsets.

    The first line defines the schema, which may only use `_ARROW_TYPES`: Arrow preserves values of
    those types exactly. Return None unless every line is an object that matches the schema and has
    the first field.
    """
    first_records = _parse_objects(block[: ends[0]], 1)
    if (
        not first_records
        or not first_records[0]
        or not _ARROW_TYPES.keys() >= set(map(type, first_records[0].values()))
    ):
        return None
    # Arrow ignores line endings. If lines start with "{" and end with "}", no object spans two.
    data = np.frombuffer(block, np.uint8)
    closing_offsets = ends - 2 - (data[ends - 2] == ord("\r"))
    if (data[closing_offsets] != ord("}")).any() or (data[ends[:-1]] != ord("{")).any():
        return None

    try:
        schema = pa.schema(
            [(name, _ARROW_TYPES[type(cell)]) for name, cell in first_records[0].items()]
        )
        table = read_json(
            pa.BufferReader(block),
            ReadOptions(use_threads=False, block_size=len(block)),
            ParseOptions(schema, unexpected_field_behavior="error"),
        )
        # Arrow decodes the escape of a lone surrogate to bytes that are not UTF-8.
        table.validate(full=True)
    except ValueError, OverflowError, pa.ArrowException:
        return None
    if len(table) != len(ends) or table[0].null_count or table[0].num_chunks != 1:
        return None
    return {name: table[name].chunk(0) for name in schema.names}, closing_offsets


def _parse_objects(lines: bytes, line_count: int) -> list[Record] | None:
    """Return the object on each of `line_count` lines, or None unless each has exactly one."""
    try:
        values = json.loads(
            (b"[%b]" % lines.replace(b"\n", b"\n,%d," % _LINE_SENTINEL, line_count - 1)).decode()
        )
    except ValueError, RecursionError:
        return None
    records: list[Record] = values[::2]
    if len(records) != line_count or values[1::2] != [_LINE_SENTINEL] * (line_count - 1):
        return None
    return records if set(map(type, records)) == {dict} else None


def _parse_valid_lines(
    block: bytes, first_line_number: int, source: Source, unit: str
) -> Iterator[tuple[int, Record, bytes]]:
    """Yield the line number, object and bytes of each valid line, and reject the other lines."""
    for line_number, line in enumerate(block.splitlines(keepends=True), first_line_number):
        if records := _parse_objects(line, 1):
            yield line_number, records[0], line
        elif line.strip():
            source.reject_row(f"{source}, {unit} {line_number}: expected exactly one JSON object")


def _encode_column(column: Column) -> tuple[Texts, bool]:
    """Return the cells as text, and whether they are raw strings that still need JSON quoting."""
    if isinstance(column, list) and set(map(type, column)) == {str}:
        column = read_texts(column)
    return format_column(column, encode_json), is_text(column)


@contextmanager
def open_writer(file: IO[bytes]) -> Iterator[Writer]:
    """Yield a writer of one object per line. Lines that were read as JSON keep their bytes."""

    def write_batch(batch: Batch, names: list[str], added_columns: list[Column]) -> None:
        unencoded_columns = added_columns if batch.json_parts else batch.columns + added_columns
        names = deduplicate_names(names)[-len(unencoded_columns) :]
        columns = list(map_columns(_encode_column, names, unencoded_columns))
        first_key, *later_keys = (
            f"{encode_json(name)}: ".encode(errors="backslashreplace") for name in names
        )
        keys = [b", " + key for key in later_keys]
        separators = [b"{" + first_key, *keys, b"}\n"]
        if batch.json_parts:
            prefixes, commas, suffixes = ((part, False) for part in batch.json_parts)
            columns = [prefixes, commas, *columns, suffixes]
            separators = [b"", b"", first_key, *keys, b"", b""]
        string_indices = {index for index, (_, are_strings) in enumerate(columns) if are_strings}
        rows, *_ = join_rows(
            [texts for texts, _ in columns], separators, json_strings=string_indices
        )
        file.write(rows.data)

    yield write_batch
