"""The named fields that a model file holds for each class."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self

type State = dict[str, Any]


class FieldError(ValueError):
    """Saved state has a missing or unknown field."""


def check_fields(type_name: str, actual: Collection[str], expected: Collection[str]) -> None:
    if missing := sorted(set(expected) - set(actual)):
        raise FieldError(f"{type_name} lacks the fields {missing}")
    if unknown := sorted(set(actual) - set(expected)):
        raise FieldError(f"{type_name} has the unknown fields {unknown}")


class Persistable:
    """A model whose file holds its constructor parameters and its declared state.

    `state_fields` names the attributes that `fit` always sets. `optional_state_fields` names
    attributes that only some fits have, such as `feature_names_in_`; an absent one is exported as
    None. A class's fields add to those of its bases. In a file, a field's name is the attribute's
    without leading and trailing underscores, and every field must be present.
    """

    state_fields: ClassVar[tuple[str, ...]] = ()
    optional_state_fields: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _collect_fields(cls, declaration: str) -> dict[str, str]:
        """Map field names to the attributes that `cls` and its bases list in `declaration`."""
        attributes = (name for base in cls.__mro__ for name in vars(base).get(declaration, ()))
        return {attribute.strip("_"): attribute for attribute in attributes}

    def has_state(self) -> bool:
        """Return False for an unfitted model, such as one that is a parameter of another."""
        return any(name.endswith("_") for name in vars(self))

    def export_state(self) -> State:
        required = self._collect_fields("state_fields")
        optional = self._collect_fields("optional_state_fields")
        return {field: getattr(self, attribute) for field, attribute in required.items()} | {
            field: getattr(self, attribute, None) for field, attribute in optional.items()
        }

    def restore_state(self, state: Mapping[str, Any]) -> None:
        """Set the state that `export_state` returned. Raises `FieldError` if a field is missing."""
        required = self._collect_fields("state_fields")
        optional = self._collect_fields("optional_state_fields")
        check_fields(type(self).__name__, state, required | optional)
        for field, attribute in (required | optional).items():
            if field in required or state[field] is not None:
                setattr(self, attribute, state[field])

    @classmethod
    def from_state(cls, parameters: Mapping[str, Any], state: Mapping[str, Any]) -> Self:
        model = cls(**parameters)
        model.restore_state(state)
        return model
