"""CSV output escapes only the cells that a spreadsheet could run."""

import csv
import io

import pytest

FORMULAS = [
    "=1+1",
    "=",
    "\t=1+1",
    '=HYPERLINK("http://example.com")',
    "+A1",
    "-$AB$12*2",
    "+Sheet1!B2",
    "+B:B",
    "@SUM(A1)",
    "-1+sum(2,3)",
    "+СУММ(1;2)",
    "+LOG10(5)",
    "+a b+NOW()",
    "+cmd|' /C calc'!A0",
    "-2+3+cmd|'/C some long command'! A0",
    "@a b+cmd|topic!item",
    "-x|y",
]
PLAIN_TEXTS = [
    "+44 20 7946 0958",
    "+1(555) 010-9999",
    "+44 (0)20 7946 0958",
    "@alice",
    "@bob123 thanks (again)!",
    "@news rain | sun! more at ten",
    "-$5.00",
    "- first point",
    "- A4 paper",
    "- note: x",
    "-5",
    "-2e3",
    "+1,5%",
    "-",
    "--",
    "@张三 你好",
    "\tindented",
    "a=SUM(A1)",
    "'=1+1",
]


def write_csv(write_file, texts, delimiter=","):
    content = io.StringIO()
    rows = [["text", "other"], *([text, text] for text in texts)]
    csv.writer(content, delimiter=delimiter).writerows(rows)
    return write_file("in.csv", content.getvalue())


def read_csv(data, delimiter=","):
    lines = io.StringIO(data.decode("utf-8-sig"), newline="")
    return list(csv.reader(lines, delimiter=delimiter))[1:]


@pytest.mark.parametrize("name", [None, "out.csv", "out.tsv"])
@pytest.mark.parametrize("keep_formulas", [False, True])
def test_only_formulas_are_escaped_and_counted(cli, write_file, tmp_path, name, keep_formulas):
    options = ["--keep-formulas"] * keep_formulas + (["-o", tmp_path / name] if name else [])
    result = cli.run("language", write_csv(write_file, FORMULAS + PLAIN_TEXTS), *options)
    data = (tmp_path / name).read_bytes() if name else result.stdout_bytes
    expected = [("" if keep_formulas else "'") + formula for formula in FORMULAS] + PLAIN_TEXTS
    rows = read_csv(data, "\t" if name == "out.tsv" else ",")
    assert [row[:2] for row in rows] == [[text, text] for text in expected]
    if keep_formulas:
        assert not result.stderr
    else:
        assert f"{2 * len(FORMULAS)} cells" in result.stderr
        assert "--keep-formulas" in result.stderr


@pytest.mark.parametrize(("options", "expected"), [([], "'=x"), (["--keep-formulas"], "=x")])
def test_new_tables_follow_the_option(cli, write_file, tmp_path, options, expected):
    path = write_file("in.csv", "text,label\ngreen tea,=x\nblack coffee,y\n")
    cli.run("terms", path, "--by-class", "-o", tmp_path / "out.csv", *options)
    assert read_csv((tmp_path / "out.csv").read_bytes())[0][0] == expected


@pytest.mark.parametrize(
    ("cell", "decimal_point"), [("1,50", ","), ("01.02.2024", ","), ("1.234", ","), ("1.50", ".")]
)
def test_semicolon_file_has_the_decimal_point_of_its_locale(
    cli, write_file, tmp_path, cell, decimal_point
):
    path = write_csv(write_file, [cell, "no problem"], ";")
    score = read_csv(cli.run("language", path).stdout_bytes, ";")[1][-1]
    assert 0 < float(score) < 1
    cli.run("language", path, "-o", tmp_path / "out.csv")
    first_row, second_row = read_csv((tmp_path / "out.csv").read_bytes(), ";")
    assert (first_row[0], second_row[-1]) == (cell, score.replace(".", decimal_point))


@pytest.mark.parametrize(
    ("cells", "decimal_point"), [(["1.1", "1.234,50"], ","), (["1,234", "1'234.50"], ".")]
)
def test_decimal_comma_outweighs_a_section_number(cli, write_file, tmp_path, cells, decimal_point):
    cli.run("language", write_csv(write_file, cells, ";"), "-o", tmp_path / "out.csv")
    assert decimal_point in read_csv((tmp_path / "out.csv").read_bytes(), ";")[0][-1]
