import csv
import datetime
import errno
import gzip
import io
import json
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzytext.cli.tables import Source, add_columns, decoding, delimited, write_table
from fuzzytext.cli.tables.batch import Batch


def add_lengths(path, output=None, **options):
    def compute_lengths(texts):
        return [np.array([len(text) for text in texts])]

    add_columns(Source(path, **options), output, ["length"], compute_lengths)


def read_output(path):
    if path.suffix == ".xlsx":
        return [list(row) for row in openpyxl.load_workbook(path).active.values]
    if path.suffix == ".parquet":
        records = pq.read_table(path).to_pylist()
    else:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        lines = io.StringIO(content.decode("utf-8-sig"), newline="")
        if ".jsonl" not in path.name:
            return list(csv.reader(lines, delimiter="\t" if ".tsv" in path.name else ","))
        records = list(map(json.loads, lines))
    return [list(records[0]), *(list(record.values()) for record in records)]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(decoding, "BATCH_BYTES", 10)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "xlsx", "parquet", "csv.gz", "jsonl.gz"])
def test_input_cells_round_trip(write_file, tmp_path, suffix):
    texts = ["N/A", 'a,\t"b"\nc', "包裹", "</script>", "<r>x</r>", "1e5", "-5"]
    rows = [["id", "text"], *(["00090", text] for text in texts)]
    content = io.StringIO()
    csv.writer(content).writerows(rows)
    add_lengths(write_file("in.csv", content.getvalue()), tmp_path / f"out.{suffix}")
    result = read_output(tmp_path / f"out.{suffix}")
    assert [row[:2] for row in result] == rows
    assert [int(row[2]) for row in result[1:]] == [len(text) for text in texts]


@given(st.lists(st.text('a ,;"\r\n\0é'), min_size=1), st.sampled_from(",;\t"))
def test_quoting_agrees_with_the_csv_module(texts, delimiter):
    cells = [start + text for text in texts for start in ("a", "a" * 14, "a" * 33)]
    file = io.BytesIO()
    with delimited.open_writer(file, delimiter, for_excel=False) as write_batch:
        write_batch(Batch(["a"], [cells], np.arange(len(cells))), ["a", "b"], [cells])
    lines = io.StringIO(file.getvalue().decode(), newline="")
    assert list(csv.reader(lines, delimiter=delimiter))[1:] == [[cell, cell] for cell in cells]


def test_csv_file_has_bom_and_crlf_but_standard_output_does_not(write_file, tmp_path, capsys):
    path = write_file("in.csv", "id;text\n1;包裹\n")
    add_lengths(path, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == "\ufeffid;text;length\r\n1;包裹;2\r\n".encode()
    add_lengths(path)
    assert capsys.readouterr().out == "id;text;length\n1;包裹;2\n"


def test_workbooks_keep_types_and_contain_no_formulas(write_file, tmp_path):
    workbook = openpyxl.Workbook()
    row = ["a", 7, 1.5, True, datetime.datetime(2024, 2, 1, 9, 30)]
    workbook.active.append(["text", "n", "x", "flag", "when"])
    workbook.active.append(row)
    workbook.save(tmp_path / "in.xlsx")
    add_lengths(tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    assert read_output(tmp_path / "out.xlsx")[1] == [*row, 1]

    add_lengths(write_file("in.txt", "=1+1\n{=1+1}"), tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("{=1+1}", "s")]


def test_cell_above_the_workbook_limit_is_an_error(write_file, tmp_path):
    with pytest.raises(ValueError, match="32,767"):
        add_lengths(write_file("in.txt", "a" * 40_000), tmp_path / "out.xlsx")


def test_parquet_columns_keep_their_types(tmp_path):
    when = pa.array([1, 2], pa.timestamp("ns"))
    table = pa.table({"text": ["a", "b"], "when": when, "n": pa.array([1, None], pa.int8())})
    pq.write_table(table, tmp_path / "in.parquet")
    add_lengths(tmp_path / "in.parquet", tmp_path / "out.parquet", where=(("text", "b"),))
    assert pq.read_table(tmp_path / "out.parquet").drop_columns("length") == table.slice(1)


def test_json_lines_keep_their_bytes(write_file, capsys):
    add_lengths(write_file("in.jsonl", '{"n":1.10, "text":"\\u00e9"} \r\n{ "text":"}é","x":{}}'))
    assert capsys.readouterr().out == (
        '{"n":1.10, "text":"\\u00e9", "length": 1} \r\n{ "text":"}é","x":{}, "length": 2}\n'
    )


def test_input_columns_are_never_overwritten(write_file, tmp_path, capsys):
    add_lengths(write_file("in.csv", "text,Length,x,x\nab,long,1,2\n"), tmp_path / "out.jsonl")
    assert read_output(tmp_path / "out.jsonl") == [
        ["text", "Length", "x", "x_2", "length_2"],
        ["ab", "long", "1", "2", 2],
    ]
    assert "'length_2'" in capsys.readouterr().err


@pytest.mark.usefixtures("small_batches")
def test_a_late_json_field_is_never_lost(write_file, tmp_path, capsys):
    path = write_file("in.jsonl", '{"text": "a"}\n{"text": "b", "length": "input"}\n')
    add_lengths(path)
    assert capsys.readouterr().out.endswith('"length": "input", "length_2": 1}\n')
    with pytest.raises(ValueError, match="'length' first appears"):
        add_lengths(path, tmp_path / "out.csv")


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "xlsx", "parquet"])
@pytest.mark.parametrize("background_io", [False, True])
def test_a_failure_leaves_the_old_output(write_file, tmp_path, suffix, background_io):
    path = write_file("in.jsonl", '{"text": "a"}\n{broken\n')
    output = write_file(f"out.{suffix}", "old")
    with pytest.raises(ValueError, match="line 2"):
        add_lengths(path, output, background_io=background_io)
    assert output.read_text() == "old"
    assert set(tmp_path.iterdir()) == {path, output}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_new_tables_and_lists(write_file, tmp_path, suffix):
    output = tmp_path / f"out.{suffix}"
    has_lists = suffix in ("jsonl", "parquet")
    write_table(output, ["terms", "score"], [[["a", "b"]], np.array([0.123456], np.float32)])
    header, (terms, score) = read_output(output)
    assert (header, float(score)) == (["terms", "score"], 0.1235)
    assert terms == (["a", "b"] if has_lists else "a|b")
    source = Source(write_file("in.txt", "a b"), label_separator=";")
    add_columns(source, output, ["words"], lambda texts: [[text.split() for text in texts]])
    assert read_output(output)[1] == ["a b", ["a", "b"] if has_lists else "a;b"]


@pytest.mark.usefixtures("small_batches")
def test_threads_keep_the_order_and_report_a_failed_write(write_file, tmp_path):
    path = write_file("in.jsonl", "".join(f'{{"text": "{n}", "n": {n}}}\n' for n in range(200)))
    add_lengths(path, tmp_path / "out.parquet", background_io=True)
    assert [row[1] for row in read_output(tmp_path / "out.parquet")[1:]] == list(range(200))
    write_file("in.jsonl", '{"text": "a", "n": 1}\n{"text": "b", "n": "two"}\n')
    with pytest.raises(ValueError, match="changes type"):
        add_lengths(path, tmp_path / "new.parquet", background_io=True)
    assert not (tmp_path / "new.parquet").exists()


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx", "parquet"])
def test_masked_and_missing_values_are_empty(write_file, tmp_path, suffix):
    columns = [np.ma.masked_equal([0.5, 1.0], 1), np.ma.masked_equal([7, 1], 1), ["x", None]]
    output = tmp_path / f"out.{suffix}"
    add_columns(Source(write_file("in.txt", "a\nb")), output, ["p", "n", "s"], lambda _: columns)
    first, second = read_output(output)[1:]
    assert list(map(str, first)) == ["a", "0.5", "7", "x"]
    assert second[1:] == ["" if suffix == "csv" else None] * 3


def test_unterminated_last_line_can_add_a_field(write_file, tmp_path):
    add_lengths(
        write_file("in.jsonl", '{"text": "a"}\n{"text": "b", "n": 1}'), tmp_path / "out.csv"
    )
    assert read_output(tmp_path / "out.csv")[2] == ["b", "1", "1"]


@pytest.mark.usefixtures("small_batches")
def test_added_column_keeps_its_type_after_empty_batches(write_file, tmp_path):
    path = write_file("in.txt", "other\n" * 20 + "chosen\n")
    add_lengths(path, tmp_path / "out.parquet", where=(("text", "chosen"),))
    assert read_output(tmp_path / "out.parquet")[1:] == [["chosen", 6]]


def test_header_only_input_writes_the_header(write_file, capsys):
    add_lengths(write_file("in.csv", "id,text\n"))
    assert capsys.readouterr().out == "id,text,length\n"


@pytest.mark.usefixtures("small_batches")
def test_non_streaming_call_receives_every_text(write_file, capsys):
    def compute_ranks(texts):
        return [np.ma.masked_equal(np.argsort(np.argsort(texts)), 0)]

    add_columns(
        Source(write_file("in.txt", "c" * 12 + "\na\nb")),
        None,
        ["rank"],
        compute_ranks,
        streaming=False,
    )
    assert capsys.readouterr().out.split() == ["text,rank", "c" * 12 + ",2", "a,", "b,1"]


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [("in.csv", "id,text\n", "1,%s\n"), ("in.jsonl", "", '{"text": "%s"}\n')],
)
def test_memory_does_not_grow_with_the_input(write_file, tmp_path, monkeypatch, name, header, line):
    monkeypatch.setattr(decoding, "BATCH_BYTES", 1 << 15)
    add_lengths(write_file(name, header + line % "warm up"), tmp_path / "out.jsonl")
    path = write_file(name, header + line % ("word " * 100) * 10_000)
    arrow_bytes = [pa.total_allocated_bytes()]

    def compute_lengths(texts):
        arrow_bytes.append(pa.total_allocated_bytes())
        return [list(map(len, texts))]

    tracemalloc.start()
    try:
        add_columns(
            Source(path, background_io=True), tmp_path / "out.jsonl", ["length"], compute_lengths
        )
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak + max(arrow_bytes) - arrow_bytes[0] < path.stat().st_size / 3


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    "call", ["add_columns(s, out, ['n'], lambda t: [[0] * len(t)])", "read_examples(s)"]
)
def test_native_memory_does_not_grow_with_columns_that_are_not_kept(write_file, tmp_path, call):
    def measure_peak_kilobytes(n_rows):
        path = write_file("in.csv", "text,other\n" + f'a,"{"word " * 200}\n"\n' * n_rows)
        script = (
            "import sys; from pathlib import Path; from fuzzytext.cli.tables import *\n"
            f"s, out = Source(Path(sys.argv[1]), background_io=True), Path(sys.argv[2]); {call}\n"
            "print(Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"
        )
        return int(
            subprocess.check_output([sys.executable, "-c", script, path, tmp_path / "o.csv"])
        )

    assert measure_peak_kilobytes(90_000) < measure_peak_kilobytes(30_000) + 30_000


@pytest.mark.usefixtures("small_batches")
def test_concurrent_batches_keep_their_order_and_propagate_errors(write_file, tmp_path):
    later_batch_started = threading.Event()

    def copy_texts(texts):
        if "row 0000000005" in texts:
            assert later_batch_started.wait(10)
        elif "row 0000000006" in texts:
            later_batch_started.set()
        elif "a row that fails" in texts:
            raise ValueError("computation failed")
        return [list(texts)]

    lines, output = [f"row {n:010}" for n in range(30)], tmp_path / "out.csv"
    add_columns(
        Source(write_file("in.txt", "\n".join(lines)), background_io=True, concurrent_batches=True),
        output,
        ["copy"],
        copy_texts,
    )
    assert read_output(output)[1:] == [[line, line] for line in lines]
    path = write_file("in.txt", "\n".join([*lines, "a row that fails"]))
    with pytest.raises(ValueError, match="computation failed"):
        add_columns(
            Source(path, background_io=True, concurrent_batches=True), output, ["copy"], copy_texts
        )
    assert len(read_output(output)) == 31


@pytest.mark.parametrize("has_anonymous_files", [False, True])
def test_output_keeps_its_mode_and_leaves_no_temporary_file(
    write_file, tmp_path, monkeypatch, has_anonymous_files
):
    if not has_anonymous_files:
        # A kernel without O_TMPFILE ignores the flag, so opening the directory fails.
        monkeypatch.setattr("os.O_TMPFILE", 0, raising=False)
    path, output = write_file("in.txt", "word " * 200_000), write_file("out.csv", "old")
    output.chmod(0o600)
    mode = output.stat().st_mode
    add_lengths(path, output)
    assert output.read_bytes().endswith(b"word ,1000000\r\n")
    with pytest.raises(ValueError, match="32,767"):
        add_lengths(path, tmp_path / "out.xlsx")
    assert (output.stat().st_mode, set(tmp_path.iterdir())) == (mode, {path, output})


def test_failing_fsync_leaves_the_old_output(write_file, tmp_path, monkeypatch):
    def raise_io_error(descriptor):
        raise OSError(errno.EIO, "the disk failed")

    monkeypatch.setattr("os.fsync", raise_io_error)
    path, output = write_file("in.txt", "word\n"), write_file("out.csv", "old")
    with pytest.raises(OSError, match="the disk failed"):
        add_lengths(path, output)
    assert (output.read_text(), set(tmp_path.iterdir())) == ("old", {path, output})


@pytest.mark.parametrize(
    "values",
    [
        [True, None, False],
        [-1, None, 2**63 - 1],
        [1, 2.5, None],
        [datetime.date(1969, 12, 31), None, datetime.date(2024, 2, 1)],
        [datetime.datetime(1969, 2, 1, 9, 30, 0, 1), None],
        [datetime.datetime(2024, 2, 1, tzinfo=datetime.UTC), None],
        [datetime.timedelta(-1, 5, 7), None],
        [datetime.time(9, 30), None],
        [["a", "b"], None, [], ["é"]],
    ],
)
def test_parquet_column_equals_pyarrow_conversion(tmp_path, values):
    write_table(tmp_path / "out.parquet", ["x"], [values])
    pq.write_table(pa.table({"x": values}), tmp_path / "expected.parquet")
    assert pq.read_table(tmp_path / "out.parquet") == pq.read_table(tmp_path / "expected.parquet")
