"""`fuzzytext dedupe`."""

import sys
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from fuzzytext.cli.matching_options import MatchingOptions, add_matching_options
from fuzzytext.cli.options import add_source_options
from fuzzytext.cli.output_options import add_output_option
from fuzzytext.cli.tables import Source
lazy from fuzzytext.cli.labeled_pairs import LabeledPair, read_labeled_pairs, resolve_pairs
lazy from fuzzytext.cli.records import RecordReader, Records, concatenate_records
lazy from fuzzytext.cli.tables.batch import Batch
lazy from fuzzytext.cli.tables.writing import write_batches
lazy from fuzzytext.linkage import review
lazy from fuzzytext.report import linkage_report


@click.command("dedupe")
@add_source_options()
@click.option(
    "--linkage",
    type=click.Choice(["average", "complete", "single"]),
    help="Merge two groups if their pairs match on average, if all do, or if any does.  "
    "[default: average, or complete for one column with --threshold]",
)
@click.option(
    "--keep",
    type=click.Choice(["all", "representative"]),
    default="all",
    show_default=True,
    help="Write every row, or only the representative of each group.",
)
@add_output_option()
@add_matching_options
def run_dedupe(
    source: Source, linkage: str | None, keep: str, output: Path | None, options: MatchingOptions
) -> None:
    """Add a group number to each row, and mark the row that represents each group.

    Duplicates get the same number. The representative is the most complete row, and then the most
    similar to the others. Several --text columns are the fields of a record. They add each row's
    probability of matching another row of its group, as do --pairs and --report.

    \b
    Examples:
      fuzzytext dedupe customers.csv --text name --legal-suffixes -o grouped.csv
      fuzzytext dedupe customers.csv --text name --text street --keep representative -o unique.csv
      fuzzytext dedupe articles.jsonl --threshold 0.8
    """
    source = replace(source, null_is_blank=True)
    reader = RecordReader(source, options.has_fields(source), options.id_name)
    needs_linker = options.needs_linker(reader.has_fields)
    pairs = read_labeled_pairs(options.pairs)
    names = ["group", *["probability"] * needs_linker, "representative"]
    linkage_options = {"linkage": linkage} if linkage else {}

    def compute_columns(records: Records) -> list[Any]:
        if needs_linker:
            columns = _group_records(records, reader, pairs, options, linkage_options)
        else:
            matcher = options.make_matcher(progress=sys.stderr.isatty())
            columns = [matcher.fit(records.fields[0]).duplicates(**linkage_options)]
        return [*columns, review.select_representatives(records.fields, columns[0], options.n_jobs)]

    def group_batches(batches: Iterator[Batch]) -> Generator[tuple[Batch, list[Any]]]:
        items = list(reader.attach_records(batches))
        if not len(items[0][0]):
            options.warn_about_empty_input()
            yield items[0][0], [[] for _ in names]
            return
        columns = compute_columns(concatenate_records([records for _, records in items]))
        for batch, records in items:
            rows = records.rows
            if keep == "representative":
                is_kept = columns[-1][rows]
                batch, rows = batch.filter_rows(is_kept), rows[is_kept]
            if len(rows):
                yield batch, [column[rows] for column in columns]

    preload = ["RecordLinker" if needs_linker else "Matcher"]
    write_batches(source, output, names, group_batches, preload=preload)


def _group_records(
    records: Records,
    reader: RecordReader,
    pairs: list[LabeledPair],
    options: MatchingOptions,
    linkage_options: dict[str, str],
) -> list[Any]:
    """Return each row's group and probability, and write the report if `options` requests one."""
    names, labels = reader.field_names, resolve_pairs(pairs, (records, reader.source))
    table, labeled_pairs = records.make_table(names), review.list_labeled_pairs(labels)
    linker = options.make_linker({name: name for name in names}, progress=sys.stderr.isatty())
    groups = linker.fit(table, None, labeled_pairs).duplicates(**linkage_options)
    if options.report:
        ids = records.list_ids()
        report = linkage_report(linker, table, None, labeled_pairs, groups=groups, choice_ids=ids)
        report.save(options.report)
    return [groups, review.compute_member_probabilities(linker, table, groups, labels)]
