"""The RBF network, compared with the same network built from scikit-learn's components."""

import numpy as np
from scipy import sparse

from ...support import baselines
from ...support.workload import Workload
from ..text_classifier import load_texts, prepare_fit, prepare_predict

MAX_CENTERS, FIXED_RIDGE = 2048, 0.03


def load_matrices(dataset, size):
    texts, labels, query_texts = load_texts(dataset, size)
    vectorizer = baselines.make_tfidf_vectorizer(min_df=2)
    X, queries = vectorizer.fit_transform(texts), vectorizer.transform(query_texts)
    return X.sorted_indices(), np.array(labels), queries.sorted_indices()


class SklearnRBFNetwork:
    """Like `RBFNetwork`, runs four k-means iterations on the nonzero columns of each class."""

    def __init__(self, ridge):
        from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV

        grid = np.logspace(-3, 1, 5)
        self.output_layer = RidgeClassifierCV(grid) if ridge == "gcv" else RidgeClassifier(ridge)

    @staticmethod
    def find_centers(rows, centers_per_row):
        from sklearn.cluster import KMeans
        from sklearn.preprocessing import normalize

        if centers_per_row >= 1:
            return rows
        row_count = rows.shape[0]
        center_count = max(1, round(centers_per_row * row_count))
        kmeans = KMeans(center_count, init="random", n_init=1, max_iter=4, random_state=0)
        labels = kmeans.fit_predict(rows[:, np.unique(rows.indices)])
        membership = sparse.csr_array((np.ones(row_count, np.float32), (labels, range(row_count))))
        return normalize(membership @ rows)

    def compute_activations(self, X):
        cosines = X @ self.transposed_centers
        cosines -= 1
        return np.exp(cosines, out=cosines)

    def fit(self, X, y):
        centers = [self.find_centers(X[y == label], MAX_CENTERS / len(y)) for label in np.unique(y)]
        self.transposed_centers = sparse.vstack(centers).T.toarray(order="C")
        self.output_layer.fit(self.compute_activations(X), y)
        return self

    def predict(self, X):
        return self.output_layer.predict(self.compute_activations(X))


def make_workload(name, prepare_call, ridge):
    def prepare_network(data, n_jobs):
        from fuzzytext import RBFNetwork

        return prepare_call(RBFNetwork(ridge=ridge, max_centers=MAX_CENTERS, n_jobs=n_jobs), *data)

    peers = {"scikit-learn": lambda data: prepare_call(SklearnRBFNetwork(ridge), *data)}
    return Workload(name, ("20newsgroups", "web-directory"), load_matrices, prepare_network, peers)


WORKLOADS = [
    make_workload("RBF fit", prepare_fit, "gcv"),
    make_workload("RBF fit, fixed ridge", prepare_fit, FIXED_RIDGE),
    make_workload("RBF predict", prepare_predict, FIXED_RIDGE),
]
