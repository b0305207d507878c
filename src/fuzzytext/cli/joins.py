"""The batches of queries that `fuzzytext match` writes, with the columns of their matches."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fuzzytext._base.results import Matches
from fuzzytext.cli.labeled_pairs import LabeledPair, list_spellings, resolve_pairs
from fuzzytext.cli.matching_options import MatchingOptions
from fuzzytext.cli.records import (
    RecordReader,
    Records,
    concatenate_records,
    read_cells,
    sample_records,
)
from fuzzytext.cli.tables import open_table
from fuzzytext.cli.tables.batch import Batch
from fuzzytext.linkage import review
from fuzzytext.linkage.matching import compute_ranks
lazy from fuzzytext.linkage.estimator import RecordLinker
lazy from fuzzytext.report import linkage_report

# The linker is fitted on at most this many queries, and the labelled ones.
MAX_SAMPLE_ROWS = 100_000
FIELD_SEPARATOR = " | "


@dataclass(frozen=True)
class Choices:
    reader: RecordReader
    records: Records
    copied_columns: list[list[Any]]

    @classmethod
    def read(
        cls, reader: RecordReader, copied_names: tuple[str, ...], estimator_name: str
    ) -> Choices:
        parts, copied_columns = [], [list[Any]() for _ in copied_names]
        with open_table(reader.source, preload=[estimator_name]) as batches:
            for batch, records in reader.attach_records(batches):
                parts.append(records)
                for column, name in zip(copied_columns, copied_names, strict=True):
                    column += read_cells(batch, name, "--copy", reader.source)
        return cls(reader, concatenate_records(parts), copied_columns)

    def make_columns(self, matches: Matches, has_ranks: bool) -> tuple[Any, list[Any]]:
        """Return the query index and the added columns of each output row.

        A query has a row for each of its matches, or one row of empty cells.
        """
        match_counts = np.bincount(matches.query, minlength=matches.shape[0])
        query_indices = np.arange(len(match_counts)).repeat(match_counts.clip(min=1))
        is_empty = match_counts[query_indices] == 0
        output_rows = np.flatnonzero(~is_empty)

        def scatter_cells(cells: Iterable[Any]) -> list[Any]:
            column = [None] * len(is_empty)
            for row, cell in zip(output_rows.tolist(), cells, strict=True):
                column[row] = cell
            return column

        def scatter_numbers(numbers: Any) -> Any:
            column = np.ma.MaskedArray(np.zeros(len(is_empty), numbers.dtype), True)
            column[output_rows] = np.ma.fix_invalid(numbers, fill_value=0)
            return column

        choice_rows = matches.choice.astype(np.int64)
        values = zip(*(field.take(choice_rows) for field in self.records.fields), strict=True)
        numbers: list[Any] = [matches.score]
        if matches.probability is not None:
            numbers.append(matches.probability)
        if has_ranks:
            numbers.append(1 + compute_ranks(matches.query))
        return query_indices, [
            scatter_cells(FIELD_SEPARATOR.join(filter(None, record)) for record in values),
            *map(scatter_numbers, numbers),
            *(scatter_cells(map(c.__getitem__, choice_rows.tolist())) for c in self.copied_columns),
        ]


def _sample_queries(
    head: Records, reader: RecordReader, pairs: list[LabeledPair], is_whole_input: bool
) -> Records:
    """Sample the whole input if it can be read again, and otherwise `head`, its first rows."""
    if len(head.rows) <= MAX_SAMPLE_ROWS:
        return head
    labeled_ids = {spelling for pair in pairs for spelling in list_spellings(pair.query_id)}
    if is_whole_input or not reader.can_reread:
        return sample_records([head], MAX_SAMPLE_ROWS, labeled_ids)
    with reader.reopen() as parts:
        return sample_records(parts, MAX_SAMPLE_ROWS, labeled_ids)


def link_batches(
    batches: Iterator[Batch],
    reader: RecordReader,
    choices: Choices,
    pairs: list[LabeledPair],
    options: MatchingOptions,
    k: int,
) -> Iterator[tuple[Batch, Matches]]:
    """Fit a `RecordLinker` on a sample of the queries, and yield the matches of each batch."""
    items = reader.attach_records(batches)
    # All queries compete under one_to_one, and a pipe's labelled rows may be its last.
    buffers_all = options.one_to_one or (bool(pairs) and not reader.can_reread)
    buffered, row_count = [], 0
    for batch, records in items:
        buffered.append((batch, records))
        row_count += len(batch)
        if row_count > MAX_SAMPLE_ROWS and not buffers_all:
            break
    if not row_count:
        options.warn_about_empty_input()
        no_rows = np.zeros(0, np.int64)
        yield batch, Matches(no_rows, no_rows.astype(np.int32), np.zeros(0), (0, 0), np.zeros(0))
        return
    head = concatenate_records([records for _, records in buffered])
    sample = _sample_queries(head, reader, pairs, buffers_all)
    labels = resolve_pairs(
        pairs,
        (sample, reader.source),
        (choices.records, choices.reader.source),
        one_to_one=options.one_to_one,
    )
    linker = _fit_linker(reader, sample, choices, labels, options, is_sample=sample is not head)

    def match_records(records: Records) -> Matches:
        row_labels = review.restrict_labels(labels, records.rows)
        table = records.make_table(reader.field_names)
        matches = linker.match(table, k + review.count_max_rejections(row_labels))
        matches = review.apply_labels(matches, row_labels, options.one_to_one)
        return review.keep_first_matches(matches, k)

    head_matches, start = match_records(head), 0
    for batch, _ in buffered:
        yield batch, review.slice_queries(head_matches, start, start + len(batch))
        start += len(batch)
    for batch, records in items:
        yield batch, match_records(records)


def _fit_linker(
    reader: RecordReader,
    sample: Records,
    choices: Choices,
    labels: review.PairLabels,
    options: MatchingOptions,
    *,
    is_sample: bool,
) -> RecordLinker:
    """Fit a linker, and write its report if `options` requests one."""
    if not len(choices.records.rows):
        raise ValueError(f"{choices.reader.source} has no rows; CHOICES needs at least one")
    query_names, choice_names = reader.field_names, choices.reader.field_names
    column_names = dict(zip(query_names, choice_names, strict=True))
    linker = options.make_linker(column_names, progress=sys.stderr.isatty())
    inputs = (
        choices.records.make_table(choice_names),
        sample.make_table(query_names),
        review.list_labeled_pairs(review.restrict_labels(labels, sample.rows)),
    )
    linker.fit(*inputs).set_params(progress=False)
    if options.report:
        report = linkage_report(
            linker, *inputs, choice_ids=choices.records.list_ids(), query_ids=sample.list_ids()
        )
        if is_sample:
            report = replace(report, subtitle=f"{report.subtitle}. This is a sample of the queries")
        report.save(options.report)
    return linker
