"""Input conversion: the same call on a data frame's column and on a list.

The call is hashing, the cheapest vectorization, so that conversion is most of any difference.
"""

from functools import partial

from ..datasets import corpora
from ..support.workload import Workload
from .features import HASH_FEATURE_COUNT, prepare_vectorizer


def load_texts(dataset, size):
    texts = corpora.load_topics("20newsgroups")[0]
    if dataset == "short lines":
        texts = [line[:40] for text in texts for line in text.splitlines()]
    return corpora.take_fraction(
        corpora.load_cyrillic_texts() if dataset == "Cyrillic" else texts, size
    )


def make_pandas_column(texts, dtype):
    import pandas

    return pandas.Series(texts, dtype=dtype)


def make_polars_column(texts):
    import polars

    return polars.Series(texts)


def make_arrow_column(texts):
    import pyarrow

    return pyarrow.array(texts)


def prepare_hashing(make_column, texts, n_jobs):
    return prepare_vectorizer(
        make_column(texts), n_jobs, weighting="nnc", n_features=HASH_FEATURE_COUNT
    )


COLUMN_FACTORIES = {
    "pandas, objects": partial(make_pandas_column, dtype=object),
    "pandas, Arrow strings": partial(make_pandas_column, dtype="string[pyarrow]"),
    "polars": make_polars_column,
    "Arrow": make_arrow_column,
}
DATASETS = ("20newsgroups", "short lines", "Cyrillic")

WORKLOADS = [
    Workload(
        name,
        DATASETS,
        load_texts,
        partial(prepare_hashing, make_column),
        {"a list": partial(prepare_hashing, list)},
    )
    for name, make_column in COLUMN_FACTORIES.items()
]
