"""The record types that a model file may hold."""

from typing import Any

RECORD_TYPES: dict[str, Any] = {}


def register_record[T](record_type: type[T]) -> type[T]:
    """Allow a `NamedTuple` in saved state. Its class name and field names join the file format."""
    if RECORD_TYPES.setdefault(record_type.__name__, record_type) is not record_type:
        raise TypeError(f"a record type named {record_type.__name__} is already registered")
    return record_type
