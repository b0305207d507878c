"""The synthetic person records, and the linkage metrics."""

from collections import Counter

import numpy as np
import pytest

lazy from benchmarks.datasets import linkage_tasks, persons
lazy from benchmarks.linkage_accuracy import compute_pairwise_f1


def test_person_table_has_duplicates_skew_and_missing_values():
    table, person_ids = persons.generate_person_table(3000)
    assert {len(column) for column in table.values()} == {len(person_ids)} == {3000}
    assert 0.6 < len(set(person_ids)) / 3000 < 0.75
    assert 0.35 < table["email"].count(None) / 3000 < 0.45
    surname_counts = Counter(filter(None, table["surname"])).values()
    assert max(surname_counts) > 10 * np.median(list(surname_counts))


def test_removing_partners_renumbers_the_choices():
    task = linkage_tasks.LinkageTask(
        "example", {"name": list("abcd")}, {"name": list("dbx")}, {(3, 0), (1, 1)}
    )
    assert compute_pairwise_f1(task, (np.array([3]), np.array([0]))) == pytest.approx(200 / 3)
    task = task._replace(queries={"name": list("bdx")}, true_pairs={(1, 0), (3, 1)})
    reduced_task, orphan_rows = linkage_tasks.remove_partners(task, 2)
    assert reduced_task.choices == {"name": list("acd")}
    assert (reduced_task.true_pairs, orphan_rows) == ({(2, 1)}, [0])


def test_f1_of_groups_counts_every_pair():
    task = linkage_tasks.LinkageTask("example", {"name": list("aabc")}, None, {(0, 1)})
    assert compute_pairwise_f1(task, np.array([5, 5, 5, 7])) == 50
