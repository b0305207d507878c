"""The `TextClusterer` estimator."""

import warnings
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metadata_routing import UNUSED

from fuzzytext._arrays.labels import encode_labels, group_rows_by_class
from fuzzytext._arrays.parameters import check_integer, make_random_generator
from fuzzytext._arrays.points import multiply
from fuzzytext._arrays.texts import Texts, TextsLike, iter_text_batches, read_texts
from fuzzytext._arrays.types import Float32Array
from fuzzytext._base.calibration import concatenate_blocks
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext.cluster.base import check_cluster_count
from fuzzytext.features.embedding import EmbedderLike, EmbeddingEstimator
from fuzzytext.features.input_options import check_vectorizer, get_input_options
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_clusterer.group_model import make_fuzzy_centers
from fuzzytext.text_clusterer.hierarchy import ClusterTree
from fuzzytext.text_clusterer.memberships import (
    MembershipBlock,
    TopMemberships,
    assign_labels,
    expand_memberships,
    find_top_memberships,
)
from fuzzytext.text_clusterer.pipeline import GroupClustering, cluster_texts
from fuzzytext.text_clusterer.summaries import name_tree_cut


class _FittedGroup(NamedTuple):
    key: Any  # the value in `groups`, or None
    text_indices: NDArray[np.int64]
    clustering: GroupClustering


class TextClusterer(ClusterMixin, EmbeddingEstimator):
    """Cluster raw texts in any language, with a name for each cluster and soft memberships.

    Duplicates count once, and greetings and signatures that many texts share are ignored.

    Parameters
    ----------
    n_clusters : "auto" or int
        With `groups`, it applies to each group. "auto" tests counts from 2 to at most 1,000, and
        gives 1 if the texts cannot be split.
    vectorizer : Vectorizer, optional
        By default, "ltc" weights of the words that occur in at least two texts, with extra weight
        on each text's first 120 characters. Short texts also get character n-grams.
    embedder : callable, object with `encode`, str or path, optional
        Maps a list of texts to an array of embeddings, which are used together with the words. A
        name or directory is loaded by sentence-transformers.
    missing : {"error", "empty"}
    random_state : int
    n_jobs : int
        Threads; -1 is every usable core.
    progress : bool

    Attributes
    ----------
    labels_ : ndarray of shape (n_texts,)
        Clusters are numbered by descending size. A text that is empty, or far from every cluster,
        gets -1.
    memberships_ : ndarray of shape (n_texts, n_clusters_)
        Each row sums to 1, and is uniform for a text labelled -1. It is built on first access.
    n_clusters_ : int
    k_scores_ : dict
        The score of each number of clusters that "auto" tested; it selects the highest. With
        `groups`, one such dict for each group.
    names_ : list of str
    top_terms_ : list of list of str
    exemplars_ : list of list of int
        The indices of each cluster's most typical texts.
    groups_ : list or None
        Each cluster's group.
    """

    state_fields = (
        "labels_",
        "n_clusters_",
        "k_scores_",
        "names_",
        "top_terms_",
        "exemplars_",
        "groups_",
        "_group_models_",
        "_membership_blocks_",
        "_trees_",
    )
    _accepts_texts = True
    # scikit-learn treats every parameter except `X` and `y` as metadata.
    __metadata_request__fit = __metadata_request__predict = __metadata_request__predict_proba = (
        frozendict(texts=UNUSED)
    )

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        vectorizer: Vectorizer | None = None,
        embedder: EmbedderLike | None = None,
        missing: str = "error",
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.vectorizer = vectorizer
        self.embedder = embedder
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, texts: TextsLike, y: object = None, *, groups: ArrayLike | None = None) -> Self:
        """Cluster `texts`. Texts in different `groups`, such as languages, never share a cluster.

        `y` is ignored.
        """
        self._reset_state()
        check_vectorizer(self.vectorizer)
        documents = read_texts(texts, *get_input_options(self.vectorizer, self.missing))
        text_count, rng = len(documents), make_random_generator(self.random_state)
        n_clusters = (
            None if self.n_clusters == "auto" else check_cluster_count(self.n_clusters, text_count)
        )
        indices_by_group = _split_by_group(groups, text_count)
        embedder, fitted_groups = self._fit_embedder(documents), []
        with open_context(self.n_jobs, self.progress, "Clustering") as context:
            for key, indices in indices_by_group:
                clustering = cluster_texts(
                    documents.take(indices), n_clusters, self.vectorizer, embedder, rng, context
                )
                if clustering is not None:
                    fitted_groups.append(_FittedGroup(key, indices, clustering))
        if not fitted_groups:
            raise ValueError(
                "no text has a word in it, so there is nothing to cluster; check the column"
            )
        self._store_clusters(fitted_groups, is_grouped=groups is not None)
        self._membership_blocks_ = [
            MembershipBlock(group.text_indices, first_cluster, group.clustering.memberships)
            for group, first_cluster in zip(fitted_groups, self._get_first_clusters(), strict=True)
        ]
        self.labels_ = assign_labels(self._membership_blocks_, text_count)
        if n_clusters and groups is None and self.n_clusters_ < n_clusters:
            warnings.warn(
                f"found {self.n_clusters_} clusters, not {n_clusters}; "
                "many texts are duplicates or empty, so lower n_clusters",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def fit_predict(
        self, texts: TextsLike, y: object = None, *, groups: ArrayLike | None = None
    ) -> NDArray[np.int32]:
        """Cluster `texts`, and return `labels_`. `y` is ignored."""
        return self.fit(texts, groups=groups).labels_

    def predict(self, texts: TextsLike, *, groups: ArrayLike | None = None) -> NDArray[np.int32]:
        """Return each text's cluster, or -1 if it is far from every cluster.

        If the model was fitted with groups and `groups` is None, each text uses its nearest group.
        """
        return concatenate_blocks(
            [assign_labels(*batch) for batch in self._score_batches(texts, groups)]
        )

    def predict_proba(self, texts: TextsLike, *, groups: ArrayLike | None = None) -> Float32Array:
        """Return each text's membership in each cluster."""
        batches = self._score_batches(texts, groups)
        return concatenate_blocks(
            [expand_memberships(*batch, self.n_clusters_) for batch in batches]
        )

    def cut(self, n_clusters: int) -> NDArray[np.int32]:
        """Return labels of the training texts in coarser or finer clusters, without refitting.

        Coarser clusters are unions of the fitted ones, and finer clusters are parts of them. With
        `groups`, each group gets up to `n_clusters` clusters.
        """
        trees = self._get_trees(n_clusters)
        labels, first_cluster = np.full_like(self.labels_, -1), 0
        for block, tree in zip(self._membership_blocks_, trees, strict=True):
            group_labels = tree.cut(n_clusters)
            labels[block.text_indices] = np.where(
                group_labels < 0, -1, group_labels + first_cluster
            )
            first_cluster += int(group_labels.max()) + 1
        return labels

    def name_clusters(self, texts: TextsLike, n_clusters: int) -> list[str]:
        """Return the names of the clusters of `cut(n_clusters)`, given the training `texts`."""
        trees, context = self._get_trees(n_clusters), make_context(self.n_jobs)
        documents = read_texts(texts, *get_input_options(self.vectorizer, self.missing))
        if len(documents) != len(self.labels_):
            raise ValueError(
                f"got {len(documents)} texts, but the model clustered {len(self.labels_)}; "
                "pass the texts that it was fitted on"
            )
        groups = zip(self._membership_blocks_, self._group_models_, trees, strict=True)
        return [
            name
            for block, model, tree in groups
            for name in name_tree_cut(
                documents.take(block.text_indices), model, tree, n_clusters, context
            )
        ]

    @property
    def memberships_(self) -> Float32Array:
        self._check_fitted("labels_")
        return self._get_cached(
            "memberships",
            lambda: expand_memberships(
                self._membership_blocks_, len(self.labels_), self.n_clusters_
            ),
        )

    # The internal interface for other fuzzytext packages. It has a comment instead of a docstring,
    # because docs/api.md lists every method that has a docstring.

    def find_top_memberships(self, texts: TextsLike | None = None) -> TopMemberships:
        # Returns the two best clusters of `texts`, by default the training texts.
        if texts is None:
            return find_top_memberships(self._membership_blocks_, len(self.labels_))
        batches = [find_top_memberships(*batch) for batch in self._score_batches(texts, None)]
        return TopMemberships(*map(np.concatenate, zip(*batches, strict=True)))

    def _store_clusters(self, groups: list[_FittedGroup], *, is_grouped: bool) -> None:
        clusters = [(group, summary) for group in groups for summary in group.clustering.summaries]
        self._group_models_ = [group.clustering.model for group in groups]
        self._trees_ = [group.clustering.tree for group in groups]
        self.n_clusters_ = len(clusters)
        self.names_ = [summary.name for _, summary in clusters]
        self.top_terms_ = [summary.top_terms for _, summary in clusters]
        self.exemplars_ = [
            group.text_indices[summary.exemplars].tolist() for group, summary in clusters
        ]
        self.groups_ = [group.key for group, _ in clusters] if is_grouped else None
        scores_by_group = {group.key: group.clustering.count_scores for group in groups}
        self.k_scores_: dict[Any, Any] = scores_by_group if is_grouped else scores_by_group[None]

    def _get_trees(self, n_clusters: int) -> list[ClusterTree]:
        """Return each group's tree, after checking that one has at least `n_clusters` leaves."""
        self._check_fitted("labels_")
        max_count = max(len(np.unique(tree.leaves[tree.leaves >= 0])) for tree in self._trees_)
        if check_integer("n_clusters", n_clusters, 1) > max_count:
            raise ValueError(
                f"n_clusters={n_clusters} is more than the {max_count} finest clusters of this "
                f"model; lower it, or fit TextClusterer({n_clusters})"
            )
        return self._trees_

    def _get_first_clusters(self) -> list[int]:
        """Return the label of each group's first cluster."""
        counts = [len(model.centers) for model in self._group_models_]
        return list(accumulate(counts[:-1], initial=0))

    def _score_batches(
        self, texts: TextsLike, groups: ArrayLike | None
    ) -> Iterator[tuple[list[MembershipBlock], int]]:
        """Yield the memberships and the text count of each batch of `texts`."""
        self._check_fitted("labels_")
        context = make_context(self.n_jobs)
        options = get_input_options(self.vectorizer, self.missing)
        first_clusters = self._get_cached("first clusters", self._get_first_clusters)
        if groups is not None:
            texts = read_texts(texts, *options)
        for batch in iter_text_batches(texts, *options):
            blocks = [
                MembershipBlock(
                    indices,
                    first_clusters[group_index],
                    self._score_in_group(batch.take(indices), group_index, context),
                )
                for group_index, indices in self._split_batch(batch, groups, context)
            ]
            yield blocks, len(batch)

    def _split_batch(
        self, texts: Texts, groups: ArrayLike | None, context: ExecutionContext
    ) -> list[tuple[int, NDArray[np.int64]]]:
        """Return the index of each fitted group that has some of `texts`, and their indices."""
        if groups is not None:
            if self.groups_ is None:
                raise ValueError("this TextClusterer was fitted without groups; pass groups=None")
            index_by_key = {
                self.groups_[cluster]: i for i, cluster in enumerate(self._get_first_clusters())
            }
            return [
                (index_by_key[key], indices)
                for key, indices in _split_by_group(groups, len(texts))
                if key in index_by_key
            ]
        if len(self._group_models_) == 1:
            return [(0, np.arange(len(texts)))]
        indices_by_group = group_rows_by_class(self._find_nearest_groups(texts, context))
        return [(i, indices) for i, indices in enumerate(indices_by_group) if len(indices)]

    def _score_in_group(
        self, texts: Texts, group_index: int, context: ExecutionContext
    ) -> Float32Array:
        """Return the memberships of `texts` in the clusters of one group."""
        model = self._group_models_[group_index]
        centers = self._get_cached(
            f"centers {group_index}", lambda: make_fuzzy_centers(model.centers)
        )
        encoded = model.encode_texts(texts, self.get_embedder(), context)
        return model.compute_memberships(encoded, centers, context)

    def _find_nearest_groups(self, texts: Texts, context: ExecutionContext) -> NDArray[np.int32]:
        """Return the index of the group that has each text's most similar centre."""
        models = self._group_models_
        panels = self._get_cached(
            "word_centers", lambda: [model.build_word_centers() for model in models]
        )
        nearest, max_cosines = np.zeros(len(texts), np.int32), np.full(len(texts), -np.inf)
        for group_index, (model, centers) in enumerate(zip(models, panels, strict=True)):
            if centers is None or model.encoder.word_vectorizer is None:
                continue
            # Words outside the group's vocabulary count towards the norm, and lower the cosines.
            rows = model.encoder.word_vectorizer.transform_rows(
                model.boilerplate.remove_from(texts), unseen=True, context=context.hide_progress()
            )
            cosines = multiply(rows, centers, context).values.max(axis=1)
            nearest[cosines > max_cosines] = group_index
            np.maximum(max_cosines, cosines, out=max_cosines)
        return nearest


def _split_by_group(
    groups: ArrayLike | None, text_count: int
) -> list[tuple[Any, NDArray[np.int64]]]:
    """Return each distinct value of `groups` with the indices of its texts."""
    if groups is None:
        return [(None, np.arange(text_count))]
    try:
        keys, codes = encode_labels(groups, text_count)
    except ValueError as error:
        raise ValueError(f"groups: {error}") from None
    return list(zip(keys.tolist(), group_rows_by_class(codes), strict=True))
