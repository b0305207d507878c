"""`fuzzytext info`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import fuzzytext
from fuzzytext.cli.formatting import print_table
from fuzzytext.cli.models import has_class_name
from fuzzytext.cli.options import MODEL_PATH
from fuzzytext.cli.summaries import print_clusters, print_held_out_scores


@click.command("info")
@click.argument("model_path", metavar="[MODEL]", type=MODEL_PATH, required=False)
def run_info(model_path: Path | None) -> None:
    """Describe this installation, or a saved model.

    \b
    Examples:
      fuzzytext info
      fuzzytext info tickets.model
    """
    if model_path is None:
        rows = [(name.replace("_", " "), value) for name, value in fuzzytext.runtime_info().items()]
        print_table(rows, left_column_count=2)
        return
    model = fuzzytext.load(model_path)
    print_table(_describe_model(model), left_column_count=2)
    if hasattr(model, "held_out_scores_"):
        print_held_out_scores(model)
    if has_class_name(model, "TextClusterer"):
        print_clusters(model)


def _describe_model(model: Any) -> Iterator[tuple[str, object]]:
    """Yield the name and value of each property that this type of model has."""
    yield "model", type(model).__name__
    if hasattr(model, "get_params"):
        parameters = (f"{name}={value!r}" for name, value in model.get_params(deep=False).items())
        yield "parameters", " ".join(", ".join(parameters).split())
    if hasattr(model, "method_"):
        yield "method", model.method_
    if getattr(model, "multilabel_", False):
        yield "labels a row", "any number"
    if hasattr(model, "n_documents_"):
        yield "documents", f"{model.n_documents_:,}"
    if hasattr(model, "min_similarity_"):
        yield "min similarity", f"{model.min_similarity_:.3f}"
    if feature_count := getattr(getattr(model, "vectorizer_", model), "n_features_out_", None):
        yield "features", f"{feature_count:,}"
    if hasattr(model, "classes_"):
        yield "classes", ", ".join(map(str, model.classes_))
