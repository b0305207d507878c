"""Clustering of matrices. Iterative methods run 20 iterations, k-means from the same centres.

Peers that accept `n_jobs` without using it are limited by the caller, through threadpoolctl.
"""

from functools import partial

from ..datasets.matrices import load_factors, load_tfidf
from ..support.workload import Workload, suppress_warnings

DATASETS = ("20newsgroups",)
ITERATION_COUNT = 20
CLUSTER_COUNT = 20


def get_initial_centers(X, k):
    return X[:k].toarray() if hasattr(X, "toarray") else X[:k].copy()


def prepare_kmeans(k, metric, X, n_jobs):
    from fuzzytext import KMeans

    centers = get_initial_centers(X, k)
    model = KMeans(k, metric=metric, init=centers, max_iter=ITERATION_COUNT, tol=0, n_jobs=n_jobs)
    return partial(model.fit, X)


def prepare_sklearn_kmeans(k, algorithm, X, n_jobs):
    from sklearn.cluster import KMeans

    centers = get_initial_centers(X, k)
    model = KMeans(k, init=centers, n_init=1, max_iter=ITERATION_COUNT, tol=0, algorithm=algorithm)
    return suppress_warnings(partial(model.fit, X))


def prepare_faiss_kmeans(k, X, n_jobs):
    import faiss

    model = faiss.Kmeans(X.shape[1], k, niter=ITERATION_COUNT, max_points_per_centroid=len(X))
    return suppress_warnings(partial(model.train, X, init_centroids=get_initial_centers(X, k)))


def make_kmeans_workload(input_name, load_inputs, k):
    peers = {
        "scikit-learn": partial(prepare_sklearn_kmeans, k, "lloyd"),
        "scikit-learn, Elkan": partial(prepare_sklearn_kmeans, k, "elkan"),
    }
    if load_inputs is load_factors:
        peers["faiss"] = partial(prepare_faiss_kmeans, k)
    name = f"k-means, {input_name}, k = {k}"
    return Workload(name, DATASETS, load_inputs, partial(prepare_kmeans, k, "euclidean"), peers)


def prepare_fuzzy_cmeans(m, metric, X, n_jobs, max_iter=ITERATION_COUNT):
    from fuzzytext import FuzzyCMeans

    model = FuzzyCMeans(
        CLUSTER_COUNT, m=m, metric=metric, n_init=1, max_iter=max_iter, tol=0, n_jobs=n_jobs
    )
    return partial(model.fit, X)


def prepare_skfuzzy_cmeans(X, n_jobs):
    from skfuzzy import cmeans

    call = partial(cmeans, X.T, CLUSTER_COUNT, m=1.1, error=0, maxiter=ITERATION_COUNT + 1, seed=0)
    return suppress_warnings(call)


def prepare_cosine_kmeans(X, n_jobs):
    """Prepare the baseline for sparse fuzzy c-means. Its iterations skip no rows either."""
    return prepare_kmeans(CLUSTER_COUNT, "cosine", X, n_jobs)


def prepare_sparse_fuzzy_cmeans(X, n_jobs):
    """Prepare as many iterations as k-means runs, which converges early on small inputs."""
    iteration_count = prepare_cosine_kmeans(X, n_jobs)().n_iter_
    return prepare_fuzzy_cmeans(1.02, "cosine", X, n_jobs, iteration_count)


def load_linkage_rows(dataset, size):
    return load_factors(dataset, size)[: round(10_000 * size)]


def prepare_linkage(X, n_jobs):
    from fuzzytext import Agglomerative

    return partial(Agglomerative(CLUSTER_COUNT, metric="euclidean", n_jobs=n_jobs).fit, X)


def prepare_fastcluster(X):
    from fastcluster import linkage

    return partial(linkage, X, "complete")


WORKLOADS = [
    make_kmeans_workload("sparse", load_tfidf, 20),
    make_kmeans_workload("sparse", load_tfidf, 100),
    make_kmeans_workload("100 factors", load_factors, 20),
    make_kmeans_workload("100 factors", load_factors, 100),
    Workload(
        "fuzzy c-means, 100 factors",
        DATASETS,
        load_factors,
        partial(prepare_fuzzy_cmeans, 1.1, "euclidean"),
        {"scikit-fuzzy": prepare_skfuzzy_cmeans},
    ),
    Workload(
        "fuzzy c-means, sparse",
        DATASETS,
        load_tfidf,
        prepare_sparse_fuzzy_cmeans,
        {"fuzzytext k-means": prepare_cosine_kmeans},
    ),
    Workload(
        "complete linkage, 10,000 rows",
        DATASETS,
        load_linkage_rows,
        prepare_linkage,
        {"fastcluster": prepare_fastcluster},
    ),
]
