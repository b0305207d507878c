"""Decompression and decoding of a file into blocks of UTF-8."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from functools import partial

#: The approximate size of a batch. With the rest of its last row, it fits in a 2 MiB huge page.
BATCH_BYTES = 2_000_000

#: Each block is a sequence of complete lines in valid UTF-8, with their line endings.
type Blocks = Iterator[bytes]


class UndecodableError(ValueError):
    """The file is not valid in the requested encoding."""


def read_blocks(file: io.BufferedReader, name: str, encoding: str) -> Blocks:
    """Decompress and decode `file`, and remove its byte-order mark."""
    decode_error = UndecodableError(
        f"{name} is not {encoding} text (name its encoding with --encoding, "
        "such as cp1252, gb18030 or utf-16)"
    )
    stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    chunks: Blocks = iter(partial(stream.read, BATCH_BYTES), b"")
    if codecs.lookup(encoding).name != "utf-8":
        chunks = map(str.encode, codecs.iterdecode(chunks, encoding))
    try:
        for block_index, block in enumerate(_split_at_line_ends(chunks)):
            block.decode()
            if block_index == 0:
                block = block.removeprefix(codecs.BOM_UTF8)
                # UTF-16 without a byte-order mark can be valid UTF-8, with a NUL per letter.
                if block[:200].count(0) > max(1, len(block[:200]) // 3):
                    raise decode_error
            if block:
                yield block
    except UnicodeError:
        raise decode_error from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{name} is a damaged gzip file ({error}); copy it again") from None


def _split_at_line_ends(chunks: Blocks) -> Blocks:
    """Regroup `chunks` into blocks that end at a line ending.

    A chunk is split only when another follows it, so that a small file is a single block.
    """
    pending: list[bytes] = []
    for chunk in chunks:
        previous_chunk = pending.pop() if pending else b""
        # A trailing \r may be the first byte of \r\n.
        if end := 1 + (
            previous_chunk.rfind(b"\n")
            if b"\n" in previous_chunk
            else previous_chunk.rfind(b"\r", 0, -1)
        ):
            yield b"".join([*pending, memoryview(previous_chunk)[:end]])
            pending.clear()
        pending += [previous_chunk[end:], chunk]
    if remainder := b"".join(pending):
        yield remainder


def ensure_line_ending(block: bytes) -> bytes:
    return block if block.endswith((b"\n", b"\r")) else block + b"\n"
