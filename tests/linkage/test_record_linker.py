"""Linking and deduplication of invented people."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from support.records import concatenate_tables, corrupt_table, make_people, take_rows

import fuzzytext as ft
from fuzzytext import RecordLinker

PEOPLE = make_people(600)
CHOICES = take_rows(PEOPLE, range(400))
# The first 200 queries are the last 200 choices; the others have no partner.
QUERIES = corrupt_table(take_rows(PEOPLE, range(200, 600)))
EXPECTED = [*range(200, 400), *[None] * 200]


@pytest.fixture(scope="module")
def linker():
    return RecordLinker().fit(CHOICES, QUERIES)


def count_errors(choice, expected):
    return sum(a != b for a, b in zip(choice.tolist(), expected, strict=True))


def test_partners_are_found_and_strangers_are_not(linker):
    choice, probability = linker.best(QUERIES)
    assert count_errors(choice, EXPECTED) <= 2
    assert np.median(probability[:200]) > 0.99
    assert not probability[choice.mask].any()


def test_unrelated_tables_give_no_matches():
    strangers = take_rows(QUERIES, range(200, 400))
    assert RecordLinker().fit(CHOICES, strangers).best(strangers)[0].mask.all()


def test_a_linker_fitted_without_queries_links_too():
    assert count_errors(RecordLinker().fit(CHOICES).best(QUERIES)[0], EXPECTED) <= 15


def test_a_choice_may_have_many_partners():
    rows = np.arange(300) % 30
    queries = corrupt_table(take_rows(CHOICES, rows))
    assert count_errors(RecordLinker().fit(CHOICES, queries).best(queries)[0], rows) <= 3


def test_a_result_does_not_depend_on_its_batch_or_on_saving(linker, tmp_path):
    choice, probability = linker.best(QUERIES)
    ft.save(linker, tmp_path / "linker.model")
    loaded = ft.load(tmp_path / "linker.model")
    for rows in ([0], [7, 399, 7], range(100, 300)):
        actual = loaded.best(take_rows(QUERIES, rows))
        assert actual[0].tolist() == choice[list(rows)].tolist()
        assert_array_equal(actual[1], probability[list(rows)])


@pytest.mark.parametrize(
    "convert",
    [pd.DataFrame, pl.DataFrame, pa.table, lambda table: dict(reversed(table.items()))],
)
def test_table_types_and_column_orders_agree(linker, convert):
    actual = RecordLinker().fit(convert(CHOICES), convert(QUERIES)).best(convert(QUERIES))
    assert_array_equal(actual[1], linker.best(QUERIES)[1])


def test_fields_select_and_pair_the_columns():
    queries = {"FAMILY": QUERIES["surname"], "Phone ": QUERIES["phone"], "note": ["x"] * 400}
    assert list(RecordLinker().fit(CHOICES, queries).field_kinds_) == ["phone"]
    linker = RecordLinker({"FAMILY": "surname", "phone": "phone"}).fit(CHOICES, queries)
    assert count_errors(linker.best(queries)[0], EXPECTED) <= 45


def test_row_numbers_get_no_weight():
    choices, queries = (table | {"id": list(range(400))} for table in (CHOICES, QUERIES))
    linker = RecordLinker().fit(choices, queries)
    assert "id" not in linker.field_weights_
    assert count_errors(linker.best(queries)[0], EXPECTED) <= 2


def test_row_numbers_do_not_separate_duplicates():
    names = [*CHOICES["address"][:50], CHOICES["address"][0]]
    linker = RecordLinker().fit({"id": range(100, 151), "address": names})
    assert list(linker.field_kinds_) == ["address"]
    assert linker.duplicates()[-1] == 0


def test_members_of_a_household_are_not_duplicates():
    relatives = take_rows(PEOPLE, range(400, 550)) | {
        name: CHOICES[name][:150] for name in ("surname", "address")
    }
    copies = corrupt_table(take_rows(CHOICES, range(200, 400)))
    groups = RecordLinker().fit(concatenate_tables(CHOICES, relatives, copies)).duplicates()
    assert len(set(groups[:550])) >= 548
    assert (groups[550:] == groups[200:400]).sum() >= 195


def test_a_rare_value_weighs_more_than_a_common_one():
    choices = CHOICES | {"surname": ["Quillfeather", *["Smith"] * 200, *CHOICES["surname"][201:]]}
    linker = RecordLinker().fit(choices)

    def get_surname_weight(row):
        record = {name: values[row] for name, values in choices.items()}
        return next(
            weight for field, _, weight in linker.explain(record, row) if field == "surname"
        )

    assert get_surname_weight(0) > get_surname_weight(1) > 0


def test_matches_list_copies_of_a_choice_and_have_probabilities():
    choices = concatenate_tables(CHOICES, take_rows(CHOICES, [5, 5]))
    linker, queries = RecordLinker().fit(choices, QUERIES), take_rows(CHOICES, [5, 6, 5])
    matches = linker.match(queries, k=2)
    assert (matches.query.tolist(), matches.choice.tolist()) == (
        [0, 0, 1, 2, 2],
        [5, 400, 6, 5, 400],
    )
    assert matches.score.tolist() == [1] * 5
    assert matches.shape == (3, 402)
    assert (matches.to_dict()["probability"] > 0.9).all()
    assert linker.match(queries, k=None).choice.tolist() == [5, 400, 401, 6, 5, 400, 401]
    assert linker.best(take_rows(CHOICES, []))[0].tolist() == []


def test_one_to_one_gives_a_choice_to_its_best_query():
    choices = concatenate_tables(CHOICES, take_rows(CHOICES, [9]))
    queries = take_rows(CHOICES, [3, 3, 9, 9, 9])
    queries["surname"][0] = "Zzz"
    linker = RecordLinker().fit(choices, QUERIES)
    assert linker.best(queries)[0].tolist() == [3, 3, 9, 9, 9]
    assert linker.set_params(one_to_one=True).best(queries)[0].tolist() == [None, 3, 9, 400, None]


@pytest.mark.parametrize("linkage", ["average", "complete", "single"])
def test_duplicates_are_grouped(linkage):
    groups = RecordLinker().fit(concatenate_tables(CHOICES, QUERIES)).duplicates(linkage)
    assert groups[:400].tolist() == list(range(400))
    assert (groups[400:600] != np.arange(200, 400)).sum() <= 3
    assert (groups[600:] >= 400).all()


def test_a_linker_of_two_tables_deduplicates_its_choices(linker):
    assert linker.duplicates().tolist() == list(range(400))


def test_blank_records_match_nothing():
    table = {"name": ["Oak Farm", None, "", "OAK FARM"], "city": ["Leeds", "", None, "leeds"]}
    linker = RecordLinker().fit(table)
    assert linker.duplicates().tolist() == [0, 1, 2, 0]
    assert linker.best(table)[0].tolist() == [0, None, None, 0]


@pytest.mark.parametrize("size", [1, 2, 5])
def test_tiny_tables_link(size):
    choices, queries = take_rows(CHOICES, range(size)), take_rows(CHOICES, [0, 300])
    assert RecordLinker().fit(choices, queries).best(queries)[0].tolist() == [0, None]


def test_a_large_group_of_near_copies_stays_whole():
    near_copies = corrupt_table(take_rows(PEOPLE, [599] * 3000), rate=0.2)
    groups = RecordLinker().fit(concatenate_tables(CHOICES, near_copies)).duplicates()
    assert np.bincount(groups[400:]).max() >= 2990
    assert groups[400:].min() == 400


def test_labels_decide_their_own_pairs_when_deduplicating():
    table = concatenate_tables(CHOICES, take_rows(CHOICES, [0]))
    table["first_name"][400] += "a"
    assert RecordLinker().fit(table).duplicates()[[400, 2]].tolist() == [0, 2]
    groups = RecordLinker().fit(table, labeled_pairs=[(400, 0, False), (1, 2)]).duplicates()
    assert groups[400] != groups[0]
    assert groups[1] == groups[2]


def test_labels_teach_which_field_identifies_a_record():
    """Each query has one choice's name and address, but its partner is the one with its phone."""
    queries = CHOICES | {"phone": [*CHOICES["phone"][1:], CHOICES["phone"][0]]}
    fields, expected = ["surname", "phone"], [*range(1, 400), 0]
    labels = pd.DataFrame({"choice": range(1, 101), "query": range(100)})
    assert count_errors(RecordLinker(fields).fit(CHOICES, queries).best(queries)[0], expected) > 100
    assert (
        count_errors(RecordLinker(fields).fit(CHOICES, queries, labels).best(queries)[0], expected)
        < 20
    )


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, (["Oak Farm"],), "must be a pandas, polars or Arrow table"),
        ({}, ({"name": "Oak Farm"},), "put each value in a list"),
        ({}, ({"a": ["x"], "b": []},), "must have one length"),
        ({}, ({"a": []},), "choices has no rows"),
        ({}, ({"a": ["x"]}, {"b": ["x"]}), "none is shared"),
        ({}, (pd.DataFrame([["x", "y"]], columns=["a", "a"]),), "2 columns named 'a'"),
        ({"fields": ["town"]}, (CHOICES,), "no column 'town'; its columns are"),
        ({"fields": []}, (CHOICES,), "no column to compare"),
        ({"threshold": 2}, (CHOICES,), "threshold must be"),
        ({}, (CHOICES, QUERIES, [(0, 1), (0, 400)]), r"labeled_pairs\[1\] .* below 400"),
        ({}, (CHOICES, QUERIES, [("a", "b")]), "query row, choice row"),
        ({}, (CHOICES, QUERIES, [1, 2]), "query row, choice row"),
    ],
)
def test_bad_input_names_its_cause(parameters, arguments, message):
    linker = RecordLinker(**parameters)
    with pytest.raises((TypeError, ValueError), match=message):
        linker.fit(*arguments)
    with pytest.raises(NotFittedError):
        linker.duplicates()
