"""A small instance of every model, and functions to fit it and collect all of its outputs."""

import warnings
from unittest import mock

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import fuzzytext as ft

TOPICS = {
    "drink": "tea pot cup leaf brew café",
    "sail": "mast keel wind rope deck парус",
    "bake": "oven loaf flour crust dough 面包",
}
WORDS = " ".join([*TOPICS.values(), "the and new old"]).split()


def make_labeled_texts(n, start=0):
    """Return texts and labels without NumPy's generator, whose stream may change."""
    texts = []
    for i in range(start, start + n):
        word_indices = [
            6 * (i % 3) + (i // 3 * (j + 1) + j * j + i // 18 * j) % 6 for j in range(4 + i % 5)
        ]
        texts.append(" ".join(WORDS[j] for j in [*word_indices, i * 7 % 22, 18 + i % 4]))
    return texts, [list(TOPICS)[i % 3] for i in range(start, start + n)]


def count_words(texts):
    return sparse.csr_array([list(map(text.split().count, WORDS)) for text in texts]) / 4


TEXTS, LABELS = make_labeled_texts(30)
QUERIES = [*make_labeled_texts(4, start=100)[0], "", "wholly unseen 猫"]

TEXT_MODELS = {
    "Vectorizer": ft.Vectorizer(ngram_range=(1, 2), min_df=2, stop_words=["the"]),
    "Vectorizer-hashed": ft.Vectorizer("char", n_features=32, weighting="Lpb", dtype=np.float64),
    "ProfileClassifier": ft.ProfileClassifier(profile_size=30),
    "LanguageIdentifier": ft.LanguageIdentifier(),
    "Matcher": ft.Matcher(threshold=0.3),
    "RecordLinker": ft.RecordLinker(threshold=0.01),
    "RecordLinker-duplicates": ft.RecordLinker(),
    "TextClassifier": ft.TextClassifier(),
    "TextClassifier-multilabel": ft.TextClassifier(),
    "TextClassifier-neighbors": ft.TextClassifier("neighbors"),
    "TextClusterer": ft.TextClusterer(3),
    "Pipeline": make_pipeline(ft.Vectorizer(weighting="nnn"), ft.Weighting(), ft.Rocchio()),
}
MATRIX_MODELS = {
    "Weighting": ft.Weighting("ltu"),
    "CosineIndex": None,
    "SelectTerms": ft.SelectTerms("chi_square", keep=8),
    "IterativeSelection": ft.IterativeSelection(3, keep=8),
    "Rocchio": ft.Rocchio(repulsion=0.25),
    "KNeighbors": ft.KNeighbors(3),
    "FuzzyKNeighbors": ft.FuzzyKNeighbors(3, membership_neighbors=3),
    "LVQ": ft.LVQ(n_prototypes=2),
    "LinearSVM": ft.LinearSVM(),
    "FuzzyARTMAP": ft.FuzzyARTMAP(n_voters=2),
    "RBFNetwork": ft.RBFNetwork(max_centers=6),
    "KMeans": ft.KMeans(3),
    "KMeans-kl": ft.KMeans(3, metric="kl"),
    "FuzzyCMeans": ft.FuzzyCMeans(3),
    "FuzzyART": ft.FuzzyART(),
    "Agglomerative": ft.Agglomerative(3),
    "LSI": ft.LSI(3),
    "ConceptDecomposition": ft.ConceptDecomposition(3),
    "PoissonNMF": ft.PoissonNMF(3),
}
MODELS = TEXT_MODELS | MATRIX_MODELS

BATCH_METHODS = (
    *("transform", "predict", "predict_proba", "decision_function", "decide", "distances"),
    *("kneighbors", "match", "top_k", "similar_pairs"),
)


def as_input(model_name, texts):
    if model_name.startswith("RecordLinker"):
        return {"text": texts, "length": [f"{len(text)}.5" for text in texts]}
    return texts if model_name in TEXT_MODELS else count_words(texts)


def fit_model(model_name, X=None, labels=LABELS, n_jobs=3):
    X = as_input(model_name, TEXTS) if X is None else X
    if model_name == "CosineIndex":
        return ft.CosineIndex(X, n_jobs=n_jobs)
    model = clone(MODELS[model_name])
    model.set_params(**{name: n_jobs for name in model.get_params() if name.endswith("n_jobs")})
    if model_name == "RecordLinker":
        return model.fit(X, as_input(model_name, QUERIES))
    if model_name == "RecordLinker-duplicates":
        return model.fit(X, labeled_pairs=[(0, 1)])
    if model_name.endswith("multilabel"):
        labels = [[label, "odd"][: 1 + i % 2] for i, label in enumerate(labels)]
    # The default number of noise words would add megabytes to a language model.
    with (
        mock.patch("fuzzytext.language.noise.WORDS_PER_SCRIPT", 40),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        return model.fit(X) if model_name == "Matcher" else model.fit(X, labels)


def make_method_calls(model, X):
    """Return a zero-argument callable for each prediction method of `model`, by method name."""
    calls = dict.fromkeys(BATCH_METHODS, (X,)) | {"duplicates": (), "cut": (2,)}
    return {
        name: lambda name=name, arguments=arguments: getattr(model, name)(*arguments)
        for name, arguments in calls.items()
        if hasattr(model, name)
    }


def compute_outputs(model, X):
    """Return the output of every prediction method, as JSON values."""
    return {name: to_json_value(call()) for name, call in make_method_calls(model, X).items()}


def to_json_value(value):
    if hasattr(value, "to_dict") and not hasattr(value, "columns"):
        return [to_json_value(item) for item in value.to_dict().values()]
    if isinstance(value, tuple):
        return [to_json_value(item) for item in value]
    return (value.toarray() if sparse.issparse(value) else np.asarray(value)).tolist()


def assert_close(actual, expected, location=""):
    """Assert that outputs agree within the variation between builds of NumPy and LAPACK."""
    if isinstance(expected, dict):
        for name in expected:
            assert_close(actual[name], expected[name], f"{location} {name}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), location
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair, location)
    elif isinstance(expected, float):
        assert np.isclose(actual, expected, 1e-3, 1e-4, equal_nan=True), (
            location,
            actual,
            expected,
        )
    else:
        assert actual == expected, (location, actual, expected)
