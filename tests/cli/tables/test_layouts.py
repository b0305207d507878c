"""Headers, files without one, JSON arrays, tab-separated text and Parquet datasets."""

import csv
import io
import json

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def read_rows(result):
    delimiter = "\t" if "\t" in result.stdout.partition("\n")[0] else ","
    return [row[:-2] for row in csv.reader(io.StringIO(result.stdout), delimiter=delimiter)]


@pytest.fixture(params=["csv", "xlsx"])
def write_rows(request, tmp_path):
    """Return a function that writes rows as a CSV file or as a workbook."""

    def write_rows(rows):
        path = tmp_path / f"in.{request.param}"
        if request.param == "csv":
            path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows), "utf-8")
        else:
            workbook = openpyxl.Workbook()
            for row in rows:
                workbook.active.append(row)
            workbook.save(path)
        return path

    return write_rows


@pytest.mark.parametrize(
    "rows",
    [
        [["", "type", "body"], [0, "text", "Where is it"], [1, "image", "Here"]],
        [["", "type", "body"], ["a", "text", "Where is it"], ["b", "image", "Here"]],
        [["type", "body", ""], ["text", "Where is it", 5], ["image", "Here", 6]],
        [["id", "type", "body"], [], [1, "text", "Where is it"], [], [2, "image", "Here"]],
        [["id", "type", "body"], [], ["T-1", "text", "Where is it"], ["T-12", "image", "Here"]],
        [["id", "type", "body"], ["T-1", "image", "Here"], [], ["T-2", "text", "Where is it"]],
        [["Title"], ["", "type", "body"], [0, "text", "Where is it"], [1, "image", "Here"]],
    ],
)
def test_data_row_is_not_taken_for_the_header(cli, write_rows, rows):
    result = cli.invoke("language", write_rows(rows))
    assert result.exit_code == 1
    assert "no column 'text'" in result.stderr
    assert "'type', 'body'" in result.stderr


@pytest.mark.parametrize("prefix", ["", "T-"])
def test_value_in_a_data_row_is_not_a_column_name(cli, write_rows, prefix):
    path = write_rows([["id", "type"], [f"{prefix}1", "body"], [f"{prefix}2", "image"]])
    assert "no column 'body'" in cli.get_error("language", path, "--text", "body")


def test_header_under_a_title_may_have_numeric_names(cli, write_rows):
    path = write_rows([["Sales"], ["id", "text", 2024], ["a", "hello", 5]])
    assert read_rows(cli.run("language", path)) == [["id", "text", "2024"], ["a", "hello", "5"]]


def test_group_headings_above_the_header_are_skipped(cli, write_rows):
    path = write_rows([["Details", "", "Values"], ["id", "text", "n"], ["a", "hello", 5]])
    assert read_rows(cli.run("language", path)) == [["id", "text", "n"], ["a", "hello", "5"]]


def test_only_column_reports_its_header(cli, write_rows):
    path = write_rows([["Acme Ltd"], ["Bolt plc"]])
    assert (
        "'Acme Ltd' as the header; if it is data, pass --no-header"
        in cli.run("language", path).stderr
    )
    assert "--no-header" in cli.get_error("language", path, "--text", "name")
    result = cli.run("language", path, "--no-header")
    assert (read_rows(result), result.stderr) == ([["text"], ["Acme Ltd"], ["Bolt plc"]], "")


def test_headerless_columns_are_numbered(cli, write_rows):
    path = write_rows([[1, "text", "Where is it"], [2, "image", "Here"]])
    assert read_rows(cli.run("language", path, "--no-header", "--text", "column_3")) == [
        ["column_1", "column_2", "column_3"],
        ["1", "text", "Where is it"],
        ["2", "image", "Here"],
    ]
    assert "'column_1', 'column_2'" in cli.get_error("language", path, "--no-header")


def test_headerless_names_keep_their_commas_and_line_numbers(cli, write_file):
    path = write_file("in.csv", 'Acme, Inc.\n"Bolt, plc"\ntext\n')
    assert read_rows(cli.run("language", path, "--no-header"))[1:] == [
        ["Acme, Inc."],
        ["Bolt, plc"],
        ["text"],
    ]
    assert "line 2" in cli.get_error("language", write_file("in.csv", 'a\n"b\n'), "--no-header")


@pytest.mark.parametrize("title", ["", "Invoices,\n"])
def test_no_header_applies_to_the_input_that_lacks_the_text_column(cli, write_file, title):
    queries = write_file("queries.csv", f"{title}id,name\n7,Acme Ltd\n")
    choices = write_file("choices.csv", "Acme Ltd\nName\nBolt plc\n")
    result = cli.run("match", queries, choices, "--text", "name", "--no-header")
    (row,) = csv.DictReader(io.StringIO(result.stdout))
    assert (row["id"], row["match"]) == ("7", "Acme Ltd")


@pytest.mark.parametrize(("name", "options"), [("body", ["--text", "body"]), ("text", [])])
def test_unicode_text_from_excel_is_a_table(cli, write_file, name, options):
    path = write_file("in.txt", f'id\t{name}\r\n1\t"Größe, bitte"\r\n'.encode("utf-16"))
    assert "--encoding" in cli.get_error("language", path, *options)
    result = cli.run("language", path, "--encoding", "utf-16", *options)
    assert read_rows(result) == [["id", name], ["1", "Größe, bitte"]]
    result = cli.run("language", path, "--encoding", "utf-16", "--format", "txt")
    assert len(read_rows(result)) == 3


def test_text_file_is_a_table_even_if_its_header_lacks_the_named_column(cli, write_file):
    path = write_file("in.txt", "id\tbody\n1\thello\n")
    assert "'id', 'body'" in cli.get_error("language", path, "--text", "bdy")
    result = cli.run("language", path, "--no-header", "--text", "column_2")
    assert read_rows(result)[1:] == [["id", "body"], ["1", "hello"]]


@pytest.mark.parametrize("method_name", ["to_parquet", "to_excel"])
def test_binary_format_is_detected_on_standard_input(cli, method_name):
    content = io.BytesIO()
    getattr(pd.DataFrame({"text": ["hello"]}), method_name)(content, index=False)
    assert read_rows(cli.run("language", "-", input=content.getvalue())) == [["text"], ["hello"]]


def test_prose_that_mentions_text_is_not_a_table(cli, write_file):
    lines = ["images, text, sound", "text", "a\ttext"]
    result = cli.run("language", write_file("in.txt", "\n".join(lines)))
    assert read_rows(result)[1:] == [[line] for line in lines]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("uses_stdin", [False, True])
def test_json_array_is_read_as_rows(cli, write_file, indent, uses_stdin):
    records = [{"text": "a ], [\n", "n": 2**70}, {"text": "é", "x": {"y": [1]}}]
    content = " " + json.dumps([*records, "plain"], indent=indent) + "\r\n"
    result = cli.run(
        "language", "-" if uses_stdin else write_file("in.json", content), input=content
    )
    rows = [dict(list(json.loads(line).items())[:-2]) for line in result.stdout.splitlines()]
    assert rows == [*records, {"text": "plain"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "is empty"),
        ('[{"text": "a"},\n{"text": }]', "line 2 column"),
        ('[{"text": "a"}', "not a valid JSON array"),
        ('[{"text": "a"},]', "not a valid JSON array"),
        ('[{"text": "a"}[{"text": "b"}]', "not a valid JSON array"),
        ('[{"text": "a"}]\n[{"text": "b"}]', "not a valid JSON array"),
        ('[{"text": "a"}, 5]', "item 2"),
        ('[{"text": "a"}, {"id": 5}]', "item 2"),
    ],
)
def test_invalid_json_array_error_names_the_cause(cli, write_file, content, message):
    assert message in cli.get_error("language", write_file("in.json", content))


def test_bracketed_log_lines_are_documents(cli):
    assert read_rows(cli.run("language", "-", input="[INFO] started\n"))[1:] == [["[INFO] started"]]


def test_parquet_dataset_keeps_every_column_and_partition_key(cli, write_file, tmp_path):
    parts = {
        "zip=02134/year=2023/part-0.parquet": {"text": ["a", "b"]},
        "zip=90210/year=2024/part-0.parquet": {"text": ["c"], "extra": [1.5]},
    }
    for name, columns in parts.items():
        pq.write_table(pa.table(columns), write_file(f"data/{name}", ""))
    write_file("data/_SUCCESS", "")
    write_file("data/.part-0.parquet.crc", b"\xff")
    write_file("data/README.md", "notes")
    result = cli.run("language", tmp_path / "data", "-o", tmp_path / "out.parquet")
    assert "skipped 1 file" in result.stderr
    table = pq.read_table(tmp_path / "out.parquet").drop_columns(["language", "confidence"])
    assert table.to_pydict() == {
        "text": ["a", "b", "c"],
        "extra": [None, None, 1.5],
        "zip": ["02134", "02134", "90210"],
        "year": [2023, 2023, 2024],
    }
    (tmp_path / "data/README.md").unlink()
    write_file("data/damaged.parquet", "not Parquet")
    assert "damaged.parquet" in cli.get_error("language", tmp_path / "data")


def test_dataset_files_are_read_in_numeric_order(cli, write_file, tmp_path):
    for number in range(12):
        pq.write_table(
            pa.table({"text": [str(number)]}), write_file(f"d/part.{number}.parquet", "")
        )
    assert read_rows(cli.run("language", tmp_path / "d"))[1:] == [[str(n)] for n in range(12)]


def test_partition_key_that_is_also_in_the_files_keeps_its_type(cli, tmp_path):
    sizes = pl.Series(["l", "s"], dtype=pl.Enum(["s", "l"]))
    frame = pl.DataFrame({"text": ["a", "b"], "zip": ["02134", "90210"], "size": sizes})
    frame.write_parquet(tmp_path / "data", partition_by=["zip", "size"])
    cli.run("language", tmp_path / "data", "-o", tmp_path / "out.parquet")
    actual = pl.read_parquet(tmp_path / "out.parquet").select(frame.columns)
    assert (actual.schema, actual.rows()) == (frame.schema, frame.rows())


def test_partition_values_are_decoded_without_loss(cli, tmp_path):
    columns = {"text": ["a", "b"], "my key": ["a/b c", None], "id": ["-05", "12345678901"]}
    pq.write_to_dataset(pa.table(columns), tmp_path / "data", ["my key", "id"])
    cli.run("language", tmp_path / "data", "-o", tmp_path / "out.parquet")
    actual = pq.read_table(tmp_path / "out.parquet", columns=list(columns)).sort_by("text")
    assert actual.to_pydict() == columns


def test_table_with_a_transaction_log_is_refused(cli, write_file, tmp_path):
    pq.write_table(pa.table({"text": ["deleted"]}), write_file("data/part-0.parquet", ""))
    write_file("data/_delta_log/0.json", '{"remove": {"path": "part-0.parquet"}}')
    assert "Delta Lake" in cli.get_error("language", tmp_path / "data")
