"""The report on a classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from fuzzytext._arrays.labels import encode_label_sets, encode_labels, is_multilabel
from fuzzytext._arrays.texts import TextsLike, read_texts
from fuzzytext._base.estimator import Classifier
from fuzzytext.evaluation.scores import CONFIDENCE_BIN_COUNT, Scores
from fuzzytext.evaluation.top_terms import find_class_terms
from fuzzytext.report.escaping import format_hover
from fuzzytext.report.page import Report, Section, make_table
from fuzzytext.report.plotting import (
    BLUE,
    COLOUR_SCALE,
    GREY,
    MAX_PANELS,
    make_figure,
    make_ticks,
    plot_bars,
    plot_term_panels,
)
from fuzzytext.report.sampling import vectorize_texts

MAX_CLASSES, CALIBRATION_BINS = 40, 10


def classifier_report(
    model: Any, texts: TextsLike, labels: Any, *, n_jobs: int | None = -1
) -> Report:
    """Score a classifier on texts that it was not trained on.

    Parameters
    ----------
    model : TextClassifier or ProfileClassifier
    texts : collection of str
    labels : a label or a list of labels for each text, or a 0/1 matrix with the model's columns
    n_jobs : int
        The number of threads for building the report; -1 is every usable core.
    """
    if not (
        hasattr(model, "decide")
        and isinstance(model, Classifier)
        and get_tags(model).input_tags.string
    ):
        raise ValueError(
            f"model must classify raw text, as TextClassifier does; got a {type(model).__name__}"
        )
    check_is_fitted(model, "classes_")
    documents = read_texts(texts, model.get_params()["missing"])
    true_labels = _read_labels(labels, len(documents), model.classes_)
    scores = Scores(detailed=True)
    scores.add(model, documents, true_labels)
    return make_scores_report(scores, f"The predictions of a {type(model).__name__}", n_jobs=n_jobs)


def _read_labels(labels: Any, n_rows: int, model_classes: NDArray[Any]) -> list[Any]:
    """Return one label, or one list of labels, per row."""
    if not is_multilabel(labels):
        classes, codes = encode_labels(labels, n_rows)
        return list(classes[codes].tolist())
    classes, indicator = encode_label_sets(labels, n_rows)
    if len(getattr(labels, "shape", ())) == 2:
        if len(classes) != len(model_classes):
            raise ValueError(
                "a matrix of labels needs a column for each of the model's "
                f"{len(model_classes)} classes; got {len(classes)}"
            )
        classes = model_classes
    return [row.tolist() for row in np.split(classes[indicator.indices], indicator.indptr[1:-1])]


def make_scores_report(
    scores: Scores, subtitle: str, comparison: Sequence[list[str]] = (), *, n_jobs: int | None
) -> Report:
    """Build a report from `scores`. `comparison` is a table of methods, header row first."""
    classes = sorted(scores.by_class, key=lambda name: -scores.support[name])
    sections = [
        _make_confusion_section(scores, classes),
        _make_class_section(scores, classes),
        _make_calibration_section(scores),
        _make_coverage_section(scores),
        _make_term_section(scores, classes, n_jobs),
        _make_mistake_section(scores),
    ]
    if comparison:
        table = make_table(comparison[0], list(comparison[1:]))
        sections.insert(0, Section("methods", "Methods", "Each on the same folds.", table=table))
    facts = {"Documents": scores.n_rows, **scores.main_scores, **scores.coverage}
    return Report("Classifier", subtitle, facts, list(filter(None, sections)))


def _make_confusion_section(scores: Scores, classes: list[str]) -> Section:
    shown = sorted(classes[:MAX_CLASSES])
    indices: dict[str | None, int] = {name: index for index, name in enumerate(shown)}
    names = shown + ["(other classes)"] * (len(classes) > len(shown))
    if scores.multilabel:
        indices[None] = len(names)
        names.append("(no label)")
    counts = np.zeros((len(names), len(names)), np.int64)
    for (true, predicted), count in scores.confusions.items():
        counts[indices.get(true, len(shown)), indices.get(predicted, len(shown))] += count
    cells = counts.tolist()
    heatmap = go.Heatmap(
        z=(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).astype(np.float32),
        zmin=0,
        zmax=1,
        colorscale=COLOUR_SCALE,
        showscale=False,
        xgap=1,
        ygap=1,
        text=[[str(count or "") for count in row] for row in cells],
        texttemplate="%{text}",
        hoverinfo="text",
        hovertext=[
            [
                format_hover(f"true: {true}", f"predicted: {predicted}", f"{count:,}")
                if count
                else ""
                for predicted, count in zip(names, row, strict=True)
            ]
            for true, row in zip(names, cells, strict=True)
        ],
    )
    caption = "Shaded by the fraction of the row. Every document gets its most probable class here."
    if scores.multilabel:
        caption = (
            "Off the diagonal, each false negative of a document is paired with each of its "
            "false positives. Shaded by the fraction of the row."
        )
    chart = make_figure(
        [heatmap],
        max(380, 220 + 20 * len(names)),
        xaxis=make_ticks(names, max_length=24) | {"title": "predicted"},
        yaxis=make_ticks(names, max_length=24) | {"title": "true", "autorange": "reversed"},
    )
    return Section("confusion", "Confusion table", caption, chart)


def _make_class_section(scores: Scores, classes: list[str]) -> Section:
    class_scores, shown = scores.by_class, classes[:MAX_CLASSES]
    chart = plot_bars(shown, [class_scores[name].f1 for name in shown], "F1").update_xaxes(
        range=[0, 1]
    )
    table = make_table(
        ["class", "precision", "recall", "F1", "support"],
        [(name, *class_scores[name]) for name in classes],
    )
    return Section("classes", "Classes", "The largest classes come first.", chart, table)


def _make_calibration_section(scores: Scores) -> Section | None:
    is_per_label = scores.label_probabilities.bins.any()
    histogram = (scores.label_probabilities if is_per_label else scores.accepted).bins
    bins = histogram.reshape(CALIBRATION_BINS, -1, 3).sum(axis=1)
    count, correct_count, confidence = bins[bins[:, 0] > 0].T
    if not len(count):
        return None
    traces = [
        go.Scatter(
            x=[0, 1], y=[0, 1], mode="lines", line={"color": GREY, "dash": "dot"}, hoverinfo="skip"
        ),
        go.Scatter(
            x=(confidence / count).tolist(),
            y=(correct_count / count).tolist(),
            mode="lines+markers",
            marker={"color": BLUE, "size": (6 + 18 * np.sqrt(count / count.max())).tolist()},
            hoverinfo="text",
            hovertext=[
                f"{n_correct:,.0f} of {n:,.0f} correct"
                for n_correct, n in zip(correct_count, count, strict=True)
            ],
        ),
    ]
    subject = (
        "Each label's probability for each document"
        if is_per_label
        else "The predictions' confidence"
    )
    caption = (
        f"{subject}, against the observed accuracy. Below the dotted line, the model is "
        "overconfident. Larger dots represent more predictions."
    )
    axis_range = [-0.03, 1.05]
    chart = make_figure(
        traces,
        xaxis={"title": "confidence", "range": axis_range},
        yaxis={"title": "fraction correct", "range": axis_range},
    )
    return Section("calibration", "Calibration", caption, chart)


def _make_coverage_section(scores: Scores) -> Section:
    histogram = scores.accepted.bins + scores.rejected.bins
    used_bins = np.flatnonzero(histogram[:, 0])[::-1]
    count, correct_count, _ = histogram[used_bins].cumsum(axis=0).T
    coverages, accuracies = (count / scores.n_rows).tolist(), (correct_count / count).tolist()
    curve = go.Scatter(
        x=coverages,
        y=accuracies,
        mode="lines" if len(used_bins) > 30 else "lines+markers",
        line={"color": BLUE},
        hoverinfo="text",
        hovertext=[
            f"confidence from {threshold:.3f}: {coverage:.1%} answered, {accuracy:.1%} correct"
            for threshold, coverage, accuracy in zip(
                used_bins / CONFIDENCE_BIN_COUNT, coverages, accuracies, strict=True
            )
        ],
    )
    chart = make_figure(
        [curve],
        hovermode="x",
        xaxis={"title": "coverage", "range": [0, 1.01], "tickformat": ".0%"},
        yaxis={
            "title": "exact match" if scores.multilabel else "accuracy",
            "tickformat": ".1%",
            "range": [min(accuracies) - 0.01, max(accuracies) + 0.01],
        },
    )
    caption = (
        "The score if only the most confident predictions are accepted. Hover over the curve for "
        "the confidence threshold at each point."
    )
    return Section("coverage", "Accuracy against coverage", caption, chart)


def _make_term_section(scores: Scores, classes: list[str], n_jobs: int | None) -> Section | None:
    labels = [list(label_set) for _, _, label_set in scores.examples]
    vectorized = vectorize_texts([text for _, text, _ in scores.examples], "bnn", n_jobs)
    if not vectorized or len({label_set for _, _, label_set in scores.examples}) < 2:
        return None
    terms = find_class_terms(*vectorized, labels, 10, n_jobs)
    term_lists = [(name, terms[name]) for name in classes if terms.get(name)]
    if not term_lists:
        return None
    rows = [(name, [term for term, _ in class_terms]) for name, class_terms in term_lists]
    caption = (
        "The top terms of each true class in these documents, by chi-square. A term that should"
        " not matter, such as a signature, points to a flaw in the data."
    )
    table = make_table(["class", "terms"], rows) if len(term_lists) > MAX_PANELS else None
    return Section("terms", "Discriminative terms", caption, plot_term_panels(term_lists), table)


def _make_mistake_section(scores: Scores) -> Section:
    rows = [
        (
            list(mistake.true_labels),
            list(mistake.predicted_labels),
            mistake.confidence,
            mistake.text,
            mistake.terms,
        )
        for mistake in scores.mistakes
    ]
    table = make_table(["true", "given", "confidence", "text", "misled by"], rows)
    if not any(table["misled by"]):
        del table["misled by"]
    caption = "The most confident misclassifications. These often reveal labelling errors."
    return Section("mistakes", "Worst mistakes", caption, table=table)
