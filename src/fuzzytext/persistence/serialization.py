"""Saving and loading fitted models. Loading builds only fuzzytext's classes and runs no code."""

import os
import sys
from collections.abc import Iterable, KeysView
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array
lazy from sklearn.pipeline import Pipeline
lazy from sklearn.utils.validation import check_is_fitted

import fuzzytext
from fuzzytext._base.state import FieldError, Persistable, State, check_fields
from fuzzytext._io.model_file import (
    FORMAT_VERSION,
    Arrays,
    PathLike,
    make_damaged_error,
    read_model,
    write_model,
)
from fuzzytext._io.records import RECORD_TYPES
from fuzzytext.persistence.migrations.common import SavedRecord
from fuzzytext.persistence.migrations.table import migrate_state
lazy from fuzzytext._arrays.matrices import check_compressed
lazy from fuzzytext.features.embedder_loading import SavedEmbedderName
lazy from fuzzytext.features.embedding import EmbedderLike, describe_embedder

# These parameters control execution and do not affect results.
UNSAVED_PARAMETERS = ("n_jobs", "progress")


def save(model: object, path: PathLike) -> None:
    """Write a fitted fuzzytext object, or a `Pipeline` of them, to one file.

    The file is replaced atomically, and the same fit always gives the same bytes.
    """
    if not hasattr(model, "get_params"):
        raise TypeError(f"cannot save a {type(model).__name__}; call save(model, path)")
    # Encode first, so that an unsupported type is reported even if it is also unfitted.
    description, arrays = encode_model(model)
    _check_fitted(model)
    write_model(path, description, arrays)


def load(path: PathLike, embedder: EmbedderLike | None = None) -> Any:
    """Read a model that `save` wrote.

    A model that was fitted with a callable or an object as its embedder needs it as `embedder`.
    A saved name or directory is loaded on first use, and is downloaded only if passed here.

    Raises `ValueError` if the file is damaged, lacks a field or has a newer format, or if
    `embedder` is not the one that the model was fitted with.
    """
    description, arrays, version = read_model(path)
    decoder = _Decoder(arrays, version)
    try:
        model = decoder.decode_value(description)
    except FieldError as error:
        raise ValueError(f"{path} is damaged: {error}; save the model again") from error
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise make_damaged_error(path) from error
    _attach_embedder(path, decoder.embedding_models, embedder)
    return model


def _attach_embedder(path: PathLike, models: list[Any], embedder: EmbedderLike | None) -> None:
    """Pass `embedder` to each of `models`, and check it against those that are fitted."""
    if embedder is not None and not models:
        raise ValueError(f"{path} was fitted without an embedder; pass no embedder")
    for model in models:
        if embedder is not None:
            model.set_params(embedder=embedder)
            if model.has_state():
                model.get_embedder()
        elif isinstance(model.embedder, _UnsavedEmbedder):
            raise ValueError(
                f"{path} was fitted with embedder {model.embedder.description!r}, which a model "
                "file cannot hold; call load(path, embedder=...) with it"
            )


@dataclass(frozen=True)
class _UnsavedEmbedder:
    """A placeholder for a callable or an object, of which a file holds only the name."""

    description: str


def _encode_embedder(embedder: object) -> object:
    """Return the value that a file holds for the `embedder` parameter."""
    description = describe_embedder(embedder)
    return description if isinstance(embedder, str | os.PathLike) else {"callable": description}


def _decode_embedder(value: object) -> object:
    match value:
        case str():
            return SavedEmbedderName(value)
        case {"callable": str(description)}:
            return _UnsavedEmbedder(description)
    raise ValueError(f"embedder is {value!r}, not a name")


def _check_fitted(model: Any) -> None:
    if hasattr(model, "__sklearn_tags__"):
        check_is_fitted(model)


def _make_unsupported_error(value: object) -> TypeError:
    type_name = type(value).__name__
    if type(value).__module__.startswith("fuzzytext.compat."):
        return TypeError(
            f"cannot save compat.{type_name}, which keeps scikit-learn's state; use pickle, "
            "or fuzzytext.Vectorizer in its place"
        )
    return TypeError(
        f"cannot save a model that is or holds a {type_name}, which is not fuzzytext's; use pickle"
    )


def _is_instance(value: object, module_name: str, class_name: str) -> bool:
    """Call `isinstance` without importing `module_name`, which any instance has already loaded."""
    module = sys.modules.get(module_name)
    return module is not None and isinstance(value, getattr(module, class_name))


def encode_model(model: object) -> tuple[Any, Arrays]:
    """Return the JSON description of `model`, and the arrays that it refers to by name."""
    encoder = _Encoder(arrays={})
    return encoder.encode_value(model), encoder.arrays


@dataclass(frozen=True)
class _Encoder:
    """Converts values to JSON nodes, in which one key of each object identifies its type."""

    arrays: Arrays

    def encode_value(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        match value:
            case None | bool() | int() | float() | str():
                return value
            case list() | KeysView():
                return self._encode_items(value)
            case _ if RECORD_TYPES.get(type_name := type(value).__name__) is type(value):
                return {"record": type_name, "fields": self._encode_fields(value._asdict())}
            case tuple():
                return {"tuple": self._encode_items(value)}
            case set() | frozenset():
                return {"set": self._encode_items(sorted(value))}
            case dict():
                return {"dict": [self._encode_items(item) for item in value.items()]}
            case np.dtype():
                return {"dtype": value.name}
            case type() if issubclass(value, np.generic | int | float):
                return {"dtype": np.dtype(value).name}
            case np.ndarray():
                return self._encode_array(value)
        return self._encode_object(value)

    def _encode_object(self, value: Any) -> Any:
        if isinstance(value, KeysView) or any(
            _is_instance(value, "pandas", name) for name in ("Series", "Index")
        ):
            return self._encode_items(value)
        if _is_instance(value, "scipy.sparse", "csr_array"):
            components = self._encode_items([value.data, value.indices, value.indptr])
            return {"csr": components, "shape": self._encode_items(value.shape)}
        if _is_instance(value, "sklearn.pipeline", "Pipeline"):
            return {"pipeline": self._encode_items(value.steps)}
        return self._encode_estimator(value)

    def _encode_items(self, items: Iterable[Any]) -> list[Any]:
        return [self.encode_value(item) for item in items]

    def _encode_fields(self, fields: State) -> dict[str, Any]:
        return {name: self.encode_value(fields[name]) for name in sorted(fields)}

    def _encode_array(self, array: NDArray[Any]) -> dict[str, Any]:
        if array.dtype.kind in "OUT":
            return {"objects": self._encode_items(array.tolist()), "text": array.dtype.kind == "U"}
        name = str(len(self.arrays))
        self.arrays[name] = array
        return {"array": name}

    def _encode_estimator(self, model: Any) -> dict[str, Any]:
        class_name = type(model).__name__
        model_type: object = _get_model_type(class_name)
        if model_type is not type(model):
            raise _make_unsupported_error(model)
        parameters = {
            name: value
            for name, value in model.get_params(deep=False).items()
            if name not in UNSAVED_PARAMETERS
        }
        if parameters.get("embedder") is not None:
            parameters["embedder"] = _encode_embedder(parameters["embedder"])
        state = self._encode_fields(model.export_state()) if model.has_state() else None
        node = {
            "estimator": class_name,
            "parameters": self._encode_fields(parameters),
            "state": state,
        }
        # scikit-learn has no public getter for the value of `set_output`.
        container = getattr(model, "_sklearn_output_config", {}).get("transform")
        return node if container is None else {"set_output": container, "transformer": node}


@dataclass(frozen=True)
class _Decoder:
    """The inverse of `_Encoder`, for a file whose format is `version`."""

    arrays: Arrays
    version: int
    embedding_models: list[Any] = field(default_factory=list)  # those that have an embedder

    def decode_value(self, node: Any) -> Any:
        match node:
            case list():
                return [self.decode_value(item) for item in node]
            case {"tuple": items}:
                return tuple(self.decode_value(items))
            case {"record": type_name, "fields": fields}:
                return SavedRecord(type_name, self._decode_fields(fields))
            case {"set": items}:
                return frozenset(self.decode_value(items))
            case {"dict": items}:
                return dict(self.decode_value(items))
            case {"dtype": name}:
                return np.dtype(name).type
            case {"objects": items, "text": is_text}:
                return np.array(self.decode_value(items), str if is_text else object)
            case {"array": name}:
                return self.arrays[name]
            case {"csr": components, "shape": shape}:
                matrix = csr_array(tuple(self.decode_value(components)), shape=tuple(shape))
                check_compressed(matrix)
                return matrix
            case {"pipeline": steps}:
                return Pipeline(self.decode_value(steps))
            case {"set_output": container, "transformer": transformer}:
                return self.decode_value(transformer).set_output(transform=container)
            case {"estimator": class_name, "parameters": parameters, "state": state}:
                model = self._decode_estimator(class_name, parameters, state)
                if getattr(model, "embedder", None) is not None:
                    model.embedder = _decode_embedder(model.embedder)
                    self.embedding_models.append(model)
                return model
            case dict():
                raise ValueError(f"unknown node with keys {sorted(node)}")
        return node

    def _decode_fields(self, fields: dict[str, Any]) -> State:
        return {name: self.decode_value(node) for name, node in fields.items()}

    def _decode_estimator(self, class_name: str, parameters: State, state: State | None) -> Any:
        model_type = _get_model_type(class_name)
        if model_type is None:
            raise ValueError(f"{class_name} is not a model class")
        parameters = self._decode_fields(parameters)
        if state is None or (self.version < 3 and not state):
            return model_type(**parameters)
        state = self._decode_fields(state)
        if self.version < FORMAT_VERSION:
            state = migrate_state(class_name, parameters, state, self.version)
        return model_type.from_state(parameters, _build_records(state))


def _get_model_type(class_name: str) -> type[Persistable] | None:
    """Return the public `Persistable` class of that name. A file can construct no other class."""
    exported = getattr(fuzzytext, class_name) if class_name in fuzzytext.__all__ else None
    return exported if isinstance(exported, type) and issubclass(exported, Persistable) else None


def _build_records(value: Any) -> Any:
    """Replace each `SavedRecord` in `value` with an instance of its registered type."""
    match value:
        case SavedRecord(type_name, fields):
            record_type = RECORD_TYPES[type_name]
            check_fields(type_name, fields, record_type._fields)
            return record_type(**_build_records(fields))
        case list() | tuple():
            return type(value)(map(_build_records, value))
        case dict():
            return {key: _build_records(item) for key, item in value.items()}
    return value
