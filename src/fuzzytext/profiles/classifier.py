"""Classification of raw text by n-gram profiles (Cavnar and Trenkle, 1994)."""

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzytext._arrays.labels import group_rows_by_class
from fuzzytext._arrays.parameters import check_integer, check_real_or_auto
from fuzzytext._arrays.strings import unpack_bytes, unpack_strings
from fuzzytext._arrays.texts import TextsLike, iter_text_batches, read_texts
from fuzzytext._arrays.types import FloatArray
from fuzzytext._base.calibration import concatenate_decisions, iter_row_blocks, make_class_decisions
from fuzzytext._base.estimator import Classifier
from fuzzytext._base.results import Decisions
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext, open_context
from fuzzytext.profiles.ranking import make_profile_options
from fuzzytext.profiles.scoring import ProfileDistances, calibrate_profiles, get_length_bins

# The maximum distance, `profile_size` squared, must fit in an int32.
MAX_PROFILE_SIZE = 46_000
# With min_similarity="auto", a text is out of scope below this fraction of the median similarity of
# its predicted class's held-out snippets.
MIN_SIMILARITY_FRACTION = 0.65


class ProfileClassifier(Classifier):
    """Predict the class whose n-gram profile has the smallest out-of-place distance to a text's.

    Parameters
    ----------
    profile_size : int
        The n-gram count of a profile, up to 46,000, and the penalty for an n-gram that a class
        lacks. Topic classification needs a few thousand.
    unit, ngram_range, skip_top
        As in `ngram_profile`. The paper's method is `unit="byte"`.
    min_similarity : "auto" or float
        `decide` returns "none" below this similarity, which is 1 minus the normalised distance.
        "auto" learns it for each class and text length from held-out training text.
    missing : {"error", "empty"}
    n_jobs : int
        The thread count; -1 uses every available core.
    progress : bool

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    profiles_ : list of list
        Each class's n-grams, in rank order.
    """

    _accepts_texts = True
    state_fields = (
        "classes_",
        "_ngrams_",
        "_profile_offsets_",
        "_median_similarities_",
        "_temperature_",
    )

    def __init__(
        self,
        *,
        profile_size: int = 400,
        unit: str = "char",
        ngram_range: tuple[int, int] = (1, 5),
        skip_top: int = 0,
        min_similarity: float | str = "auto",
        missing: str = "error",
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.profile_size = profile_size
        self.unit = unit
        self.ngram_range = ngram_range
        self.skip_top = skip_top
        self.min_similarity = min_similarity
        self.missing = missing
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, texts: TextsLike, labels: ArrayLike) -> Self:
        """Build one profile from the concatenated texts of each class."""
        self._reset_state()
        check_real_or_auto("min_similarity", self.min_similarity)
        options, documents = self._make_options(), read_texts(texts, self.missing)
        class_indices = self._fit_classes(labels, len(documents))
        class_texts = [
            "\n".join(documents.take(rows)) for rows in group_rows_by_class(class_indices)
        ]
        with open_context(self.n_jobs, self.progress, "Profiling") as context:
            ngrams, offsets = _core.make_profiles(options, read_texts(class_texts), context)
            if offsets[-1] == 0:
                raise ValueError(
                    f"the texts have no letters, or skip_top={self.skip_top} removes every n-gram"
                )
            self._median_similarities_, self._temperature_ = calibrate_profiles(
                class_texts, options, self.profile_size, context
            )
        self._ngrams_, self._profile_offsets_ = ngrams, offsets
        return self

    @property
    def profiles_(self) -> list[list[str]] | list[list[bytes]]:
        self._check_fitted("_profile_offsets_")
        ngrams: list[Any] = (unpack_bytes if self.unit == "byte" else unpack_strings)(self._ngrams_)
        return [ngrams[start:end] for start, end in pairwise(self._profile_offsets_)]

    def distances(self, texts: TextsLike, *, normalize: bool = False) -> NDArray[Any]:
        """Return the out-of-place distance from each text to each class.

        With `normalize`, each distance is divided by the maximum possible for that text.
        """
        blocks = self.iter_distances(texts)
        if normalize:
            return np.concatenate(
                [1 - block.compute_similarities(self.profile_size) for block in blocks]
            )
        return np.concatenate([block.distances for block in blocks])

    def predict(self, texts: TextsLike) -> NDArray[Any]:
        """Return the nearest class of each text. Ties go to the first class."""
        return self._get_classes(
            [block.distances.argmin(axis=1) for block in self.iter_distances(texts)]
        )

    def predict_proba(self, texts: TextsLike) -> FloatArray:
        """Return class probabilities, calibrated on held-out training text."""
        return np.concatenate(
            [self._compute_probabilities(block)[0] for block in self.iter_distances(texts)]
        )

    def decide(self, texts: TextsLike) -> Decisions:
        """Return predictions that may abstain: "between" two classes, or "none" of them."""
        return concatenate_decisions(
            [
                make_class_decisions(self.classes_, *self._compute_probabilities(block))
                for block in self.iter_distances(texts)
            ]
        )

    # The next two methods are the internal interface for `TextClassifier`. They have comments
    # instead of docstrings, because docs/api.md lists every method that has a docstring.

    def iter_distances(
        self, texts: TextsLike, context: ExecutionContext | None = None
    ) -> Iterator[ProfileDistances]:
        # `context` overrides `n_jobs` and `progress`.
        self._check_fitted("_profile_offsets_")
        table = self._get_cached(
            "table",
            lambda: _core.ProfileTable(self._make_options(), self._ngrams_, self._profile_offsets_),
        )
        with (
            nullcontext(context)
            if context
            else open_context(self.n_jobs, self.progress, "Classifying")
        ) as active_context:
            for batch in iter_text_batches(texts, self.missing):
                for rows in iter_row_blocks(len(batch), len(self.classes_)):
                    block_texts = batch.take(np.arange(rows.start, rows.stop))
                    yield ProfileDistances(*table.compute_distances(block_texts, active_context))

    def find_unmatched_texts(self, block: ProfileDistances) -> NDArray[np.bool_]:
        # Marks the texts that share no n-gram with any class. The padding unigram "_" does not
        # count, since every profile has it.
        has_padding_unigram = self.ngram_range[0] == 1 and self.skip_top == 0
        unmatched_distances = self.profile_size * (block.profile_sizes - has_padding_unigram)
        is_unmatched: NDArray[np.bool_] = block.distances.min(axis=1) >= unmatched_distances
        return is_unmatched

    def _make_options(self) -> _core.ProfileOptions:
        size = check_integer("profile_size", self.profile_size, 1, MAX_PROFILE_SIZE)
        return make_profile_options(size, self.unit, self.ngram_range, self.skip_top)

    def _compute_probabilities(
        self, block: ProfileDistances
    ) -> tuple[FloatArray, NDArray[np.bool_]]:
        """Return the class probabilities, and a mask of the out-of-scope texts."""
        similarities = block.compute_similarities(self.profile_size)
        probabilities = self._temperature_.compute_probabilities(similarities, block.profile_sizes)
        is_unmatched = self.find_unmatched_texts(block)
        probabilities[is_unmatched] = 1 / len(self.classes_)

        predicted = similarities.argmax(axis=1)
        threshold: Any = check_real_or_auto("min_similarity", self.min_similarity)
        if threshold is None:
            medians = self._median_similarities_[predicted, get_length_bins(block.text_lengths)]
            threshold = MIN_SIMILARITY_FRACTION * medians
        max_similarities = similarities[np.arange(len(predicted)), predicted]
        return probabilities, is_unmatched | (max_similarities < threshold)
