import csv
import io
import json
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from support.embedders import WordEmbedder
from support.samples import make_topic_texts

import fuzzytext

TICKETS = Path(__file__).parents[3] / "examples" / "tickets.csv"
TEXTS, LABELS = make_topic_texts(200, 3, purity=0.6)


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def corpus_path(write_file):
    return write_file("corpus.txt", "\n".join(TEXTS) + "\n")


@pytest.mark.parametrize("options", [["-k", 3], []])
def test_cluster_finds_planted_topics(cli, corpus_path, options):
    result = cli.run("cluster", corpus_path, *options)
    rows = parse_csv(result.stdout)
    assert list(rows[0]) == ["text", "cluster", "cluster_name", "membership"]
    assert [row["text"] for row in rows] == TEXTS
    assert fuzzytext.cluster_precision(LABELS, [row["cluster"] for row in rows]) > 0.95
    assert "3 clusters of 200 documents" in result.stderr
    assert all(row["cluster_name"] in result.stderr for row in rows)


@pytest.mark.parametrize("k", [1, 3])
def test_saved_clusterer_reproduces_the_command_output(cli, write_file, tmp_path, k):
    path = write_file(
        "in.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in [*TEXTS, None])
    )
    cluster_output = cli.run("cluster", path, "-k", k, "--save", tmp_path / "m").stdout
    assert cli.run("predict", tmp_path / "m", path).stdout == cluster_output
    rows = list(map(json.loads, cluster_output.splitlines()))
    assert rows[-1] == {"text": None, "cluster": -1, "cluster_name": None, "membership": 0}
    assert rows[0]["cluster_name"] in cli.run("info", tmp_path / "m").stdout
    assert "not a text classifier" in cli.get_error("evaluate", tmp_path / "m", TICKETS)
    assert "contains a TextClusterer" in cli.get_error(
        "predict", tmp_path / "m", path, "--min-confidence", 0.5
    )


def test_cluster_passes_embedder_name_and_saves_it(cli, corpus_path, tmp_path, monkeypatch):
    source = WordEmbedder()
    monkeypatch.setattr("fuzzytext.cli.embedder_options.check_embeddings_extra", lambda: None)
    monkeypatch.setattr(
        "fuzzytext.features.embedding.load_sentence_transformer",
        {"owner/model": source.encode}.__getitem__,
    )
    options = ["-k", 3, "--embedder", "owner/model", "--save", tmp_path / "m"]
    output = cli.run("cluster", corpus_path, *options).stdout
    assert set(TEXTS) <= set(source.embedded_texts)
    assert cli.run("predict", tmp_path / "m", corpus_path).stdout == output


def test_embedder_without_its_extra_is_an_error(cli, corpus_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert "'embeddings' extra" in cli.get_error("cluster", corpus_path, "--embedder", "a/b")


def test_rare_languages_get_no_separate_cluster(cli, write_file, tmp_path):
    rare_texts = [
        "Mon colis est en retard depuis une semaine",
        "Посылка не пришла вовремя",
        "12345",
    ]
    extra = "".join(f"9{i},{text},delivery\n" for i, text in enumerate(rare_texts, 1))
    path = write_file("in.csv", TICKETS.read_bytes() + extra.encode())
    rows = parse_csv(
        cli.run("cluster", path, "-k", 2, "--by-language", "--save", tmp_path / "m").stdout
    )
    groups = fuzzytext.load(tmp_path / "m").groups_
    assert groups == ["de", "de", "en", "en", "es", "es", "zh", "zh"]
    clustered_rows = [row for row in rows[:90] if row["cluster"] != "-1"]
    is_correct = [
        groups[int(r["cluster"])] == fuzzytext.detect_language(r["text"]) for r in clustered_rows
    ]
    assert sum(is_correct) > 80


@pytest.mark.parametrize("text", ["11 22\n11 33\n44 55\n", "where is my parcel today\n12\n"])
def test_by_language_with_one_language_or_none(cli, write_file, text):
    result = cli.run("cluster", write_file("in.txt", text), "--by-language")
    assert len(parse_csv(result.stdout)) == text.count("\n")


@pytest.mark.parametrize("method", ["centroids", "lsi", "poisson"])
def test_printed_concepts_equal_the_output_file(cli, corpus_path, tmp_path, method):
    options = ["--method", method, "-k", 3, "-n", 4]
    cli.run("concepts", corpus_path, *options, "-o", tmp_path / "out.csv")
    terms = defaultdict(list)
    for row in parse_csv((tmp_path / "out.csv").read_text("utf-8-sig")):
        terms[row["concept"]].append(row["term"])
    assert [len(concept_terms) for concept_terms in terms.values()] == [4, 4, 4]
    lines = cli.run("concepts", corpus_path, *options).stdout.splitlines()[1:]
    assert [line.split(None, 1) for line in lines] == [[c, ", ".join(t)] for c, t in terms.items()]
    if method != "lsi":
        labels_by_concept = [
            [y for x, y in zip(TEXTS, LABELS, strict=True) if t[0] in x] for t in terms.values()
        ]
        assert len({max(labels, key=labels.count) for labels in labels_by_concept}) == 3


@pytest.mark.parametrize("command", ["cluster", "concepts"])
def test_k_above_the_row_count_is_an_error(cli, write_file, command):
    assert "-k is 5, but the input has 2 rows" in cli.get_error(
        command, write_file("a.txt", "aa\nbb\n"), "-k", 5
    )


def test_save_path_cannot_conflict_with_other_paths(cli, corpus_path, tmp_path):
    assert "--save would overwrite" in cli.get_error("cluster", corpus_path, "--save", corpus_path)
    assert "both name" in cli.get_error(
        "cluster", corpus_path, "--save", tmp_path / "a.csv", "-o", tmp_path / "a.csv"
    )
    assert "create the directory" in cli.get_error(
        "cluster", corpus_path, "--save", tmp_path / "absent" / "m"
    )
    cli.run("cluster", corpus_path, "-k", 2, "-o", tmp_path / "a.csv")
    cli.run("cluster", corpus_path, "-k", 2, "-o", tmp_path / "a.csv", "--save", tmp_path / "m")


@pytest.mark.parametrize("method", ["centroids", "lsi", "poisson"])
def test_concepts_of_duplicate_texts(cli, write_file, method):
    assert (
        "tea"
        in cli.run("concepts", write_file("a.txt", "green tea\n" * 60), "--method", method).stdout
    )


def test_concepts_exclude_non_english_stop_words(cli, write_file):
    corpus_path = write_file("a.txt", "das ist nicht mein Paket\ndas ist nicht mein Passwort\n")
    assert "nicht" not in cli.run("concepts", corpus_path).stdout
    assert "nicht" in cli.run("concepts", corpus_path, "--keep-stop-words").stdout
