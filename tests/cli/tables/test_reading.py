import gzip
import io
import sys
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fuzzytext.cli.tables import Source, open_table, read_examples
from fuzzytext.cli.tables.columns import get_cells

CLEAN = 'id,text,label\n00090,"Größe, bitte",a\n2,N/A,b\n3,"two\nlines",a\n'
EXPECTED = [("Größe, bitte", "a"), ("N/A", "b"), ("two\nlines", "a")]


def load_texts(path, **options):
    with open_table(Source(path, **options)) as batches:
        return [text for batch in batches for text in batch.texts]


def load_examples(path, **options):
    with open_table(Source(path, label_column="label", **options)) as batches:
        return [pair for batch in batches for pair in zip(batch.texts, batch.labels, strict=True)]


def replace_delimiter(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"{delimiter} ", ", ")


VARIANTS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "semicolons": replace_delimiter(";"),
    "tabs": replace_delimiter("\t"),
    "padded delimiters": 'id, text, label\n1, "Größe, bitte", a\n2, N/A, b\n3, "two\nlines", a',
    "pipes": replace_delimiter("|"),
    "sep line": "sep=;\r\n" + replace_delimiter(";"),
    "empty rows": "\n" + CLEAN.replace("\n2", "\n\n  \n,,\n2"),
    "trailing delimiter rows": replace_delimiter(";") + ";;\n;;\n",
    "title": '"Q1" tickets\n' + CLEAN,
    "padded titles": "Tickets, March;;\nExported;today;\n;;\n" + replace_delimiter(";"),
    "case and space": CLEAN.replace("id,text,label", "ID, Text ,LABEL"),
    "trailing cells": CLEAN.replace(",b\n", ",b,,\n"),
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_spreadsheet_variants_read_like_the_clean_file(write_file, variant):
    assert load_examples(write_file("in.csv", VARIANTS[variant])) == EXPECTED


@pytest.mark.parametrize("name", ["in.csv", "in.txt", "in.jsonl"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1252", "Größe"), ("gb18030", "包裹没到"), ("utf-16", "Größe"), ("utf-16-le", "plain")],
)
def test_other_encodings_need_the_option(write_file, name, encoding, text):
    content = {"in.csv": f"text\n{text}\n", "in.txt": text, "in.jsonl": f'{{"text": "{text}"}}'}
    path = write_file(name, content[name].encode(encoding))
    assert load_texts(path, encoding=encoding) == [text]
    with pytest.raises(ValueError, match=rf"{name}.*--encoding"):
        load_texts(path)


@pytest.mark.parametrize("header", ["text", "message"])
def test_one_column_keeps_its_commas(write_file, header):
    path = write_file("in.csv", f'{header}\nhello, you\nwell, yes; no\n"a, ""b"""\n')
    assert load_texts(path) == ["hello, you", "well, yes; no", 'a, "b"']


def test_long_cells_and_nul(write_file):
    long_text = "word " * 1_000_000
    assert load_texts(write_file("in.csv", f"id,text\n1,a\0b\n2,{long_text}\n")) == [
        "a\0b",
        long_text,
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,"open\n2,b\n', "line 2: a quote"),
        ('id,text\n1,a\n2,"open\n3,"b"\n', "line 3: a quote"),
        ('"text\na\nb\n', "line 1: a quote"),
        ('id,text\n1,"a\nb"\n2,b,c\n', "line 4: 3 cells under 2"),
        ("id,body\n1,a\n", "no column 'text'.*--text.*'id', 'body'"),
        ("Title\nid,body\n1,a\n2,b\n", "no column 'text'.*'id', 'body'"),
        ("id,kind\n1,text\n2,image\n", "no column 'text'.*'id', 'kind'"),
        ("text,text\na,b\n", "2 columns called 'text'"),
        ("", "is empty"),
        ("\n\n", "is empty"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
    ],
)
def test_invalid_csv_error_names_the_cause(write_file, content, message):
    with pytest.raises(ValueError, match=message):
        load_texts(write_file("in.csv", content))


def test_an_unclosed_quote_is_not_skippable(write_file):
    with pytest.raises(ValueError, match="--no-quotes"):
        load_texts(write_file("in.csv", 'id,text\n1,"open\n2,b\n'), on_error="skip")


def test_two_stray_quotes_are_reported(write_file, capsys):
    path = write_file("in.tsv", 'id\ttext\n1\t"open\n2\ta 5"\n')
    load_texts(path)
    assert "lines 2 to 3" in capsys.readouterr().err
    assert load_texts(path, no_quotes=True) == ['"open', 'a 5"']


def test_text_columns_are_joined_and_rows_filtered(write_file):
    path = write_file("in.csv", "a,b,split\n1,2,train\n3,4,test\n5,6,dev\n")
    where = (("Split", "train"), ("split", "dev"))
    assert load_texts(path, text_columns=("B", "a"), where=where) == ["2\n1", "6\n5"]


def test_blank_labels_and_empty_rows_are_counted(write_file, capsys):
    path = write_file("in.csv", "id;text;label\n1;a; x \n2;b;\n3;c\n;;\n")
    assert load_examples(path) == [("a", "x")]
    message = capsys.readouterr().err
    assert "2 blank labels" in message
    assert "1 empty row" in message


@pytest.mark.parametrize(
    "line", ["{broken", "[1]", '{"text": "a"} x', '{"id": 1}', '{"text": null}', '{"text": []}']
)
def test_bad_json_lines_stop_or_are_skipped(write_file, capsys, line):
    path = write_file("in.jsonl", f'{{"text": "a"}}\n\n{line}\n{{"text": 5}}\n')
    with pytest.raises(ValueError, match=r"line 3.*--on-error skip"):
        load_texts(path)
    assert load_texts(path, on_error="skip") == ["a", "5"]
    assert "line 3" in capsys.readouterr().err


def test_a_separator_splits_labels(write_file, capsys):
    path = write_file("in.csv", "text,Labels\na,x | y|x\nb,|\nc,z\n")
    assert load_examples(path, label_separator="|") == [("a", ["x", "y"]), ("c", ["z"])]
    assert "1 blank label" in capsys.readouterr().err


def test_list_cells_are_multilabel(write_file, tmp_path, capsys):
    cells = ['"x"', '["x", " y", "x", 1.0, null]', "[]", '[""]', '[["x"]]']
    path = write_file("in.jsonl", "".join(f'{{"text": "a", "label": {cell}}}\n' for cell in cells))
    labels = read_examples(Source(path, label_column="label", on_error="skip"))[1]
    assert labels == [["x"], ["x", "y", "1"], []]
    assert "line 5" in capsys.readouterr().err
    pq.write_table(pa.table({"text": ["a", "b"], "labels": [["x", "y"], []]}), tmp_path / "in.pq")
    assert load_examples(tmp_path / "in.pq") == [("a", ["x", "y"]), ("b", [])]


@pytest.mark.parametrize(("header", "labels"), [("text,label", ["x"]), ("text,other", [])])
def test_optional_labels_are_read_where_they_exist(write_file, header, labels):
    source = Source(
        write_file("in.csv", f"{header}\na,x\n"), label_column="label", label_optional=True
    )
    actual_texts, actual_labels = read_examples(source)
    assert (list(actual_texts), actual_labels) == (["a"], labels)


def test_a_text_file_keeps_every_line(write_file):
    assert load_texts(write_file("in.txt", 'text\r\n\r\n"a, b\u2028c')) == [
        "text",
        "",
        '"a, b\u2028c',
    ]


def test_directory_skips_hidden_files_and_reports_undecodable_ones(write_file, tmp_path, capsys):
    write_file("in/.DS_Store", b"\xff\0")
    write_file("in/.git/config", "hidden")
    write_file("in/a/deep/1.txt", "one")
    write_file("in/b/2.txt", "two")
    write_file("in/b/old.txt", "包裹没到".encode("gb18030"))
    with pytest.raises(ValueError, match=r"old\.txt.*--encoding"):
        load_examples(tmp_path / "in")
    assert load_examples(tmp_path / "in", on_error="skip") == [("one", "a"), ("two", "b")]
    assert "old.txt" in capsys.readouterr().err


def test_workbook_sheets(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Cover"])
    workbook.active.append(["first"])
    sheet = workbook.create_sheet("Data")
    for row in [["Title"], [], ["Text", "Label"], ["a", 1], [], ["#N/A", 2]]:
        sheet.append(row)
    path = tmp_path / "in.xlsx"
    workbook.save(path)
    assert load_texts(path, sheet="sheet") == ["first"]
    assert load_examples(path) == [("a", "1"), ("#N/A", "2")]
    with pytest.raises(ValueError, match="'Sheet', 'Data'"):
        load_texts(path, sheet="other")


def test_parquet_names_the_row_of_a_null(tmp_path):
    path = tmp_path / "in.parquet"
    pq.write_table(pa.table({"text": ["a", None], "label": [1, 2]}), path)
    assert load_examples(path, on_error="skip") == [("a", "1")]
    with pytest.raises(ValueError, match="row 2"):
        load_texts(path)


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet", "in.dat"])
def test_a_misleading_extension_needs_format(write_file, name):
    path = write_file(name, CLEAN)
    with pytest.raises(ValueError, match=name):
        load_texts(path)
    assert load_examples(path, format="csv") == EXPECTED


@pytest.mark.parametrize("content", ["id;text\n1;a, b\n", '{"text": "a, b"}\n', "a, b\n"])
def test_standard_input_format_is_detected(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert load_texts(Path("-")) == ["a, b"]


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "-05:30"])
def test_zoned_timestamps_equal_pyarrow_conversion(zone):
    array = pa.array([0, None, -1, 1_720_000_000_123], pa.timestamp("ms", zone)).slice(1)
    assert list(map(str, get_cells(array))) == list(map(str, array.to_pylist()))
