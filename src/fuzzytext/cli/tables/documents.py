"""Listing of directories, and reading of one document per line or per file."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fuzzytext._native._rows import find_line_ends, slice_texts
from fuzzytext.cli.formatting import format_count, print_warning
from fuzzytext.cli.tables.batch import Batch
from fuzzytext.cli.tables.decoding import (
    BATCH_BYTES,
    Blocks,
    UndecodableError,
    ensure_line_ending,
    read_blocks,
)
from fuzzytext.cli.tables.source import INPUT_FORMATS, Source

_SYSTEM_FILE_NAMES = {"thumbs.db", "desktop.ini", "__macosx"}
# Matches _SUCCESS and _temporary/0, but not the partition _key=1.
_DATASET_METADATA = re.compile(r"(^|/)_[^/=]*(/|$)")
# These tables also keep the files of deleted and replaced rows, which only their log identifies.
_TRANSACTION_LOGS = frozendict({"_delta_log": "Delta Lake", ".hoodie": "Hudi"})


def read_lines(blocks: Blocks) -> Iterator[Batch]:
    """Read one document per line. Blank lines are kept, so that output rows align with lines."""
    line_number = 1
    for block in map(ensure_line_ending, blocks):
        ends, data = find_line_ends(block), np.frombuffer(block, np.uint8)
        ends_with_crlf = (data[ends - 1] == ord("\n")) & (
            data.take(ends - 2, mode="clip") == ord("\r")
        )
        texts = slice_texts(block, np.append(0, ends[:-1]), ends - 1 - ends_with_crlf)
        yield Batch(["text"], [texts], line_number + np.arange(len(texts)))
        line_number += len(texts)


def list_files(directory: Path) -> Iterator[Path]:
    """Yield the files under `directory` in sorted order, except hidden files and symlink cycles."""
    for path in sorted(directory.iterdir()):
        if path.name.startswith(".") or path.name.lower() in _SYSTEM_FILE_NAMES:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not directory.resolve().is_relative_to(path.resolve()):
            yield from list_files(path)


def select_dataset_files(files: list[Path], source: Source) -> list[str]:
    """Return the data files if `source` is a Parquet dataset, and otherwise an empty list."""
    for log_name, table_format in _TRANSACTION_LOGS.items():
        if (source.path / log_name).is_dir():
            raise ValueError(f"{source} is a {table_format} table; export it to Parquet first")
    paths = [
        str(path)
        for path in files
        if not _DATASET_METADATA.search(path.relative_to(source.path).as_posix())
    ]
    # Dask does not pad its partition numbers: part.2 precedes part.10.
    paths.sort(key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path))
    if (source.format or INPUT_FORMATS.get(source.path.suffix.lower())) == "parquet":
        return paths
    parquet_paths = [
        path for path in paths if INPUT_FORMATS.get(Path(path).suffix.lower()) == "parquet"
    ]
    if 2 * len(parquet_paths) < len(paths):
        return []
    if skipped_count := len(paths) - len(parquet_paths):
        print_warning(f"{source}: skipped {format_count(skipped_count, 'file')} not named .parquet")
    return parquet_paths


def read_files(files: list[Path], source: Source) -> Iterator[Batch]:
    """Read one document per file, labelled with the name of its top-level subdirectory."""
    has_labels = any(path.parent != source.path for path in files)
    rows: list[tuple[int, str, str, str]] = []
    batch_size = 0
    for file_number, path in enumerate(files, 1):
        relative_path = path.relative_to(source.path)
        try:
            with path.open("rb") as file:
                text = b"".join(read_blocks(file, str(path), source.encoding)).decode()
        except UndecodableError as error:
            source.reject_row(str(error))
        else:
            label = relative_path.parts[0] if len(relative_path.parts) > 1 else ""
            rows.append((file_number, relative_path.as_posix(), text, label))
            batch_size += len(text)
        if rows and (batch_size >= BATCH_BYTES or file_number == len(files)):
            file_numbers, *columns = zip(*rows, strict=True)
            names = ["path", "text", "label"] if has_labels else ["path", "text"]
            yield Batch(
                names, list(map(list, columns[: len(names)])), np.array(file_numbers), unit="file"
            )
            rows, batch_size = [], 0
