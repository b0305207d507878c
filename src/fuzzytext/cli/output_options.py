"""The options that name a file to write. Each is validated before the command starts."""

import functools
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from fuzzytext._io.atomic import check_writable
from fuzzytext.cli.options import Command, CommandDecorator
from fuzzytext.cli.tables.source import STANDARD_STREAM

# The flag of each parameter that names an output file.
_OUTPUT_FLAGS = frozendict(output="-o", save="--save", report="--report")
_KEEP_FORMULAS_OPTION = click.option(
    "--keep-formulas", is_flag=True, help="Do not put ' before a CSV or TSV cell such as =1+1."
)


def add_output_option(
    help: str = "Write to a .csv, .tsv, .jsonl (each also .gz), .xlsx or .parquet file.",
    *,
    required: bool = False,
) -> CommandDecorator:
    """Add `-o`, which the command receives as `output`. None means standard output.

    An optional output is a table, so it also gets `--keep-formulas`, which sets that field of the
    `source` from the enclosing `add_source_options`.
    """

    def decorate_command(command: Command) -> Command:
        @functools.wraps(command)
        def check_and_invoke(output: Path | None, **arguments: Any) -> None:
            if output == STANDARD_STREAM:
                if required:
                    raise click.UsageError("-o requires a file name, got '-'.")
                output = None
            if output:
                _check_output_path("output", output)
            command(output=output, **arguments)

        path_type = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
        add_option = click.option("-o", "--output", type=path_type, required=required, help=help)
        return add_option(check_and_invoke if required else _KEEP_FORMULAS_OPTION(check_and_invoke))

    return decorate_command


def add_file_option(flag: str, metavar: str, help: str) -> CommandDecorator:
    """Add an option that names an additional output file."""
    parameter_name = flag.lstrip("-")

    def decorate_command(command: Command) -> Command:
        @functools.wraps(command)
        def check_and_invoke(**arguments: Any) -> None:
            path = arguments[parameter_name]
            if path == STANDARD_STREAM:
                raise click.UsageError(f"{flag} requires a file name, got '-'.")
            if path:
                _check_output_path(parameter_name, path)
            command(**arguments)

        path_type = click.Path(dir_okay=False, path_type=Path)
        return click.option(flag, metavar=metavar, type=path_type, help=help)(check_and_invoke)

    return decorate_command


def add_report_option(command: Command) -> Command:
    """Add `--report`, which fails before the command starts if its dependencies are missing."""

    @functools.wraps(command)
    def check_and_invoke(**arguments: Any) -> None:
        if arguments["report"]:
            try:
                import_module("fuzzytext.report")
            except ImportError as error:
                raise ValueError(error) from error
        command(**arguments)

    add_option = add_file_option("--report", "FILE.html", "Write a self-contained HTML report.")
    return add_option(check_and_invoke)


def _check_output_path(parameter_name: str, output: Path) -> None:
    """Raise ValueError if `output` has no directory or conflicts with another path argument."""
    if not output.parent.is_dir():
        raise ValueError(f"cannot write {output}: create the directory {output.parent} first")
    check_writable(output)
    flag = _OUTPUT_FLAGS[parameter_name]
    for other_name, other_path in click.get_current_context().params.items():
        if other_name == parameter_name or not isinstance(other_path, Path):
            continue
        if other_name in _OUTPUT_FLAGS:
            if other_path.resolve() == output.resolve():
                raise ValueError(
                    f"{flag} and {_OUTPUT_FLAGS[other_name]} both name {output}; "
                    "choose another name"
                )
        elif output.exists() and _includes_file(other_path, output):
            raise ValueError(
                f"{flag} would overwrite {output}, which this command reads; choose another name"
            )


def _includes_file(input_path: Path, file: Path) -> bool:
    """Return whether `input_path` is `file`, its ancestor, or standard input redirected from it."""
    if input_path != STANDARD_STREAM:
        return input_path.samefile(file) or input_path.resolve() in file.resolve().parents
    with suppress(io.UnsupportedOperation):
        return os.path.samestat(os.fstat(sys.stdin.fileno()), file.stat())
    return False
