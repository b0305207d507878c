"""Formatting of messages and aligned tables for a terminal."""

import re
from collections.abc import Iterable, Sequence

import click
lazy from rich.cells import cell_len

# Control characters, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_unprintable(text: str) -> str:
    """Replace the characters that a terminal would interpret with backslash escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def format_count(count: int, noun: str) -> str:
    """Return a phrase such as "1 row" or "1,024 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_names(names: list[str], limit: int = 30) -> str:
    """Return the first `limit` names, quoted, and the number of names that were omitted."""
    suffix = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(repr, names[:limit])) + suffix


def format_one_line(message: object) -> str:
    return escape_unprintable(re.sub(r"\s*\n\s*", " ", str(message).strip()))


def print_warning(message: object) -> None:
    click.echo(f"Warning: {format_one_line(message)}", err=True)


def print_table(
    rows: Iterable[Sequence[object]], *, left_column_count: int = 1, err: bool = False
) -> None:
    """Print `rows` in aligned columns, untruncated, to standard error if `err` is true.

    The first `left_column_count` columns are left-aligned, and the others right-aligned.
    """
    text_rows = [[escape_unprintable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*text_rows, strict=True)]
    for row in text_rows:
        padded_cells = []
        for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            padded_cells.append(cell + padding if index < left_column_count else padding + cell)
        click.echo("  ".join(padded_cells).rstrip(), err=err)
