"""The fields and ids of an input's rows, for the commands that compare records."""

import dataclasses
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext._native._rows import concatenate_texts
from fuzzytext.cli.tables import Source, open_table
from fuzzytext.cli.tables.batch import Batch
from fuzzytext.cli.tables.columns import get_cells
from fuzzytext.cli.tables.header import find_column
from fuzzytext.cli.tables.source import STANDARD_STREAM
from fuzzytext.linkage.tables import read_columns

# Multiples of this constant, modulo 1, are spread evenly and have no period.
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Records(NamedTuple):
    """Some rows of an input, in order."""

    #: The index of each among the input's rows.
    rows: NDArray[np.int64]
    id_column: Texts | None
    fields: list[Texts]

    def list_ids(self) -> list[str]:
        """Return the values that `--pairs` and the report identify the rows by."""
        if self.id_column is None:
            return list(map(str, self.rows.tolist()))
        return [value.strip() for value in self.id_column]

    def make_table(self, names: Sequence[str]) -> dict[Hashable, Texts]:
        return dict(zip(names, self.fields, strict=True))

    def copy_rows(self, is_selected: NDArray[np.bool_]) -> Records:
        """Return copies of the selected rows, which keep no batch in memory."""
        indices = np.flatnonzero(is_selected)

        def copy_column(column: Texts) -> Texts:
            return read_texts(list(column.take(indices)))

        id_column = None if self.id_column is None else copy_column(self.id_column)
        return Records(self.rows[indices], id_column, list(map(copy_column, self.fields)))


def concatenate_records(parts: Sequence[Records]) -> Records:
    id_columns = [part.id_column for part in parts if part.id_column is not None]
    return Records(
        np.concatenate([part.rows for part in parts]),
        concatenate_texts(id_columns) if id_columns else None,
        list(map(concatenate_texts, zip(*(part.fields for part in parts), strict=True))),
    )


def read_cells(batch: Batch, name: str, flag: str, source: Source) -> list[Any]:
    """Return the values of the column `name`, which the option `flag` requested."""
    return get_cells(batch.columns[find_column(batch.names, name, flag, source)])


def read_text_column(batch: Batch, name: str, flag: str, source: Source) -> Texts:
    column = batch.columns[find_column(batch.names, name, flag, source)]
    [texts] = read_columns({name: column}, [name], str(source))
    return texts


class _RereadSource(Source):
    """An input whose skipped rows another reader reports."""

    def reject_row(self, message: str) -> None:
        if self.on_error == "stop":
            super().reject_row(message)


class RecordReader(NamedTuple):
    """Extracts `Records` from the batches of `source`."""

    source: Source
    #: Whether each text column is a field. Otherwise their joined text is the only one.
    has_fields: bool
    id_name: str | None = None
    id_flag: str = "--id"

    @property
    def field_names(self) -> list[str]:
        names = self.source.text_columns
        return list(names) if self.has_fields else [" + ".join(names) or "text"]

    @property
    def can_reread(self) -> bool:
        path = self.source.path
        return path != STANDARD_STREAM and (path.is_file() or path.is_dir())

    def read_records(self, batch: Batch, first_row: int) -> Records:
        source, id_column, fields = self.source, None, [batch.texts]
        if self.id_name is not None:
            id_column = read_text_column(batch, self.id_name, self.id_flag, source)
        if self.has_fields:
            fields = [
                read_text_column(batch, name, source.text_flag, source)
                for name in source.text_columns
            ]
        return Records(np.arange(first_row, first_row + len(batch)), id_column, fields)

    def attach_records(self, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Records]]:
        first_row = 0
        for batch in batches:
            yield batch, self.read_records(batch, first_row)
            first_row += len(batch)

    @contextmanager
    def reopen(self) -> Iterator[Iterator[Records]]:
        """Read the input a second time, from its start."""
        options = {
            item.name: getattr(self.source, item.name)
            for item in dataclasses.fields(Source)
            if item.init
        }
        with open_table(_RereadSource(**options), progress=False) as batches:
            yield (records for _, records in self.attach_records(batches))


def sample_records(
    parts: Iterable[Records], max_count: int, required_ids: Collection[str]
) -> Records:
    """Return up to `max_count` evenly spread rows, and all rows with `required_ids`.

    Memory is proportional to `max_count`, and the result does not depend on the sizes of `parts`.
    """

    def select_rows(records: Records) -> Records:
        is_selected = is_sampled(records.rows)
        if required_ids:
            is_selected |= np.fromiter(map(required_ids.__contains__, records.list_ids()), bool)
        return records.copy_rows(is_selected)

    def is_sampled(rows: NDArray[np.int64]) -> NDArray[np.bool_]:
        return rows * _GOLDEN_RATIO % 1 < fraction

    fraction, samples, sampled_count = 1.0, [], 0
    for records in parts:
        samples.append(select_rows(records))
        sampled_count += int(is_sampled(records.rows).sum())
        while sampled_count > max_count:
            fraction /= 2
            samples = [select_rows(concatenate_records(samples))]
            sampled_count = int(is_sampled(samples[0].rows).sum())
    return concatenate_records(samples)
