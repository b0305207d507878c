"""The name, top terms and exemplars of each cluster."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from fuzzytext._arrays.labels import group_rows_by_class
from fuzzytext._arrays.matrices import CsrMatrix, as_csr_matrix
from fuzzytext._arrays.texts import Texts
from fuzzytext._arrays.types import Float32Array
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.cluster.centers import sum_cluster_rows
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_clusterer.cluster_names import describe_cluster, name_cluster
from fuzzytext.text_clusterer.encoding import ClusterTextEncoder
from fuzzytext.text_clusterer.group_model import ClusterGroupModel
from fuzzytext.text_clusterer.hierarchy import ClusterTree
from fuzzytext.text_clusterer.sampling import TextSample, sample_distinct_texts
from fuzzytext.text_clusterer.settings import CLUSTERING, NAMING
from fuzzytext.text_clusterer.term_scores import find_discriminative_terms


class ClusterSummary(NamedTuple):
    name: str
    top_terms: list[str]
    exemplars: NDArray[np.int64]  # indices of the group's texts


def summarize_clusters(
    sample: TextSample,
    encoder: ClusterTextEncoder,
    rows: CsrMatrix,
    labels: NDArray[np.int32],
    cosines: Float32Array,
    tree: ClusterTree,
    context: ExecutionContext,
) -> list[ClusterSummary]:
    """Describe the clusters of `sample`. `cosines` holds each row's cosine with its centre."""
    members = [
        indices[np.argsort(-cosines[indices], kind="stable")]
        for indices in group_rows_by_class(labels)
    ]
    # Naming reads texts from the most to the least typical, so that a phrase is one that the whole
    # cluster uses.
    naming_texts = [
        [sample.texts[i] for i in indices[:: 1 + len(indices) // NAMING.naming_text_count]]
        for indices in members
    ]
    if encoder.word_vectorizer is None:
        descriptions = [(name_cluster([], texts), list[str]()) for texts in naming_texts]
    else:
        vectorizer, rows = _extract_word_rows(sample.texts, encoder.word_vectorizer, rows, context)
        fine_labels = tree.cut(_count_fine_clusters(len(members), len(labels)))
        terms = find_discriminative_terms(rows, labels, fine_labels)
        descriptions = [
            describe_cluster(vectorizer.get_term_names(candidates.columns), candidates, texts)
            for candidates, texts in zip(terms, naming_texts, strict=True)
        ]
    return [
        ClusterSummary(name, top_terms, sample.indices[indices[: NAMING.exemplar_count]])
        for (name, top_terms), indices in zip(descriptions, members, strict=True)
    ]


def name_tree_cut(
    texts: Texts,
    model: ClusterGroupModel,
    tree: ClusterTree,
    n_clusters: int,
    context: ExecutionContext,
) -> list[str]:
    """Return the names of the clusters of `tree.cut(n_clusters)`, for the training `texts`."""
    all_labels, rng = tree.cut(n_clusters), np.random.default_rng(0)
    members = group_rows_by_class(all_labels + 1)[1:]
    # Each cluster is sampled in proportion to its size, and at least enough to name it.
    fraction = CLUSTERING.sample_size / len(texts)
    samples = [
        indices[
            sample_distinct_texts(
                texts.take(indices), NAMING.naming_text_count + int(fraction * len(indices)), rng
            )[0]
        ]
        for indices in members
    ]
    indices = np.sort(np.concatenate(samples))
    cleaned, labels = model.boilerplate.remove_from(texts.take(indices)), all_labels[indices]
    rows = model.encoder.encode_terms(cleaned, context).rows
    sums, matrix = sum_cluster_rows(rows, labels), rows.to_csr()
    products = np.zeros(len(labels), np.float32)
    for label, rows_of_label in enumerate(group_rows_by_class(labels)):
        products[rows_of_label] = matrix[rows_of_label] @ sums[[label]].toarray()[0]
    sample, subtree = (
        TextSample(indices, cleaned, np.ones_like(indices)),
        tree._replace(leaves=tree.leaves[indices]),
    )
    summaries = summarize_clusters(sample, model.encoder, rows, labels, products, subtree, context)
    return [summary.name for summary in summaries]


def _count_fine_clusters(n_clusters: int, row_count: int) -> int:
    """Return the size of the finer partition on which the topicality of terms is measured."""
    return min(
        max(NAMING.fine_clusters_per_cluster * n_clusters, NAMING.min_fine_cluster_count),
        max(n_clusters, row_count // NAMING.rows_per_fine_cluster),
        NAMING.max_fine_cluster_count,
    )


def _extract_word_rows(
    texts: Texts, vectorizer: Vectorizer, rows: CsrMatrix, context: ExecutionContext
) -> tuple[Vectorizer, CsrMatrix]:
    """Return a vectorizer that can name its columns, and `rows` in those columns."""
    if vectorizer.n_features is not None:
        unhashed = clone(vectorizer).set_params(
            n_features=None, min_df=1, max_df=1.0, weighting="bnn"
        )
        return unhashed, unhashed.fit_transform_rows(texts)
    if rows.n_columns > vectorizer.n_features_out_:
        rows = as_csr_matrix(rows.to_csr()[:, : vectorizer.n_features_out_], context)
    return vectorizer, rows
