import json
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import MultiLabelBinarizer
from support.embedders import WordEmbedder
from support.samples import make_topic_texts, make_zipf_texts

import fuzzytext
from fuzzytext._base.method_names import METHODS
from fuzzytext.evaluation.cross_validation import assign_folds

TICKETS = Path(__file__).parents[3] / "examples" / "tickets.csv"


def make_multilabel_samples(n, seed):
    """Return texts that each combine two topics' words, and their one or two labels."""
    texts, labels = make_topic_texts(2 * n, seed=seed, purity=0.4)
    return (
        [f"{a} {b}" for a, b in zip(texts[:n], texts[n:], strict=True)],
        [sorted({str(a), str(b)}) for a, b in zip(labels[:n], labels[n:], strict=True)],
    )


def parse_metrics(result):
    return {
        name: float(value)
        for name, value in re.findall(r"(?m)^([\w -]+): (\d\.\d+)", result.stdout)
    }


def parse_comparison(result):
    table = result.stdout.partition("Methods on")[2].partition("\n\n")[0]
    return {line.split()[0]: line.split()[1:] for line in table.splitlines()[2:]}


@pytest.fixture
def write_examples(write_file):
    def write_examples(texts, labels, name="rows.jsonl"):
        rows = zip(texts, labels, strict=True)
        return write_file(
            name, "".join(json.dumps({"text": t, "label": y}) + "\n" for t, y in rows)
        )

    return write_examples


def test_evaluate_agrees_with_the_model(cli, write_examples, tmp_path):
    cli.run("train", write_examples(*make_topic_texts(200)), "-o", tmp_path / "m")
    texts, labels = make_topic_texts(300, seed=1)
    texts[:30] = ["nothing known"] * 30
    model = fuzzytext.load(tmp_path / "m")
    predicted, confidence, status = model.decide(texts)
    is_predicted = status != "none"
    assert parse_metrics(
        cli.run("evaluate", tmp_path / "m", write_examples(texts, labels))
    ) == pytest.approx(
        {
            "Accuracy": model.score(texts, labels),
            "Share answered": is_predicted.mean(),
            "Accuracy among those": np.mean(predicted[is_predicted] == labels[is_predicted]),
            "Mean confidence": confidence[is_predicted].mean(),
        },
        abs=6e-4,
    )
    out_of_scope_result = cli.run(
        "evaluate", tmp_path / "m", write_examples(texts[:30], labels[:30])
    )
    assert parse_metrics(out_of_scope_result)["Share answered"] == 0


def test_cross_validation_matches_scikit_learn(cli, write_examples, tmp_path):
    texts, labels = make_topic_texts(150)
    folds = assign_folds(texts, list(labels), 3)
    for label in set(labels):
        assert np.ptp(np.bincount(folds[labels == label])) <= 1
    predicted = cross_val_predict(
        fuzzytext.TextClassifier(), texts, labels, cv=PredefinedSplit(folds)
    )
    result = cli.run("train", write_examples(texts, labels), "-o", tmp_path / "m", "--folds", 3)
    assert parse_metrics(result)["Accuracy"] == pytest.approx(
        np.mean(predicted == labels), abs=6e-4
    )
    assert fuzzytext.load(tmp_path / "m").n_documents_ == 150


def test_duplicates_do_not_leak_across_folds(cli, write_examples, tmp_path):
    texts = [text for text in make_zipf_texts(120) if text]
    labels = np.random.default_rng(0).choice(list("abcd"), len(texts)).tolist()
    path = write_examples(texts * 2 + [f" {text.upper()}" for text in texts], labels * 3)
    assert (
        parse_metrics(cli.run("train", path, "-o", tmp_path / "m", "--folds", 5))["Accuracy"] < 0.45
    )


@pytest.mark.parametrize(
    "labels",
    ["aaaabbbbc", "aaaaaaaab", "abcdefghi", [["a"]] * 8 + [["b"]], [[]] * 8 + [["a", "b"]]],
)
def test_folds_run_with_a_one_example_class(cli, write_examples, tmp_path, labels):
    result = cli.run(
        "train", write_examples(make_topic_texts(9)[0], labels), "-o", tmp_path / "m", "--folds", 3
    )
    assert "on 9 documents" in result.stdout
    assert "only one example" in result.stderr


def test_too_many_folds(cli, write_examples, tmp_path):
    path = write_examples(["aa", "AA", "bb"], "aab")
    assert "fewer folds" in cli.invoke("train", path, "-o", tmp_path / "m", "--folds", 3).stderr
    assert not (tmp_path / "m").exists()


def test_compare_saves_the_best_method_unless_one_is_requested(cli, tmp_path):
    options = ["train", TICKETS, "-o", tmp_path / "m", "--compare", "--folds", 2]
    rows = parse_comparison(cli.run(*options))
    assert list(rows) == list(METHODS)
    saved = fuzzytext.load(tmp_path / "m").method
    assert rows[saved][0] == max(row[0] for row in rows.values())
    assert [name for name, row in rows.items() if "saved" in row] == [saved]
    worst = min(rows, key=rows.get)
    result = cli.run(*options, "--method", worst)
    assert fuzzytext.load(tmp_path / "m").method == worst
    assert parse_metrics(result)["Accuracy"] == float(rows[worst][0])


def test_multilabel_train_evaluate_and_predict(cli, write_examples, tmp_path):
    path, saved = write_examples(*make_multilabel_samples(200, 0)), tmp_path / "m"
    assert "Micro-F1 on" in cli.run("train", path, "-o", saved).stdout
    cli.run("train", path, "-o", tmp_path / "lvq", "--method", "lvq")
    assert fuzzytext.load(tmp_path / "lvq").multilabel_
    result = cli.run("train", path, "-o", tmp_path / "best", "--compare", "--folds", 2)
    assert list(parse_comparison(result)) == list(METHODS)

    texts, labels = make_multilabel_samples(150, 1)
    texts[0] = "nothing known"
    path, model = write_examples(texts, labels), fuzzytext.load(saved)
    y_true, predicted = MultiLabelBinarizer().fit_transform(labels), model.predict(texts)
    scores = parse_metrics(cli.run("evaluate", saved, path))
    for average in ("micro", "macro"):
        expected = metrics.f1_score(y_true, predicted, average=average)
        assert scores[f"{average.title()}-F1"] == pytest.approx(expected, abs=6e-4)
    assert scores["Exact match"] == pytest.approx(
        metrics.accuracy_score(y_true, predicted), abs=6e-4
    )

    predicted_labels = model.decide(texts).label.tolist()
    lines = cli.run("predict", saved, path).stdout.splitlines()
    assert [json.loads(line)["prediction"] for line in lines] == predicted_labels
    cli.run("predict", saved, path, "-o", tmp_path / "out.csv")
    pair = next(row_labels for row_labels in predicted_labels if row_labels and len(row_labels) > 1)
    assert "|".join(pair) in (tmp_path / "out.csv").read_text("utf-8")


def test_single_label_model_is_scored_on_multilabel_rows(cli, write_examples, tmp_path):
    cli.run("train", write_examples(*make_topic_texts(200, purity=0.6)), "-o", tmp_path / "m")
    scores = parse_metrics(
        cli.run("evaluate", tmp_path / "m", write_examples(*make_multilabel_samples(100, 1)))
    )
    assert scores["Exact match"] < 0.4 < scores["Micro-F1"]


def test_composed_and_decomposed_labels_are_one_class(cli, write_examples, tmp_path):
    texts, labels = ["black coffee", "milk coffee", "green tea"], ["caf\xe9", "cafe\u0301", "tea"]
    path, saved = write_examples(texts, labels), tmp_path / "m"
    assert "with 2 labels" in cli.run("train", path, "-o", saved).stdout
    fuzzytext.save(fuzzytext.TextClassifier().fit(texts[1:], labels[1:]), saved)
    assert parse_metrics(cli.run("evaluate", saved, path))["Accuracy"] == 1


def test_train_prints_macro_f1_beside_accuracy(cli, write_examples, tmp_path):
    texts, _ = make_topic_texts(300)
    labels = ["rare"] * 6 + ["common"] * 294
    result = cli.run("train", write_examples(texts, labels), "-o", tmp_path / "m")
    model = fuzzytext.load(tmp_path / "m")
    assert model.held_out_scores_[model.method_] > 0.9
    assert parse_metrics(result)[f"Macro-F1 of {model.method_}"] == pytest.approx(0.5, abs=0.1)


def test_train_saves_the_embedder_and_embeds_once_for_all_folds(
    cli, write_examples, tmp_path, monkeypatch
):
    embedder = WordEmbedder(["invoice bill", "password login"])
    monkeypatch.setattr("fuzzytext.cli.embedder_options.check_embeddings_extra", lambda: None)
    monkeypatch.setattr(
        "fuzzytext.features.embedding.load_sentence_transformer", lambda _: embedder.encode
    )
    texts = [f"{word} {i}" for i in range(6) for word in ("invoice", "password")]
    path, report = tmp_path / "m", tmp_path / "report.html"
    examples = write_examples(texts, ["A", "B"] * 6)
    cli.run("train", examples, "-o", path, "--embedder", "words", "--report", report)
    assert embedder.embedded_texts.count("invoice 5") == 2  # for the folds and for the saved model
    assert "cross-validated" in report.read_text("utf-8")
    assert fuzzytext.load(path).embedder == "words"
    result = cli.run("evaluate", path, write_examples(["bill", "login"], ["A", "B"]))
    assert parse_metrics(result)["Accuracy"] == 1
