"""Peers and their settings, shared by several benchmarks."""

import re

import numpy as np

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_TOKEN = re.compile(rf"([{_HAN}]+)|([^\W{_HAN}]{{2,}})")

#: sp_matmul_rs is 20% to 33% faster on these matrices with this `chunk_cols` than by default.
CHUNK_COLUMNS = 32_768


def tokenize_text(text):
    """Return the unigrams and bigrams of Han runs, and other words of two or more characters."""
    tokens = []
    for han, word in _TOKEN.findall(text.lower()):
        tokens += [*han, *map(str.__add__, han, han[1:])] if han else [word]
    return tokens


#: The vectorizer options of the clustering peers.
CLUSTERING_OPTIONS = {"analyzer": tokenize_text, "min_df": 3, "max_df": 0.5}


def make_tfidf_vectorizer(**options):
    """Return scikit-learn's vectorizer, with the weighting that fuzzytext calls "lsc"."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **options)


def is_space_delimited(texts):
    return len(re.findall(f"[{_HAN}]", "".join(texts[:100]))) < 100


def make_svm_pipeline(texts):
    """Return tf-idf with `LinearSVC`, using scikit-learn's faster tokenizer if it suits `texts`."""
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    options = {} if is_space_delimited(texts) else {"analyzer": tokenize_text}
    return make_pipeline(make_tfidf_vectorizer(min_df=2, **options), LinearSVC(random_state=0))


def build_tfidf_matrix(texts, **options):
    matrix = make_tfidf_vectorizer(**options).fit_transform(texts)
    matrix.sort_indices()
    return matrix


def cluster_with_sib(texts, cluster_count):
    """Return the cluster labels from the sequential information bottleneck of sib-clustering."""
    from sib import SIB
    from sklearn.feature_extraction.text import CountVectorizer

    counts = CountVectorizer(max_features=10_000, **CLUSTERING_OPTIONS).fit_transform(texts)
    return SIB(cluster_count, n_init=4, n_jobs=1, random_state=0).fit(counts).labels_


def match_with_string_grouper(choices, queries):
    """Return the index of each query's best choice, or -1."""
    from pandas import Series
    from string_grouper import match_most_similar

    matches = match_most_similar(Series(choices), Series(queries))
    return matches["most_similar_index"].fillna(-1).tolist()


def match_with_rapidfuzz(choices, queries):
    """Return the index of each query's best choice."""
    from rapidfuzz import process, utils

    normalized = list(map(utils.default_process, choices))
    return [process.extractOne(utils.default_process(query), normalized)[2] for query in queries]


# The sparse products transpose the choices inside the measured call, as their index construction.


def prepare_sp_matmul_rs(matrices, n_jobs, k=10, threshold=None):
    from sp_matmul_rs import sp_matmul_topn

    A, B = matrices
    return lambda: sp_matmul_topn(A, B.T, k, threshold, n_threads=n_jobs, chunk_cols=CHUNK_COLUMNS)


def prepare_sparse_dot_topn(matrices, n_jobs, k=10, threshold=None):
    from sparse_dot_topn import sp_matmul_topn

    A, B = matrices
    return lambda: sp_matmul_topn(A, B.T, k, threshold, n_threads=n_jobs)


def prepare_similaripy(matrices, n_jobs, k=10):
    from similaripy import dot_product

    A, B = matrices
    return lambda: dot_product(A, B.T, k=k, verbose=False, num_threads=n_jobs)
