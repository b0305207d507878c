"""The input arguments and options that commands share."""

import dataclasses
import functools
import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import click

from fuzzytext.cli.formatting import format_count
from fuzzytext.cli.tables.source import INPUT_FORMATS, Source

type Command = Callable[..., None]
type CommandDecorator = Callable[[Command], Command]

INPUT_PATH = click.Path(exists=True, allow_dash=True, path_type=Path)
MODEL_PATH = click.Path(exists=True, dir_okay=False, path_type=Path)


def _check_encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is unknown; try cp1252, gb18030 or utf-16.") from None
    return name


def _parse_conditions(
    _context: click.Context, _option: click.Parameter, conditions: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    for condition in conditions:
        if "=" not in condition:
            raise click.BadParameter(
                f"expected COLUMN=VALUE, such as split=train, got {condition!r}."
            )
    return tuple(condition.partition("=")[::2] for condition in conditions)


def _check_separator(
    _context: click.Context, _option: click.Parameter, separator: str | None
) -> str | None:
    if separator == "":
        raise click.BadParameter("the separator is empty; pass a character such as '|'.")
    return separator


def _check_n_jobs(_context: click.Context, _option: click.Parameter, n_jobs: int) -> int:
    if n_jobs == 0:
        raise click.BadParameter("got 0; pass 1 or more, or omit the option to use every core.")
    return n_jobs


_TEXT_OPTION = click.option(
    "--text",
    "text_columns",
    metavar="COLUMN",
    multiple=True,
    help="Column of texts; repeat to join several.  [default: text, or the only column]",
)
_LABEL_OPTIONS = [
    click.option(
        "--label",
        "label_column",
        metavar="COLUMN",
        help="Column of labels.  [default: label or labels]",
    ),
    click.option(
        "--label-separator",
        metavar="TEXT",
        callback=_check_separator,
        help="Separator between the labels in a cell, such as '|'.",
    ),
]
_READER_OPTIONS = [
    click.option(
        "--where",
        metavar="COLUMN=VALUE",
        multiple=True,
        callback=_parse_conditions,
        help="Keep only matching rows; repeatable.",
    ),
    click.option(
        "--format",
        type=click.Choice(sorted(set(INPUT_FORMATS.values())), case_sensitive=False),
        help="Format of the input.  [default: from its extension]",
    ),
    click.option(
        "--encoding",
        metavar="NAME",
        default="utf-8",
        show_default=True,
        callback=_check_encoding,
        help="Encoding of the input, such as cp1252, gb18030 or utf-16.",
    ),
    click.option(
        "--sheet",
        metavar="NAME",
        help="Sheet of a workbook.  [default: the first with the text column]",
    ),
    click.option("--no-quotes", is_flag=True, help='Read " in CSV or TSV as a plain character.'),
    click.option(
        "--no-header",
        is_flag=True,
        help="Read the first row as data, and call the columns column_1, column_2 and so on.",
    ),
    click.option(
        "--on-error",
        type=click.Choice(["stop", "skip"]),
        default="stop",
        show_default=True,
        help="What to do with a malformed row or a missing field.",
    ),
]

add_jobs_option = click.option(
    "--jobs",
    "n_jobs",
    metavar="N",
    default=-1,
    callback=_check_n_jobs,
    help="Number of threads.  [default: every core]",
)


def apply_options(command: Command, options: Sequence[CommandDecorator]) -> Command:
    """Decorate `command` with `options`, which `--help` then lists in the same order."""
    for add_option in reversed(options):
        command = add_option(command)
    return command


def add_source_options(
    metavar: str = "INPUT", *, labels: bool | Literal["optional"] = False
) -> CommandDecorator:
    """Add an input argument and its options, which the command receives as one `source`.

    With `labels="optional"`, labels are read if `--label` is set or the input has a label column.
    """

    def decorate_command(command: Command) -> Command:
        @functools.wraps(command)
        def invoke_with_source(**arguments: Any) -> None:
            if labels and arguments["label_column"] is None:
                arguments.update(label_column="label", label_optional=labels == "optional")
            arguments["background_io"] = arguments.get("n_jobs") != 1
            arguments["concurrent_batches"] = arguments.get("n_jobs") == -1
            field_names = arguments.keys() & {field.name for field in dataclasses.fields(Source)}
            source = Source(**{name: arguments.pop(name) for name in field_names})
            command(source=source, **arguments)

        path_argument = click.argument("path", metavar=metavar, type=INPUT_PATH)
        label_options = _LABEL_OPTIONS if labels else []
        return apply_options(
            invoke_with_source, [path_argument, _TEXT_OPTION, *label_options, *_READER_OPTIONS]
        )

    return decorate_command


def check_k_option(k: int | None, row_count: int) -> None:
    """Raise ValueError if `-k` requests more clusters or concepts than the input has rows."""
    if k and k > row_count:
        raise ValueError(f"-k is {k}, but the input has {format_count(row_count, 'row')}; lower it")
