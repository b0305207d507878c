# scikit-learn has no type hints, and mypy accepts any attribute of a class with an untyped base.
# These stubs declare the base classes of fuzzytext's estimators; every other name is `Any`.

from typing import Any

def __getattr__(name: str) -> Any: ...
