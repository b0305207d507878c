"""Sampling of words, some with typos, for discriminative tuning of the n-gram scores."""

from collections.abc import Mapping, Set

import numpy as np
from numpy.typing import NDArray

TYPO_FRACTION = 0.2
# The relative weight of a loanword, here and in the letter models.
LOANWORD_WEIGHT = 0.05
# N-grams matter mostly for rare words, so frequencies are capped and flattened before sampling.
MAX_FREQUENCY = 1e-4
FREQUENCY_EXPONENT = 0.6
SECOND_TYPO_RATE_PER_LETTER = 0.04


def draw_tuning_samples(
    frequencies: Mapping[str, float],
    loanwords: Set[str],
    sample_count: int,
    random: np.random.RandomState,
) -> list[str]:
    """Return `sample_count` words of one language.

    Typos are distributed uniformly over the letters of running text.
    """
    if sample_count == 0:
        return []
    words = list(frequencies)
    rates = np.fromiter(frequencies.values(), np.float64)
    weights = np.where(np.fromiter(map(loanwords.__contains__, words), bool), LOANWORD_WEIGHT, 1)
    lengths = np.fromiter(map(len, words), np.float64)

    def draw_words(odds: NDArray[np.float64], count: int) -> list[str]:
        return [words[i] for i in random.choice(len(words), count, p=odds / odds.sum())]

    typo_sources = draw_words(
        weights * rates * np.where(lengths > 2, lengths, 1e-6), int(TYPO_FRACTION * sample_count)
    )
    samples = draw_words(
        weights * np.minimum(rates, MAX_FREQUENCY) ** FREQUENCY_EXPONENT,
        sample_count - len(typo_sources),
    )
    letters = "".join(typo_sources)
    for word in typo_sources:
        if random.rand() < SECOND_TYPO_RATE_PER_LETTER * len(word):
            word = _add_typo(word, letters, random)
        samples.append(_add_typo(word, letters, random))
    return samples


def _add_typo(word: str, letters: str, random: np.random.RandomState) -> str:
    """Delete, substitute or insert one letter. A new letter is drawn from `letters`."""
    index, letter_index, edit = (int(end * random.rand()) for end in (len(word), len(letters), 3))
    replacement = ("", letters[letter_index], word[index] + letters[letter_index])[edit]
    return word[:index] + replacement + word[index + 1 :] or word
