"""Data frame columns as input, and estimators inside scikit-learn's meta-estimators."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from support.samples import edge_case_text, make_topic_texts, run_python

from fuzzytext import (
    KNeighbors,
    LanguageIdentifier,
    ProfileClassifier,
    Rocchio,
    TextClassifier,
    Vectorizer,
    Weighting,
    compat,
)
from fuzzytext._arrays.texts import read_texts

TEXTS, LABELS = make_topic_texts(90, n_topics=3, purity=0.6)
FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame}
VECTORIZERS = [Vectorizer, compat.CountVectorizer, compat.TfidfVectorizer]
ARROW_BACKED_COLUMNS = {
    "arrow": lambda array: array,
    "arrow chunks": lambda array: pa.chunked_array([array[:1], array[1:]]),
    "pandas": lambda array: pd.Series(pd.arrays.ArrowStringArray(array)),
    "pandas ArrowDtype": lambda array: pd.Series(pd.arrays.ArrowExtensionArray(array)),
    "pandas array": pd.arrays.ArrowStringArray,
    "pandas index": lambda array: pd.Index(pd.arrays.ArrowStringArray(array)),
    "polars": pl.Series,
}


@pytest.mark.parametrize("wrap", ARROW_BACKED_COLUMNS.values(), ids=ARROW_BACKED_COLUMNS)
def test_arrow_memory_is_read_in_place(wrap):
    data = bytearray(b"a" * 20 + b"b" * 20)
    buffers = [None, pa.py_buffer(np.array([0, 20, 40])), pa.py_buffer(data)]
    texts = read_texts(wrap(pa.Array.from_buffers(pa.large_string(), 2, buffers)))
    data[20:] = b"c" * 20
    assert list(texts) == ["a" * 20, "c" * 20]


@pytest.mark.parametrize("dtype", [object, "string[python]", "category"])
def test_python_strings_are_read_in_place(dtype):
    # Left to infer, pandas 3 would move the categories to Arrow.
    strings = pd.Index([f"{row}é" * 50_000 for row in range(20)], object)
    column = pd.Series(
        strings, dtype=pd.CategoricalDtype(strings) if dtype == "category" else dtype
    )
    allocated = pa.total_allocated_bytes()
    tracemalloc.start()
    texts = read_texts(column)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak + pa.total_allocated_bytes() - allocated < 50_000
    assert list(texts) == list(column)


def test_object_array_may_be_strided_read_only_and_modified_later():
    objects = np.array([f"text {row}" for row in range(6)], object)
    view = objects[::-2]
    view.flags.writeable = False
    texts = read_texts(view)
    objects[:] = None
    assert list(texts) == ["text 5", "text 3", "text 1"]


def make_unvalidated_strings(contents):
    return pa.array(contents, pa.binary()).view(pa.string())


@pytest.mark.parametrize("vectorizer", [Vectorizer, compat.CountVectorizer])
@given(text=edge_case_text | st.text("aж猫 \0\x7f\x80\u07ff\u0800\uffff", min_size=20))
def test_utf8_gives_the_terms_of_python_strings(vectorizer, isa, text):
    texts = ["я" * n + text + "語" * 3 for n in range(3)]
    column = make_unvalidated_strings([text.encode("utf-8", "surrogatepass") for text in texts])
    actual, expected = (vectorizer(analyzer="char", ngram_range=(1, 3)) for _ in range(2))
    assert (actual.fit_transform(column) != expected.fit_transform(texts)).nnz == 0
    assert actual.vocabulary_ == expected.vocabulary_


@pytest.mark.parametrize("invalid_byte", [b"\x80", b"\xc1", b"\xd0", b"\xe8", b"\xff"])
def test_malformed_utf8_is_replaced_at_any_offset(invalid_byte, isa):
    prefixes = ["ж" * (size // 2) + "a" * (size % 2) for size in range(16, 132)]
    pairs = [(prefix, suffix) for prefix in prefixes for suffix in ("", "a", "猫" * 30)]
    column = make_unvalidated_strings(
        [prefix.encode() + invalid_byte + suffix.encode() for prefix, suffix in pairs]
    )
    hasher = compat.HashingVectorizer(analyzer="char", ngram_range=(1, 2))
    expected = hasher.transform([f"{prefix}\ufffd{suffix}" for prefix, suffix in pairs])
    assert (hasher.transform(column) != expected).nnz == 0


@pytest.fixture(params=FRAMES)
def frame_library(request):
    """Return the name of each data frame library."""
    return request.param


@pytest.mark.parametrize("vectorizer", VECTORIZERS)
def test_column_transformer(vectorizer, frame_library):
    titles = [text[:13] for text in TEXTS]
    frame = FRAMES[frame_library]({"body": TEXTS, "title": titles, "size": np.arange(90.0)})
    steps = [("b", vectorizer(), "body"), ("t", vectorizer(), "title")]
    transformer = ColumnTransformer(steps, remainder="passthrough", sparse_threshold=1).fit(frame)
    body, title = vectorizer().fit(TEXTS), vectorizer().fit(list(frame["title"]))
    assert transformer.get_feature_names_out().tolist() == [
        *(f"b__{term}" for term in body.get_feature_names_out()),
        *(f"t__{term}" for term in title.get_feature_names_out()),
        "remainder__size",
    ]
    blocks = [
        body.transform(TEXTS),
        title.transform(list(frame["title"])),
        np.arange(90.0)[:, None],
    ]
    assert (transformer.transform(frame) != sparse.hstack(blocks)).nnz == 0


def test_column_list_error_gives_the_remedy(frame_library):
    with pytest.raises(ValueError, match="select the column"):
        ColumnTransformer([("b", Vectorizer(), ["body"])]).fit(
            FRAMES[frame_library]({"body": TEXTS})
        )


def test_names_pass_through_weighting():
    steps = make_pipeline(Vectorizer(weighting="nnn"), Weighting()).fit(TEXTS)
    assert steps.get_feature_names_out().tolist() == sorted(set(" ".join(TEXTS).split()))


SEARCHES = {
    "Rocchio": (Pipeline([("v", Vectorizer()), ("c", Rocchio())]), {"v__min_df": [1, 2]}),
    "KNeighbors": (
        Pipeline([("v", compat.CountVectorizer()), ("w", Weighting()), ("c", KNeighbors())]),
        {"c__n_neighbors": [3, 5]},
    ),
    "hashing": (
        Pipeline([("v", compat.HashingVectorizer()), ("c", Rocchio())]),
        {"v__n_features": [512, 4096]},
    ),
    "TextClassifier": (TextClassifier(vectorizer=Vectorizer()), {"vectorizer__min_df": [1, 2]}),
    "ProfileClassifier": (ProfileClassifier(), {"profile_size": [300, 400]}),
}


@pytest.mark.parametrize(("estimator", "grid"), SEARCHES.values(), ids=SEARCHES)
def test_grid_search_scores_columns_as_lists(estimator, grid):
    def run_grid_search(texts, labels):
        search = GridSearchCV(estimator, grid, cv=2, scoring="accuracy", error_score="raise")
        assert search.fit(texts, labels).best_score_ > 0.8
        return search.cv_results_["mean_test_score"].tolist(), search.predict(texts).tolist()

    expected = run_grid_search(TEXTS, LABELS)
    index = np.arange(90)[::-1]
    assert (
        run_grid_search(pd.Series(TEXTS, index, "string[pyarrow]"), pd.Series(LABELS, index))
        == expected
    )
    assert run_grid_search(pl.Series(TEXTS), pl.Series(LABELS)) == expected
    assert run_grid_search(pa.chunked_array([TEXTS]), LABELS) == expected


def test_language_identifier_supports_grid_search():
    split = [(np.arange(60), np.arange(60, 90))]
    search = GridSearchCV(
        LanguageIdentifier(), {"min_confidence": [0]}, cv=split, refit=False, scoring="accuracy"
    )
    assert search.fit(pl.Series(TEXTS), pl.Series(LABELS)).best_score_ > 0.8


def test_grid_search_in_two_processes():
    code = f"""
        import pandas as pd
        from sklearn.compose import ColumnTransformer
        from sklearn.model_selection import GridSearchCV
        from sklearn.pipeline import Pipeline
        from fuzzytext import KNeighbors, Rocchio, Vectorizer, compat

        frame = pd.DataFrame({{"body": {TEXTS!r}}})
        features = ColumnTransformer([("v", Vectorizer(), "body")])
        model = Pipeline([("f", features), ("c", Rocchio())])
        grid = {{"f__v": [Vectorizer(), compat.TfidfVectorizer()], "c": [Rocchio(), KNeighbors()]}}
        for n_jobs in (1, 2):
            search = GridSearchCV(model, grid, cv=3, n_jobs=n_jobs, error_score="raise")
            print(*search.fit(frame, {LABELS.tolist()!r}).cv_results_["mean_test_score"])
    """
    serial, parallel = run_python(code).splitlines()
    assert serial == parallel
    assert min(map(float, serial.split())) > 0.8


@pytest.mark.parametrize("library", FRAMES)
@pytest.mark.parametrize("vectorizer", [TfidfVectorizer, *VECTORIZERS, compat.HashingVectorizer])
def test_rows_stay_sparse_when_frames_are_the_default(vectorizer, library):
    with sklearn.config_context(transform_output=library):
        counts = vectorizer().fit_transform(TEXTS[:9])
        assert sparse.issparse(counts)
        assert sparse.issparse(vectorizer().fit(TEXTS).transform(TEXTS))
        for weighting in (TfidfTransformer(), Weighting()):
            assert sparse.issparse(weighting.fit_transform(abs(counts)))


@pytest.mark.parametrize("library", FRAMES)
def test_pipeline_gives_frames_from_its_dense_step(library):
    steps = make_pipeline(Vectorizer(weighting="nnn"), Weighting(), TruncatedSVD(2, random_state=0))
    expected = steps.fit_transform(TEXTS)
    actual = steps.set_output(transform=library).fit_transform(TEXTS)
    assert isinstance(actual, FRAMES[library])
    assert list(actual.columns) == ["truncatedsvd0", "truncatedsvd1"]
    assert np.array_equal(actual.to_numpy(), expected)
    with pytest.raises(ValueError, match="transform"):
        Vectorizer().set_output(transform="arrow")


def test_column_transformer_output_matches_tfidf_vectorizer(frame_library):
    def transform_frame(vectorizer, threshold):
        steps = ColumnTransformer([("v", vectorizer, "body")], sparse_threshold=threshold)
        with sklearn.config_context(transform_output=frame_library):
            return steps.fit_transform(FRAMES[frame_library]({"body": TEXTS}))

    actual, expected = (
        transform_frame(Vectorizer(weighting="nsc"), 0),
        transform_frame(TfidfVectorizer(), 0),
    )
    assert list(actual.columns) == list(expected.columns)
    assert np.allclose(actual.to_numpy(), expected.to_numpy(), atol=1e-6)
    for vectorizer in (Vectorizer(), TfidfVectorizer()):
        with pytest.raises(ValueError, match="sparse"):
            transform_frame(vectorizer, 1)
