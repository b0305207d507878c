"""The report on a clustering."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from fuzzytext._arrays.texts import Texts, TextsLike, read_texts
from fuzzytext.evaluation.scores import MAX_EXCERPT_LENGTH
from fuzzytext.evaluation.top_terms import find_class_terms
from fuzzytext.report import cluster_figures
from fuzzytext.report.escaping import format_hover
from fuzzytext.report.page import MAX_TABLE_ROWS, Report, Section, make_table
from fuzzytext.report.plotting import get_colour, plot_bars
from fuzzytext.report.sampling import (
    compute_lsi_factors,
    compute_tsne_layout,
    sample_rows,
    vectorize_texts,
)
from fuzzytext.text_clusterer.cluster_names import name_cluster
from fuzzytext.text_clusterer.memberships import (
    MembershipBlock,
    TopMemberships,
    find_top_memberships,
)

SAMPLE_SIZE = 6000
MAP_SAMPLE_SIZE = 1500
SIMILARITY_SAMPLE_SIZE = 400
MAX_EXEMPLARS = 3
MAX_BORDERLINE = 20
TERMS_PER_CLUSTER = 10
NAMING_TEXT_COUNT = 40


class _ClusterSummary:
    """A clustering, with LSI factors of a sample, and names and terms if the model has none."""

    def __init__(self, model: Any, texts: Texts, n_jobs: int | None) -> None:
        self.texts, self.labels = texts, np.asarray(model.labels_)
        assigned_rows = np.flatnonzero(self.labels >= 0)
        self.sizes = np.bincount(
            self.labels[assigned_rows], minlength=getattr(model, "n_clusters_", 0)
        )
        self.by_size: list[int] = np.argsort(-self.sizes, kind="stable").tolist()
        #: The row indices of the sample, sorted by cluster.
        self.rows = assigned_rows[sample_rows(self.labels[assigned_rows], SAMPLE_SIZE)]
        sample_texts = [texts[i][:MAX_EXCERPT_LENGTH] for i in self.rows]
        if vectorized := vectorize_texts(sample_texts, "lsc", n_jobs):
            self.factors = compute_lsi_factors(vectorized[0], len(self.sizes), n_jobs)
        else:
            self.factors = np.zeros((len(sample_texts), 1), np.float32)
        sums = np.zeros((len(self.sizes), self.factors.shape[1]))
        np.add.at(sums, self.labels[self.rows], self.factors)
        self.centers = normalize(sums)

        if hasattr(model, "names_"):
            self.terms, self.exemplars, names = model.top_terms_, model.exemplars_, model.names_
        else:
            self.terms, self.exemplars, names = self._describe_clusters(
                sample_texts, vectorized, n_jobs
            )
        groups = getattr(model, "groups_", None)
        self.names = [
            f"{j}: {f'[{groups[j]}] ' if groups else ''}{name}" for j, name in enumerate(names)
        ]

    def _describe_clusters(
        self, sample_texts: list[str], vectorized: tuple[Any, Any] | None, n_jobs: int | None
    ) -> tuple[list[list[str]], list[list[int]], list[str]]:
        """Return each cluster's top terms, exemplars and name, computed from the sample."""
        labels, n_clusters = self.labels[self.rows], len(self.sizes)
        scored_terms = {}
        if vectorized and np.ptp(labels):
            scored_terms = find_class_terms(*vectorized, labels, TERMS_PER_CLUSTER, n_jobs)
        terms = [[term for term, _ in scored_terms.get(j, [])] for j in range(n_clusters)]
        center_cosines = (self.factors * self.centers[labels]).sum(axis=1)
        order = np.lexsort((-center_cosines, labels))
        members = np.split(order, labels.searchsorted(np.arange(1, n_clusters)))
        exemplars = [self.rows[indices[:MAX_EXEMPLARS]].tolist() for indices in members]
        names = [
            name_cluster(cluster_terms, [sample_texts[i] for i in indices[:NAMING_TEXT_COUNT]])
            for cluster_terms, indices in zip(terms, members, strict=True)
        ]
        return terms, exemplars, names

    def take_subsample(self, size: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Return the row indices and factors of up to `size` texts of the sample."""
        indices = sample_rows(self.labels[self.rows], size)
        return self.rows[indices], self.factors[indices]


def cluster_report(model: Any, texts: TextsLike, *, n_jobs: int | None = -1) -> Report:
    """Describe a clustering.

    Parameters
    ----------
    model : TextClusterer, or any fitted clusterer with `labels_`
        If it was fitted on a matrix, the report names its clusters from `texts`.
    texts : collection of str
        The texts that it was fitted on, in the same order.
    n_jobs : int
        The number of threads; -1 is every usable core.
    """
    check_is_fitted(model, "labels_")
    documents = read_texts(texts, "empty")
    if len(documents) != len(model.labels_):
        raise ValueError(
            f"got {len(documents)} texts, but the model clustered {len(model.labels_)}; "
            "pass the texts that it was fitted on"
        )
    if np.max(model.labels_) < 0:
        raise ValueError("the model put no text in a cluster, so there is nothing to show")
    summary = _ClusterSummary(model, documents, n_jobs)
    facts: dict[str, float] = {"Documents": len(documents), "Clusters": len(summary.sizes)}
    if n_unassigned := int(np.count_nonzero(summary.labels < 0)):
        facts["In no cluster"] = n_unassigned
    memberships = _get_top_memberships(model)
    if memberships is not None:
        facts["Mean membership"] = float(memberships.values[summary.labels >= 0, 0].mean())
    sections = [
        _make_map_section(summary),
        _make_size_section(summary),
        _make_exemplar_section(summary),
        _make_borderline_section(summary, memberships),
        _make_cluster_count_section(model),
        _make_similarity_section(summary),
        _make_dendrogram_section(summary, getattr(model, "linkage_", None)),
    ]
    return Report(
        "Clusters", f"Found by {type(model).__name__}", facts, list(filter(None, sections))
    )


def _get_top_memberships(model: Any) -> TopMemberships | None:
    if hasattr(model, "find_top_memberships"):
        top: TopMemberships = model.find_top_memberships()
        return top
    if (values := getattr(model, "memberships_", None)) is None:
        return None
    return find_top_memberships([MembershipBlock(np.arange(len(values)), 0, values)], len(values))


def _describe_sample(rows: NDArray[np.intp], summary: _ClusterSummary) -> str:
    return (
        f"A sample of {len(rows):,} documents"
        if len(rows) < summary.sizes.sum()
        else "The documents"
    )


def _make_map_section(summary: _ClusterSummary) -> Section | None:
    rows, factors = summary.take_subsample(MAP_SAMPLE_SIZE)
    if len(rows) < 2:
        return None
    hover_texts = [
        format_hover(summary.names[summary.labels[i]], f"position {i}", summary.texts[i])
        for i in rows
    ]
    caption = (
        f"{_describe_sample(rows, summary)}, with similar ones close together. Large distances "
        "are not meaningful. Hover over a document to read it; click a name to hide its cluster."
    )
    return Section(
        "map",
        "Map",
        caption,
        cluster_figures.plot_document_map(
            compute_tsne_layout(factors), summary.labels[rows], summary.names, hover_texts
        ),
    )


def _make_size_section(summary: _ClusterSummary) -> Section:
    shown, sizes = summary.by_size[: cluster_figures.MAX_NAMES], summary.sizes.tolist()
    chart = plot_bars(
        [summary.names[j] for j in shown],
        [sizes[j] for j in shown],
        "documents",
        list(map(get_colour, shown)),
    )
    rows = [
        (summary.names[j], sizes[j], sizes[j] / len(summary.labels), summary.terms[j])
        for j in summary.by_size
    ]
    table = make_table(["cluster", "documents", "share", "terms"], rows)
    return Section("sizes", "Names and sizes", "The largest clusters come first.", chart, table)


def _make_exemplar_section(summary: _ClusterSummary) -> Section:
    n_per_cluster = max(1, min(MAX_EXEMPLARS, MAX_TABLE_ROWS // len(summary.sizes)))
    rows = [
        (summary.names[j], i, summary.texts[i])
        for j in summary.by_size
        for i in summary.exemplars[j][:n_per_cluster]
    ]
    caption = "Each cluster's most typical documents. Positions count from 0."
    return Section(
        "exemplars", "Exemplars", caption, table=make_table(["cluster", "position", "text"], rows)
    )


def _make_borderline_section(
    summary: _ClusterSummary, memberships: TopMemberships | None
) -> Section | None:
    if len(summary.sizes) < 2:
        return None
    if memberships is None:
        measure, rows, scores = "cosine", summary.rows, summary.factors @ summary.centers.T
        indices, assigned = np.arange(len(rows)), summary.labels[rows]
        assigned_scores = scores[indices, assigned]
        scores[indices, assigned] = -np.inf
        runner_up = scores.argmax(axis=1)
        runner_up_scores = scores[indices, runner_up]
    else:
        measure, rows = "membership", np.flatnonzero(summary.labels >= 0)
        assigned, runner_up = memberships.labels[rows].T
        assigned_scores, runner_up_scores = memberships.values[rows].T
    # A text that is far from every cluster also has a small gap, but is not borderline.
    ambiguity = np.minimum(assigned_scores, runner_up_scores) - np.abs(
        assigned_scores - runner_up_scores
    )
    table_rows = [
        (
            summary.names[assigned[i]],
            float(assigned_scores[i]),
            summary.names[runner_up[i]],
            float(runner_up_scores[i]),
            int(rows[i]),
            summary.texts[rows[i]],
        )
        for i in np.argsort(-ambiguity, kind="stable")[:MAX_BORDERLINE]
        if runner_up_scores[i] > max(0, assigned_scores[i] / 4)
    ]
    table = make_table(
        ["cluster", measure, "runner-up", f"its {measure}", "position", "text"], table_rows
    )
    return Section(
        "borderline",
        "Borderline documents",
        "The documents most evenly shared by two clusters.",
        table=table,
    )


def _make_cluster_count_section(model: Any) -> Section | None:
    scores = getattr(model, "k_scores_", {})
    curves = scores if getattr(model, "groups_", None) else {"": scores}
    curves = dict([item for item in curves.items() if item[1]][: cluster_figures.MAX_NAMES])
    if not curves:
        return None
    caption = "The number with the highest score was chosen. A second peak is a good alternative."
    return Section(
        "k_scores", "Number of clusters", caption, cluster_figures.plot_cluster_count_scores(curves)
    )


def _make_similarity_section(summary: _ClusterSummary) -> Section:
    rows, factors = summary.take_subsample(SIMILARITY_SAMPLE_SIZE)
    caption = (
        f"{_describe_sample(rows, summary)} against each other, by cluster. A dark square is a "
        "tight cluster; a dark patch outside the squares marks two that overlap."
    )
    return Section(
        "similarity",
        "Similarity",
        caption,
        cluster_figures.plot_similarity_matrix(factors, summary.labels[rows], summary.names),
    )


def _make_dendrogram_section(
    summary: _ClusterSummary, merges: NDArray[Any] | None
) -> Section | None:
    if merges is not None and len(merges):
        caption = (
            "The last merges. A branch shows its size, and the cluster of one of its documents."
        )
        return Section(
            "dendrogram",
            "Dendrogram",
            caption,
            cluster_figures.plot_dendrogram(
                merges, lambda node: _name_branch(summary, merges, node)
            ),
        )
    shown = summary.by_size[: cluster_figures.MAX_LEAVES]
    if len(shown) < 3:
        return None
    # Half the squared distance between unit rows is 1 - cosine.
    center_merges = linkage(pdist(summary.centers[shown], "sqeuclidean") / 2, "average")
    caption = "How the clusters would merge, by average linkage of their centres."
    return Section(
        "dendrogram",
        "Dendrogram",
        caption,
        cluster_figures.plot_dendrogram(center_merges, lambda leaf: summary.names[shown[leaf]]),
    )


def _name_branch(summary: _ClusterSummary, merges: NDArray[Any], node: int) -> str:
    n = len(summary.labels)
    if node < n:
        return str(summary.texts[node])
    size = int(merges[node - n, 3])
    while node >= n:
        node = int(merges[node - n, 0])
    return f"({size:,}) {summary.names[summary.labels[node]]}"
