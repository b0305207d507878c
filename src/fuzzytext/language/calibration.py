"""Calibration of a language model on held-out text."""

from collections.abc import Mapping, Sequence

import numpy as np

from fuzzytext._arrays.texts import read_texts
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.language.model import LanguageModelData, LoadedModel

DEFAULT_TEMPERATURE_SCALE = 1.2
DEFAULT_TEMPERATURE_EXPONENT = 0.4
MIN_SAMPLE_COUNT = 100
MAX_SAMPLE_COUNT = 40_000
# Only each sample's highest scores enter the softmax.
TOP_SCORE_COUNT = 24
SCORE_SAMPLE_COUNT = 1000


def fit_temperature(
    data: LanguageModelData, held_out: Sequence[Sequence[str]], context: ExecutionContext
) -> tuple[float, float]:
    """Return the temperature (scale, exponent) that minimizes the confidence's Brier score.

    `held_out` has a sequence of texts for each language of `data`.
    """
    samples = [(text, language) for language, texts in enumerate(held_out) for text in texts]
    if len(samples) < MIN_SAMPLE_COUNT:
        return DEFAULT_TEMPERATURE_SCALE, DEFAULT_TEMPERATURE_EXPONENT
    texts, y_true = zip(*samples[:: 1 + len(samples) // MAX_SAMPLE_COUNT], strict=True)
    model = LoadedModel(data).make_native_model()
    totals, word_counts = model.compute_totals(read_texts(texts), context)
    totals = totals[:, : len(data.languages)]
    has_words = word_counts > 0
    is_correct = (totals.argmax(axis=1) == y_true)[has_words]
    word_counts = word_counts[has_words, None]
    top_scores = np.sort(totals[has_words], axis=1)[:, -TOP_SCORE_COUNT:]
    penalties = _core.floor_penalty * (top_scores == 0)
    relative_nats = (top_scores - top_scores[:, -1:]) / _core.steps_per_nat

    def compute_brier_score(temperature: tuple[float, float]) -> float:
        scale, exponent = temperature
        odds = np.exp(relative_nats / (scale * word_counts**exponent) - penalties)
        return float(((1 / odds.sum(axis=1) - is_correct) ** 2).sum())

    # Out-of-domain text is harder than held-out text, so the scale is never below 1.
    grid = ((scale / 10, exponent / 20) for scale in range(10, 40) for exponent in range(2, 15))
    return min(grid, key=compute_brier_score)


def estimate_expected_scores(
    data: LanguageModelData,
    vocabularies: Sequence[tuple[Mapping[str, float], float]],
    context: ExecutionContext,
) -> list[float]:
    """Return `LanguageModelData.expected_scores`.

    `vocabularies` has each language's word frequencies, and the fraction of words that they lack.
    """
    model = LoadedModel(data._replace(reading_rules=None)).make_native_model()
    quantiles = (np.arange(SCORE_SAMPLE_COUNT) + 0.5) / SCORE_SAMPLE_COUNT
    scores = []
    for language, (rates, unseen) in enumerate(vocabularies):
        words, cumulative = list(rates), np.fromiter(rates.values(), np.float64).cumsum()
        sample = [words[i] for i in cumulative.searchsorted(quantiles * cumulative[-1])]
        totals, _ = model.compute_totals(read_texts(sample), context, listed_only=True)
        scores.append(
            round((1 - unseen) * float(totals[:, language].mean()) / _core.steps_per_nat, 2)
        )
    return scores


def make_calibration_samples(texts: Sequence[str]) -> list[str]:
    """Return each text, followed by an excerpt of one, two or four of its words."""
    samples = []
    for i, text in enumerate(texts):
        words = text.split()
        start, length = i % max(1, len(words) - 4), (1, 2, 4)[i % 3]
        samples += [text[:1000], " ".join(words[start : start + length])[: 12 * length]]
    return samples
