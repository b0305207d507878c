"""The options that `match` and `dedupe` share, and the estimator that they select."""

import functools
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from fuzzytext.cli.formatting import print_warning
from fuzzytext.cli.options import Command, CommandDecorator, add_jobs_option, apply_options
from fuzzytext.cli.output_options import add_report_option
from fuzzytext.cli.tables import Source
from fuzzytext.cli.tables.header import normalize_name
lazy from fuzzytext.linkage.estimator import RecordLinker
lazy from fuzzytext.matcher.estimator import Matcher

_OPTIONS: list[CommandDecorator] = [
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1),
        help="Minimum probability of a match or, where there is no probability column, minimum "
        "score.  [default: a probability of 0.5, or an automatic score]",
    ),
    click.option(
        "--pairs",
        metavar="FILE",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Labelled pairs to learn from and to keep, in the columns query, choice and is_match.",
    ),
    click.option(
        "--id",
        "id_name",
        metavar="COLUMN",
        help="Column that identifies rows in --pairs and --report.  [default: row number from 0]",
    ),
    add_report_option,
    click.option(
        "--legal-suffixes", is_flag=True, help="Ignore suffixes such as Ltd and GmbH in one column."
    ),
    click.option("--keep-accents", is_flag=True, help="Distinguish Café from Cafe in one column."),
    click.option(
        "--features",
        type=click.Choice(["auto", "names", "documents"]),
        help="Join the text columns, and compare characters (names) or words (documents); auto "
        "chooses by text length.",
    ),
    add_jobs_option,
]


@dataclass(frozen=True)
class MatchingOptions:
    threshold: float | None
    pairs: Path | None
    id_name: str | None
    report: Path | None
    legal_suffixes: bool
    keep_accents: bool
    features: str | None
    n_jobs: int
    one_to_one: bool = False

    def has_fields(self, *sources: Source) -> bool:
        """Return whether the text columns of `sources` are compared one by one, or else joined."""
        counts = {len(source.text_columns) for source in sources}
        if self.features or len(counts) > 1 or counts < {0, 1}:
            return False
        for source in sources:
            if len(set(map(normalize_name, source.text_columns))) < len(source.text_columns):
                raise click.UsageError(f"{source.text_flag} names a column twice.")
        return True

    def needs_linker(self, has_fields: bool) -> bool:
        """Return whether the result has probabilities, and check for conflicting options."""
        flags = {"--pairs": self.pairs, "--report": self.report, "--one-to-one": self.one_to_one}
        flag = next(filter(flags.get, flags), None)
        if flag and self.features:
            raise click.UsageError(f"{flag} needs probabilities, which --features disables.")
        if not (flag or has_fields):
            return False
        for ignored_flag, is_set in (
            ("--legal-suffixes", self.legal_suffixes),
            ("--keep-accents", self.keep_accents),
        ):
            if is_set:
                print_warning(
                    f"{ignored_flag} has no effect with {flag or 'several --text columns'}"
                )
        return True

    def warn_about_empty_input(self) -> None:
        if self.report:
            print_warning("there are no rows, so no report was written")

    def make_matcher(self, *, progress: bool = False) -> Matcher:
        return Matcher(
            "auto" if self.threshold is None else self.threshold,
            strip_accents=not self.keep_accents,
            legal_suffixes=self.legal_suffixes,
            features=self.features or "auto",
            n_jobs=self.n_jobs,
            progress=progress,
        )

    def make_linker(self, column_names: dict[str, str], *, progress: bool) -> RecordLinker:
        linker = RecordLinker(
            column_names, one_to_one=self.one_to_one, n_jobs=self.n_jobs, progress=progress
        )
        return linker if self.threshold is None else linker.set_params(threshold=self.threshold)


def add_matching_options(command: Command) -> Command:
    """Add the options that the command receives as one `options`."""

    @functools.wraps(command)
    def invoke_with_options(**arguments: Any) -> None:
        names = arguments.keys() & {field.name for field in fields(MatchingOptions)}
        options = MatchingOptions(**{name: arguments.pop(name) for name in names})
        command(options=options, **arguments)

    return apply_options(invoke_with_options, _OPTIONS)
