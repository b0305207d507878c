"""Clustering of one group of texts. Without `groups`, the whole corpus is one group."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.texts import BATCH_TEXTS, Texts
from fuzzytext._arrays.types import Float32Array
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext._runtime.memory import check_memory
from fuzzytext.cluster.fuzzy import select_fuzzifier
from fuzzytext.features.embedding import Embedder
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_clusterer.cluster_count import score_cluster_counts
from fuzzytext.text_clusterer.encoding import (
    ClusterTextEncoder,
    EncodedTexts,
    fit_embedding_basis,
    fit_term_encoder,
)
from fuzzytext.text_clusterer.group_model import ClusterGroupModel, make_fuzzy_centers
from fuzzytext.text_clusterer.hierarchy import ClusterTree, LeafAssigner, build_tree
from fuzzytext.text_clusterer.memberships import find_best_clusters
from fuzzytext.text_clusterer.partition import compute_term_centers, partition_rows
from fuzzytext.text_clusterer.projection import TopicProjection
from fuzzytext.text_clusterer.sampling import TextSample, draw_sample
from fuzzytext.text_clusterer.settings import CLUSTERING
from fuzzytext.text_clusterer.summaries import ClusterSummary, summarize_clusters


class GroupClustering(NamedTuple):
    model: ClusterGroupModel
    memberships: Float32Array  # a zero row for a text that is in no cluster
    tree: ClusterTree
    count_scores: dict[int, float]  # empty unless the cluster count was selected automatically
    summaries: list[ClusterSummary]


def cluster_texts(
    texts: Texts,
    n_clusters: int | None,
    vectorizer: Vectorizer | None,
    embedder: Embedder | None,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> GroupClustering | None:
    """Return at most `n_clusters` clusters, largest first, or None if no text has a feature.

    If `n_clusters` is None, the count is selected automatically.
    """
    sample, boilerplate = draw_sample(texts, n_clusters or 1, rng, context)
    min_copies = max(
        CLUSTERING.min_frequent_count, CLUSTERING.frequent_fraction * sample.copy_counts.sum()
    )
    is_frequent = (sample.copy_counts >= min_copies) & (n_clusters is None)
    encoder, encoded = _fit_encoder(
        sample.texts, is_frequent, vectorizer, embedder, n_clusters or 1, rng, context
    )
    if not (is_nonzero := encoded.points.squared_norms > 0).any():
        return None
    if not is_nonzero.all():
        sample, encoded = sample.take(is_nonzero), encoded.take(is_nonzero)

    projection, count, count_scores = _project_rows(encoder, encoded, n_clusters, rng, context)
    hop_count = 1 + (encoded.rows.n_rows >= CLUSTERING.min_cluster_size_for_two_hops * count)
    projected = projection.compute_points(count, hop_count, context)
    labels = partition_rows(
        encoded,
        projected,
        count,
        is_frequent[is_nonzero],
        rng,
        context,
        is_count_fixed=n_clusters is not None,
    )

    # Centres in term space assign training texts and new texts by the same rule.
    centers, labels, cosines, min_similarity = compute_term_centers(
        encoded, labels, sample.copy_counts, context
    )
    m = select_fuzzifier(encoded.points, make_fuzzy_centers(centers), context, CLUSTERING.crispness)
    model = ClusterGroupModel(boilerplate, encoder, centers, m, min_similarity)

    is_member, quiet_context = labels >= 0, context.hide_progress()
    labels, member_rows = labels[is_member], encoded.rows.take(is_member)
    member_points = projected.take(np.flatnonzero(is_member), context)
    tree = build_tree(member_points, labels, rng, quiet_context)
    summaries = summarize_clusters(
        sample.take(is_member), encoder, member_rows, labels, cosines[is_member], tree, context
    )
    batches = _encode_batches(texts, model, embedder, sample, encoded, context)
    memberships, leaves = _assign_texts(
        batches, len(texts), model, LeafAssigner(member_rows, labels, tree), context
    )
    return GroupClustering(
        model, memberships, tree._replace(leaves=leaves), count_scores, summaries
    )


def _fit_encoder(
    texts: Texts,
    is_frequent: NDArray[np.bool_],
    vectorizer: Vectorizer | None,
    embedder: Embedder | None,
    n_clusters: int,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> tuple[ClusterTextEncoder, EncodedTexts]:
    # A frequent text counts twice, so that its words stay in the vocabulary.
    vocabulary_texts = texts.take(np.arange(len(texts)).repeat(1 + is_frequent))
    encoder, encoded = fit_term_encoder(texts, vocabulary_texts, vectorizer, n_clusters, context)
    if embedder is None or not len(texts):
        return encoder, encoded
    embeddings = embedder.embed_texts(texts, context)
    if not embeddings.any():
        return encoder, encoded
    encoder = encoder._replace(embedding_basis=fit_embedding_basis(embeddings, rng, context))
    return encoder, encoder.append_embeddings(encoded, embeddings, context)


def _project_rows(
    encoder: ClusterTextEncoder,
    encoded: EncodedTexts,
    n_clusters: int | None,
    rng: np.random.Generator,
    context: ExecutionContext,
) -> tuple[TopicProjection, int, dict[int, float]]:
    """Return the projection, the number of clusters, and the scores that it was selected by."""
    rows, basis = encoded.rows, encoder.embedding_basis
    embedding_width = 0 if basis is None else basis.components.shape[1]
    count = min(n_clusters or 1, rows.n_rows)
    projection = TopicProjection.from_rows(rows, embedding_width, count, rng, context)
    if n_clusters is not None:
        return projection, count, {}
    word_columns = encoder.word_vectorizer.n_features_out_ if encoder.word_vectorizer else 0
    mean_word_count = int(np.count_nonzero(rows.columns < word_columns)) / rows.n_rows
    scores = score_cluster_counts(projection, mean_word_count, rng, context)
    count = max(scores, key=scores.__getitem__, default=1)
    if count > CLUSTERING.factor_count:
        projection = TopicProjection.from_rows(rows, embedding_width, count, rng, context)
    return projection, count, scores


def _encode_batches(
    texts: Texts,
    model: ClusterGroupModel,
    embedder: Embedder | None,
    sample: TextSample,
    encoded: EncodedTexts,
    context: ExecutionContext,
) -> Iterator[tuple[NDArray[np.int64], EncodedTexts]]:
    """Yield the indices and rows of all `texts`, reusing those of `sample`."""
    yield sample.indices, encoded
    remaining = np.delete(np.arange(len(texts)), sample.indices)
    for start in range(0, len(remaining), BATCH_TEXTS):
        indices = remaining[start : start + BATCH_TEXTS]
        yield indices, model.encode_texts(texts.take(indices), embedder, context)


def _assign_texts(
    batches: Iterator[tuple[NDArray[np.int64], EncodedTexts]],
    text_count: int,
    model: ClusterGroupModel,
    leaf_assigner: LeafAssigner,
    context: ExecutionContext,
) -> tuple[Float32Array, NDArray[np.int32]]:
    """Return each text's memberships and its leaf in the tree."""
    centers = make_fuzzy_centers(model.centers)
    check_memory(
        4 * text_count * centers.n_clusters,
        f"the memberships of {text_count:,} texts in {centers.n_clusters:,} clusters",
        "lower n_clusters, or fit on fewer texts and call predict on the others",
    )
    memberships = np.empty((text_count, centers.n_clusters), np.float32)
    leaves = np.empty(text_count, np.int32)
    for indices, encoded in batches:
        memberships[indices] = values = model.compute_memberships(encoded, centers, context)
        leaves[indices] = leaf_assigner.assign_leaves(encoded.rows, find_best_clusters(values))
    return memberships, leaves
