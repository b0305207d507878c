"""Reporting of each error and warning as one line on standard error."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from fuzzytext.cli.formatting import format_one_line, print_warning


class ErrorReportingGroup(click.Group):
    """A command group that reports failures without a traceback or a usage block."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _report_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _report_errors():
            return super().invoke(ctx)


class _OneLineUsageError(click.ClickException):
    exit_code = 2


@contextmanager
def _report_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = lambda message, *_, **__: print_warning(message)
            yield
    except BrokenPipeError, click.exceptions.NoArgsIsHelpError:
        raise  # click exits silently on BrokenPipeError, and prints the help on NoArgsIsHelpError.
    except click.UsageError as error:
        raise _OneLineUsageError(format_one_line(_describe_error(error))) from error
    except (ValueError, TypeError, OSError, MemoryError) as error:
        raise click.ClickException(format_one_line(_describe_error(error))) from error


def _describe_error(error: Exception) -> str:
    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "fuzzytext"
        return f"{error.format_message()} See '{command} --help'."
    if isinstance(error, MemoryError):
        # The library's own errors end with "; remedy". A failed allocation has no remedy.
        if "; " in str(error):
            return f"out of memory: {error}"
        return "out of memory; use fewer rows (--where) or a machine with more memory"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
