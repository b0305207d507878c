from typing import Any

class SelectorMixin:
    get_feature_names_out: Any
    get_support: Any
    inverse_transform: Any
    transform: Any

def __getattr__(name: str) -> Any: ...
