"""Printed summaries of classifier scores and of clusters."""

from collections import Counter
from typing import Any

import click

from fuzzytext.cli.formatting import format_count, print_table
lazy from fuzzytext.evaluation.scores import Scores


def print_scores(scores: Scores) -> None:
    """Print the overall metrics, the per-class metrics and the confusion table."""
    suffix = f" on {format_count(scores.n_rows, 'document')}"
    for name, value in (scores.main_scores | scores.coverage).items():
        click.echo(f"{name}: {value:.3f}{suffix}")
        suffix = ""
    class_metrics = scores.by_class
    rows = [*class_metrics.items(), ("(macro average)", scores.macro)]
    if scores.multilabel:
        rows.append(("(micro average)", scores.micro))
    click.echo()
    print_table(
        [("class", "precision", "recall", "F1", "support")]
        + [
            (name, *(f"{value:.3f}" for value in metrics[:3]), metrics.support)
            for name, metrics in rows
        ]
    )
    if not scores.multilabel:
        _print_confusion_table(scores, list(class_metrics))


def _print_confusion_table(scores: Scores, classes: list[str]) -> None:
    click.echo("\nConfusion table (rows: true class; columns: predicted class, by number)")
    rows: list[list[object]] = [["", "", *range(1, len(classes) + 1)]]
    for number, true_class in enumerate(classes, 1):
        counts = (scores.confusions[true_class, predicted] for predicted in classes)
        rows.append([number, true_class, *(count or "." for count in counts)])
    print_table(rows, left_column_count=2)


def print_held_out_scores(classifier: Any) -> None:
    if not classifier.held_out_scores_:
        click.echo("No held-out scores: there are too few examples to hold any out.")
        return
    metric_name = "Micro-F1" if getattr(classifier, "multilabel_", False) else "Accuracy"
    click.echo(f"{metric_name} on {format_count(classifier.n_held_out_, 'held-out document')}:")
    print_table(
        (f"  {method}", f"{score:.3f}", "chosen" if method == classifier.method_ else "")
        for method, score in classifier.held_out_scores_.items()
    )


def print_clusters(clusterer: Any, *, group_heading: str = "group", err: bool = False) -> None:
    """Print the name and size of each cluster, to standard error if `err` is true."""
    sizes, document_count = Counter(clusterer.labels_.tolist()), len(clusterer.labels_)
    labels = range(clusterer.n_clusters_)
    click.echo(
        f"{format_count(len(labels), 'cluster')} of {format_count(document_count, 'document')}:",
        err=err,
    )
    columns = {
        "cluster": labels,
        **({group_heading: clusterer.groups_} if clusterer.groups_ else {}),
        "name": clusterer.names_,
        "documents": [f"{sizes[label]:,}" for label in labels],
        "share": [f"{sizes[label] / document_count:.0%}" for label in labels],
    }
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    print_table(rows, left_column_count=len(columns) - 2, err=err)
    if sizes[-1]:
        unclustered = format_count(sizes[-1], "document")
        click.echo(f"In no cluster (-1), being empty or off-topic: {unclustered}.", err=err)
