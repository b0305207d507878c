"""Models that hold each optional piece of saved state, and the outputs that depend on it."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from scipy import sparse

import fuzzytext as ft
from support import estimators
from support.embedders import WordEmbedder

ENGLISH_TOPICS = [
    "money bank account payment credit price",
    "school student teacher class book college",
    "doctor health hospital medical patient care",
]
ENGLISH_FILLERS = ["the", "with", "about", "from", "this", "people", "time", "good", "new"]
NAMES = [
    "Vale Biotherapeutics Inc",
    "Orin Biotherapeutics",
    "Café Lumière Ltd",
    "Cafe Lumiere Limited",
    "Oakhollow Logistics",
    "Oakhollow Logistic",
    "Target Fund 2030",
    "Target Fund 2050",
    "C++",
    "C#",
]
NAME_QUERIES = [
    "Kale Biotherapeutics",
    "Oakholow Logistics",
    "cafe lumiere",
    "C++",
    "Fund 2040",
    "",
]
UNLISTED_WORDS = ["teapots", "masts ropey", "loafer ovens crusty", "keels winds decks ropes cups"]


def make_english_texts(count, start=0):
    texts = []
    for i in range(start, start + count):
        topic = ENGLISH_TOPICS[i % 3].split()
        words = [topic[(i // 3 * (j + 1) + i // 18 * j * j) % 6] for j in range(2 + i % 4)]
        fillers = [ENGLISH_FILLERS[(i // 5 + j * (i // 45 + 1)) % 9] for j in range(1 + i % 5)]
        texts.append(" ".join([*fillers, *words]))
    return texts, [i % 3 for i in range(start, start + count)]


TEXTS, LABELS = estimators.make_labeled_texts(30)
LARGE_TEXTS, LARGE_LABELS = estimators.make_labeled_texts(300)
LABEL_SETS = [[label, "odd"][: 1 + i % 2] for i, label in enumerate(LABELS)]
TEXT_QUERIES = [*estimators.QUERIES, "tea and penguins on a glacier", "the and new old"]
ENGLISH_QUERIES = [*make_english_texts(4, 500)[0], "the bank of a river", "about this", ""]
COUNTS, COUNT_QUERIES = estimators.count_words(TEXTS), estimators.count_words(estimators.QUERIES)
# The offset and scale make estimators save an origin, a scale and data ranges.
DENSE, DENSE_QUERIES = (1e7 * counts.toarray() + 3e7 for counts in (COUNTS, COUNT_QUERIES))
TABLE, TABLE_QUERIES = (
    pd.DataFrame(counts.toarray(), columns=estimators.WORDS) for counts in (COUNTS, COUNT_QUERIES)
)
INDICATOR = np.array([[i % 3 == 0, i % 2 == 0, i % 3 == 1] for i in range(30)])


SIGNATURE = "\n\nKind regards,\nThe harbour office, Pier Lane"
EMBEDDER = WordEmbedder(dimension=8)


class Variant(NamedTuple):
    fit: Callable[[], Any]
    queries: Any


def fit_weighted_identifier():
    """Only the bundled model has n-gram weights of its own, and it is too large for a fixture."""
    with mock.patch("fuzzytext.language.noise.WORDS_PER_SCRIPT", 10):
        model = ft.LanguageIdentifier(["drink", "sail"]).fit(TEXTS, LABELS)
    model._model_data_ = model._model_data_._replace(ngram_weights=[9, 5, 3])
    return model


def define_classifier(method, labels=LABELS, texts=TEXTS, **parameters):
    return Variant(lambda: ft.TextClassifier(method, **parameters).fit(texts, labels), TEXT_QUERIES)


def define_matrix_variant(name, X, queries, y=LABELS, *arguments, **parameters):
    return Variant(lambda: getattr(ft, name)(*arguments, **parameters).fit(X, y), queries)


def define_dense_variant(name, *arguments, **parameters):
    return define_matrix_variant(name, DENSE, DENSE_QUERIES, LABELS, *arguments, **parameters)


def define_sparse_variant(name, y=LABELS, **parameters):
    return define_matrix_variant(name, COUNTS, COUNT_QUERIES, y, **parameters)


VARIANTS = {
    "LanguageIdentifier-ngram-weights": Variant(fit_weighted_identifier, UNLISTED_WORDS),
    "Matcher-default": Variant(lambda: ft.Matcher().fit(NAMES), NAME_QUERIES),
    "Matcher-legal-suffixes": Variant(
        lambda: ft.Matcher(0.5, legal_suffixes=True).fit(NAMES), NAME_QUERIES
    ),
    "Matcher-documents": Variant(lambda: ft.Matcher(features="documents").fit(TEXTS), TEXTS[:3]),
    "Matcher-blank": Variant(lambda: ft.Matcher().fit(["", " "]), NAME_QUERIES),
    "TextClassifier-novelty": define_classifier("auto", LARGE_LABELS, LARGE_TEXTS),
    "TextClassifier-english": Variant(
        lambda: ft.TextClassifier().fit(*make_english_texts(300)), ENGLISH_QUERIES
    ),
    "TextClassifier-vectorizer": define_classifier("linear", vectorizer=ft.Vectorizer()),
    "TextClassifier-rocchio": define_classifier("rocchio", LARGE_LABELS, LARGE_TEXTS),
    "TextClassifier-rocchio-multilabel": define_classifier("rocchio", LABEL_SETS),
    **{
        f"TextClassifier-{method}": define_classifier(method)
        for method in ("profiles", "fuzzy-neighbors", "lvq", "artmap", "rbf")
    },
    "TextClusterer-auto": Variant(lambda: ft.TextClusterer().fit(LARGE_TEXTS[:90]), TEXT_QUERIES),
    "TextClusterer-groups": Variant(
        lambda: ft.TextClusterer(2).fit(TEXTS, groups=["even", "odd"] * 15), TEXT_QUERIES
    ),
    "TextClusterer-vectorizer": Variant(
        lambda: ft.TextClusterer(3, vectorizer=ft.Vectorizer()).fit(TEXTS), TEXT_QUERIES
    ),
    "TextClusterer-signatures": Variant(
        lambda: ft.TextClusterer(3).fit([text + SIGNATURE for text in LARGE_TEXTS[:90]]),
        [text + SIGNATURE for text in TEXT_QUERIES],
    ),
    "TextClusterer-embedder": Variant(
        lambda: ft.TextClusterer(3, embedder=EMBEDDER).fit(TEXTS), TEXT_QUERIES
    ),
    "TextClassifier-embedder": define_classifier(
        "auto", LARGE_LABELS, LARGE_TEXTS, embedder=EMBEDDER
    ),
    "TextClassifier-out-of-scope": Variant(
        lambda: ft.TextClassifier().fit(
            LARGE_TEXTS, LARGE_LABELS, out_of_scope=make_english_texts(30)[0]
        ),
        [*TEXT_QUERIES, *ENGLISH_QUERIES],
    ),
    "LSI-set-output": Variant(
        lambda: ft.LSI(3).set_output(transform="pandas").fit(COUNTS), COUNT_QUERIES
    ),
    "Vectorizer-incremental": Variant(
        lambda: ft.Vectorizer(weighting="Ltb").partial_fit(TEXTS[:9]).partial_fit(TEXTS[9:]),
        TEXT_QUERIES,
    ),
    "Vectorizer-stateless": Variant(
        lambda: ft.Vectorizer(n_features=16, weighting="lnc"), TEXT_QUERIES
    ),
    "ProfileClassifier-calibrated": Variant(
        lambda: ft.ProfileClassifier(profile_size=30).fit(LARGE_TEXTS, LARGE_LABELS), TEXT_QUERIES
    ),
    "Rocchio-feature-names": define_matrix_variant("Rocchio", TABLE, TABLE_QUERIES),
    "FuzzyART-feature-names": define_matrix_variant("FuzzyART", TABLE, TABLE_QUERIES),
    "FuzzyARTMAP-dense": define_dense_variant("FuzzyARTMAP", n_voters=2),
    "LVQ-euclidean": define_dense_variant("LVQ", metric="euclidean"),
    "KMeans-euclidean": define_dense_variant("KMeans", 3, metric="euclidean"),
    "FuzzyCMeans-euclidean": define_dense_variant("FuzzyCMeans", 3, metric="euclidean"),
    "LSI-centered": define_dense_variant("LSI", 3, center=True),
    "RBFNetwork-diagonal": define_dense_variant("RBFNetwork", max_centers=6, basis="diagonal"),
    "RBFNetwork-low-rank": define_sparse_variant("RBFNetwork", max_centers=6, basis="low-rank"),
    "RBFNetwork-label-sets": define_sparse_variant("RBFNetwork", LABEL_SETS, max_centers=6),
    "RBFNetwork-indicator": define_sparse_variant(
        "RBFNetwork", sparse.csr_array(INDICATOR), max_centers=6
    ),
    "LinearSVM-multilabel": define_sparse_variant("LinearSVM", INDICATOR),
}


def fit_variant(name):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return VARIANTS[name].fit()


def compute_variant_outputs(name, model):
    """Return the outputs of every method and public fitted attribute, as JSON values."""
    queries = VARIANTS[name].queries
    outputs = estimators.compute_outputs(model, queries)
    for method in ("similarity", "similarities", "best"):
        if hasattr(model, method):
            outputs[method] = estimators.to_json_value(getattr(model, method)(queries))
    if getattr(model, "method_", "profiles") != "profiles":
        outputs["explain"] = [list(pair) for pair in model.explain(queries[0])]
    for attribute in dir(model):
        if attribute.endswith("_") and not attribute.startswith("_") and hasattr(model, attribute):
            value = getattr(model, attribute)
            if isinstance(value, dict):
                outputs[attribute] = [str(key) for key in value]
            elif isinstance(value, list):
                outputs[attribute] = value
            elif not hasattr(value, "get_params"):
                outputs[attribute] = estimators.to_json_value(value)
    if isinstance(model, ft.Vectorizer) or hasattr(model, "n_categories_"):
        outputs["partial_fit"] = _continue_fit(deepcopy(model), queries)
    return outputs


def load_fixture(path):
    return ft.load(path, embedder=EMBEDDER if path.stem.endswith("embedder") else None)


def compute_fixture_outputs(name, model):
    """Return the outputs that tests/models records for a variant or one of `estimators.MODELS`."""
    if name in VARIANTS:
        return compute_variant_outputs(name, model)
    return estimators.compute_outputs(model, estimators.as_input(name, estimators.QUERIES))


def _continue_fit(model, queries):
    """Return the outputs after `partial_fit`, which reads state that predictions do not."""
    try:
        model.partial_fit(queries, LABELS[: len(queries)])
    except ValueError:
        return None
    return estimators.compute_outputs(model, queries)
