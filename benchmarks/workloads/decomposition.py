"""LSI and Poisson NMF, compared with scikit-learn and SciPy.

The peers accept `n_jobs` without using it: the caller limits their threads through threadpoolctl.
"""

from functools import partial

from scipy.sparse.linalg import svds
from sklearn.decomposition import NMF, TruncatedSVD

from ..datasets.matrices import load_counts, load_tfidf
from ..support.workload import Workload, suppress_warnings

DATASETS = ("20newsgroups",)
FACTOR_COUNT = 100
CONCEPT_COUNT = 20
NMF_OPTIONS = {"max_iter": 20, "tol": 0}


def prepare_lsi(X, n_jobs):
    from fuzzytext import LSI

    return partial(LSI(FACTOR_COUNT, n_jobs=n_jobs).fit_transform, X)


def prepare_arpack(X, n_jobs):
    model = TruncatedSVD(FACTOR_COUNT, algorithm="arpack", random_state=0)
    return suppress_warnings(partial(model.fit_transform, X))


def prepare_propack(X, n_jobs):
    return suppress_warnings(partial(svds, X, FACTOR_COUNT, tol=0.03, solver="propack", rng=0))


def prepare_nmf(X, n_jobs):
    from fuzzytext import PoissonNMF

    return partial(PoissonNMF(CONCEPT_COUNT, n_jobs=n_jobs, **NMF_OPTIONS).fit, X)


def prepare_sklearn_nmf(X, n_jobs):
    model = NMF(
        CONCEPT_COUNT, beta_loss="kullback-leibler", solver="mu", random_state=0, **NMF_OPTIONS
    )
    return suppress_warnings(partial(model.fit, X))


WORKLOADS = [
    Workload(
        f"LSI, {FACTOR_COUNT} factors",
        DATASETS,
        load_tfidf,
        prepare_lsi,
        {"scikit-learn, ARPACK": prepare_arpack, "SciPy, PROPACK": prepare_propack},
    ),
    Workload(
        f"Poisson NMF, {CONCEPT_COUNT} concepts",
        DATASETS,
        load_counts,
        prepare_nmf,
        {"scikit-learn": prepare_sklearn_nmf},
    ),
]
