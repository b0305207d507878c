"""Document containers, streams and files are read as scikit-learn reads them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.feature_extraction import text as sklearn_text
from support.sklearn_parity import CLASS_NAMES, TEXTS, assert_matches_sklearn, describe_matrix

from fuzzytext import compat
from fuzzytext._arrays import texts as text_inputs


@pytest.mark.parametrize("class_name", CLASS_NAMES)
@pytest.mark.parametrize(
    "documents",
    [
        "tea pot",
        b"tea pot",
        None,
        [],
        ["", "!"],
        ["tea", None],
        ["tea", np.nan],
        ["tea", 404],
        ["tea", ["pot"]],
        ["tea", b"caf\xc3\xa9"],
        ["tea", b"caf\xe9"],
        {"tea pot": 1},
        np.array(TEXTS),
        np.array([TEXTS]),
        np.array("tea"),
        pd.Series(["tea", np.nan]),
        pd.Series(["tea", None], dtype="string[pyarrow]"),
        pd.Series(TEXTS, dtype="category"),
        pd.DataFrame({"text": TEXTS}),
        pl.Series(TEXTS),
        pl.Series(["tea", None]),
    ],
    ids=lambda documents: type(documents).__name__,
)
def test_document_containers_match_sklearn(class_name, documents):
    assert_matches_sklearn(class_name, {}, documents)
    assert_matches_sklearn(class_name, {"lowercase": False}, TEXTS, documents)


@pytest.mark.parametrize("class_name", CLASS_NAMES)
@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
def test_arrow_columns_match_lists(class_name, analyzer):
    texts = [*TEXTS, "ΑΣ. ΑΣ'Α Σ ʰΑ\u0301Σ\u0301 \U00010400Σ" * 5]
    actual = getattr(compat, class_name)(analyzer=analyzer).fit_transform(pa.array(texts))
    assert describe_matrix(actual) == describe_matrix(
        getattr(sklearn_text, class_name)(analyzer=analyzer).fit_transform(texts)
    )


@pytest.mark.parametrize("class_name", CLASS_NAMES)
def test_iterators_and_files_match_sklearn(class_name, tmp_path, monkeypatch):
    monkeypatch.setattr(text_inputs, "BATCH_TEXTS", 3)
    assert_matches_sklearn(
        class_name, {}, lambda: iter(TEXTS * 2), lambda: iter(TEXTS * 3), expect_error=False
    )
    contents = [text.encode() + b" \xff" for text in TEXTS]
    paths = [tmp_path / str(row) for row in range(len(TEXTS))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    names = list(map(str, paths))
    assert_matches_sklearn(
        class_name,
        {"input": "filename", "decode_error": "replace"},
        names,
        paths,
        expect_error=False,
    )
    assert_matches_sklearn(class_name, {"input": "filename"}, names, names, expect_error=True)

    def open_files():
        return map(io.BytesIO, contents)

    assert_matches_sklearn(
        class_name,
        {"input": "file", "encoding": "latin-1"},
        open_files,
        open_files,
        expect_error=False,
    )


@pytest.mark.parametrize(("min_n", "expect_error"), [(1, True), (3, False)])
def test_hashing_a_lone_surrogate_matches_sklearn(min_n, expect_error):
    options = {"analyzer": "char", "ngram_range": (min_n, 3)}
    assert_matches_sklearn(
        "HashingVectorizer", options, ["tea pot", "a\ud83d"], expect_error=expect_error
    )
