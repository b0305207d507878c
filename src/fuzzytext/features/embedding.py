"""The `embedder` parameter of `TextClassifier` and `TextClusterer`."""

import copy
import os
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from fuzzytext._arrays.types import Float32Array
from fuzzytext._base.estimator import Estimator
from fuzzytext._io.records import register_record
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.features.embedder_loading import load_sentence_transformer

# The maximum number of texts in one call of the embedder.
BATCH_SIZE = 2048
PROBE_TEXTS = (
    "Where is my order? I paid for it last week.",
    "The team won the final, and the market fell.",
    "Das Paket ist heute angekommen. Спасибо!",
    "请问怎么修改密码",
)
# The Euclidean distance between unit vectors (cosine 0.99875) up to which two embedders are
# considered equal. It allows for half precision and for another device.
MAX_PROBE_DISTANCE = 0.05

type EncodeFunction = Callable[[list[str]], ArrayLike]


class SupportsEncode(Protocol):
    def encode(self, texts: list[str], /) -> ArrayLike: ...


type EmbedderLike = EncodeFunction | SupportsEncode | str | os.PathLike[str]


@register_record
class EmbedderRecord(NamedTuple):
    """Identifies the embedder that a model was fitted with."""

    description: str  # a model name, a directory, or the name of a function or class
    probe_texts: list[str]
    probe_vectors: Float32Array  # a unit row for each of `probe_texts`


class Embedder:
    """Calls the user's embedder in batches, and validates and normalizes its output."""

    def __init__(self, source: EmbedderLike) -> None:
        self.description = describe_embedder(source)
        self.dimension: int | None = None  # set by `make_record` or `check_record`
        self._encode = _resolve_encode_function(source)

    def embed_texts(
        self, texts: Iterable[str], context: ExecutionContext | None = None
    ) -> Float32Array:
        """Return a unit row for each text. Each distinct text is embedded once.

        A blank text is not passed to the embedder, and gets a zero row.
        """
        index_by_text: dict[str, int] = {}
        indices = [
            index_by_text.setdefault(text, len(index_by_text)) if text.strip() else -1
            for text in texts
        ]
        distinct_texts, blocks = list(index_by_text), []
        for start in range(0, len(distinct_texts), BATCH_SIZE):
            blocks.append(self._embed_batch(distinct_texts[start : start + BATCH_SIZE]))
            if context is not None:
                context.report_progress(start + len(blocks[-1]), len(distinct_texts))
        zero_row = np.zeros((1, self.dimension or 0), np.float32)
        return np.concatenate([*blocks, zero_row])[indices]

    def make_record(self, training_texts: Iterable[str]) -> EmbedderRecord:
        """Return a fingerprint of this embedder.

        A table of precomputed vectors may not cover `PROBE_TEXTS`. Its probes are then the
        shortest `training_texts`.
        """
        probe_texts: list[str] = list(PROBE_TEXTS)
        vectors = self._embed_probes(probe_texts)
        if vectors is None or (vectors == vectors[0]).all():
            distinct_texts = dict.fromkeys(filter(str.strip, training_texts))
            probe_texts = sorted(distinct_texts, key=len)[: len(PROBE_TEXTS)]
            vectors = self.embed_texts(probe_texts)
        return EmbedderRecord(self.description, probe_texts, vectors)

    def check_record(self, record: EmbedderRecord) -> None:
        """Raise ValueError if this is not the embedder that `record` was made from."""
        vectors = self._embed_probes(record.probe_texts)
        if vectors is None:
            self.dimension = record.probe_vectors.shape[1]
        elif (
            vectors.shape != record.probe_vectors.shape
            or (np.linalg.norm(vectors - record.probe_vectors, axis=1) > MAX_PROBE_DISTANCE).any()
        ):
            raise ValueError(
                f"embedder {self.description!r} gives different vectors from the embedder that the "
                f"model was fitted with ({record.description!r}, {record.probe_vectors.shape[1]} "
                "dimensions); pass that embedder, or fit the model again"
            )

    def _embed_probes(self, probe_texts: list[str]) -> Float32Array | None:
        """Return the probes' vectors, or None if the embedder is a table that lacks a probe."""
        try:
            return self.embed_texts(probe_texts)
        except KeyError:
            return None

    def _embed_batch(self, texts: list[str]) -> Float32Array:
        # Tokenizers reject lone surrogates.
        output = self._encode([text.encode(errors="replace").decode() for text in texts])
        prefix = f"embedder {self.description!r} returned"
        try:
            vectors = np.asarray(output, np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise ValueError(
                f"{prefix} a {type(output).__name__} that is not a dense numeric array; "
                "return a NumPy array with one row for each text"
            ) from error
        width = self.dimension or (vectors.shape[1] if vectors.ndim == 2 else 0)
        if not width or vectors.shape != (len(texts), width):
            raise ValueError(
                f"{prefix} shape {vectors.shape} for {len(texts)} texts; "
                f"expected ({len(texts)}, {width or 'n_dimensions'})"
            )
        if not (is_finite := np.isfinite(vectors).all(axis=1)).all():
            raise ValueError(
                f"{prefix} NaN or infinity for the text {texts[is_finite.argmin()][:60]!r}; "
                "return zeros for a text that has no embedding"
            )
        self.dimension = width
        return _normalize_rows(vectors)


class EmbeddingEstimator(Estimator):
    """Base of the estimators that have an `embedder` parameter."""

    state_fields: ClassVar[tuple[str, ...]] = ("_embedder_record_",)
    embedder: EmbedderLike | None
    _embedder_record_: EmbedderRecord | None

    def _fit_embedder(self, texts: Iterable[str]) -> Embedder | None:
        """Record which embedder the fit uses, and return it. Call this after `_reset_state`."""
        self._embedder_record_ = None
        if self.embedder is None:
            return None
        embedder = Embedder(self.embedder)
        self._embedder_record_ = embedder.make_record(texts)
        return self._get_cached("embedder", lambda: embedder)

    def get_embedder(self) -> Embedder | None:
        """Return the verified embedder, or None if the model was fitted without one."""
        if (record := self._embedder_record_) is None:
            return None
        return self._get_cached("embedder", lambda: _make_verified_embedder(self.embedder, record))

    def __sklearn_clone__(self) -> Self:
        """Share the embedder with the clone, since it may be large or impossible to copy."""
        template = copy.copy(self)
        template.embedder = None
        parent: Any = super(EmbeddingEstimator, template)
        cloned: Self = parent.__sklearn_clone__()
        cloned.embedder = self.embedder
        return cloned


def describe_embedder(source: object) -> str:
    """Return a model's name or directory, or the name of a function or of an object's class."""
    if isinstance(source, str | os.PathLike):
        return str(os.fspath(source))
    return str(getattr(source, "__qualname__", type(source).__qualname__))


def center_embeddings(vectors: Float32Array, mean: Float32Array) -> Float32Array:
    """Return the unit rows of `vectors - mean`. A zero row stays zero."""
    return _normalize_rows((vectors - mean) * vectors.any(axis=1, keepdims=True))


def _normalize_rows(vectors: Any) -> Float32Array:
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(norms > 0, norms, 1), np.float32)


def _make_verified_embedder(source: EmbedderLike | None, record: EmbedderRecord) -> Embedder:
    if source is None:
        raise ValueError(
            f"embedder is None, but the model was fitted with {record.description!r}; "
            "pass that embedder, or fit the model again"
        )
    embedder = Embedder(source)
    embedder.check_record(record)
    return embedder


def _resolve_encode_function(source: object) -> EncodeFunction:
    if isinstance(source, str | os.PathLike):
        return load_sentence_transformer(source)
    # `encode` takes precedence, because calling a PyTorch module runs its forward pass.
    function: object = getattr(source, "encode", source)
    if isinstance(source, type) or not callable(function):
        raise ValueError(
            "embedder must be a callable from a list of texts to an array, an object with an "
            f"encode method, or the name or directory of a model; got {source!r}"
        )
    return function
