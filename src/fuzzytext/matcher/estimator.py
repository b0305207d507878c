"""Fuzzy matching and deduplication of names and documents."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fuzzytext._arrays.matrices import Matrix
from fuzzytext._arrays.parameters import check_choice, check_flag, check_integer
from fuzzytext._arrays.strings import PackedStrings
from fuzzytext._arrays.texts import Texts, TextsLike, read_texts
from fuzzytext._base.cache import Cache
from fuzzytext._base.estimator import Estimator
from fuzzytext._base.results import Matches, scatter_best_matches
from fuzzytext._base.state import State
from fuzzytext._runtime.context import ExecutionContext, open_context
from fuzzytext.features.pruning import EmptyVocabularyError
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.matcher.automatic import AutomaticIndex, AutomaticPipeline
from fuzzytext.matcher.copies import IdenticalChoices
from fuzzytext.matcher.cosine import (
    CosineIndex,
    CosinePipeline,
    compute_sample_stride,
    infer_features,
    make_vectorizer,
    resolve_threshold,
)
from fuzzytext.matcher.stored_texts import StoredTexts
from fuzzytext.similarity.engine import as_matches

# The vectorizer, the choices' vectors and their normalized names.
type _CosineState = tuple[Vectorizer | None, Matrix, PackedStrings | None]


class Matcher(Estimator):
    """Find the texts in a list that match a query, or that are duplicates of each other.

    Scores are between 0 and 1. Weights come from the choices alone, so a query's result never
    depends on the other queries. A choice that is identical to the query comes first.

    Parameters
    ----------
    threshold : "auto" or float
        With "auto", names are aligned word by word, allowing for typos, abbreviations and variant
        spellings; names that differ in a number, letter or word do not match; and a match must
        stand out from the nearest different choice. A float is the minimum score of a match,
        inclusive, where the score is the cosine of tf-idf vectors or a name's higher typo score.
    strip_accents : bool
        Read "Café" as "Cafe", and "Søren" as "Soren".
    legal_suffixes : bool
        Ignore words such as "Ltd", "Limited", "GmbH" and "有限公司" in names.
    features : {"auto", "names", "documents"}
        "names" are compared by their spelling, and "documents" by words and word pairs. "auto"
        blends the two by each pair's length or, with a float `threshold`, selects "documents" if
        the median choice is over 250 bytes long.
    missing : {"error", "empty"}
        Whether None and NaN raise an error or are empty texts. An empty text matches nothing.
    n_jobs : int
        The number of threads; -1 uses every usable core.
    progress : bool

    Attributes
    ----------
    features_ : str
        "names" or "documents": `features`, or what the median choice is.
    n_choices_ : int
    vectorizer_ : Vectorizer or None
        The vectorizer for a float `threshold`. None if every choice is blank.
    """

    _accepts_texts = True
    # `_choices_` is None in a matcher from format 1 or 2, which always scores by cosine.
    # `_cosine_state_` is None if `threshold` was "auto" in `fit`.
    state_fields = ("features_", "_choices_", "_cosine_state_", "n_choices_")

    def __init__(
        self,
        threshold: float | str = "auto",
        *,
        strip_accents: bool = True,
        legal_suffixes: bool = False,
        features: str = "auto",
        missing: str = "error",
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.threshold = threshold
        self.strip_accents = strip_accents
        self.legal_suffixes = legal_suffixes
        self.features = features
        self.missing = missing
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, choices: TextsLike, y: object = None) -> Self:
        """Index the texts to choose from. Results refer to them by index."""
        self._reset_state()
        resolve_threshold(self.threshold)
        texts = read_texts(choices, self.missing)
        self.features_ = self._resolve_features(texts)
        check_flag("strip_accents", self.strip_accents)
        check_flag("legal_suffixes", self.legal_suffixes)
        self._choices_: StoredTexts | None = StoredTexts(texts)
        self._cosine_state_ = None if self.threshold == "auto" else self._fit_cosine_state()
        self.n_choices_ = len(texts)
        return self

    @property
    def vectorizer_(self) -> Vectorizer | None:
        """The vectorizer for a float `threshold`."""
        self._check_fitted("n_choices_")
        return self._get_cosine_state()[0]

    def match(self, queries: TextsLike, k: int | None = 1) -> Matches:
        """Return each query's `k` best choices that reach the threshold; all if `k` is None."""
        self._check_fitted("n_choices_")
        k = None if k is None else check_integer("k", k, 1)
        texts = read_texts(queries, self.missing)
        with open_context(self.n_jobs, self.progress, "Matching") as context:
            matches = self._get_index(context).match_texts(texts, context, k)
            if (choices := self._choices_) is not None:
                identical = self._get_cached(
                    "identical", lambda: IdenticalChoices.from_texts(choices.texts, context)
                )
                matches = identical.rank_first(matches, texts, context, k)
        return as_matches(matches)

    def best(self, queries: TextsLike) -> tuple[np.ma.MaskedArray[Any, Any], NDArray[np.float32]]:
        """Return the index and the score of each query's best choice.

        If no choice reaches the threshold, the index is masked and the score is 0. The masked value
        is out of range, so indexing with it raises an error instead of selecting a wrong choice.
        """
        matches = self.match(queries)
        return scatter_best_matches(matches, matches.score.astype(np.float32, copy=False))

    def duplicates(self, linkage: str = "auto") -> NDArray[np.int64]:
        """Return a group id for each choice. Groups are numbered in order of first appearance.

        Parameters
        ----------
        linkage : {"auto", "average", "complete", "single"}
            The most similar groups merge first: with "average" if their members match on average,
            with "complete" if all of them match, and with "single" if any two do. "auto" is
            "average" if `threshold` is "auto", and otherwise "complete".
        """
        self._check_fitted("n_choices_")
        linkage = check_choice("linkage", linkage, ("auto", "average", "complete", "single"))
        with open_context(self.n_jobs, self.progress, "Finding duplicates") as context:
            index = self._get_index(context)
            if linkage == "auto":
                linkage = "average" if isinstance(index, AutomaticIndex) else "complete"
            return index.group_duplicates(linkage, context)

    def export_state(self) -> State:
        state = super().export_state()
        return state | {"choices": self._choices_ and self._choices_.to_packed()}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        super().restore_state(state)
        self._choices_ = state["choices"] and StoredTexts.from_packed(state["choices"])

    def _resolve_features(self, texts: Texts) -> str:
        features = check_choice("features", self.features, ("auto", "names", "documents"))
        if features != "auto":
            return features
        sample = texts.take(np.arange(0, len(texts), compute_sample_stride(len(texts))))
        return infer_features(sample.compute_utf8_sizes())

    def _fit_cosine_state(self) -> _CosineState:
        assert self._choices_ is not None
        texts = self._choices_.texts
        vectorizer = make_vectorizer(
            self.features_,
            strip_accents=self.strip_accents,
            legal_suffixes=self.legal_suffixes,
            n_jobs=self.n_jobs,
        )
        try:
            rows: Any = vectorizer.fit_transform(texts)
        except EmptyVocabularyError:
            return None, csr_array((len(texts), 1), dtype=np.float32), None
        # Queries have one more column, for their out-of-vocabulary terms.
        rows.resize((len(texts), rows.shape[1] + 1))
        pipeline = CosinePipeline(vectorizer, self.features_, self.threshold)
        return vectorizer, rows, pipeline.normalize_choices(texts)

    def _get_cosine_state(self) -> _CosineState:
        return self._cosine_state_ or self._get_cached("cosine_state", self._fit_cosine_state)

    def _get_index(self, context: ExecutionContext) -> AutomaticIndex | CosineIndex:
        if self.threshold == "auto" and (choices := self._choices_) is not None:
            automatic = AutomaticPipeline(self.features, self.strip_accents, self.legal_suffixes)
            return self._get_cached(
                "automatic", lambda: automatic.index_choices(choices.texts, context)
            )
        vectorizer, rows, names = self._get_cosine_state()
        pipeline = CosinePipeline(vectorizer, self.features_, self.threshold)
        return CosineIndex(pipeline, rows, names, self._get_cached("cosine", Cache))
