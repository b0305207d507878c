"""`fuzzytext predict`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from fuzzytext.cli.embedder_options import add_saved_embedder_option
from fuzzytext.cli.models import CLUSTER_COLUMNS, build_cluster_columns, has_class_name, load_model
from fuzzytext.cli.options import MODEL_PATH, add_jobs_option, add_source_options
from fuzzytext.cli.output_options import add_output_option
from fuzzytext.cli.tables import Source, add_columns
lazy from fuzzytext._arrays.texts import Texts


@click.command("predict")
@click.argument("model_path", metavar="MODEL", type=MODEL_PATH)
@add_source_options()
@add_output_option()
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    help="Set the status to none below this probability.",
)
@click.option(
    "--min-similarity",
    type=click.FloatRange(0, 1),
    help="Set the status to none below this similarity to the training texts.",
)
@add_saved_embedder_option
@add_jobs_option
def run_predict(
    model_path: Path,
    source: Source,
    output: Path | None,
    embedder: str | None,
    n_jobs: int,
    **thresholds: float | None,
) -> None:
    """Add a prediction, confidence and status to each row.

    The status is clear, between (two classes are close) or none (no class fits, and the
    prediction is empty). A model from 'cluster --save' adds that command's columns instead.

    \b
    Examples:
      fuzzytext predict tickets.model new-tickets.csv
      fuzzytext predict mail.model inbox.xlsx --text subject --text body -o sorted.xlsx
      echo "I was charged twice" | fuzzytext predict tickets.model - --format txt
    """
    model = load_model(model_path, n_jobs, embedder=embedder, allow_clusterer=True)
    overrides = {name: value for name, value in thresholds.items() if value is not None}
    if not has_class_name(model, "TextClusterer"):
        model.set_params(**overrides)
        add_columns(source, output, ["prediction", "confidence", "status"], model.decide)
    elif overrides:
        raise ValueError(
            f"{model_path} contains a TextClusterer; omit --min-confidence and --min-similarity"
        )
    else:
        source = replace(source, null_is_blank=True)
        add_columns(source, output, CLUSTER_COLUMNS, partial(_assign_clusters, model))


def _assign_clusters(clusterer: Any, texts: Texts) -> list[Any]:
    top = clusterer.find_top_memberships(texts)
    return build_cluster_columns(clusterer, top.values, top.labels[:, 0].copy())
