"""The report on concepts."""

from typing import Any, cast

import numpy as np

from fuzzytext._arrays.parameters import check_integer
from fuzzytext._arrays.texts import Texts, TextsLike, read_texts
from fuzzytext.decomposition.base import Decomposition, find_top_k_indices
from fuzzytext.evaluation.top_terms import find_concept_terms
from fuzzytext.report.page import MAX_TABLE_ROWS, Report, Section, make_table
from fuzzytext.report.plotting import get_colour, plot_bars, plot_term_panels
from fuzzytext.text_clusterer.cluster_names import name_cluster

MAX_BARS = 60
MAX_DOCUMENTS = 3
NAMING_TEXT_COUNT = 40


def concept_report(
    model: Decomposition, vectorizer: Any, texts: TextsLike, *, n_terms: int = 10
) -> Report:
    """Describe concepts by their terms and documents.

    Parameters
    ----------
    model : LSI, ConceptDecomposition or PoissonNMF
    vectorizer : Vectorizer
        The vectorizer that produced the model's training matrix.
    texts : collection of str
    n_terms : int
        The number of terms per concept.
    """
    if not isinstance(model, Decomposition):
        raise ValueError(
            "model must be an LSI, ConceptDecomposition or PoissonNMF; got a "
            f"{type(model).__name__}"
        )
    term_lists = find_concept_terms(
        model, vectorizer.get_feature_names_out(), check_integer("n_terms", n_terms, 1)
    )
    documents = read_texts(texts, "empty")
    weights = np.asarray(cast("Any", model).transform(vectorizer.transform(documents)))
    dominant_concepts = weights.argmax(axis=1)[weights.max(axis=1) > 0]
    sizes = np.bincount(dominant_concepts, minlength=len(term_lists)).tolist()
    n_per_concept = max(1, min(MAX_DOCUMENTS, MAX_TABLE_ROWS // len(term_lists)))

    names, size_rows, document_rows = [], [], []
    for j, weighted_terms in enumerate(term_lists):
        terms = [term for term, _ in weighted_terms]
        top_indices = find_top_k_indices(weights[:, j], NAMING_TEXT_COUNT).tolist()
        names.append(f"{j}: {name_cluster(terms, [documents[i] for i in top_indices])}")
        size_rows.append((names[j], sizes[j], terms))
        for i in _drop_duplicates(top_indices, documents)[:n_per_concept]:
            document_rows.append((names[j], float(weights[i, j]), i, documents[i]))

    shown = range(min(len(term_lists), MAX_BARS))
    sections = [
        Section(
            "terms",
            "Terms",
            "The top-weighted terms of the first concepts.",
            plot_term_panels(list(zip(names, term_lists, strict=True))),
        ),
        Section(
            "sizes",
            "Sizes",
            "The number of documents in which each concept has the highest weight.",
            plot_bars(
                names[:MAX_BARS], sizes[:MAX_BARS], "documents", list(map(get_colour, shown))
            ),
            make_table(["concept", "documents", "terms"], size_rows),
        ),
        Section(
            "documents",
            "Documents",
            "The documents with the highest weight for each concept. Positions count from 0.",
            table=make_table(["concept", "weight", "position", "text"], document_rows),
        ),
    ]
    facts: dict[str, float] = {
        "Documents": len(documents),
        "Concepts": len(term_lists),
        "Terms": model.n_features_in_,
    }
    return Report("Concepts", f"Found by {type(model).__name__}", facts, sections)


def _drop_duplicates(indices: list[int], documents: Texts) -> list[int]:
    first_indices: dict[str, int] = {}
    for i in indices:
        first_indices.setdefault(documents[i], i)
    return list(first_indices.values())
