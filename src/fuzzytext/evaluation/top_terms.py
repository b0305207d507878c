"""The top terms of a concept or a class, for display."""

from typing import Any

import numpy as np

from fuzzytext.decomposition.base import Decomposition, find_top_k_indices
from fuzzytext.selection.supervised import chi_square_by_class
from fuzzytext.text_clusterer.cluster_names import compute_readability

type Terms = list[tuple[str, float]]

# The number of top-scoring terms considered for each term returned.
CANDIDATES_PER_TERM = 40


def _select_readable_terms(terms: Terms, k: int) -> Terms:
    """Return the first `k` terms, using numbers and single characters only as a last resort."""
    order = sorted(
        range(len(terms)),
        key=lambda i: compute_readability(terms[i][0]) <= compute_readability("字"),
    )
    return [terms[i] for i in sorted(order[:k])]


def find_concept_terms(model: Decomposition, names: Any, k: int) -> list[Terms]:
    return [
        _select_readable_terms(terms, k)
        for terms in model.top_terms(names, CANDIDATES_PER_TERM * k)
    ]


def find_class_terms(
    X: Any, names: Any, labels: Any, k: int, n_jobs: int | None
) -> dict[Any, Terms]:
    """Return each class's top `k` terms by chi-square."""
    classes, chi_square = chi_square_by_class(X, labels, n_jobs=n_jobs)
    terms_by_class = {}
    for row, label in enumerate(classes.tolist()):
        entries = slice(chi_square.indptr[row], chi_square.indptr[row + 1])
        columns, scores = chi_square.indices[entries], np.asarray(chi_square.data[entries])
        top_indices = find_top_k_indices(scores, CANDIDATES_PER_TERM * k)
        terms_by_class[label] = _select_readable_terms(
            [(names[columns[i]], float(scores[i])) for i in top_indices], k
        )
    return terms_by_class
