"""Migrations of the clusterers and the decompositions from formats 1 and 2."""

from typing import Any

import numpy as np

from fuzzytext._base.state import State
from fuzzytext.persistence.migrations.common import Migration, SavedRecord, make_record, make_scaler
lazy from fuzzytext.text_clusterer.hierarchy import merge_clusters


def _migrate_scaler(parameters: State, state: State, version: int) -> None:
    state["scaler"] = make_scaler(state.pop("frame"))


def _migrate_kmeans(parameters: State, state: State, version: int) -> None:
    _migrate_scaler(parameters, state, version)
    del state["n_features_out"]


def _migrate_concept_decomposition(parameters: State, state: State, version: int) -> None:
    state["gram_eigenpairs"] = make_record(
        "GramEigenpairs", "values vectors", state.pop("spectrum")
    )


def _make_group_model(encoder: tuple[Any, ...], centers: Any, m: float) -> SavedRecord:
    # Files that predate character n-grams have no third item. Their weight was a constant, 1.5.
    encoder_record = make_record(
        "ClusterTextEncoder",
        "word_vectorizer prefix_weight character_vectorizer character_weight embedding_basis",
        (*(*encoder, None)[:3], 1.5, None),
    )
    boilerplate = make_record("Boilerplate", "segments suffixes", (frozenset(), ()))
    return make_record(
        "ClusterGroupModel",
        "boilerplate encoder centers m min_similarity",
        (boilerplate, encoder_record, centers, m, 0.0),
    )


def _make_tree(labels: Any, centers: Any) -> SavedRecord:
    """Return a tree whose leaves are the fitted clusters, since the file has no finer ones."""
    sizes = np.maximum(np.bincount(labels, minlength=len(centers)), 1.0)
    merges = np.array(merge_clusters(centers * sizes[:, None], sizes), np.int32).reshape(-1, 2)
    return make_record("ClusterTree", "leaves merges", (labels, merges))


def _migrate_text_clusterer(parameters: State, state: State, version: int) -> None:
    models, memberships, labels = state.pop("models"), state.pop("memberships"), state["labels"]
    state["group_models"] = [_make_group_model(*model) for model in models]
    state["trees"], state["embedder_record"] = [], None
    state["membership_blocks"], first_cluster = [], 0
    for _, centers, _ in models:
        end = first_cluster + len(centers)
        indices = np.flatnonzero((labels >= first_cluster) & (labels < end))
        block = indices, first_cluster, memberships[indices, first_cluster:end]
        state["membership_blocks"].append(
            make_record("MembershipBlock", "text_indices first_cluster values", block)
        )
        state["trees"].append(_make_tree(labels[indices] - first_cluster, centers))
        first_cluster = end


MIGRATIONS: dict[str, Migration] = {
    "ConceptDecomposition": _migrate_concept_decomposition,
    "FuzzyCMeans": _migrate_scaler,
    "KMeans": _migrate_kmeans,
    "LSI": _migrate_scaler,
    "TextClusterer": _migrate_text_clusterer,
}
