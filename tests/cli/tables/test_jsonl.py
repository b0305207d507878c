"""JSON Lines parsed by Arrow must give the same values as the `json` module."""

import json

import pyarrow as pa
import pytest

from fuzzytext.cli.tables import Source, open_table
from fuzzytext.cli.tables.columns import get_cells

FIRST_LINE = '{"id": 1, "text": "tea", "day": "2024-01-02", "seen": true}'


def read_batch(path):
    with open_table(Source(path, null_is_blank=True)) as batches:
        (batch,) = batches
    return batch


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_flat_lines_stay_in_arrow(cli, write_file, line_ending):
    path = write_file("in.jsonl", (FIRST_LINE + line_ending) * 3)
    assert isinstance(read_batch(path).columns[1], pa.StringArray)
    lines = cli.run("language", path).stdout_bytes.decode().split(line_ending)[:-1]
    assert [line.partition(', "language"')[0] for line in lines] == [FIRST_LINE[:-1]] * 3


@pytest.mark.parametrize(
    "line",
    [
        "{}",
        '{"text": "a", "id": 2}',
        '{"id": 2, "text": null}',
        '{"id": 2.0, "text": "a"}',
        '{"id": 1e2, "text": "a"}',
        '{"id": "007", "text": "a"}',
        '{"id": true, "text": "a"}',
        '{"id": 2, "text": 1.50}',
        '{"id": 2, "text": false}',
        '{"id": 2, "text": "a", "seen": 1}',
        '{"id": 2, "text": "a", "text": "b"}',
        '{"id": 2, "text": "a", "more": null}',
        '{"id": 9223372036854775808, "text": "a"}',
        r'{"id": 2, "text": "a\u0000b \ud83d\ude00 }\n"}',
        r'{"id": 2, "text": "\ud83d"}',
        r'{"id": 2, "text": "\ude00"}',
        ' {"id": 2, "text": "a"} ',
    ],
)
def test_values_equal_those_of_the_json_module(write_file, line):
    batch, records = (
        read_batch(write_file("in.jsonl", f"{FIRST_LINE}\n{line}\n")),
        [FIRST_LINE, line],
    )
    records = list(map(json.loads, records))
    expected = {name: [record.get(name) for record in records] for name in records[0] | records[1]}
    assert repr(dict(zip(batch.names, map(get_cells, batch.columns), strict=True))) == repr(
        expected
    )


@pytest.mark.parametrize(
    "lines",
    [
        FIRST_LINE + FIRST_LINE,
        FIRST_LINE + FIRST_LINE + "\n",
        FIRST_LINE + FIRST_LINE + '\n{"id":\n2}',
        '{"id": 2,}',
    ],
)
def test_line_must_contain_exactly_one_object(cli, write_file, lines):
    assert "line 2" in cli.get_error("language", write_file("in.jsonl", f"{FIRST_LINE}\n{lines}\n"))
