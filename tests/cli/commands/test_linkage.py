"""`match` and `dedupe` on records of several fields."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fuzzytext as ft
from fuzzytext._arrays.texts import read_texts
from fuzzytext.cli import joins
from fuzzytext.cli.records import Records, sample_records
from fuzzytext.cli.tables import decoding

EXAMPLES = Path(__file__).parents[3] / "examples"
CUSTOMERS, SIGNUPS = EXAMPLES / "customers.csv", EXAMPLES / "signups.csv"
COLUMN_NAMES = {
    "full_name": "name",
    "address": "street",
    "town": "city",
    "telephone": "phone",
    "born": "birth_date",
}
FIELD_OPTIONS = [
    item
    for query, choice in COLUMN_NAMES.items()
    for item in ("--text", query, "--choice-text", choice)
]
DEDUPE_OPTIONS = [item for name in COLUMN_NAMES.values() for item in ("--text", name)]
SIGNUP_LINES = SIGNUPS.read_text("utf-8").splitlines(keepends=True)


def parse_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def read_table(path):
    rows = parse_rows(path.read_text("utf-8"))
    return {name: [row[name] for row in rows] for name in rows[0]}


def get_match_ids(rows):
    return {row["id"]: row["match_id"] for row in rows}


@pytest.fixture
def run_match(cli):
    def run_match(*options, queries=SIGNUPS, input=None):
        arguments = [queries, CUSTOMERS, *FIELD_OPTIONS, "--copy", "id", *options]
        return parse_rows(cli.run("match", *arguments, input=input).stdout)

    return run_match


@pytest.fixture
def small_batches(monkeypatch):
    """Make the example queries span several batches, and exceed the sample."""
    monkeypatch.setattr(decoding, "BATCH_BYTES", 300)
    monkeypatch.setattr(joins, "MAX_SAMPLE_ROWS", 20)


@pytest.fixture
def fitted_queries(monkeypatch):
    """The names of the queries that each call of `RecordLinker.fit` receives."""
    calls, fit = [], ft.RecordLinker.fit

    def record_fit(self, choices, queries, labeled_pairs):
        calls.append(list(queries["full_name"]))
        return fit(self, choices, queries, labeled_pairs)

    monkeypatch.setattr(ft.RecordLinker, "fit", record_fit)
    return calls


def test_match_equals_the_library(run_match):
    rows, customers, signups = run_match(), read_table(CUSTOMERS), read_table(SIGNUPS)
    choices, probabilities = ft.RecordLinker(COLUMN_NAMES).fit(customers, signups).best(signups)
    assert list(rows[0]) == [*signups, "match", "score", "probability", "match_id"]
    assert [row["match_id"] for row in rows] == [
        "" if choice is None else customers["id"][choice] for choice in choices.tolist()
    ]
    assert [float(row["probability"] or 0) for row in rows] == pytest.approx(
        probabilities, abs=1e-4
    )
    assert (
        rows[0]["match"]
        == "Thomas Lindqvist | 230 Harbour Street | Eastmere | 555-0102 | 1981-11-23"
    )
    assert [rows[7][name] for name in ("match", "score", "probability", "match_id")] == [""] * 4


def test_newline_in_a_value_does_not_shift_the_fields(run_match, write_file):
    text = "".join(SIGNUP_LINES).replace("230 Harbour St", '"230\nHarbour St"')
    actual = run_match(queries=write_file("signups.csv", text))
    assert [row["probability"] for row in actual] == [row["probability"] for row in run_match()]


def test_typed_columns_are_fields_and_keep_their_types(cli, tmp_path):
    customers = read_table(CUSTOMERS)
    phones = [int(phone.replace("-", "")) if phone else None for phone in customers["phone"]]
    dates = pa.array([date or None for date in customers["birth_date"]]).cast(pa.date32())
    table = pa.table(customers | {"phone": phones, "birth_date": dates})
    pq.write_table(table, path := tmp_path / "customers.parquet")
    options = ["--copy", "id", "--top", 2, "--threshold", 0, "-o", tmp_path / "out.parquet"]
    cli.run("match", path, CUSTOMERS, *DEDUPE_OPTIONS, *options)
    result = pq.read_table(tmp_path / "out.parquet")
    best = result.filter(np.array(result["rank"]) == 1)
    assert len(result) > len(best)
    assert best.select(table.column_names) == table
    assert best["match_id"].to_pylist()[3:20] == customers["id"][3:20]


@pytest.mark.parametrize(
    ("options", "has_probability"),
    [
        (["--text", "name"], False),
        (["--text", "name", "--top", 2], False),
        (["--text", "name", "--one-to-one"], True),
        (["--text", "name", "--text", "city"], True),
        (["--text", "name", "--text", "city", "--features", "names"], False),
        (["--text", "name", "--text", "city", "--choice-text", "name"], False),
    ],
)
def test_options_select_the_estimator(cli, options, has_probability):
    rows = parse_rows(cli.run("match", CUSTOMERS, CUSTOMERS, *options, "--copy", "id").stdout)
    assert ("probability" in rows[0]) == has_probability
    assert get_match_ids(rows)["C-002"] == "C-002"


def test_top_writes_a_row_for_each_match(run_match):
    rows = run_match("--top", 3, "--threshold", 0)
    first_rows = [row for row in rows if row["id"] == "S-11"]
    assert [row["rank"] for row in first_rows] == ["1", "2", "3"]
    assert [row["match_id"] for row in first_rows[:2]] == ["C-014", "C-013"]
    assert list(dict.fromkeys(row["id"] for row in rows)) == read_table(SIGNUPS)["id"]


def test_top_repeats_json_lines_and_keeps_unmatched_rows(cli, write_file):
    queries = write_file("queries.jsonl", '{"text":  "Acme Tools"}\n{"text": "Zzyzx"}\n')
    choices = write_file("choices.txt", "Globex\nAcme Tools\nAcme Tools\n")
    lines = cli.run("match", queries, choices, "--top", 5).stdout.splitlines()
    assert [json.loads(line)["rank"] for line in lines] == [1, 2, None]
    assert lines[1].startswith('{"text":  "Acme Tools"')


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("is_pipe", [False, True])
def test_match_fits_on_a_bounded_sample(run_match, fitted_queries, is_pipe):
    options = {"queries": "-", "input": SIGNUPS.read_bytes()} if is_pipe else {}
    rows, names = run_match(**options), read_table(SIGNUPS)["full_name"]
    [sample] = fitted_queries
    assert 8 <= len(sample) <= 20
    # A file is sampled throughout, and a pipe from its start.
    assert set(sample).isdisjoint(names[-4:]) == is_pipe
    assert [row["full_name"] for row in rows] == names
    assert get_match_ids(rows)["S-30"] == "C-035"


@pytest.mark.usefixtures("small_batches")
def test_second_pass_repeats_no_warning(cli, write_file):
    path = write_file("signups.csv", "".join([*SIGNUP_LINES, "a,b,c,d,e,f,g\n"]))
    result = cli.run("match", path, CUSTOMERS, *FIELD_OPTIONS, "--on-error", "skip")
    assert len(result.stderr.splitlines()) == 1


def test_sample_does_not_depend_on_the_batch_size():
    def sample_rows(batch_size):
        parts = (
            Records(rows, None, [read_texts(list(map(str, rows)))])
            for rows in np.arange(3000).reshape(-1, batch_size)
        )
        sample = sample_records(parts, 100, {"1", "2999"})
        assert list(sample.fields[0]) == sample.list_ids()
        return sample.rows.tolist()

    rows = sample_rows(3000)
    assert rows == sample_rows(30)
    assert 50 <= len(rows) <= 102
    assert {1, 2999} <= set(rows)
    assert np.diff(rows).max() < 100


@pytest.mark.usefixtures("small_batches")
def test_one_to_one_holds_across_batches(run_match, write_file):
    exact_line = "S-99,Thomas Lindqvist,230 Harbour Street,Eastmere,555-0102,1981-11-23\n"
    path = write_file("signups.csv", "".join([*SIGNUP_LINES, exact_line]))
    rows = run_match("--one-to-one", "--threshold", 0.01, queries=path)
    matched_ids = [row["match_id"] for row in rows if row["match_id"]]
    assert len(set(matched_ids)) == len(matched_ids) > 10
    assert get_match_ids(rows)["S-99"] == "C-002"


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("is_pipe", [False, True])
@pytest.mark.parametrize(
    ("pairs", "options"),
    [
        ("query,choice,is_match\n28,0,1\n29,34,0\n1,5,\n", []),
        ("Choice;Query;is_match\nC-001;'S-29;yes\nC-035;S-30;FALSE\n", ["--id", "id"]),
    ],
)
def test_labelled_pairs_override_the_model(
    run_match, write_file, fitted_queries, is_pipe, pairs, options
):
    source = {"queries": "-", "input": SIGNUPS.read_bytes()} if is_pipe else {}
    rows = run_match("--pairs", write_file("pairs.csv", pairs), *options, **source)
    assert (rows[28]["match_id"], rows[28]["probability"]) == ("C-001", "1.0")
    assert rows[29]["match_id"] != "C-035"
    assert rows[1]["match_id"] == "C-003"
    assert {"Rachel King", "Henrik Vestergard"} <= set(fitted_queries[0])


def test_documented_review_gives_the_true_links(run_match):
    rows = run_match("--id", "id", "--pairs", EXAMPLES / "reviewed-pairs.csv")
    choice_numbers = "2 3 4 5 6 0 8 0 10 11 14 0 15 0 17 19 20 0 22 24 25 0 27 0 30 32 0 33 0 35"
    assert [int(row["match_id"][2:] or 0) for row in rows] == list(map(int, choice_numbers.split()))


def test_labelled_match_takes_its_choice_under_one_to_one(run_match, write_file):
    path = write_file("pairs.csv", "query,choice\nS-29,C-035\n")
    match_ids = get_match_ids(run_match("--pairs", path, "--id", "id", "--one-to-one"))
    assert [key for key, value in match_ids.items() if value == "C-035"] == ["S-29"]


@pytest.mark.parametrize(
    ("pairs", "options", "expected"),
    [
        ("query,choice\nS-01,C-002\n", [], "line 2: .* has no row 'S-01'.* --id"),
        ("query,choice\n0,40\n", [], "customers.csv has no row '40'.* --choice-id"),
        ("query,choice\nS-01,C-999\n", ["--id", "id"], "0 rows of .* have the id 'C-999'"),
        ("query,choice\nS-01,Eastmere\n", ["--id", "id", "--choice-id", "city"], "11 rows of"),
        ("query,choice,is_match\n0,1,maybe\n", [], "line 2: is_match is 'maybe'"),
        ("query,choice,is_match\n0,1,1\n0,1,0\n", [], "line 3: .* opposite label"),
        ("query,choice,same\n0,1,0\n", [], "no 'is_match'"),
        ("left,right\n0,1\n", [], "no column 'query'.*--pairs requires"),
        ("query,choice\n0,1\n2,1\n", ["--one-to-one"], "line 3: this choice already has"),
        ("query,choice\n", ["--features", "names"], "--pairs needs probabilities"),
        ("query,choice\n", ["--one-to-one", "--top", 2], "--top is 2"),
        (
            "query,choice\n",
            ["--text", "Town", "--choice-text", "id"],
            "--text names a column twice",
        ),
    ],
)
def test_invalid_input_names_its_cause(cli, write_file, pairs, options, expected):
    path = write_file("pairs.csv", pairs)
    error = cli.get_error("match", SIGNUPS, CUSTOMERS, *FIELD_OPTIONS, "--pairs", path, *options)
    assert re.search(expected, error), error


def test_matcher_option_warns_with_several_columns(cli):
    result = cli.run("dedupe", CUSTOMERS, *DEDUPE_OPTIONS, "--legal-suffixes")
    assert "--legal-suffixes has no effect" in result.stderr


def test_inputs_without_rows(cli, write_file, tmp_path):
    path, report = write_file("empty.csv", "name,city\n"), tmp_path / "report.html"
    options = ["--text", "name", "--text", "city", "--report", report]
    result = cli.run("match", path, CUSTOMERS, *options)
    assert result.stdout.split() == ["name,city,match,score,probability"]
    assert "no report" in result.stderr
    result = cli.run("dedupe", path, *options)
    assert result.stdout.split() == ["name,city,group,probability,representative"]
    assert "CHOICES needs at least one" in cli.get_error("match", CUSTOMERS, path, *options)
    assert not report.exists()


@pytest.mark.usefixtures("small_batches")
def test_dedupe_equals_the_library(cli):
    rows = parse_rows(cli.run("dedupe", CUSTOMERS, *DEDUPE_OPTIONS).stdout)
    linker = ft.RecordLinker(list(COLUMN_NAMES.values())).fit(read_table(CUSTOMERS))
    groups = linker.duplicates()
    assert [int(row["group"]) for row in rows] == groups.tolist()
    assert groups[0] == groups[36]
    assert [float(row["probability"] or 0) >= 0.5 for row in rows] == (
        np.bincount(groups)[groups] > 1
    ).tolist()
    representatives = [row for row in rows if row["representative"] == "true"]
    assert sorted(int(row["group"]) for row in representatives) == list(range(groups.max() + 1))
    result = cli.run("dedupe", CUSTOMERS, *DEDUPE_OPTIONS, "--keep", "representative")
    assert parse_rows(result.stdout) == representatives


def test_dedupe_keeps_labelled_pairs(cli, write_file):
    path = write_file("pairs.csv", "query,choice,is_match\nC-037,C-001,0\nC-002,C-003,1\n")
    result = cli.run("dedupe", CUSTOMERS, *DEDUPE_OPTIONS, "--pairs", path, "--id", "id")
    rows = parse_rows(result.stdout)
    assert rows[0]["group"] != rows[36]["group"]
    assert rows[1]["group"] == rows[2]["group"]
    assert rows[1]["probability"] == rows[2]["probability"] == "1.0"


def test_dedupe_of_one_column_keeps_a_representative(cli, write_file):
    path = write_file("names.txt", "Northwynd Timbre\nGlobex\nNorthwynd Timber\nnorthwynd timber\n")
    rows = parse_rows(
        cli.run("dedupe", path, "--keep", "representative", "--threshold", 0.5).stdout
    )
    assert [row["text"] for row in rows] == ["Globex", "Northwynd Timber"]
    assert list(rows[0]) == ["text", "group", "representative"]


@pytest.mark.parametrize(
    "arguments",
    [["match", SIGNUPS, CUSTOMERS, *FIELD_OPTIONS], ["dedupe", CUSTOMERS, *DEDUPE_OPTIONS]],
    ids=["match", "dedupe"],
)
def test_report_names_rows_by_id_and_changes_no_result(cli, tmp_path, arguments):
    result = cli.run(*arguments, "--id", "id", "--report", tmp_path / "report.html")
    assert result.stdout == cli.run(*arguments).stdout
    assert "<bdi>C-0" in (tmp_path / "report.html").read_text("utf-8")
