"""A cache for the native structures that an estimator derives from its fitted state."""

from collections.abc import Callable
from typing import Any


class Cache:
    """Values built on first use. Pickling or copying gives an empty cache."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def get_or_build[T](self, name: str, build: Callable[[], T]) -> T:
        """Return the cached value. Racing threads may each call `build`, but get the same value."""
        value: T = (
            self._values[name] if name in self._values else self._values.setdefault(name, build())
        )
        return value

    def __reduce__(self) -> tuple[type[Cache], tuple[()]]:
        return Cache, ()
