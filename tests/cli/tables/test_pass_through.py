"""For every Arrow type and pair of formats, the input's columns come back equal."""

import csv
import io
import json
import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fuzzytext.cli.tables import Source, add_columns, decoding, read_examples

SUFFIXES = ["csv", "tsv", "jsonl", "xlsx", "parquet"]
TEXTS = st.text("a0 ,;\t\n\"'=+-@é包😀", min_size=1, max_size=6)
SECONDS = st.datetimes().map(lambda value: value.replace(microsecond=0))
INT64 = st.integers(-(2**63), 2**63 - 1)
FINITE_FLOATS = st.floats(allow_nan=False, allow_infinity=False)


def generate_decimals(digit_count, scale):
    return st.integers(-(10**digit_count) + 1, 10**digit_count - 1).map(
        lambda number: Decimal(f"{number}e{-scale}")
    )


# Each type, with a strategy for its values and a parser of their printed form.
SCALAR_TYPES = [
    (pa.null(), st.none(), None),
    (pa.bool_(), st.booleans(), json.loads),
    *(
        (pa.from_numpy_dtype(name), st.integers(np.iinfo(name).min, np.iinfo(name).max), int)
        for name in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")
    ),
    *(
        (pa.from_numpy_dtype(f"f{width // 8}"), st.floats(width=width, allow_nan=False), float)
        for width in (16, 32, 64)
    ),
    (pa.decimal32(7, 2), generate_decimals(7, 2), Decimal),
    (pa.decimal64(18, 8), generate_decimals(18, 8), Decimal),
    (pa.decimal128(38, 10), generate_decimals(38, 10), Decimal),
    (pa.decimal256(50, 0), generate_decimals(50, 0), Decimal),
    *((data_type, TEXTS, str) for data_type in (pa.string(), pa.large_string(), pa.string_view())),
    (pa.dictionary(pa.int32(), pa.string()), TEXTS, str),
    *(
        (data_type, st.binary(min_size=2, max_size=2), bytes.fromhex)
        for data_type in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2))
    ),
    (pa.date32(), st.dates(), date.fromisoformat),
    (pa.date64(), st.dates(), date.fromisoformat),
    (pa.time32("s"), SECONDS.map(datetime.time), time.fromisoformat),
    (pa.time64("ns"), SECONDS.map(datetime.time), time.fromisoformat),
    *((pa.timestamp(unit), SECONDS, datetime.fromisoformat) for unit in ("s", "ms", "us")),
    *(
        (
            pa.timestamp("ns", zone),
            st.integers(0, 2 * 10**15).map(lambda n: 1000 * n + 7),
            pd.Timestamp,
        )
        for zone in (None, "Europe/Berlin", "-05:30")
    ),
    (
        pa.timestamp("us", "UTC"),
        SECONDS.map(lambda v: v.replace(tzinfo=UTC)),
        datetime.fromisoformat,
    ),
    (pa.duration("s"), st.integers(-(10**9), 10**9), pd.Timedelta),
    (pa.duration("ns"), st.integers(-(10**12), 10**12).map(lambda n: 1000 * n + 7), pd.Timedelta),
]
# Each type, with a strategy for its values, which JSON represents exactly.
NESTED_TYPES = [
    *(
        (make_list(pa.int64()), st.lists(st.none() | INT64, max_size=3))
        for make_list in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    ),
    (pa.list_(pa.float64(), 2), st.lists(FINITE_FLOATS, min_size=2, max_size=2)),
    (
        pa.struct([("a", pa.string_view()), ("b", pa.list_(pa.bool_()))]),
        st.fixed_dictionaries({"a": st.none() | TEXTS, "b": st.lists(st.booleans(), max_size=2)}),
    ),
]


def copy_table(path, suffix, **options):
    output = path.with_name(f"out.{suffix}")
    source = Source(path, keep_formulas=True, **options)
    add_columns(source, output, ["n"], lambda texts: [np.arange(len(texts))])
    return output


def reject_constant(name):
    raise AssertionError(f"{name} is not valid JSON")


def read_column(path, name="x"):
    """Read a column with a library that shares no code with the writer of its format."""
    if path.suffix == ".parquet":
        return pl.read_parquet(path)[name].to_list()
    if path.suffix == ".xlsx":
        names, *rows = openpyxl.load_workbook(path).active.values
        return [row[names.index(name)] for row in rows]
    if path.suffix == ".jsonl":
        lines = path.read_bytes().splitlines()
        return [json.loads(line, parse_constant=reject_constant)[name] for line in lines]
    delimiter = "\t" if path.suffix == ".tsv" else ","
    frame = pd.read_csv(path, sep=delimiter, dtype=str, keep_default_na=False)
    return [cell or None for cell in frame[name]]


def write_parquet(directory, array):
    """Write `array` after a row that `where=SKIP_FIRST_ROW` removes."""
    array = pa.concat_arrays([array[:1], array])
    texts = ["skip", *["keep"] * (len(array) - 1)]
    pq.write_table(pa.table({"text": texts, "x": array}), directory / "in.parquet")
    return directory / "in.parquet"


SKIP_FIRST_ROW = (("text", "keep"),)
few_examples = settings(
    max_examples=3, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def check_parquet_input(directory, array, parse):
    path = write_parquet(directory, array)
    output = copy_table(path, "parquet", where=SKIP_FIRST_ROW)
    expected = pq.read_table(path)[1:]
    assert pq.read_table(output).drop_columns("n").equals(expected, check_metadata=True)
    for suffix in ("csv", "jsonl", "xlsx"):
        cells = read_column(copy_table(path, suffix, where=SKIP_FIRST_ROW))
        values = [parse(cell) if isinstance(cell, str) else cell for cell in cells]
        if pa.types.is_decimal(array.type):
            values = [None if value is None else Decimal(str(value)) for value in values]
        elif pa.types.is_floating(array.type):
            values = [None if value is None else float(value) for value in values]
        assert pa.array(values, array.type).to_pylist() == array.to_pylist(), suffix


@pytest.mark.parametrize(
    ("data_type", "values", "parse"), SCALAR_TYPES, ids=[str(case[0]) for case in SCALAR_TYPES]
)
@few_examples
@given(data=st.data())
def test_scalar_types_pass_through(tmp_path, data_type, values, parse, data):
    cells = data.draw(st.lists(values, min_size=8, max_size=8))
    check_parquet_input(tmp_path, pa.array([*cells, None], data_type), parse)


@pytest.mark.parametrize(
    ("data_type", "values"), NESTED_TYPES, ids=[str(case[0]) for case in NESTED_TYPES]
)
@few_examples
@given(data=st.data())
def test_nested_types_pass_through(tmp_path, data_type, values, data):
    cells = data.draw(st.lists(values, min_size=4, max_size=4))
    check_parquet_input(tmp_path, pa.array([*cells[:2], None, *cells[2:]], data_type), json.loads)


def write_input(directory, suffix, cells):
    path, rows = directory / f"in.{suffix}", [["text", "x"], *(["a", cell] for cell in cells)]
    if suffix == "xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        for cell in workbook.active["B"]:
            cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
        workbook.save(path)
    elif suffix == "jsonl":
        path.write_text("".join(json.dumps({"text": "a", "x": cell}) + "\n" for cell in cells))
    else:
        content = io.StringIO()
        csv.writer(content, delimiter="\t" if suffix == "tsv" else ",").writerows(rows)
        path.write_bytes(content.getvalue().encode())
    return path


OTHER_INPUTS = {
    "csv text": ("csv", TEXTS, str),
    "tsv text": ("tsv", TEXTS, str),
    "jsonl text": ("jsonl", TEXTS, str),
    "jsonl integer": ("jsonl", INT64, int),
    "jsonl float": ("jsonl", FINITE_FLOATS, float),
    "jsonl bool": ("jsonl", st.booleans(), json.loads),
    "jsonl list": ("jsonl", st.lists(TEXTS, max_size=2), json.loads),
    "jsonl object": ("jsonl", NESTED_TYPES[-1][1], json.loads),
    "jsonl ragged object": ("jsonl", st.dictionaries(TEXTS, INT64, max_size=2), json.loads),
    "xlsx text": ("xlsx", TEXTS.filter(str.strip), str),
    "xlsx integer": ("xlsx", st.integers(-(2**53), 2**53), int),
    "xlsx float": ("xlsx", st.integers(-(10**9), 10**9).map(lambda n: n / 100), float),
    "xlsx bool": ("xlsx", st.booleans(), json.loads),
    "xlsx time": ("xlsx", SECONDS.map(datetime.time), time.fromisoformat),
    "xlsx timestamp": (
        "xlsx",
        SECONDS.filter(lambda value: value.year > 1900).map(lambda value: value.replace(second=1)),
        datetime.fromisoformat,
    ),
}


@pytest.mark.parametrize("name", OTHER_INPUTS)
@few_examples
@given(data=st.data())
def test_other_formats_pass_through(tmp_path, name, data):
    input_suffix, values, parse = OTHER_INPUTS[name]
    expected = [*data.draw(st.lists(values, min_size=5, max_size=5)), None]
    path = write_input(tmp_path, input_suffix, expected)
    for suffix in SUFFIXES:
        cells = read_column(copy_table(path, suffix))
        if input_suffix in ("csv", "tsv"):  # These formats have no null.
            cells[-1] = cells[-1] or None
        assert [parse(cell) if isinstance(cell, str) else cell for cell in cells] == expected, (
            suffix
        )


def test_pandas_frame_survives_parquet(tmp_path):
    columns = {
        "text": ["a", "b"],
        "month": pd.period_range("2024-01", periods=2, freq="M"),
        "id": pd.array([2**53 + 1, None], "Int64"),
        "size": pd.Categorical(["s" * 99, "l"], ["s" * 99, "m", "l"], ordered=True),
        "range": pd.interval_range(0, 2),
    }
    frame = pd.DataFrame(columns, pd.Index(["x", "y"], name="key"))
    frame.to_parquet(tmp_path / "in.parquet")
    actual = pd.read_parquet(copy_table(tmp_path / "in.parquet", "parquet"))
    pd.testing.assert_frame_equal(actual.drop(columns="n"), frame)


@pytest.mark.parametrize("is_dataset", [False, True])
@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize(
    ("values", "unit"),
    [([datetime(2024, 2, 1), datetime.min, datetime.max], "us"), ([1, 10**18 + 1], "ns")],
)
def test_int96_timestamps_keep_their_values(tmp_path, capsys, is_dataset, is_nested, values, unit):
    data_type = pa.timestamp(unit)
    if is_nested:
        values, data_type = [{"a": [v]} for v in values], pa.struct({"a": pa.list_(data_type)})
    table = pa.table({"text": ["a"] * len(values), "x": pa.array(values, data_type)})
    path = tmp_path / "data/in.parquet"
    path.parent.mkdir()
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    output = copy_table(path.parent if is_dataset else path, "parquet")
    assert pq.read_table(output)["x"] == table["x"]
    assert ("microsecond" in capsys.readouterr().err) == (unit == "us")


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_names_that_differ_in_case_are_kept(write_file, suffix):
    output = copy_table(write_file("in.csv", "text,ID,id\na,1,2\n"), suffix)
    assert (read_column(output, "ID"), read_column(output, "id")) == (["1"], ["2"])


def test_metadata_is_kept_unless_it_would_hide_added_columns(tmp_path):
    field = pa.field("text", pa.string(), nullable=False, metadata={"unit": "none"})
    metadata = {"owner": "sales", "org.apache.spark.sql.parquet.row.metadata": "{}"}
    pq.write_table(pa.table([["a"]], schema=pa.schema([field], metadata)), tmp_path / "in.parquet")
    schema = pq.read_schema(copy_table(tmp_path / "in.parquet", "parquet"))
    assert schema[0].equals(field, check_metadata=True)
    assert schema.metadata == {b"owner": b"sales"}


def test_polars_frame_survives_parquet(tmp_path):
    sizes = pl.Series(["l", "s"], dtype=pl.Enum(["s", "m", "l"]))
    frame = pl.DataFrame({"text": ["keep", "skip"], "size": sizes})
    frame.write_parquet(tmp_path / "in.parquet")
    actual = pl.read_parquet(copy_table(tmp_path / "in.parquet", "parquet", where=SKIP_FIRST_ROW))
    assert actual.drop("n").schema == frame.schema
    assert actual.drop("n").equals(frame[:1])


@pytest.mark.parametrize("frequency", ["Y", "Q", "M", "D", "W"])
def test_period_is_printed_as_in_pandas_or_refused(tmp_path, frequency):
    periods = pd.period_range("1969-12-01", periods=3, freq=frequency)
    pd.DataFrame({"text": "a", "x": periods}).to_parquet(tmp_path / "in.parquet")
    if frequency == "W":
        with pytest.raises(ValueError, match=r"column 'x' .* write \.parquet"):
            copy_table(tmp_path / "in.parquet", "csv")
    else:
        assert read_column(copy_table(tmp_path / "in.parquet", "csv")) == list(map(str, periods))


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (pa.array([19.99], pa.float32()), "19.99"),
        (pa.array([Decimal(0)], pa.decimal128(18, 8)), "0.00000000"),
        (pa.array([b"ab\xff"]), "6162FF"),
        (pa.array([UUID(int=1).bytes], pa.uuid()), str(UUID(int=1))),
        (pa.array([90 * 10**9], pa.duration("ns")), "0:01:30"),
        (pa.array([2**62], pa.duration("s")), f"{2**62} s"),
        (pa.array([-1], pa.timestamp("ns")), "1969-12-31 23:59:59.999999999"),
        (pa.array([-(2**63)], pa.timestamp("ns")), "1677-09-21 00:12:43.145224192"),
        (pa.array([-1000], pa.timestamp("ns")), "1969-12-31 23:59:59.999999"),
        (pa.array([-1], pa.date32()), "1969-12-31"),
        (pa.array([1], pa.time64("ns")), "00:00:00.000000001"),
        (pa.array([2**63 - 1], pa.timestamp("us")), "infinity"),
        (pa.array([-(2**63) + 1], pa.timestamp("us", "UTC")), "-infinity"),
        (pa.array([2**31 - 1], pa.date32()), "infinity"),
        (pa.array([253_402_300_800_000], pa.timestamp("ms")), "10000-01-01 00:00:00.000"),
        (pa.array([[1.5, math.nan, -math.inf]]), '[1.5, null, "-Infinity"]'),
        (pa.array([[1]], pa.list_(pa.timestamp("ns"))), '["1970-01-01 00:00:00.000000001"]'),
        (pa.array([{"a": 0.1}], pa.struct([("a", pa.float32())])), '{"a": 0.1}'),
        (
            pa.array([[("k", b"\0")]], pa.map_(pa.string(), pa.binary())),
            '[{"key": "k", "value": "00"}]',
        ),
    ],
)
def test_typed_value_has_one_printed_form(tmp_path, array, expected):
    path = write_parquet(tmp_path, array)
    assert read_column(copy_table(path, "csv")) == [expected] * 2
    cell = read_column(copy_table(path, "jsonl"))[0]
    assert (cell if isinstance(cell, str) else json.dumps(cell)) == expected


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (pa.array([date(1850, 3, 4)]), "1850-03-04"),
        (pa.array([datetime(1900, 1, 1)]), "1900-01-01 00:00:00"),
        (pa.array([date(1900, 3, 1)]), datetime(1900, 3, 1)),
        (pa.array([datetime.max]), "9999-12-31 23:59:59.999999"),
        (pa.array([datetime(2024, 2, 1, 9)], pa.timestamp("ns")), datetime(2024, 2, 1, 9)),
        (pa.array([datetime(2024, 2, 1, tzinfo=UTC)]), "2024-02-01 00:00:00+00:00"),
        (pa.array([timedelta(hours=30)], pa.duration("ns")), timedelta(hours=30)),
        (pa.array([0.1 + 0.2]), 0.1 + 0.2),
        (pa.array([Decimal("19.99")]), 19.99),
        (pa.array([2**53 + 1]), str(2**53 + 1)),
    ],
)
def test_workbook_cell_is_typed_only_where_excel_has_the_value(tmp_path, array, expected):
    assert read_column(copy_table(write_parquet(tmp_path, array), "xlsx"))[0] == expected


@pytest.mark.parametrize(
    ("number", "number_format", "expected"),
    [
        (4111111111111110, "General", "4111111111111110"),
        (1234567890123450000, "0", "1234567890123450000"),
        (2134, "00000", "02134"),
        (123456, "00000", "123456"),
        (21340001, "00000\\-0000", "02134-0001"),
        (7, '"ID-"000', "ID-007"),
        (2134, "[$-409]00000;@", "02134"),
        (612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78"),
        (7, "#00", "7"),
        (7, "[<10]00;0", "7"),
        (7, "0.00", "7"),
        (7000, "#,000", "7000"),
        (1.5, "00000", "1.5"),
    ],
)
def test_workbook_identifier_is_read_as_shown(tmp_path, number, number_format, expected):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Data")
    sheet["C3"], sheet["D3"], sheet["C4"], sheet["D4"] = "text", "x", "a", number
    for name in ("A1", "D4", "F9"):
        sheet[name].number_format = number_format
    workbook.save(tmp_path / "in.xlsx")
    assert read_column(copy_table(tmp_path / "in.xlsx", "csv")) == [expected]


@pytest.mark.parametrize(
    "cells",
    [
        [1, None],
        [1.0, 2.5, None],
        [True, None],
        [date(2024, 2, 1), None],
        [datetime(2024, 2, 1), datetime(2024, 2, 1, 9, 30), None],
    ],
)
def test_workbook_column_keeps_its_type_in_parquet(tmp_path, cells):
    output = copy_table(write_input(tmp_path, "xlsx", cells), "parquet")
    assert pq.read_table(output)["x"] == pa.chunked_array([cells])


def test_blank_workbook_cell_is_not_an_invalid_row(cli, tmp_path):
    path = write_input(tmp_path, "xlsx", [1, None, 2])
    assert len(cli.run("language", path, "--text", "x").stdout.splitlines()) == 4
    assert read_examples(Source(path, label_column="x"))[1] == ["1", "2"]


@pytest.mark.parametrize(
    "cells",
    [
        [1, "00090"],
        [1, 1.5],
        [1, True],
        [True, 1],
        [1.5, 2**53 + 1],
        [[1], ["1"]],
        [{"a": 1}, {"b": 1}],
    ],
)
def test_type_change_after_the_first_batch_is_refused(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(decoding, "BATCH_BYTES", 10)
    with pytest.raises(ValueError, match="column 'x' changes type"):
        copy_table(write_input(tmp_path, "jsonl", cells), "parquet")


@pytest.mark.parametrize(
    "cells",
    [[1, None], [1.5, 2], [["a"], []], [[1], [None]], [{"a": 1, "b": 2}, {"b": None, "a": 3}]],
)
def test_later_batch_takes_the_type_of_the_first(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(decoding, "BATCH_BYTES", 10)
    assert read_column(copy_table(write_input(tmp_path, "jsonl", cells), "parquet")) == cells


@pytest.mark.parametrize("cells", [[1, "00090"], [1.5, 2**53 + 1], [2**64, 1]])
def test_mixed_column_is_text_in_parquet_with_a_warning(tmp_path, capsys, cells):
    output = copy_table(write_input(tmp_path, "jsonl", cells), "parquet")
    assert read_column(output) == list(map(str, cells))
    assert "column 'x'" in capsys.readouterr().err


def test_string_views_with_a_blank_label_are_filtered(cli, tmp_path):
    columns = {"text": ["green tea", "milk", "black coffee"], "label": ["x", "", "y"]}
    table = pa.table({name: pa.array(cells, pa.string_view()) for name, cells in columns.items()})
    pq.write_table(table, tmp_path / "in.parquet")
    result = cli.run("train", tmp_path / "in.parquet", "-o", tmp_path / "m", "--method", "rocchio")
    assert "1 blank label" in result.stderr
    assert (
        cli.run("language", tmp_path / "in.parquet", "--where", "label=z").stdout.count("\n") == 1
    )
