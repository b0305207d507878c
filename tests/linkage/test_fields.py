"""Field kinds, and values as people type them."""

import datetime
from decimal import Decimal

import numpy as np
import pytest
from support.records import make_people

from fuzzytext import RecordLinker
from fuzzytext.linkage.values import parse_date, parse_quantity


@pytest.mark.parametrize(
    "text",
    [
        *("1987-03-24", "19870324", "24/03/1987", "3/24/87", "24.3.1987", "1987/3/24"),
        *("24 March 1987", "Mar 24th, 1987", "24-MAR-87", "24. März 1987", "1987年3月24日"),
        *("1987-03-24T10:15:00Z", "24/03/1987 10:15"),
    ],
)
def test_spellings_of_a_date_are_equal(text):
    assert parse_date(text) == "870324"


def test_an_ambiguous_date_equals_both_readings():
    assert parse_date("03/04/2020") == parse_date("2020-04-03") == parse_date("March 4, 2020")


@pytest.mark.parametrize(
    "text", ["", "1987", "555-123-4567", "12 Oak 1987", "13/13/2020", "9" * 5000]
)
def test_other_values_are_not_dates(text):
    assert parse_date(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[
            (text, 1234.5)
            for text in ("1234.5", "$1,234.50", "1.234,50 €", "1 234,5", "USD 1'234.5")
        ],
        *(("1,234", 1234), ("0,125", 0.125), ("1.234.567", 1234567), (".5", 0.5), ("1e-05", 1e-5)),
        *(("-3.2", -3.2), ("(3.20)", -3.2), ("call us", None), ("", None)),
    ],
)
def test_quantities_are_parsed(text, expected):
    assert parse_quantity(text) == expected


def test_kinds_follow_the_values():
    table = make_people(40) | {
        "price": [f"{value}.50" for value in range(40)],
        "year": list(range(1980, 2000)) * 2,
        "dotted_phone": [f"555.010.{value:04}" for value in range(40)],
        "empty": [None] * 40,
    }
    assert RecordLinker().fit(table).field_kinds_ == {
        **dict.fromkeys(["first_name", "surname", "address", "empty"], "text"),
        **dict.fromkeys(["phone", "year", "dotted_phone"], "code"),
        "born": "date",
        "price": "quantity",
    }


def test_typed_values_equal_their_text():
    choices = {
        "name": ["Oak Farm", "Elm Mill"],
        "born": ["24/03/1987", "01/02/1990"],
        "zip": ["02134", "10001"],
        "phone": ["(020) 7946-0958", "(020) 7946-0111"],
        "price": ["$1,200.50", "$3.20"],
    }
    linker = RecordLinker().fit(choices)
    for born in (datetime.date(1987, 3, 24), np.datetime64("1987-03-24T00:00:00.000000000")):
        record = {
            "name": "OAK FARM",
            "born": born,
            "zip": 2134.0,
            "phone": 2079460958,
            "price": Decimal("1200.5"),
        }
        similarities = {field: similarity for field, similarity, _ in linker.explain(record, 0)}
        assert similarities == dict.fromkeys(choices, 1.0)


@pytest.mark.parametrize("missing", [None, float("nan"), "", " - ", "N/A", "null"])
def test_a_missing_value_is_no_evidence(missing):
    linker = RecordLinker().fit({"name": ["Oak Farm", "Elm Mill"], "city": [missing, "Leeds"]})
    explanation = {
        field: rest for field, *rest in linker.explain({"name": "Oak Farm", "city": missing}, 0)
    }
    assert np.isnan(explanation["city"][0])
    assert explanation["city"][1] == 0
