import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import fuzzytext
from fuzzytext.cli import main

EXAMPLES = Path(__file__).parents[3] / "examples"
TICKETS = EXAMPLES / "tickets.csv"
NEW_TICKETS = EXAMPLES / "new-tickets.csv"


def parse_csv(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture(scope="module")
def model_path(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "tickets.model"
    cli.run("train", TICKETS, "-o", path)
    return path


@pytest.mark.parametrize("command", main.commands)
def test_help_has_examples(cli, command):
    assert f"fuzzytext {command}" in cli.run(command, "--help").stdout.partition("Examples:")[2]


@pytest.mark.parametrize("method", ["rocchio", "neighbors", "profiles"])
def test_train_saves_the_requested_method(cli, tmp_path, method):
    result = cli.run("train", TICKETS, "-o", tmp_path / "m", "--method", method, "--jobs", 1)
    assert "90 documents with 3 labels" in result.stdout
    assert "held-out" in result.stdout
    assert fuzzytext.load(tmp_path / "m").method_ == method
    assert "billing, delivery, login" in cli.run("info", tmp_path / "m").stdout


def test_predict_classifies_each_example_ticket(cli, model_path):
    result = cli.run("predict", model_path, NEW_TICKETS)
    rows = parse_csv(result)
    assert list(rows[0]) == ["id", "text", "prediction", "confidence", "status"]
    assert [row["id"] for row in rows] == [f"{number:05}" for number in range(91, 98)]
    assert [row["prediction"] for row in rows[:3]] == ["billing", "login", "delivery"]
    assert (rows[-1]["prediction"], rows[-1]["status"]) == ("", "none")
    assert all(0 <= float(row["confidence"]) <= 1 for row in rows)
    assert result.stderr == ""


def test_predict_reads_standard_input(cli, model_path):
    piped = cli.run("predict", model_path, "-", input=NEW_TICKETS.read_bytes())
    assert piped.stdout == cli.run("predict", model_path, NEW_TICKETS).stdout


def test_suspicious_labels_warn_and_still_evaluate(cli, write_file, tmp_path):
    extra = "91,wrong invoice,Billing \n92,no label,\n93,a suggestion,idea\n,,\n"
    path = write_file("in.csv", TICKETS.read_bytes() + extra.encode())
    warnings = cli.run("train", path, "-o", tmp_path / "m").stderr
    assert "'Billing', 'billing'" in warnings
    assert "only one example of 'Billing', 'idea'" in warnings
    assert "1 blank label" in warnings
    assert "on 92 documents" in cli.run("evaluate", tmp_path / "m", path).stdout


def test_evaluate_counts_unknown_labels_as_errors(cli, model_path, write_file):
    text = "I forgot my password and cannot log in"
    result = cli.run(
        "evaluate", model_path, write_file("in.csv", f"text,label\n{text},login\n{text},other\n")
    )
    lines = [line.split() for line in result.stdout.splitlines()]
    assert "Accuracy: 0.500" in result.stdout
    assert ["login", "0.500", "1.000", "0.667", "1"] in lines
    assert ["2", "other", "1", "."] in lines
    assert "no class 'other'" in result.stderr


def test_tables_print_labels_untruncated_and_escaped(cli, model_path, write_file):
    labels = [f"[bold]{'long.name.' * 9}{number}\x1b[2J" for number in range(20)]
    path = write_file(
        "in.csv", "text,label\n" + "".join(f"my invoice,{label}\n" for label in labels)
    )
    result = cli.run("evaluate", model_path, path)
    assert all(result.stdout.count(label.replace("\x1b", r"\x1b")) == 2 for label in labels)
    assert "\x1b" not in result.output


@pytest.mark.parametrize("class_name", ["TextClassifier", "ProfileClassifier"])
def test_integer_classes_match_labels_in_a_file(cli, write_file, tmp_path, class_name):
    texts = ["red apple", "green apple", "fast train", "slow train"]
    fuzzytext.save(getattr(fuzzytext, class_name)().fit(texts, [0, 0, 1, 1]), tmp_path / "m")
    path = write_file("in.csv", "text,label\nred apple,0\nslow train,1\n")
    assert "Accuracy: 1.000" in cli.run("evaluate", tmp_path / "m", path).stdout
    assert len(parse_csv(cli.run("predict", tmp_path / "m", path))) == 2


def test_other_models_are_described_but_cannot_predict(cli, tmp_path):
    fuzzytext.save(fuzzytext.Vectorizer().fit(["some text"]), tmp_path / "m")
    assert "Vectorizer" in cli.run("info", tmp_path / "m").stdout
    assert "not a text classifier" in cli.get_error("predict", tmp_path / "m", NEW_TICKETS)


def test_info_describes_the_installation(cli):
    assert fuzzytext.runtime_info()["instruction_set"] in cli.run("info").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--text", "body"], "'id', 'text'"),
        (["--where", "split"], "COLUMN=VALUE"),
        (["--encoding", "klingon"], "--encoding"),
        (["--unknown"], "--help"),
        (["-o", "out.pdf"], ".xlsx"),
        (["-o", "absent/out.csv"], "create the directory"),
    ],
)
def test_errors_are_one_line(cli, model_path, options, message):
    assert message in cli.get_error("predict", model_path, NEW_TICKETS, *options)


def test_bad_paths_are_one_line(cli, model_path):
    assert "absent.csv" in cli.get_error("predict", model_path, "absent.csv")
    assert cli.get_error("predict", TICKETS, NEW_TICKETS).startswith("Error: ")


def test_output_cannot_overwrite_an_input(cli, model_path, write_file):
    path = write_file("in.csv", TICKETS.read_bytes())
    document = write_file("directory/a/1.csv", "a document")
    assert "overwrite" in cli.get_error("train", path, "-o", path)
    assert "overwrite" in cli.get_error("predict", model_path, path, "-o", path)
    assert "overwrite" in cli.get_error("predict", model_path, path, "-o", model_path)
    assert "overwrite" in cli.get_error("predict", model_path, document.parents[1], "-o", document)


def test_closed_pipe_prints_no_error(model_path, write_file):
    path = write_file("in.jsonl", '{"text": "where is my parcel"}\n' * 100_000)
    command = [sys.executable, "-m", "fuzzytext", "predict", model_path, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b'"prediction"' in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_nan_is_missing_and_integral_floats_equal_integer_labels(cli, write_file, tmp_path):
    rows = [
        '"aa", "label": 1',
        '"bb", "label": 1.0',
        '"cc", "label": 2',
        '"dd", "label": NaN',
        'NaN, "label": 2',
    ]
    path = write_file("rows.jsonl", "".join(f'{{"text": {row}}}\n' for row in rows))
    assert "line 5" in cli.get_error("train", path, "-o", tmp_path / "model")
    cli.run("train", path, "-o", tmp_path / "model", "--on-error", "skip")
    loaded = fuzzytext.load(tmp_path / "model")
    assert (list(loaded.classes_), list(loaded.vectorizer_.vocabulary_)) == (
        ["1", "2"],
        ["aa", "bb", "cc"],
    )


@pytest.mark.parametrize("option", ["--min-confidence", "--min-similarity"])
def test_predict_applies_threshold_options(cli, model_path, option):
    assert {
        row["status"] for row in parse_csv(cli.run("predict", model_path, NEW_TICKETS, option, 1))
    } == {"none"}


def test_match_keeps_every_row_and_column(cli):
    rows = parse_csv(
        cli.run(
            "match",
            EXAMPLES / "invoices.csv",
            EXAMPLES / "suppliers.csv",
            "--text",
            "payee",
            "--choice-text",
            "name",
            "--copy",
            "id",
            "--legal-suffixes",
        )
    )
    assert [row["match_id"] for row in rows] == [
        "S-001",
        "S-003",
        "S-004",
        "S-005",
        "S-006",
        "S-007",
        "",
        "",
        "S-001",
    ]
    assert rows[0] == {
        "invoice": "00412",
        "payee": "NORTHWYND TIMBER LTD.",
        "amount": "1280.00",
        "match": "Northwynd Timber Limited",
        "score": "1.0",
        "match_id": "S-001",
    }
    assert (rows[6]["match"], rows[6]["score"]) == ("", "")


def test_match_names_the_option_for_the_choices_column(cli):
    assert "--choice-text" in cli.get_error(
        "match", EXAMPLES / "invoices.csv", EXAMPLES / "suppliers.csv", "--text", "payee"
    )


@pytest.mark.parametrize(
    ("options", "group"), [((), 0), (("--keep-accents", "--threshold", "0.9"), 3)]
)
def test_dedupe_keeps_rows_without_a_name(cli, write_file, options, group):
    path = write_file("names.jsonl", '{"text": "Café"}\n{}\n{"text": NaN}\n{"text": "CAFE"}\n')
    lines = cli.run("dedupe", path, *options).stdout.splitlines()
    assert [json.loads(line)["group"] for line in lines] == [0, 1, 2, group]


def test_language_identifies_each_row(cli, write_file):
    path = write_file(
        "rows.csv", "id,text\n01,Das Paket ist heute angekommen\n02,12345\n03,今天天气很好\n"
    )
    assert [(row["id"], row["language"]) for row in parse_csv(cli.run("language", path))] == [
        ("01", "de"),
        ("02", "und"),
        ("03", "zh"),
    ]
    assert [
        row["language"] for row in parse_csv(cli.run("language", path, "--languages", "de,en"))
    ] == [
        "de",
        "und",
        "und",
    ]
    assert "'xx'" in cli.get_error("language", path, "--languages", "xx")


def test_language_takes_a_saved_identifier(cli, write_file, tmp_path, model_path):
    fuzzytext.save(
        fuzzytext.LanguageIdentifier().fit(["aaa aba", "ooo olo"], ["A", "O"]), tmp_path / "custom"
    )
    path = write_file("rows.txt", "olo ooo\n")
    assert (
        parse_csv(cli.run("language", path, "--model", tmp_path / "custom"))[0]["language"] == "O"
    )
    assert "TextClassifier" in cli.get_error("language", path, "--model", model_path)
