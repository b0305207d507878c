"""The file of labelled pairs that `--pairs` names."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from fuzzytext.cli.records import Records, read_text_column
from fuzzytext.cli.tables import Source, open_table

_LABEL_COLUMN = "is_match"
_LABEL_VALUES = frozendict(
    dict.fromkeys(["1", "true", "yes", "y"], True) | dict.fromkeys(["0", "false", "no", "n"], False)
)
# Completes the message for a missing column: "set ... to one of its columns".
_COLUMN_REMEDY = "that name, which --pairs requires,"


class LabeledPair(NamedTuple):
    query_id: str
    choice_id: str
    is_match: bool
    #: The file and line, for error messages.
    location: str


def read_labeled_pairs(path: Path | None) -> list[LabeledPair]:
    """Read the columns query, choice and optionally is_match. A blank label skips its row."""
    if path is None:
        return []
    source, pairs = Source(path, ("query",), text_flag=_COLUMN_REMEDY, null_is_blank=True), []
    with open_table(source, progress=False) as batches:
        for batch in batches:
            has_labels = _LABEL_COLUMN in (name.strip().casefold() for name in batch.names)
            names = ["query", "choice", *[_LABEL_COLUMN] * has_labels]
            if not has_labels and len(batch.names) > len(names):
                # Another column might hold non-matches, which would all be read as matches.
                raise ValueError(
                    f"{path} has columns other than query and choice, but no {_LABEL_COLUMN!r}; "
                    "give that name to the column of labels, or remove the other columns"
                )
            columns = [read_text_column(batch, name, _COLUMN_REMEDY, source) for name in names]
            for position, query_id, choice_id, *labels in zip(
                batch.positions, *columns, strict=True
            ):
                location = f"{path}, {batch.unit} {position}"
                if not (label := labels[0].strip().casefold() if labels else "1"):
                    continue
                if label not in _LABEL_VALUES:
                    raise ValueError(
                        f"{location}: {_LABEL_COLUMN} is {labels[0]!r}; "
                        "expected 1, 0, true, false, yes, no or an empty cell"
                    )
                pairs.append(
                    LabeledPair(query_id.strip(), choice_id.strip(), _LABEL_VALUES[label], location)
                )
    return pairs


def list_spellings(row_id: str) -> tuple[str, str]:
    """Return `row_id` as written, and without the apostrophe that escapes a formula."""
    return row_id, row_id.removeprefix("'")


class _RowFinder:
    """Finds the rows of the labelled ids of one input."""

    def __init__(self, records: Records, ids: Collection[str], source: Source, flag: str) -> None:
        self._source, self._flag, self._has_ids = source, flag, records.id_column is not None
        self._rows: dict[str, list[int]] = defaultdict(list)
        spellings = {spelling for row_id in ids for spelling in list_spellings(row_id)}
        for row, row_id in zip(records.rows.tolist(), records.list_ids(), strict=True):
            if row_id in spellings:
                self._rows[row_id].append(row)

    def find_row(self, row_id: str, location: str) -> int:
        rows = next(filter(None, map(self._rows.get, list_spellings(row_id))), [])
        if len(rows) == 1:
            return rows[0]
        if not self._has_ids:
            raise ValueError(
                f"{location}: {self._source} has no row {row_id!r}; give row numbers from 0, "
                f"or name a column of ids with {self._flag}"
            )
        raise ValueError(
            f"{location}: {len(rows)} rows of {self._source} have the id {row_id!r}; "
            f"correct the id, or set {self._flag} to a column of unique ids"
        )


def resolve_pairs(
    pairs: list[LabeledPair],
    queries: tuple[Records, Source],
    choices: tuple[Records, Source] | None = None,
    *,
    one_to_one: bool = False,
) -> dict[tuple[int, int], bool]:
    """Return the label of each (query row, choice row). Without `choices`, both are queries."""
    if not pairs:
        return {}
    query_ids, choice_ids = {pair.query_id for pair in pairs}, {pair.choice_id for pair in pairs}
    if choices is None:
        query_finder = choice_finder = _RowFinder(
            queries[0], query_ids | choice_ids, queries[1], "--id"
        )
    else:
        query_finder = _RowFinder(queries[0], query_ids, queries[1], "--id")
        choice_finder = _RowFinder(choices[0], choice_ids, choices[1], "--choice-id")
    labels: dict[tuple[int, int], bool] = {}
    partners: dict[tuple[int, int], int] = {}
    for pair in pairs:
        query = query_finder.find_row(pair.query_id, pair.location)
        choice = choice_finder.find_row(pair.choice_id, pair.location)
        if choices is None:
            query, choice = sorted((query, choice))
        if labels.setdefault((query, choice), pair.is_match) != pair.is_match:
            raise ValueError(
                f"{pair.location}: an earlier row gives this pair the opposite label; remove one"
            )
        if one_to_one and pair.is_match:
            for side, (row, partner) in enumerate([(query, choice), (choice, query)]):
                if partners.setdefault((side, row), partner) != partner:
                    raise ValueError(
                        f"{pair.location}: this {('query', 'choice')[side]} already has another "
                        "labelled match; remove one, or omit --one-to-one"
                    )
    return labels
