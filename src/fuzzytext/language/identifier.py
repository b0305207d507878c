"""The `LanguageIdentifier` estimator."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

from fuzzytext._arrays.labels import encode_labels, group_rows_by_class
from fuzzytext._arrays.parameters import check_choice, check_integer, check_real
from fuzzytext._arrays.texts import (
    Texts,
    TextsLike,
    iter_text_batches,
    read_single_text,
    read_texts,
)
from fuzzytext._base.cache import Cache
from fuzzytext._base.calibration import make_decisions
from fuzzytext._base.results import Decisions, Span
from fuzzytext._base.state import Persistable, State
from fuzzytext._native import _core
from fuzzytext._native._detector import Detector
from fuzzytext._runtime import instruction_sets
from fuzzytext._runtime.context import ExecutionContext, make_context, open_context
from fuzzytext._runtime.threads import resolve_thread_count
from fuzzytext.language.model import (
    LanguageModelData,
    LoadedModel,
    load_bundled_model,
    read_bundled_data,
)
lazy from fuzzytext.language.training import train_from_texts

UNDETERMINED = "und"
# Up to this many texts, scoring them one at a time is faster than setting up a batch.
MAX_UNBATCHED_TEXTS = 16
DEFAULT_PARAMETERS: frozendict[str, object] = frozendict(
    languages=None, min_confidence=0.1, missing="error", n_jobs=-1, progress=False
)


class IdentifierEngine(NamedTuple):
    """The native objects for one identifier's parameters."""

    model: _core.LanguageModel
    detector: Detector
    codes: NDArray[np.object_]  # by language index, followed by "und"
    classes: NDArray[Any]


class LanguageIdentifier(Persistable):
    """Identify the language of a text. The bundled model makes fitting optional.

    Parameters
    ----------
    languages : collection of str, optional
        The BCP-47 codes to choose among, with equal priors. A text that is clearly in another
        language gets "und". The default is all languages, with higher priors for common ones.
    min_confidence : float
        Return "und" below this probability. With 0, any text with a known letter gets a language.
    missing : {"error", "empty"}
        Whether None and NaN raise an error or are empty texts.
    n_jobs : int
        The number of threads for a batch; -1 uses every usable core.
    progress : bool

    Attributes
    ----------
    classes_ : ndarray
        The sorted codes of the allowed languages. Numeric labels keep their dtype.
    """

    state_fields = ("_model_data_",)
    _model_data_: LanguageModelData | None = None  # None selects the bundled model

    def __init__(
        self,
        languages: Iterable[str] | None = None,
        *,
        min_confidence: float = 0.1,
        missing: str = "error",
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.languages = languages
        self.min_confidence = min_confidence
        self.missing = missing
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def classes_(self) -> NDArray[Any]:
        return self._engine.classes

    def detect(self, text: str) -> str:
        """Return the language of one text, or "und"."""
        return self._engine.detector.detect(text)

    def predict(self, texts: TextsLike) -> NDArray[Any]:
        """Return the language of each text, or "und".

        With numeric labels, whose dtype cannot hold "und", return the most probable label.
        """
        model, detector, codes, classes = self._engine
        if classes.dtype != object:
            indices = self._map_batches(
                texts, lambda batch, context: model.predict_languages(batch, 0, context)
            ).ravel()
            return np.where(indices < 0, classes[0], codes[indices]).astype(classes.dtype)
        if (
            type(texts) is list
            and len(texts) <= MAX_UNBATCHED_TEXTS
            and set(map(type, texts)) == {str}
        ):
            return np.fromiter(map(detector.detect, texts), object, len(texts))
        language_indices = self._map_batches(
            texts,
            lambda batch, context: model.predict_languages(batch, self.min_confidence, context),
        )
        return np.asarray(codes.take(language_indices.ravel()))

    def predict_proba(self, texts: TextsLike) -> NDArray[np.float64]:
        """Return calibrated probabilities, in the order of `classes_`.

        Each row sums to 1: the probability of none of these languages is divided evenly among them.
        """
        model = self._engine.model
        return self._map_batches(
            texts,
            lambda batch, context: model.compute_probabilities(
                batch, redistribute=True, context=context
            ),
        )

    def decide(self, texts: TextsLike) -> Decisions:
        """Return each text's language, confidence and status: "clear", "between" or "none"."""
        best, confidence, runner_up = self._map_batches(
            texts, self._engine.model.predict_with_confidence
        ).T
        is_rejected = (best < 0) | (confidence < np.float32(self.min_confidence))
        return make_decisions(
            self._engine.codes[best.astype(np.intp)],
            confidence,
            runner_up,
            is_rejected,
            UNDETERMINED,
        )

    def rank(self, text: str, k: int = 3) -> list[tuple[str, float]]:
        """Return the top `k` (language, probability) pairs; [] if no letter is known."""
        check_integer("k", k, 1)
        row = self._engine.model.compute_probabilities(
            read_single_text(text, self.missing), False, make_context(1)
        )[0]
        return [
            (self.classes_[i], float(row[i])) for i in np.argsort(-row, kind="stable")[:k] if row[i]
        ]

    def spans(self, text: str) -> list[Span]:
        """Split a mixed-language text into single-language spans, which cover all of it."""
        document = read_single_text(text, self.missing)
        text, spans = document[0], list[Span]()
        for start, end in pairwise(
            [0, *self._engine.model.find_boundaries(document, make_context(1)), len(text)]
        ):
            language = self.detect(text[start:end])
            if spans and spans[-1].language == language:
                start = spans.pop().start
            spans.append(Span(start, end, language))
        return spans if text else []

    def fit(self, texts: TextsLike, labels: ArrayLike) -> Self:
        """Train on up to 254 languages or dialects, which replace the bundled ones."""
        documents = read_texts(texts, self.missing)
        classes, class_indices = encode_labels(labels, len(documents))
        if len(classes) > _core.max_languages:
            raise ValueError(
                f"labels has {len(classes)} classes, above the limit of {_core.max_languages}; "
                "use TextClassifier"
            )
        if UNDETERMINED in classes.tolist():
            raise ValueError(
                "the label 'und' means an undetermined language; drop or rename those rows"
            )
        corpora = [list(documents.take(rows)) for rows in group_rows_by_class(class_indices)]
        with open_context(self.n_jobs, self.progress, "Learning languages") as context:
            data = train_from_texts(dict(zip(classes.tolist(), corpora, strict=True)), context)
        is_numeric = classes.dtype.kind in "biuf"
        self._model_data_ = data._replace(label_dtype=classes.dtype.name if is_numeric else None)
        return self

    def score(self, texts: TextsLike, labels: ArrayLike) -> float:
        """Return the accuracy of `predict`."""
        return float(np.mean(self.predict(texts) == np.asarray(labels, object)))

    def _map_batches(
        self, texts: TextsLike, score_batch: Callable[[Texts, ExecutionContext], NDArray[Any]]
    ) -> NDArray[Any]:
        with open_context(self.n_jobs, self.progress, "Identifying") as context:
            results = [
                score_batch(batch, context) for batch in iter_text_batches(texts, self.missing)
            ]
        return results[0] if len(results) == 1 else np.concatenate(results)

    @property
    def _engine(self) -> IdentifierEngine:
        return self._cache.get_or_build("engine", self._build_engine)

    def _build_engine(self) -> IdentifierEngine:
        min_confidence = check_real("min_confidence", self.min_confidence)
        missing = check_choice("missing", self.missing, ("error", "empty"))
        resolve_thread_count(self.n_jobs)
        loaded = (
            load_bundled_model() if self._model_data_ is None else LoadedModel(self._model_data_)
        )
        allowed = (
            None
            if self.languages is None
            else _make_language_mask(self.languages, loaded.languages)
        )
        model = loaded.make_native_model(allowed)
        codes = np.array([*loaded.languages, UNDETERMINED], object)
        detector = Detector(
            model,
            instruction_sets.active,
            tuple(codes),
            min_confidence,
            lambda item: read_single_text(item, missing)[0],
        )
        classes = codes[:-1] if allowed is None else codes[:-1][allowed]
        return IdentifierEngine(
            model, detector, codes, classes.astype(loaded.label_dtype or object)
        )

    # scikit-learn's estimator protocol is implemented here, as importing it takes about a second.

    _cache: Cache

    def __setattr__(self, name: str, value: object) -> None:
        """Set an attribute and invalidate the cached engine."""
        vars(self).update({name: value, "_cache": Cache()})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in DEFAULT_PARAMETERS}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            setattr(self, check_choice("a parameter's name", name, DEFAULT_PARAMETERS), value)
        return self

    def __repr__(self) -> str:
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(DEFAULT_PARAMETERS[name])
        ]
        return f"LanguageIdentifier({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        inputs = InputTags(two_d_array=False, string=True)
        return Tags(
            "classifier", TargetTags(required=True), None, ClassifierTags(), input_tags=inputs
        )

    def has_state(self) -> bool:
        return True

    def export_state(self) -> State:
        """Include the bundled model, so that a later release cannot change the predictions."""
        return {"model_data": self._model_data_ or read_bundled_data()}


def _make_language_mask(
    requested_codes: Iterable[str], model_codes: list[Any]
) -> NDArray[np.bool_]:
    """Return a mask over `model_codes`, by the lookup of RFC 4647, section 3.4."""
    if (
        isinstance(requested_codes, str)
        or not hasattr(requested_codes, "__len__")
        or not list(requested_codes)
    ):
        raise ValueError(
            f"languages must be a list of codes such as ['en', 'de']; got {requested_codes!r}"
        )
    code_indices = {str(code).lower(): i for i, code in enumerate(model_codes)} | {
        code: i for i, code in enumerate(model_codes)
    }
    allowed = np.zeros(len(model_codes), bool)
    for code in requested_codes:
        subtags = str(code).lower().replace("_", "-").split("-")
        prefixes = ("-".join(subtags[:count]) for count in range(len(subtags), 0, -1))
        i = next((code_indices[tag] for tag in (code, *prefixes) if tag in code_indices), None)
        if i is None:
            raise ValueError(
                f"languages has {code!r}, which the model lacks; "
                f"its languages are {' '.join(map(str, model_codes))}"
            )
        allowed[i] = True
    return allowed


def get_identifier_engine(identifier: LanguageIdentifier) -> IdentifierEngine:
    """Return the native objects of `identifier`, for the Cython modules."""
    return identifier._engine


@cache
def get_default_detector(missing: str) -> Detector:
    return get_identifier_engine(LanguageIdentifier(missing=missing)).detector
