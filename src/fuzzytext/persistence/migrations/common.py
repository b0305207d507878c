"""Types and helpers for migration functions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from fuzzytext._base.state import State

# Edits one class's `(parameters, state)` in place, from a file of the given format version.
type Migration = Callable[[State, State, int], None]


@dataclass(frozen=True)
class SavedRecord:
    """A record as a file holds it, before it is checked against its registered type."""

    type_name: str
    fields: dict[str, Any]


def make_record(type_name: str, field_names: str, values: Iterable[Any]) -> SavedRecord:
    """Name the items of a positional tuple. `field_names` is separated by spaces."""
    return SavedRecord(type_name, dict(zip(field_names.split(), values, strict=True)))


def strip_field_names(state: State) -> State:
    """Convert the attribute names of formats 1 and 2 to field names."""
    return {attribute.strip("_"): value for attribute, value in state.items()}


def make_temperature(values: tuple[float, ...]) -> SavedRecord:
    """Convert a positional `Temperature`. Format 1 has no smoothing, which defaults to 0."""
    return make_record("Temperature", "scale exponent smoothing", (*values, 0.0)[:3])


def make_scaler(values: tuple[Any, float]) -> SavedRecord:
    return make_record("Scaler", "origin scale", values)
