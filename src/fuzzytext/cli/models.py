"""Loading and saving of models, and the output columns of a clusterer."""

from pathlib import Path
from typing import Any

import fuzzytext

CLUSTER_COLUMNS = ["cluster", "cluster_name", "membership"]


def has_class_name(model: object, *class_names: str) -> bool:
    """Test the type of `model` by name, because `isinstance` would import each class."""
    return type(model).__name__ in class_names


def load_model(
    path: Path, n_jobs: int, *, embedder: str | None = None, allow_clusterer: bool = False
) -> Any:
    """Load a classifier of raw text or, if `allow_clusterer` is true, a `TextClusterer`."""
    model: Any = fuzzytext.load(path, embedder)
    if not (
        has_class_name(model, "TextClassifier", "ProfileClassifier")
        or (allow_clusterer and has_class_name(model, "TextClusterer"))
    ):
        raise ValueError(
            f"{path} contains a {type(model).__name__}, not a text classifier; "
            "create one with 'fuzzytext train'"
        )
    # A model saved with progress=True would draw a progress bar for every batch.
    overrides = {"n_jobs": n_jobs, "progress": False}
    return model.set_params(
        **{name: overrides[name] for name in overrides.keys() & model.get_params().keys()}
    )


def save_model(model: Any, path: Path) -> None:
    """Reset the `n_jobs` and `progress` of `model` to their defaults, and save it."""
    fuzzytext.save(model.set_params(n_jobs=-1, progress=False), path)


def build_cluster_columns(clusterer: Any, memberships: Any, labels: Any) -> list[Any]:
    """Return the values of `CLUSTER_COLUMNS`. The label -1 gets no name and the membership 0."""
    names = [*clusterer.names_, None]
    return [
        labels,
        [names[label] for label in labels.tolist()],
        memberships.max(axis=1) * (labels >= 0),
    ]
