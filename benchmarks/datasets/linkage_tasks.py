"""Tables to link or deduplicate, with their true matches.

The public sets are in FUZZYTEXT_DATA, and have no synthetic substitutes:

    matching/NAME/left.csv.gz       id and fields of the choices; id is the row index
    matching/NAME/right.csv.gz      the same for the queries; absent if the task is to deduplicate
    matching/NAME/matches.csv.gz    left_id, right_id
"""

import csv
import gzip
from collections import defaultdict
from functools import lru_cache
from itertools import combinations, compress
from typing import NamedTuple

from ..support.peers import UnavailableError
from . import corpora, persons

MULTI_FIELD_SETS = (
    "abt-buy",
    "amazon-google",
    "dblp-acm",
    "febrl3",
    "febrl4",
    "cora",
    "citations-haematology",
    "citations-cytology",
)
#: The total record count of each synthetic set. A "-linked" set divides it between two tables.
PERSON_SETS = {
    "persons-100k": 100_000,
    "persons-100k-linked": 100_000,
    "persons-1m": 1_000_000,
    "persons-1m-linked": 1_000_000,
}


class LinkageTask(NamedTuple):
    name: str
    #: Columns by name. A missing value is None.
    choices: dict
    #: None if the task is to deduplicate `choices`.
    queries: dict | None
    #: (choice row, query row), or (lower row, higher row) for every pair within a group.
    true_pairs: set


def count_rows(table):
    return len(next(iter(table.values())))


def _list_group_pairs(group_ids):
    """Return (lower row, higher row) for every pair of rows with the same group id."""
    members = defaultdict(list)
    for row, group_id in enumerate(group_ids):
        members[group_id].append(row)
    return {pair for rows in members.values() for pair in combinations(rows, 2)}


def list_public_sets(pattern):
    if not corpora.DATA_DIRECTORY:
        return []
    return sorted(path.name for path in (corpora.DATA_DIRECTORY / "matching").glob(pattern))


def _read_table(path):
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    return {name: [row[i] or None for row in rows] for i, name in enumerate(names) if name != "id"}


def _load_public_task(name):
    if not list_public_sets(name):
        raise UnavailableError(f"needs matching/{name} in FUZZYTEXT_DATA")
    directory = corpora.DATA_DIRECTORY / "matching" / name
    choices, matches = (_read_table(directory / f"{stem}.csv.gz") for stem in ("left", "matches"))
    pairs = set(zip(map(int, matches["left_id"]), map(int, matches["right_id"]), strict=True))
    if (query_path := directory / "right.csv.gz").exists():
        return LinkageTask(name, choices, _read_table(query_path), pairs)
    return LinkageTask(name, choices, None, {tuple(sorted(pair)) for pair in pairs})


def _generate_person_task(name, record_count):
    if not name.endswith("-linked"):
        table, person_ids = persons.generate_person_table(record_count)
        return LinkageTask(name, table, None, _list_group_pairs(person_ids))
    (choices, choice_ids), (queries, query_ids) = persons.generate_person_tables(record_count // 2)
    choice_rows = {person_id: row for row, person_id in enumerate(choice_ids)}
    pairs = {(choice_rows[key], row) for row, key in enumerate(query_ids) if key in choice_rows}
    return LinkageTask(name, choices, queries, pairs)


@lru_cache(maxsize=1)
def load_task(name, size=1.0):
    """Return a public set, always whole, or the fraction `size` of a synthetic one."""
    if name in PERSON_SETS:
        return _generate_person_task(name, max(100, round(PERSON_SETS[name] * size)))
    return _load_public_task(name)


def remove_partners(task, query_stride):
    """Remove from the choices the partners of every `query_stride`th query that has any.

    Return the new task, and the rows of the queries that lost all their partners.
    """
    partnered_queries = sorted({query for _, query in task.true_pairs})
    selected_queries = set(partnered_queries[::query_stride])
    removed = {choice for choice, query in task.true_pairs if query in selected_queries}
    is_kept = [row not in removed for row in range(count_rows(task.choices))]
    new_rows = {row: i for i, row in enumerate(compress(range(len(is_kept)), is_kept))}
    pairs = {(new_rows[choice], query) for choice, query in task.true_pairs if is_kept[choice]}
    choices = {name: list(compress(column, is_kept)) for name, column in task.choices.items()}
    orphan_rows = set(partnered_queries) - {query for _, query in pairs}
    return task._replace(choices=choices, true_pairs=pairs), sorted(orphan_rows)
