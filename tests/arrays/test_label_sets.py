import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from fuzzytext._arrays.labels import encode_label_sets, is_multilabel

SETS = [["login", "billing"], [], ["login"], ["refund", "refund"]]
INDICATOR = np.array([[1, 1, 0], [0, 0, 0], [0, 1, 0], [0, 0, 1]])


def assert_encoding(labels, classes):
    assert is_multilabel(labels)
    actual_classes, indicator = encode_label_sets(labels, 4)
    assert actual_classes.tolist() == classes
    assert isinstance(indicator, sparse.csr_array)
    assert indicator.has_canonical_format
    assert indicator.data.all()
    assert indicator.dtype == bool
    assert indicator.indices.dtype == indicator.indptr.dtype == np.int32
    np.testing.assert_array_equal(indicator.toarray(), INDICATOR)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda sets: [set(labels) for labels in sets],
        lambda sets: tuple(map(tuple, sets)),
        lambda sets: [labels[0] if len(labels) == 1 else labels for labels in sets],
        lambda sets: np.array(sets, object),
        pd.Series,
        lambda sets: pa.array(sets).to_pandas(),
        lambda sets: pd.Series(sets, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
        pl.Series,
        pa.array,
        lambda sets: pa.chunked_array([sets[:1], sets[1:]]),
    ],
)
def test_collections_of_labels(convert):
    assert_encoding(convert(SETS), ["billing", "login", "refund"])


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        np.ndarray.tolist,
        lambda matrix: matrix.astype(bool),
        sparse.csc_matrix,
        lambda matrix: sparse.csr_array((matrix.ravel(), [0, 1, 2] * 4, range(0, 13, 3))),
        pd.DataFrame,
        pl.DataFrame,
    ],
)
def test_indicator_matrices(convert):
    assert_encoding(convert(INDICATOR), [0, 1, 2])


@pytest.mark.parametrize(
    "labels",
    [["billing", "login"], "ab", None, [], np.ones((3, 1)), pd.Series(["a"]), pl.Series([1, 2])],
)
def test_single_labels_are_not_multilabel(labels):
    assert not is_multilabel(labels)


def test_strings_are_never_split():
    assert encode_label_sets(["billing", "login"], 2)[0].tolist() == ["billing", "login"]


def test_many_labels_stay_sparse():
    classes, indicator = encode_label_sets([[i % 20_000, 7] for i in range(100_000)], 100_000)
    assert (len(classes), indicator.nnz) == (20_000, 199_995)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([["a", "b"], None], "row 1 is missing"),
        ([["a", "b"], ["c", None]], "row 1 is missing"),
        ([["a", "b"], [1]], "row 1 is 1"),
        ([[1, 2], [0.5]], "row 1 has 0.5"),
        (np.array([[0, 1], [2, 0]]), "row 1 of the label matrix has 2"),
        (np.array([[0, 1], [np.nan, 0]]), "row 1 contains NaN"),
        (np.array([["a", "b"], ["c", "d"]]), "list of labels for each row"),
        ([[], []], "no row has a label"),
        ([["a"]], "2 rows but 1 labels"),
        (np.eye(3), "2 rows but 3 labels"),
    ],
)
def test_invalid_labels_are_rejected(labels, message):
    with pytest.raises(ValueError, match=message):
        encode_label_sets(labels, 2)
