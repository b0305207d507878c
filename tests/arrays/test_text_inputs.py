import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fuzzytext import Rocchio, Vectorizer, compat
from fuzzytext._arrays import texts as text_inputs
from fuzzytext._arrays.texts import read_texts

TEXTS = ["tea", "", "a text longer than twelve bytes", "猫 é", None, "tea"]
COLUMNS = {
    "list": list,
    "tuple": tuple,
    "generator": iter,
    "numpy": lambda items: np.array(items, object),
    "pandas": lambda items: pd.Series(items, index=range(50, 50 + len(items))),
    "pandas python": lambda items: pd.Series(items, dtype="string[python]"),
    "pandas arrow": lambda items: pd.Series(items, dtype="string[pyarrow]"),
    "pandas category": lambda items: pd.Series(items, dtype="category"),
    "polars": pl.Series,
    "polars category": lambda items: pl.Series(items, dtype=pl.Categorical),
    "arrow": pa.array,
    "arrow large": lambda items: pa.array(items, pa.large_string()),
    "arrow view": lambda items: pa.array(items, pa.string_view()),
    "arrow slice": lambda items: pa.array([None, "x", "y", *items, "z"])[3:-1],
    "arrow chunks": lambda items: pa.chunked_array([items[:2], [], items[2:]], pa.string()),
    "arrow dictionary": lambda items: pa.array(["x", *items]).dictionary_encode()[1:],
    "arrow binary": lambda items: pa.array(items).cast(pa.binary()),
}


@pytest.mark.parametrize("make_column", COLUMNS.values(), ids=COLUMNS)
def test_every_column_type_is_read(make_column):
    assert list(read_texts(make_column(TEXTS), "empty")) == [text or "" for text in TEXTS]
    with pytest.raises(ValueError, match=r"row 4 is missing.*missing='empty'"):
        Vectorizer().fit(make_column(TEXTS))


@pytest.mark.parametrize("item", [None, float("nan"), np.float32("nan"), pd.NA])
def test_missing_values_are_not_tokenized(item):
    vectorizer = Vectorizer(missing="empty")
    assert vectorizer.fit_transform(["tea", item]).toarray().tolist() == [[1], [0]]
    assert list(vectorizer.get_feature_names_out()) == ["tea"]


@pytest.mark.parametrize("texts", [["tea", 404], pa.array([None, 404]), ["tea", ["pot"]]])
def test_non_string_error_names_the_row(texts):
    with pytest.raises(TypeError, match="row 1 is of type"):
        Vectorizer(missing="empty").fit(texts)


@pytest.mark.parametrize(
    "texts",
    [
        "tea pot",
        b"tea",
        {"tea": 1},
        {"tea"},
        None,
        np.array([["tea"]]),
        pd.DataFrame({"text": ["tea"]}),
        pl.DataFrame({"text": ["tea"]}),
        pa.table({"text": ["tea"]}),
    ],
)
def test_non_column_input_is_rejected(texts):
    with pytest.raises(TypeError, match="expected"):
        Vectorizer().fit(texts)


def test_bytes_are_decoded_and_errors_give_the_offset():
    with pytest.raises(ValueError, match="row 1 is not valid utf-8 at byte offset 3"):
        Vectorizer().fit([b"tea", b"caf\xe9"])
    assert Vectorizer(encoding="latin-1").fit([b"caf\xe9"]).vocabulary_ == {"café": 0}


def test_row_indices_continue_across_batches(monkeypatch):
    monkeypatch.setattr(text_inputs, "BATCH_TEXTS", 2)
    with pytest.raises(ValueError, match="row 4 "):
        Vectorizer().fit(iter(TEXTS))


class ArrowStream:
    """Like nanoarrow's streams: it has a `schema` and no shape, and exports its data once."""

    def __init__(self, chunks):
        self.schema, self.capsules = chunks.type, [chunks.__arrow_c_stream__()]

    def __arrow_c_stream__(self, requested_schema=None):
        return self.capsules.pop()


class ArrowArray:
    """Like nanoarrow's C arrays: it has a `schema`, and only the PyCapsule interface."""

    def __init__(self, chunks):
        self.schema, self.__arrow_c_array__ = chunks.type, chunks.chunk(0).__arrow_c_array__


@pytest.mark.parametrize("producer", [ArrowArray, ArrowStream])
@pytest.mark.parametrize("arrow_type", [pa.string(), pa.string_view(), pa.binary()], ids=str)
def test_any_arrow_producer_is_accepted(producer, arrow_type):
    chunks = pa.chunked_array([TEXTS], arrow_type)
    assert list(read_texts(producer(chunks), "empty")) == [text or "" for text in TEXTS]
    vectorizer = compat.CountVectorizer().fit(producer(pa.chunked_array([["tea"]], arrow_type)))
    assert vectorizer.vocabulary_ == {"tea": 0}


@pytest.mark.parametrize("producer", [ArrowArray, ArrowStream])
def test_any_arrow_producer_is_accepted_as_labels(producer):
    model = Rocchio().fit(np.eye(2), producer(pa.chunked_array([[7, 5]])))
    assert model.predict(np.eye(2)).tolist() == [7, 5]


def test_index_labels_are_not_taken_for_table_attributes():
    column = pd.Series(["green tea", "oak table"], ["schema", "columns"])
    assert list(read_texts(column)) == list(column)


def test_table_without_a_shape_is_rejected_unread():
    stream = ArrowStream(pa.chunked_array([[{"text": "tea"}]]))
    for table in (stream, pa.table({"text": ["tea"]}).to_reader()):
        with pytest.raises(TypeError, match="select the column"):
            read_texts(table)
    assert stream.capsules
