"""`fuzzytext match`."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from fuzzytext.cli.matching_options import MatchingOptions, add_matching_options
from fuzzytext.cli.options import INPUT_PATH, add_source_options
from fuzzytext.cli.output_options import add_output_option
from fuzzytext.cli.tables import Source, add_columns, check_output_name
from fuzzytext.cli.tables.source import INPUT_FORMATS, STANDARD_STREAM, get_extension
lazy from fuzzytext._arrays.texts import Texts
lazy from fuzzytext.cli.joins import Choices, link_batches
lazy from fuzzytext.cli.labeled_pairs import read_labeled_pairs
lazy from fuzzytext.cli.records import RecordReader
lazy from fuzzytext.cli.tables.batch import Batch
lazy from fuzzytext.cli.tables.writing import write_batches


@click.command("match")
@add_source_options("QUERIES")
@click.argument("choices", type=INPUT_PATH)
@click.option(
    "--choice-text",
    metavar="COLUMN",
    multiple=True,
    help="Text column of CHOICES; repeat in the order of --text.  [default: as --text]",
)
@click.option("--choice-id", metavar="COLUMN", help="Id column of CHOICES.  [default: as --id]")
@click.option("--choice-sheet", metavar="NAME", help="Sheet of CHOICES.")
@click.option(
    "--choice-encoding", metavar="NAME", help="Encoding of CHOICES.  [default: as --encoding]"
)
@click.option(
    "--copy",
    "copied_names",
    metavar="COLUMN",
    multiple=True,
    help="Also add this column of the matched row, as match_COLUMN; repeatable.",
)
@click.option(
    "--top",
    metavar="N",
    type=click.IntRange(1),
    help="Write a row for each of up to N matches, with its rank. Add --threshold 0 to include "
    "weak candidates.",
)
@click.option(
    "--one-to-one",
    is_flag=True,
    help="Match each choice at most once. This holds all of QUERIES in memory.",
)
@add_output_option()
@add_matching_options
def run_match(
    source: Source,
    choices: Path,
    choice_text: tuple[str, ...],
    choice_id: str | None,
    choice_sheet: str | None,
    choice_encoding: str | None,
    copied_names: tuple[str, ...],
    top: int | None,
    output: Path | None,
    options: MatchingOptions,
) -> None:
    """Add to each row of QUERIES its best match in CHOICES, and the score.

    Every row is kept. Where no choice reaches the threshold, the added cells are empty. Several
    --text columns are the fields of a record. They add the probability of the match, as do
    --one-to-one, --pairs and --report.

    \b
    Examples:
      fuzzytext match invoices.csv suppliers.csv --text name
      fuzzytext match a.xlsx b.xlsx --text payee --choice-text name --copy id -o both.xlsx
      fuzzytext match new.csv old.csv --text name --text street --text phone --report review.html
    """
    if source.path == choices == STANDARD_STREAM:
        raise ValueError("only one of QUERIES and CHOICES can be standard input")
    if options.one_to_one and top and top > 1:
        raise click.UsageError(f"--one-to-one allows one match per row, but --top is {top}.")
    check_output_name(output)
    source = replace(source, null_is_blank=True)
    has_known_format = choices.is_dir() or get_extension(choices) in INPUT_FORMATS
    choice_source = replace(
        source,
        path=choices,
        text_columns=choice_text or source.text_columns,
        text_flag="--choice-text",
        where=(),
        format=None if has_known_format else source.format,
        encoding=choice_encoding or source.encoding,
        sheet=choice_sheet,
    )
    has_fields = options.has_fields(source, choice_source)
    needs_linker = options.needs_linker(has_fields)
    pairs = read_labeled_pairs(options.pairs)
    choice_table = Choices.read(
        RecordReader(choice_source, has_fields, choice_id or options.id_name, "--choice-id"),
        copied_names,
        "RecordLinker" if needs_linker else "Matcher",
    )
    names = ["match", "score", *["probability"] * needs_linker, *["rank"] * bool(top)]
    names += [f"match_{name}" for name in copied_names]
    if not needs_linker:
        matcher = options.make_matcher().fit(choice_table.records.fields[0])

    def match_texts(texts: Texts) -> list[Any]:
        return choice_table.make_columns(matcher.match(texts), has_ranks=False)[1]

    def join_batches(batches: Iterator[Batch]) -> Generator[tuple[Batch, list[Any]]]:
        if needs_linker:
            reader = RecordReader(source, has_fields, options.id_name)
            results = link_batches(batches, reader, choice_table, pairs, options, top or 1)
        else:
            results = ((batch, matcher.match(batch.texts, top)) for batch in batches)
        for batch, matches in results:
            query_indices, columns = choice_table.make_columns(matches, has_ranks=bool(top))
            yield (
                batch if len(query_indices) == len(batch) else batch.take_rows(query_indices),
                columns,
            )

    if needs_linker or top:
        write_batches(source, output, names, join_batches)
    else:
        # `add_columns` matches two batches concurrently.
        add_columns(source, output, names, match_texts)
