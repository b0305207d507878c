"""Comparison of the readers and writers with the standard library's, on generated files."""

import csv
import io
import json
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from fuzzytext._arrays.texts import read_texts
from fuzzytext._native._rows import Splitter, join_rows, slice_texts
from fuzzytext.cli.tables import Source, decoding, open_table
from fuzzytext.cli.tables.columns import format_column, get_cells, to_column

BLOCK_SIZES = st.sampled_from([1, 7, 30, 1000])


def generate_strings(*choices):
    return st.lists(st.sampled_from(choices), max_size=30).map("".join)


def read_rows(content, block_size, **options):
    """Return each row's line number and cells."""
    stdin = io.TextIOWrapper(io.BytesIO(content.encode()))
    with (
        mock.patch("sys.stdin", stdin),
        mock.patch.object(decoding, "BATCH_BYTES", block_size),
        open_table(Source(Path("-"), on_error="skip", **options)) as batches,
    ):
        return [
            row
            for batch in batches
            for row in zip(batch.positions.tolist(), *map(get_cells, batch.columns), strict=True)
        ]


CSV_FRAGMENTS = [
    "a",
    "é",
    "\0",
    "\ufeff",
    "\u3000",
    " ",
    ",",
    ",",
    '"',
    '""',
    "\n",
    "\n",
    "\r",
    "\r\n",
]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@pytest.mark.usefixtures("isa")
@given(
    generate_strings(
        *CSV_FRAGMENTS, ',"x\r"\n', '"\ny",', '"a,""b"', "w" * 29, ',"' + "q" * 61 + '",'
    ),
    st.sampled_from(["text,b", "text, b", "text,b,c"]),
    st.booleans(),
    BLOCK_SIZES,
)
@example('"x\r",1\n"\ny",2\nz,3', "text,b", False, 1000)
def test_csv_rows_and_lines_agree_with_the_csv_module(body, header, no_quotes, block_size):
    content, column_count = f"{header}\n{body}", header.count(",") + 1
    reader = csv.reader(
        io.StringIO(content, newline=""),
        strict=True,
        skipinitialspace=" " in header,
        quoting=csv.QUOTE_NONE if no_quotes else csv.QUOTE_MINIMAL,
    )
    options = {"format": "csv", "text_columns": ("text",), "no_quotes": no_quotes}
    expected, line = [], 1
    try:
        for row in reader:
            if "".join(row).strip() and not "".join(row[column_count:]).strip():
                expected.append((line, *(row + [""] * column_count)[:column_count]))
            line = reader.line_num + 1
    except csv.Error:
        with pytest.raises(ValueError, match="a quote is unclosed or misplaced"):
            read_rows(content, block_size, **options)
    else:
        assert read_rows(content, block_size, **options) == expected[1:]


@settings(max_examples=200)
@given(generate_strings("a", "包", "\n", "\r", "\r\n", "\x0b"), BLOCK_SIZES)
def test_lines_agree_with_universal_newlines(body, block_size):
    lines = io.StringIO("a" + body, newline=None)
    expected = [(number, line.rstrip("\n")) for number, line in enumerate(lines, 1)]
    assert read_rows("a" + body, block_size, format="txt") == expected


@settings(max_examples=200)
@given(
    generate_strings(
        '{"text": "}é"}\n', '{"text": "\\ud83d"}', '{"text": [1', "2]}", ",", " ", "\n", "\r"
    ),
    BLOCK_SIZES,
)
@example('{"text": [1\n2]}\n{"text": "a"},0,{"text": "b"}\n', 1000)
def test_json_lines_agree_with_decoding_each_line(body, block_size):
    content, expected = '{"text": "first"}\n' + body, []
    for number, line in enumerate(io.StringIO(content, newline=""), 1):
        try:
            text = json.loads(line)["text"]
        except ValueError:
            continue
        if isinstance(text, str):
            expected.append((number, text))
    assert read_rows(content, block_size, format="jsonl") == expected


@pytest.mark.parametrize("scale", [1, -3])
def test_score_formatting_matches_python_round(scale):
    scores = np.ma.masked_equal(np.arange(10_001) / 10_000 * scale, 0.5 * scale)
    expected = ["" if score is None else str(round(score, 4)) for score in scores.tolist()]
    assert list(format_column(to_column(scores))) == expected


def test_number_formatting_matches_python_str():
    for dtype in ("int8", "uint32", "int64", "uint64"):
        numbers = np.array([np.iinfo(dtype).min, 0, 10, np.iinfo(dtype).max], dtype)
        assert list(format_column(numbers)) == list(map(str, numbers.tolist()))
    scores = np.array([np.nan, 1e-4, 1e20])
    assert list(format_column(to_column(scores))) == ["nan", "0.0001", "1e+20"]


def test_blank_row_detection_matches_python_strip():
    codes = [code for code in range(sys.maxunicode) if code < 0x3100 or chr(code).isspace()]
    lines = [chr(code) for code in codes if chr(code) not in '\r\n",']
    rows = read_rows("\n".join(["text,b", *lines]), 1000, format="csv")
    assert [row[1] for row in rows] == list(filter(str.strip, lines))


@given(st.lists(st.text('a"\\/\b\f\n\r\t\0\x1f\x7fé包😀\ud83d'), min_size=1))
def test_json_strings_agree_with_the_json_module(texts):
    def encode_natively(column):
        return join_rows([column], [b"", b"\n"], json_strings={0})[0].tobytes()

    def encode_with_json(strings):
        lines = (json.dumps(text, ensure_ascii=False) + "\n" for text in strings)
        return "".join(lines).encode(errors="backslashreplace")

    assert encode_natively(read_texts(texts)) == encode_with_json(texts)
    data = "".join(texts).encode(errors="ignore")
    assert encode_natively(
        slice_texts(data, np.array([0]), np.array([len(data)]))
    ) == encode_with_json([data.decode()])


def test_native_calls_reject_out_of_bounds_input():
    with pytest.raises(IndexError):
        slice_texts(b"ab", np.array([1]), np.array([3]))
    with pytest.raises(ValueError, match="end with a line"):
        Splitter(ord(","), quoted=True, padded=False, first_line=1).split(b'a,"b"')
    with pytest.raises(ValueError, match="delimiter"):
        Splitter(ord("\n"), quoted=True, padded=False, first_line=1)
