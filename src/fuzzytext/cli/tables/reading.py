"""Opening of an input in any format."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any

import fuzzytext
from fuzzytext._runtime.progress import open_progress_bar
from fuzzytext.cli.tables.source import INPUT_FORMATS, STANDARD_STREAM, Source, get_extension
lazy from fuzzytext._arrays.texts import Texts, read_texts
lazy from fuzzytext._native._rows import concatenate_texts
lazy from fuzzytext.cli.tables import decoding, delimited, documents, jsonl, parquet, workbook
lazy from fuzzytext.cli.tables.batch import Batch
lazy from fuzzytext.cli.tables.pipeline import prefetch_items
lazy from fuzzytext.cli.tables.selection import select_rows

# The number of batches to prefetch: by default, and for a caller that keeps every batch.
_PREFETCH_DEPTH = 2
_PRELOAD_PREFETCH_DEPTH = 64
# The first bytes of the binary formats, for an input without an extension.
_SIGNATURES = frozendict({b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx"})

#: Returns the amount of input consumed after a batch, and the total if it is known.
type ProgressGetter = Callable[[Batch], tuple[int, int | None]]


@contextmanager
def open_table(
    source: Source, *, progress: bool = True, preload: Sequence[str] = ()
) -> Iterator[Iterator[Batch]]:
    """Yield an iterator over the selected rows of `source`, showing progress on a terminal.

    A caller that keeps every batch can list in `preload` the names of the estimators that it uses
    next. They are imported while another thread prefetches the input.
    """
    source.skipped_counts.clear()
    with ExitStack() as stack:
        batches, get_progress = _open_source(source, stack)
        update_progress = stack.enter_context(
            open_progress_bar(progress and sys.stderr.isatty(), "Reading")
        )

        def track_progress() -> Iterator[Batch]:
            for batch in batches:
                yield batch
                if update_progress and batch:
                    update_progress(*get_progress(batch))

        selected_batches = select_rows(track_progress(), source)
        # Prefetch only regular files: a thread blocked on a pipe would prevent the exit.
        if source.background_io and source.path != STANDARD_STREAM and source.path.is_file():
            depth = _PRELOAD_PREFETCH_DEPTH if preload else _PREFETCH_DEPTH
            selected_batches = prefetch_items(selected_batches, depth, stack)
        for name in preload:
            getattr(fuzzytext, name)
        yield selected_batches


def read_examples(source: Source, *, preload: Sequence[str] = ()) -> tuple[Texts, list[Any]]:
    """Return all texts and labels. The labels are all strings or all lists; there may be none."""
    text_chunks: list[Texts] = []
    labels: list[Any] = []
    with open_table(source, preload=preload) as batches:
        for batch in batches:
            # Borrowed texts keep their whole block alive, so copy them if they are a small part.
            should_copy = source.where or batch.texts.count_code_units() < decoding.BATCH_BYTES // 2
            text_chunks.append(read_texts(list(batch.texts)) if should_copy else batch.texts)
            labels += batch.labels
    if labels and type(labels[0]) is not type(labels[-1]):
        labels = [label if isinstance(label, list) else [label] for label in labels]
    return concatenate_texts(text_chunks), labels


def _open_source(source: Source, stack: ExitStack) -> tuple[Iterator[Batch], ProgressGetter]:
    if source.path == STANDARD_STREAM:
        stdin: Any = sys.stdin.buffer
        file = io.BufferedReader(stdin)
    elif source.path.is_dir():
        files = list(documents.list_files(source.path))
        if paths := documents.select_dataset_files(files, source):
            return parquet.read_batches(paths, source), lambda batch: (batch.positions[-1], None)
        return documents.read_files(files, source), lambda batch: (batch.positions[-1], len(files))
    else:
        file = source.path.open("rb")
    stack.enter_context(file)
    file_size = source.path.stat().st_size if source.path != STANDARD_STREAM else 0

    def get_progress(batch: Batch) -> tuple[int, int | None]:
        if file_size:
            return (file_size if file.closed else file.tell()), file_size
        return batch.positions[-1], None

    return _read_batches(file, source), get_progress


def _read_batches(file: io.BufferedReader, source: Source) -> Iterator[Batch]:
    extension = get_extension(source.path)
    input_format = source.format or INPUT_FORMATS.get(extension)
    if extension and not input_format:
        raise ValueError(f"{source} has an unknown extension; name its format with --format")
    for signature, binary_format in _SIGNATURES.items():
        if not input_format and file.peek().startswith(signature):
            input_format = binary_format
    if input_format in ("xlsx", "parquet"):
        read_batches = workbook.read_batches if input_format == "xlsx" else parquet.read_batches
        return read_batches(file if file.seekable() else io.BytesIO(file.read()), source)

    blocks = decoding.read_blocks(file, str(source), source.encoding)
    first_block = next(blocks, None)
    if first_block is None:
        return iter(())
    blocks = chain([first_block], blocks)
    if input_format in ("jsonl", None) and jsonl.ARRAY_START.match(first_block):
        return jsonl.read_batches(jsonl.convert_array(blocks, source), source, "item")
    if input_format == "jsonl" or (not input_format and first_block.lstrip().startswith(b"{")):
        return jsonl.read_batches(blocks, source)
    if not input_format:
        input_format = (
            "csv" if source.names_columns or delimited.is_table(first_block, source) else "txt"
        )
    elif input_format == "txt" and not source.format:
        input_format = "tsv" if delimited.is_text_file_table(first_block, source) else "txt"
    if input_format == "txt":
        return documents.read_lines(blocks)
    return delimited.read_batches(blocks, source, "\t" if input_format == "tsv" else ",")
