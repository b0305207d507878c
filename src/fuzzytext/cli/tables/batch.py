"""The unit of data that readers produce and writers consume."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzytext._arrays.texts import Texts
from fuzzytext.cli.tables.columns import Column, take_rows


@dataclass(frozen=True)
class Batch:
    """Consecutive rows, stored by column so that processing them needs no Python loop."""

    names: list[str]
    columns: list[Column]
    #: The 1-based position of each row in the input, in `unit`s (such as "line" or "row").
    positions: NDArray[np.int64]
    unit: str = "line"
    #: The delimiter to use on standard output, or None for JSON Lines.
    delimiter: str | None = ","
    #: For JSON Lines input, three columns that reproduce each line: the bytes before the closing
    #: brace, the comma to insert before an added field, and the bytes from the brace on.
    json_parts: list[Column] = field(default_factory=list)
    #: For Parquet input, the Arrow schema, with its metadata.
    schema: Any = None
    #: Whether a null is a blank cell, as in a workbook, rather than a missing value.
    null_is_blank: bool = False
    texts: Texts = field(default_factory=Texts)
    #: The label of each row. From the first batch that contains a list on, each is a list.
    labels: list[Any] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.positions)

    def filter_rows(self, is_selected: ArrayLike) -> Self:
        """Return the rows for which `is_selected` is true."""
        indices = np.flatnonzero(is_selected)
        return self if len(indices) == len(self) else self.take_rows(indices)

    def take_rows(self, indices: NDArray[np.int64]) -> Self:
        """Return the rows at `indices`, which may repeat."""
        return replace(
            self,
            columns=[take_rows(column, indices) for column in self.columns],
            positions=self.positions[indices],
            json_parts=[take_rows(column, indices) for column in self.json_parts],
        )


#: Writes a batch, given the names of all columns and the values of the added ones.
type Writer = Callable[[Batch, list[str], list[Column]], None]
