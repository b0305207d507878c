"""Similarities from out-of-place distances, and their calibration on held-out text."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext._arrays.types import FloatArray
from fuzzytext._base.calibration import Temperature, fit_temperature
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext

# Calibration holds out the last fifth of each class's text, up to this many characters.
MAX_HELD_OUT_LENGTH = 20_000
# The held-out text is cut into snippets of these lengths, in characters.
SNIPPET_LENGTHS = 2 ** np.arange(3, 12)
SNIPPETS_PER_LENGTH = 10
# The temperature is fitted on every n-th snippet, where n grows by 1 per this many classes.
CLASSES_PER_STRIDE = 40
TEMPERATURE_EXPONENTS = (0.25, 0.5, 0.75)
# Used if the held-out text is too short for any snippet.
DEFAULT_TEMPERATURE = Temperature(2.0, 0.5)


class ProfileDistances(NamedTuple):
    distances: NDArray[np.int32]  # shape (n_texts, n_classes)
    profile_sizes: NDArray[np.int32]  # the n-gram count of each text's profile
    text_lengths: NDArray[np.int64]  # each text's letter count plus its word count

    def compute_similarities(self, penalty: int) -> FloatArray:
        """Return 1 - distance / maximum distance, where a missing n-gram costs `penalty`."""
        max_distances = (penalty * self.profile_sizes)[:, None]
        fractions: FloatArray = np.divide(
            max_distances - self.distances, np.maximum(max_distances, 1), dtype=np.float32
        )
        return fractions


def get_length_bins(text_lengths: NDArray[np.int64]) -> NDArray[np.intp]:
    """Return indices into `SNIPPET_LENGTHS`, rounded down: shorter snippets have lower medians."""
    return np.maximum(np.searchsorted(SNIPPET_LENGTHS, text_lengths, side="right") - 1, 0)


def calibrate_profiles(
    class_texts: list[str], options: _core.ProfileOptions, penalty: int, context: ExecutionContext
) -> tuple[FloatArray, Temperature]:
    """Score snippets from the end of each class's text against profiles of the remaining text.

    Return the median similarity for each class and snippet length, and the fitted temperature.
    """
    splits = [len(text) - min(len(text) // 5, MAX_HELD_OUT_LENGTH) for text in class_texts]
    training_texts = read_texts(
        [text[:split] for text, split in zip(class_texts, splits, strict=True)]
    )
    table = _core.ProfileTable(options, *_core.make_profiles(options, training_texts, context))

    medians = np.zeros((len(class_texts), len(SNIPPET_LENGTHS)), np.float32)
    stride = 1 + len(class_texts) // CLASSES_PER_STRIDE
    scores, profile_sizes, y_true = [], [], []
    for label, (text, split) in enumerate(zip(class_texts, splits, strict=True)):
        snippets, length_bins = _cut_snippets(text[split:])
        block = ProfileDistances(*table.compute_distances(snippets, context))
        similarities = block.compute_similarities(penalty)
        for length_bin in np.unique(length_bins):
            medians[label, length_bin:] = np.median(similarities[length_bins == length_bin, label])
        sample_indices = np.flatnonzero(block.profile_sizes)[::stride]
        scores.append(similarities[sample_indices])
        profile_sizes.append(block.profile_sizes[sample_indices])
        y_true += [label] * len(sample_indices)

    if not y_true:
        return medians, DEFAULT_TEMPERATURE
    return medians, fit_temperature(
        np.concatenate(scores),
        np.concatenate(profile_sizes),
        np.array(y_true, np.int32),
        TEMPERATURE_EXPONENTS,
    )


def _cut_snippets(text: str) -> tuple[Texts, NDArray[np.int64]]:
    """Return evenly spaced substrings of `text`, and their indices into `SNIPPET_LENGTHS`."""
    snippets, length_bins = [], []
    for length_bin, length in enumerate(SNIPPET_LENGTHS.tolist()):
        step = max(length, len(text) // SNIPPETS_PER_LENGTH)
        for start in range(0, len(text) - length + 1, step):
            snippets.append(text[start : start + length])
            length_bins.append(length_bin)
    return read_texts(snippets), np.array(length_bins, np.int64)
