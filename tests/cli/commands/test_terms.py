import csv
import json
from pathlib import Path

import pytest

import fuzzytext
from fuzzytext.cli.commands.terms import SUPERVISED_CRITERIA, UNSUPERVISED_CRITERIA

TICKETS = Path(__file__).parents[3] / "examples" / "tickets.csv"
NOTES = "the green tea\nthe green tea pot\nthe oak table\nthe oak tea chair\n"


def run_terms(cli, *arguments, input=None):
    return [line.split() for line in cli.run("terms", *arguments, input=input).stdout.splitlines()]


def test_without_labels(cli, write_file):
    table = run_terms(cli, write_file("notes.txt", NOTES), "-n", 3)
    assert table[0] == ["term", "term-contribution", "documents"]
    assert [row[0] for row in table[1:]] == ["green", "oak", "tea"]
    assert run_terms(cli, "-", "-n", 3, input=NOTES) == table


def test_stop_words_and_phrases(cli, write_file):
    arguments = write_file("notes.txt", NOTES), "--criterion", "document-frequency"
    assert run_terms(cli, *arguments)[1] == ["tea", "3", "3"]
    assert run_terms(cli, *arguments, "--keep-stop-words")[1] == ["the", "4", "4"]
    assert ["green", "tea", "2", "2"] in run_terms(cli, *arguments, "--ngrams", 2)


def test_labels_are_used_when_present(cli):
    table = run_terms(cli, TICKETS)
    assert table[0] == ["term", "class", "chi-square", "documents"]
    assert len(table) == 21
    assert ["invoice", "billing"] in [row[:2] for row in table]


@pytest.mark.parametrize("criterion", SUPERVISED_CRITERIA + UNSUPERVISED_CRITERIA)
def test_output_scores_equal_library_scores(cli, criterion, tmp_path):
    cli.run(
        "terms", TICKETS, "--criterion", criterion, "-n", 0, "-o", output := tmp_path / "t.jsonl"
    )
    rows = list(map(json.loads, output.read_text().splitlines()))
    tickets = list(csv.DictReader(TICKETS.read_text().splitlines()))
    weighting = "nnn" if criterion == "profile-rank" else "ltc"
    vectorizer = fuzzytext.Vectorizer(weighting=weighting, stop_words="english")
    X = vectorizer.fit_transform([ticket["text"] for ticket in tickets])
    selector = fuzzytext.SelectTerms(criterion.replace("-", "_"))
    scores = selector.fit(X, [ticket["label"] for ticket in tickets]).scores_
    assert [row["rank"] for row in rows] == list(range(1, X.shape[1] + 1))
    assert [row["score"] for row in rows] == pytest.approx(sorted(scores, reverse=True), rel=1e-5)
    assert {row["term"]: row["score"] for row in rows} == pytest.approx(
        dict(zip(vectorizer.get_feature_names_out(), scores, strict=True)), rel=1e-5
    )


def test_by_class_with_multilabel_rows(cli, write_file, tmp_path):
    path = write_file("t.csv", "text,label\ntea,=drink\ntea oak,=drink|wood\noak,wood\nsky,air\n")
    output = tmp_path / "terms.tsv"
    cli.run("terms", path, "--label-separator", "|", "--by-class", "-o", output)
    rows = list(csv.DictReader(output.read_text("utf-8-sig").splitlines(), delimiter="\t"))
    assert list(rows[0]) == ["class", "rank", "term", "score", "documents"]
    assert [(row["class"], row["term"], float(row["score"])) for row in rows] == [
        ("'=drink", "tea", 4),
        ("air", "sky", 4),
        ("wood", "oak", 4),
    ]


def test_single_class_uses_an_unsupervised_criterion(cli):
    assert run_terms(cli, TICKETS, "--where", "label=login")[0][1] == "term-contribution"


def test_errors(cli, write_file):
    notes = write_file("notes.txt", NOTES)
    assert "--label" in cli.get_error("terms", notes, "--by-class")
    assert "two different labels" in cli.get_error("terms", notes, "--criterion", "chi-square")
    assert "no column 'team'" in cli.get_error("terms", TICKETS, "--label", "team")
    assert "omit --criterion" in cli.get_error(
        "terms", TICKETS, "--by-class", "--criterion", "term-strength"
    )
    assert "output format" in cli.get_error("terms", notes, "-o", notes.with_suffix(".pdf"))
    assert "stop" in cli.get_error("terms", write_file("common.txt", "the\nand the\n"))


@pytest.mark.parametrize("blank", ["", None])
@pytest.mark.parametrize("separator_options", [[], ["--label-separator", "|"]])
def test_unlabelled_rows_are_skipped_only_by_supervised_criteria(
    cli, write_file, blank, separator_options
):
    def write_notes(*labels):
        rows = zip(NOTES.splitlines(), labels, strict=True)
        lines = (json.dumps({"text": text, "label": label}) + "\n" for text, label in rows)
        return write_file("notes.jsonl", "".join(lines))

    path = write_notes("drink", blank, "wood", blank)
    assert run_terms(cli, path, *separator_options, "--criterion", "document-frequency")[1][
        ::3
    ] == ["tea", "3"]
    result = cli.run("terms", path, *separator_options)
    assert "skipped 2 blank labels" in result.stderr
    assert "chair" not in result.stdout
    assert run_terms(cli, write_notes(*[blank] * 4), *separator_options) == run_terms(
        cli, write_file("notes.txt", NOTES)
    )
