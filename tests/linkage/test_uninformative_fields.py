"""Columns and agreements that say little about which entity a record describes."""

import datetime
import uuid

import numpy as np
import pandas as pd
import pytest
from support.records import concatenate_tables, corrupt_table, make_people, take_rows

import fuzzytext as ft
from fuzzytext import RecordLinker

PEOPLE = make_people(2000)
CITIES = [("Boston", "MA"), ("Austin", "TX"), ("Dallas", "TX"), ("Denver", "CO"), ("Miami", "FL")]


def make_namesakes(row_count, seed):
    """Return distinct people from 1,600 names, with a random city, phone and birth date."""
    generator = np.random.default_rng(seed)
    words = list(dict.fromkeys(PEOPLE["surname"]))[:80]
    cities = [CITIES[i] for i in generator.integers(len(CITIES), size=row_count)]
    days = generator.integers(18_000, size=row_count).tolist()
    return {
        "first": generator.choice(words[:40], row_count).tolist(),
        "last": generator.choice(words[40:], row_count).tolist(),
        "city": [city for city, _ in cities],
        "state": [state for _, state in cities],
        "phone": generator.integers(10**9, 10**10, size=row_count).astype(str).tolist(),
        "born": [str(datetime.date(1950, 1, 1) + datetime.timedelta(day)) for day in days],
    }


@pytest.mark.parametrize("row_count", [200, 2000])
@pytest.mark.parametrize(
    "columns", [["first", "last", "born"], ["first", "last", "phone", "city", "state"]]
)
def test_coincidences_are_not_matches(row_count, columns):
    choices, queries = (pd.DataFrame(make_namesakes(row_count, seed))[columns] for seed in (0, 1))
    linker = RecordLinker().fit(choices, queries)
    assert sorted(linker.field_kinds_) == sorted(columns)
    assert linker.best(queries)[0].count() <= 0.02 * row_count
    assert RecordLinker().fit(choices).duplicates().max() >= 0.98 * row_count


def test_a_city_and_its_state_do_not_merge_their_inhabitants():
    table = pd.DataFrame(make_namesakes(1000, 0))[["city", "state"]].assign(country="USA")
    table["address"] = PEOPLE["address"][:1000]
    assert np.bincount(RecordLinker().fit(table).duplicates()).max() <= 3


@pytest.mark.parametrize(
    "make_id",
    [
        lambda row: f"C-{row:05}",
        lambda row: 1000 + 7 * row,
        lambda row: str(uuid.uuid5(uuid.NAMESPACE_OID, str(row))),
    ],
)
def test_generated_ids_are_not_compared(make_id):
    originals = take_rows(PEOPLE, range(200))
    table = concatenate_tables(originals, corrupt_table(take_rows(originals, range(40))))
    groups = RecordLinker().fit(table | {"id": list(map(make_id, range(240)))}).duplicates()
    assert groups.tolist() == RecordLinker().fit(table).duplicates().tolist()


def test_rows_with_only_a_city_are_not_duplicates():
    table = pd.DataFrame(make_namesakes(300, 0))
    table.loc[:19, ["first", "last", "phone", "born"]] = None
    assert len(set(RecordLinker().fit(table).duplicates()[:20])) == 20


@pytest.mark.parametrize("list_names", [dict.keys, lambda table: pd.DataFrame(table).columns])
def test_fields_from_a_table_are_saved(list_names, tmp_path):
    table = take_rows(PEOPLE, range(30))
    ft.save(RecordLinker(list_names(table)).fit(table), tmp_path / "linker.model")
    assert ft.load(tmp_path / "linker.model").fields == list(table)
