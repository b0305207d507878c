"""Predictions on partitions equal single-machine predictions."""

import dask
import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from support.partitions import assert_identical, split_partitions
from support.samples import make_topic_texts

import fuzzytext as ft
from fuzzytext import dask as fd

pytestmark = pytest.mark.usefixtures("synchronous_scheduler")

TEXTS, LABELS = make_topic_texts(600, purity=0.4)


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decide"])
def test_outputs_equal_local_outputs(method):
    for model in (ft.TextClassifier().fit(TEXTS, LABELS), ft.LanguageIdentifier()):
        expected = getattr(model, method)(TEXTS)
        for data in (split_partitions(TEXTS), db.from_sequence(TEXTS, npartitions=3).map(str)):
            assert_identical(fd.gather(getattr(fd, method)(model, data)), expected)


def test_pipelines_and_matrices_accept_empty_partitions():
    pipeline = make_pipeline(ft.Vectorizer(), ft.Rocchio()).fit(TEXTS, LABELS)
    expected, X = pipeline.predict(TEXTS), pipeline[0].transform(TEXTS)
    assert_identical(fd.gather(fd.predict(pipeline, split_partitions(TEXTS))), expected)
    for data in (
        split_partitions(X),
        split_partitions(X.toarray()),
        da.from_array(X.toarray(), chunks=200),
    ):
        assert_identical(fd.gather(fd.predict(pipeline[1], data)), expected)


def test_column_output_keeps_the_index(tmp_path):
    texts = ["Wo ist der nächste Bahnhof?", None, "Où est la gare la plus proche ?", "12"] * 5
    frame = pd.DataFrame({"text": texts, "n": range(20)}, index=range(100, 120))
    dd.from_pandas(frame, npartitions=4).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    table = table[table.n >= 5]
    table["language"] = fd.identify(table.text, missing="empty")
    identifier = ft.LanguageIdentifier(missing="empty")
    assert table.compute().language.tolist() == identifier.predict(texts[5:]).tolist()
    decisions = fd.decide(identifier, table.text).compute()
    assert decisions.index.tolist() == list(range(105, 120))
    assert decisions.status.tolist() == identifier.decide(texts[5:]).status.tolist()


@pytest.mark.parametrize("max_classes", [1, 2000])
def test_multilabel_output_has_a_column_per_class(monkeypatch, max_classes):
    texts = ["green tea", "oak table", "tea table"] * 4
    model = ft.TextClassifier().fit(texts, [["drink"], ["wood"], ["drink", "wood"]] * 4)
    expected = model.predict(texts)
    monkeypatch.setattr("fuzzytext.text_classifier.estimator.MAX_DENSE_CLASSES", max_classes)
    actual = fd.predict(model, dd.from_pandas(pd.Series(texts), npartitions=2)).compute()
    assert list(actual) == list(model.classes_)
    assert_array_equal(actual.to_numpy(), expected)


def test_text_results_have_a_string_dtype(tmp_path):
    texts = ["Wo ist der nächste Bahnhof?", "Où est la gare la plus proche ?", "12"] * 2
    table = dd.from_pandas(pd.DataFrame({"text": texts}), npartitions=3)
    table["language"] = fd.identify(table.text)
    assert table.language.dtype == table.language.compute().dtype == "str"
    table.to_parquet(tmp_path)
    assert pd.read_parquet(tmp_path).language.tolist() == ["de", "fr", "und"] * 2
    assert table.set_index("language").compute().index.tolist() == sorted(["de", "fr", "und"] * 2)


@pytest.mark.parametrize(
    ("classes", "dtype"),
    [(["drink", "wood"], "str"), ([1, 2**53 + 1], "Int64"), ([False, True], "boolean")],
)
def test_decisions_with_missing_labels_can_be_written_to_parquet(classes, dtype, tmp_path):
    model = ft.TextClassifier().fit(["green tea", "oak table"] * 6, classes * 6)
    column = dd.from_pandas(pd.Series(["", "", "green tea", "oak table"]), npartitions=2)
    fd.decide(model, column).to_parquet(tmp_path)
    expected = pd.Series([None, None, *classes], dtype=dtype)
    assert pd.read_parquet(tmp_path).label.equals(expected)


def test_multilabel_decisions_can_be_written_to_parquet(tmp_path):
    texts = ["green tea", "oak table", "tea table"] * 4
    model = ft.TextClassifier().fit(texts, [["drink"], ["wood"], ["drink", "wood"]] * 4)
    decisions = fd.decide(model, dd.from_pandas(pd.Series(["", *texts]), npartitions=2))
    decisions.to_parquet(tmp_path)
    labels = pa.array(pd.read_parquet(tmp_path, dtype_backend="pyarrow").label).to_pylist()
    assert labels == model.decide(["", *texts]).label.tolist()


def test_gather_keeps_match_probabilities():
    indices = np.array([0])
    partitions = [
        dask.delayed(
            ft.Matches(indices, indices, np.ones(1), (1, 1), np.array([p])), traverse=False
        )
        for p in (0.25, 0.5)
    ]
    assert fd.gather(partitions).probability.tolist() == [0.25, 0.5]


def test_index_is_accepted_as_a_column():
    model = ft.TextClassifier().fit(["green tea", "oak table"] * 6, ["drink", "wood"] * 6)
    index = dd.from_pandas(pd.Series([1, 2], ["green tea", "oak table"]), npartitions=2).index
    expected = {"green tea": "drink", "oak table": "wood"}
    assert fd.predict(model, index).compute().to_dict() == expected
    assert fd.decide(model, index).compute().label.to_dict() == expected


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("is_global", [False, True])
def test_gather_keeps_the_output_container(library, is_global):
    pipeline = make_pipeline(ft.Vectorizer(), ft.LSI(2)).fit(TEXTS)
    pipeline.set_output(transform=None if is_global else library)
    with config_context(transform_output=library if is_global else "default"):
        expected = pipeline.transform(TEXTS)
        partitions = fd.transform(pipeline, split_partitions(TEXTS))
    actual = fd.gather(partitions)
    assert type(actual) is type(expected)
    assert actual.equals(expected)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_gather_keeps_the_index_and_feature_names_of_frames(library):
    frame = pd.DataFrame({"a": range(20), "b": range(20, 0, -1)}, list("abcdefghijklmnopqrst"))
    frame = frame if library == "pandas" else pl.from_pandas(frame)
    model = ft.KMeans(2).set_output(transform=library).fit(frame)
    assert fd.gather(fd.transform(model, split_partitions(frame))).equals(model.transform(frame))
