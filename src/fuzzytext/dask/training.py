"""Fitting an estimator on partitioned data."""

from fuzzytext._arrays.parameters import check_integer
from fuzzytext.cluster.fuzzy import FuzzyCMeans
from fuzzytext.cluster.kmeans import KMeans
from fuzzytext.dask.fuzzy import fit_fuzzy_cmeans
from fuzzytext.dask.kmeans import fit_kmeans
from fuzzytext.dask.tasks import Partitioned, get_partitions
from fuzzytext.dask.vectorizing import fit_vectorizer
from fuzzytext.features.vectorizer import Vectorizer


def fit[Estimator: Vectorizer | KMeans | FuzzyCMeans](
    estimator: Estimator, data: Partitioned, *, sample_size: int = 10_000
) -> Estimator:
    """Fit `estimator` eagerly and return it, as an ordinary fitted estimator that can be saved.

    Parameters
    ----------
    estimator : Vectorizer, KMeans or FuzzyCMeans
    data : Dask bag, column or array, or list of delayed partitions
        Texts for a `Vectorizer`, and otherwise the rows of a matrix.
    sample_size : int
        The number of rows that clustering fetches to the client for initialization. At least 40
        rows per cluster are fetched.
    """
    if not isinstance(estimator, Vectorizer | KMeans | FuzzyCMeans):
        raise TypeError(
            f"cannot fit a {type(estimator).__name__} over partitions, only a Vectorizer, KMeans "
            "or FuzzyCMeans; fit it on a sample, then apply it with predict, transform or match"
        )
    input_partitions = get_partitions(data, "data")
    sample_size = check_integer("sample_size", sample_size, 1)
    # If fitting fails, the estimator must not keep the state of an earlier fit.
    estimator._reset_state()
    fitted_copy: Vectorizer | KMeans | FuzzyCMeans
    if isinstance(estimator, Vectorizer):
        fitted_copy = fit_vectorizer(estimator, input_partitions)
    elif isinstance(estimator, KMeans):
        fitted_copy = fit_kmeans(estimator, input_partitions, sample_size)
    else:
        fitted_copy = fit_fuzzy_cmeans(estimator, input_partitions, sample_size)
    estimator.restore_state(fitted_copy.export_state())
    return estimator
