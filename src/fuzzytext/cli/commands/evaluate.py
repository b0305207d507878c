"""`fuzzytext evaluate`."""

from pathlib import Path

import click

from fuzzytext.cli.embedder_options import add_saved_embedder_option
from fuzzytext.cli.formatting import format_names, print_warning
from fuzzytext.cli.models import load_model
from fuzzytext.cli.options import MODEL_PATH, add_jobs_option, add_source_options
from fuzzytext.cli.output_options import add_report_option
from fuzzytext.cli.summaries import print_scores
from fuzzytext.cli.tables import Source, open_table
lazy from fuzzytext.evaluation.scores import Scores
lazy from fuzzytext.report.classifiers import make_scores_report


@click.command("evaluate")
@click.argument("model_path", metavar="MODEL", type=MODEL_PATH)
@add_source_options(labels=True)
@add_report_option
@add_saved_embedder_option
@add_jobs_option
def run_evaluate(
    model_path: Path, source: Source, report: Path | None, embedder: str | None, n_jobs: int
) -> None:
    """Score a classifier on labelled texts.

    Prints the accuracy (micro and macro F1 for multilabel data), the fraction of rows that get a
    prediction and the accuracy on those, each class's precision, recall and F1, and the confusion
    table.

    \b
    Examples:
      fuzzytext evaluate tickets.model checked.csv --report checked.html
      fuzzytext evaluate news.model news.jsonl.gz --where split=test
    """
    classifier = load_model(model_path, n_jobs, embedder=embedder)
    scores = Scores(detailed=bool(report))
    with open_table(source) as batches:
        for batch in batches:
            if batch.texts:
                scores.add(classifier, batch.texts, batch.labels)

    if unknown_labels := sorted(scores.support.keys() - scores.model_classes):
        print_warning(
            f"the model has no class {format_names(unknown_labels)}, so those rows count as errors"
        )
    if report:
        description = f"{model_path.name} on {source.path.name}"
        make_scores_report(scores, description, n_jobs=n_jobs).save(report)
    print_scores(scores)
