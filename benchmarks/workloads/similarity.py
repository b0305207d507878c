"""Cosine similarity of documents. All get the same matrix, and index construction is timed."""

from functools import lru_cache, partial

from ..datasets import corpora
from ..support import baselines
from ..support.workload import Workload


@lru_cache(maxsize=1)
def load_matrices(dataset, size, query_count=4000):
    texts = corpora.take_fraction(corpora.load_topics(dataset)[0], size)
    choices = baselines.build_tfidf_matrix(texts)
    return choices[: round(query_count * size)], choices


def prepare_top_k(matrices, n_jobs):
    from fuzzytext import top_k

    return partial(top_k, *matrices, k=10, n_jobs=n_jobs)


def prepare_cosines(matrices, n_jobs):
    from fuzzytext import cosine_similarity

    return partial(cosine_similarity, *matrices, n_jobs=n_jobs)


def prepare_sklearn_cosines(matrices):
    from sklearn.metrics.pairwise import cosine_similarity

    return partial(cosine_similarity, *matrices)


WORKLOADS = [
    Workload(
        "top-10 for 4,000 documents",
        ("20newsgroups",),
        load_matrices,
        prepare_top_k,
        {
            "sp_matmul_rs": baselines.prepare_sp_matmul_rs,
            "similaripy": baselines.prepare_similaripy,
            "sparse_dot_topn": baselines.prepare_sparse_dot_topn,
        },
    ),
    Workload(
        "all cosines for 2,000 documents",
        ("20newsgroups",),
        partial(load_matrices, query_count=2000),
        prepare_cosines,
        {"scikit-learn": prepare_sklearn_cosines},
    ),
]
