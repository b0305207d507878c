"""Applying a fitted model to each partition."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted
lazy import pandas  # type: ignore[import-untyped]
lazy import pyarrow

from fuzzytext._base.results import Decisions
from fuzzytext.dask.tasks import (
    Delayed,
    Partitioned,
    broadcast_model,
    describe_partition,
    get_partitions,
    is_instance_by_name,
    locate_errors,
    map_partitions,
)
from fuzzytext.language.identifier import LanguageIdentifier


def transform(model: Any, data: Partitioned) -> list[Delayed]:
    """Return a delayed matrix for each partition."""
    return _apply_to_partitions(model, data, "transform")


def predict(model: Any, data: Partitioned) -> Any:
    """Return delayed labels for each partition, or for a Dask column, a column with its index."""
    if is_instance_by_name(data, "dask.dataframe", "Series"):
        return _apply_to_column(model, data, "predict")
    return _apply_to_partitions(model, data, "predict")


def predict_proba(model: Any, data: Partitioned) -> list[Delayed]:
    """Return a delayed array of probabilities for each partition."""
    return _apply_to_partitions(model, data, "predict_proba")


def decide(model: Any, data: Partitioned) -> Any:
    """Return delayed `Decisions` for each partition, or for a Dask column, a data frame."""
    if is_instance_by_name(data, "dask.dataframe", "Series"):
        return _apply_to_column(model, data, "decide")
    return _apply_to_partitions(model, data, "decide")


def identify(texts: Partitioned, **parameters: Any) -> Any:
    """Return each text's language, as `predict` does with `LanguageIdentifier(**parameters)`."""
    return predict(LanguageIdentifier(**parameters), texts)


def _check_model(model: Any, method_name: str) -> None:
    if not hasattr(model, method_name):
        raise TypeError(
            f"model is a {type(model).__name__}, which has no {method_name} method; "
            "pass the model first, then the data"
        )
    check_is_fitted(model)


def _apply_to_partitions(model: Any, data: Partitioned, method_name: str) -> list[Delayed]:
    _check_model(model, method_name)
    return map_partitions(
        _call_method, get_partitions(data, "data"), broadcast_model(model), method_name
    )


def _apply_to_column(model: Any, column: Any, method_name: str) -> Any:
    _check_model(model, method_name)
    # `_meta` is Dask's documented empty partition, which determines the output's columns and types.
    meta = _call_method_on_series(column._meta, model, method_name)
    return column.map_partitions(
        _call_method_on_series, broadcast_model(model), method_name, meta=meta
    )


def _call_method(partition: Any, model: Any, method_name: str) -> Any:
    method = getattr(model, method_name)
    shape: Any = getattr(partition, "shape", None) or (
        len(partition) if hasattr(partition, "__len__") else None,
    )
    if shape[0] != 0:
        return method(partition)
    # Filtering can leave a partition empty, which scikit-learn's validation rejects. The output for
    # one placeholder row, sliced to zero rows, has the right type and width.
    placeholder: Any = [""]
    if len(shape) == 2:
        placeholder = np.zeros((1, shape[1]))
        if sparse.issparse(partition):
            placeholder = sparse.csr_array(placeholder)
        elif is_instance_by_name(partition, "pandas", "DataFrame"):
            placeholder = pandas.DataFrame(placeholder, columns=partition.columns)
        elif is_instance_by_name(partition, "polars", "DataFrame"):
            placeholder = type(partition)(placeholder, partition.columns, orient="row")
    output = method(placeholder)
    if isinstance(output, Decisions):
        return Decisions(output.label[:0], output.confidence[:0], output.status[:0])
    return output[:0]


def _call_method_on_series(
    series: Any, model: Any, method_name: str, partition_info: dict[str, Any] | None = None
) -> Any:
    """Return the method's output with the index of `series`. Dask supplies `partition_info`."""
    with locate_errors(describe_partition(partition_info["number"] if partition_info else 0)):
        output = _call_method(series, model, method_name)
    index = series if isinstance(series, pandas.Index) else series.index
    if isinstance(output, Decisions):
        dtypes = {"label": _choose_label_dtype(model), "status": "str"}
        fields = output.to_dict().items()
        return pandas.DataFrame(
            {name: pandas.Series(values, index, dtypes.get(name)) for name, values in fields}
        )
    return _convert_to_pandas(output, index, model)


def _convert_to_pandas(values: Any, index: Any, model: Any) -> Any:
    if sparse.issparse(values):
        return pandas.DataFrame.sparse.from_spmatrix(values, index, model.classes_)
    if values.ndim == 2:
        column_names = model.classes_ if getattr(model, "multilabel_", False) else None
        return pandas.DataFrame(values, index, column_names)
    # Without an explicit dtype, pandas could infer a different one for each partition.
    if values.dtype.kind == "O":
        return pandas.Series(values, index, _choose_label_dtype(model))
    return pandas.Series(values, index, "str" if values.dtype.kind in "UT" else None)


def _choose_label_dtype(model: Any) -> Any:
    """Return the pandas dtype that holds the classes of `model`, and None as a missing value."""
    classes = list(getattr(model, "classes_", [None]))
    if getattr(model, "multilabel_", False):
        return pandas.ArrowDtype(pyarrow.list_(pyarrow.array(classes).type))
    dtype = pandas.array(classes).dtype
    if isinstance(dtype, pandas.StringDtype):
        return "str"
    # A language identifier's numeric classes can be mixed with the string "und".
    return object if dtype.kind == "O" or isinstance(model, LanguageIdentifier) else dtype
