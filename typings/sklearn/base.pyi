from typing import Any, Self

class BaseEstimator:
    # `validate_data` sets these two.
    n_features_in_: int
    feature_names_in_: Any
    def get_params(self, deep: bool = True) -> dict[str, Any]: ...
    def set_params(self, **params: Any) -> Self: ...
    def __getstate__(self) -> dict[str, Any]: ...
    def __sklearn_tags__(self) -> Any: ...

class ClassifierMixin:
    def score(self, X: Any, y: Any, /, sample_weight: Any = None) -> float: ...

class ClusterMixin:
    fit_predict: Any

class TransformerMixin:
    fit_transform: Any
    set_output: Any

class ClassNamePrefixFeaturesOutMixin:
    get_feature_names_out: Any

class OneToOneFeatureMixin:
    get_feature_names_out: Any

def __getattr__(name: str) -> Any: ...
