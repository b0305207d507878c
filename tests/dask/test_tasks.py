"""Validation, error locations and thread limits, which all partitioned calls share."""

import dask
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from support.partitions import split_partitions
from support.samples import make_topic_texts, run_python

import fuzzytext as ft
from fuzzytext import dask as fd
from fuzzytext._runtime import context

pytestmark = pytest.mark.usefixtures("synchronous_scheduler")

TEXTS, LABELS = make_topic_texts(600, purity=0.4)


@pytest.mark.parametrize(
    "call",
    [
        lambda texts: fd.fit(ft.Vectorizer(), texts),
        lambda texts: fd.gather(fd.identify(texts)),
        lambda texts: fd.gather(fd.match(ft.Matcher().fit(["one"]), texts)),
        lambda texts: fd.match(ft.Matcher(), split_partitions(["one"]), texts),
    ],
)
def test_errors_name_the_partition_and_row(call):
    texts = ["one", "two", "three", "four", "five", None]
    column = dd.from_pandas(pd.Series(texts), npartitions=2)
    for data in (db.from_sequence(texts, npartitions=2), column):
        with pytest.raises(TypeError, match=r"^partition 1( of \w+)?: row 2 is missing"):
            call(data)


def test_invalid_matrix_errors_name_the_partition():
    good, bad = dask.delayed(np.eye(3)), dask.delayed(np.diag([1, 1, np.nan]))
    model = ft.KMeans(2).fit(np.eye(3))
    with pytest.raises(ValueError, match="partition 1: X: row 2 contains NaN"):
        fd.fit(model, [good, bad])
    with pytest.raises(NotFittedError):
        model.predict(np.eye(3))
    with pytest.raises(ValueError, match=r"partition 1: B: row 2 .*NaN"):
        fd.gather(fd.top_k([good], [good, bad]))
    with pytest.raises(
        ValueError, match="partition 1 has 3 sparse columns but partition 0 has 3 d"
    ):
        fd.fit(model, [good, dask.delayed(sparse.eye_array(3))])
    with pytest.raises(ValueError, match="partition 1 of B: A has 3 columns but B has 2"):
        fd.gather(fd.top_k([good], [good, dask.delayed(np.eye(2))]))
    with pytest.raises(TypeError, match="partition 0: expected rows of numbers, not texts"):
        fd.fit(model, db.from_sequence(TEXTS, npartitions=1))
    with pytest.raises(ValueError, match="n_clusters=2 is more than"):
        fd.fit(model, [dask.delayed(np.eye(3)[:0])])


def test_invalid_arguments_raise_before_reading_partitions():
    unreadable_partitions = [dask.delayed(pytest.fail)("a partition was read")]
    for data in (TEXTS, [], "text", pd.Series(TEXTS)):
        with pytest.raises(TypeError, match="must be a Dask bag"):
            fd.identify(data)
    with pytest.raises(TypeError, match="cannot fit a TextClassifier"):
        fd.fit(ft.TextClassifier(), unreadable_partitions)
    with pytest.raises(ValueError, match="min_df"):
        fd.fit(ft.Vectorizer(min_df=-1), unreadable_partitions)
    with pytest.raises(ValueError, match="threshold"):
        fd.match(ft.Matcher(7), unreadable_partitions, unreadable_partitions)
    for call, model in ((fd.predict, ft.TextClassifier()), (fd.match, ft.Matcher())):
        with pytest.raises(NotFittedError):
            call(model, unreadable_partitions)


def test_every_task_runs_on_one_thread(monkeypatch):
    models = [
        ft.TextClassifier(n_jobs=3).fit(TEXTS, LABELS),
        make_pipeline(ft.Vectorizer(n_jobs=3), ft.Rocchio(n_jobs=3)).fit(TEXTS, LABELS),
        ft.LanguageIdentifier(n_jobs=3),
    ]
    delayed_results = [fd.predict(model, split_partitions(TEXTS)) for model in models]
    delayed_results += [
        fd.match(ft.Matcher(n_jobs=3), split_partitions(TEXTS, 2), split_partitions(TEXTS, 2))
    ]
    delayed_results += [fd.top_k(fd.transform(models[1][0], split_partitions(TEXTS, 2)))]
    requested_n_jobs = []
    monkeypatch.setattr(
        context, "resolve_thread_count", lambda n_jobs: requested_n_jobs.append(n_jobs) or 1
    )
    dask.compute(delayed_results)
    assert set(requested_n_jobs) == {1}
    assert models[0].n_jobs == 3


def test_dask_is_imported_lazily_with_an_install_hint():
    code = """
        import sys, fuzzytext
        assert "dask" not in sys.modules
        sys.modules["dask"] = None
        try:
            fuzzytext.dask
        except ImportError as error:
            print(error)
    """
    assert "pip install 'dask[dataframe]' distributed" in run_python(code)
