"""Cached matrices of the topic corpora, built with scikit-learn. `size` is a corpus fraction."""

from functools import cache

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from . import corpora


@cache
def load_counts(dataset, size):
    texts = corpora.take_fraction(corpora.load_topics(dataset)[0], size)
    matrix = CountVectorizer(min_df=2, max_df=0.5, dtype=np.float32).fit_transform(texts)
    matrix.sort_indices()
    return matrix


@cache
def load_tfidf(dataset, size):
    return TfidfTransformer(sublinear_tf=True).fit_transform(load_counts(dataset, size))


@cache
def load_factors(dataset, size):
    """Return 100 LSI factors for each text, as rows of unit length."""
    factors = TruncatedSVD(100, random_state=0).fit_transform(load_tfidf(dataset, size))
    return np.ascontiguousarray(normalize(factors))
