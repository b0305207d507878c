"""Training on word frequencies, for the bundled model and for `LanguageIdentifier.fit`."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.strings import PackedStrings, pack_strings, unpack_strings
from fuzzytext._arrays.texts import TextsLike, read_texts
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.language.calibration import (
    DEFAULT_TEMPERATURE_EXPONENT,
    DEFAULT_TEMPERATURE_SCALE,
    estimate_expected_scores,
    fit_temperature,
    make_calibration_samples,
)
from fuzzytext.language.model import LanguageModelData, LanguageScoreTable
from fuzzytext.language.noise import count_noise_words
from fuzzytext.language.tuning_samples import LOANWORD_WEIGHT, draw_tuning_samples

# Subtracted from each word count, since a small sample overestimates the words that it has once.
WORD_DISCOUNT = 0.7
# A letter model is trained on distinct words, each weighted by this power of its frequency.
LETTER_MODEL_EXPONENT = 0.35
MAX_LETTER_MODEL_WORDS = 100_000
LETTER_DISCOUNT = 7.0
NOISE_CAPACITY_WEIGHT = 0.1
# Relative to the second-highest prior, since the highest may be an outlier.
NOISE_PRIOR = -1.0
DEFAULT_NGRAM_WEIGHTS = (16, 12, 6)
MAX_HELD_OUT_LINES = 500


class Lexicon(NamedTuple):
    """One language's words and training options."""

    frequencies: Mapping[str, float]  # sum to at most 1
    loanwords: Set[str] = frozenset()  # down-weighted in the letter model and in tuning
    capacity_weight: float = 1  # relative priority when the tables are pruned
    prior: float = 0  # a logit
    # P(word) = frequency + unseen_word_rate * letter model probability
    unseen_word_rate: float = 0.3
    tuning_sample_count: int = 0


def count_words(
    texts: TextsLike, context: ExecutionContext, weights: Iterable[float] = ()
) -> dict[str, float]:
    """Count each occurrence of a word with its text's weight, or with 1 if `weights` is empty."""
    words, counts = _core.count_words(read_texts(texts), np.fromiter(weights, np.float64), context)
    return dict(zip(unpack_strings(words), counts.tolist(), strict=True))


def compute_word_frequencies(counts: Mapping[str, float]) -> dict[str, float]:
    total = sum(counts.values())
    return {word: (count - WORD_DISCOUNT) / total for word, count in counts.items()}


def estimate_unseen_word_rate(
    frequencies: Mapping[str, float], held_out: Sequence[str], context: ExecutionContext
) -> float:
    """Estimate the fraction of running words that are missing from `frequencies`.

    The rate in `held_out` is smoothed towards a prior that decreases with the vocabulary size.
    """
    counts = count_words(held_out, context)
    unseen_count = sum(count for word, count in counts.items() if word not in frequencies)
    prior_rate = 0.5 * (5000 / (len(frequencies) + 5000)) ** 0.5
    return float(min(0.7, 1.5 * (unseen_count + 200 * prior_rate) / (sum(counts.values()) + 200)))


def train_model(
    lexicons: Mapping[Any, Lexicon],
    context: ExecutionContext,
    max_words: int = 2_000_000,
    max_ngrams: int = 4_000_000,
) -> LanguageModelData:
    """Return an uncalibrated model. `max_ngrams` counts an n-gram once for each language."""
    noise = Lexicon(
        count_noise_words(lexicon.frequencies for lexicon in lexicons.values()),
        capacity_weight=NOISE_CAPACITY_WEIGHT,
        tuning_sample_count=max(lexicon.tuning_sample_count for lexicon in lexicons.values()),
    )
    words, ngrams = _train_tables([*lexicons.values(), noise], context, max_words, max_ngrams)
    priors = [float(lexicon.prior) for lexicon in lexicons.values()]
    return LanguageModelData(
        languages=list(lexicons),
        priors=[*priors, sorted(priors)[-2:][0] + NOISE_PRIOR],
        temperature_scale=DEFAULT_TEMPERATURE_SCALE,
        temperature_exponent=DEFAULT_TEMPERATURE_EXPONENT,
        ngram_weights=list(DEFAULT_NGRAM_WEIGHTS),
        words=words,
        ngrams=ngrams,
        license_notice=None,
    )


def train_from_texts(
    corpora: Mapping[Any, Sequence[str]], context: ExecutionContext
) -> LanguageModelData:
    """Calibrate on the last tenth of each language's distinct lines, then train on all of them."""
    held_out, calibration_lexicons, final_lexicons = [], {}, {}
    for language, corpus in corpora.items():
        lines = list(dict.fromkeys(line for text in corpus for line in text.splitlines()))
        if not (counts := count_words(lines, context)):
            raise ValueError(
                f"the texts labelled {language!r} have no letters; add some or drop them"
            )
        train_count = len(lines) - min(len(lines) // 10, MAX_HELD_OUT_LINES)
        held_out_lines = lines[train_count:]
        held_out.append(make_calibration_samples(held_out_lines))
        frequencies = compute_word_frequencies(count_words(lines[:train_count], context))
        rate = estimate_unseen_word_rate(frequencies, held_out_lines, context)
        calibration_lexicons[language] = Lexicon(frequencies, unseen_word_rate=rate)
        final_lexicons[language] = Lexicon(compute_word_frequencies(counts), unseen_word_rate=rate)
    scale, exponent = fit_temperature(train_model(calibration_lexicons, context), held_out, context)
    data = train_model(final_lexicons, context)
    return data._replace(
        temperature_scale=scale,
        temperature_exponent=exponent,
        expected_scores=estimate_expected_scores(
            data,
            [
                (lexicon.frequencies, lexicon.unseen_word_rate)
                for lexicon in final_lexicons.values()
            ],
            context,
        ),
    )


def _train_tables(
    lexicons: Sequence[Lexicon], context: ExecutionContext, max_words: int, max_ngrams: int
) -> tuple[LanguageScoreTable, LanguageScoreTable]:
    """Return the word table and the n-gram table. The last of `lexicons` is noise."""
    frequencies = [np.fromiter(lexicon.frequencies.values(), np.float64) for lexicon in lexicons]
    weights = np.concatenate(
        list(map(_compute_letter_model_weights, lexicons, frequencies, strict=True))
    )
    # Noise words train a letter model, but have no listed probability.
    frequencies[-1][:] = 0
    tuning_words, tuning_languages = _draw_shuffled_samples(lexicons)
    words, ngrams = _core.train_languages(
        words=pack_strings(word for lexicon in lexicons for word in lexicon.frequencies),
        bounds=np.cumsum([0, *map(len, frequencies)]),
        probabilities=np.concatenate(frequencies),
        letter_model_weights=weights,
        unseen_word_rates=np.array([lexicon.unseen_word_rate for lexicon in lexicons], np.float64),
        capacity_weights=np.array([lexicon.capacity_weight for lexicon in lexicons], np.float64),
        tuning_words=tuning_words,
        tuning_languages=tuning_languages,
        max_words=max_words,
        max_ngrams=max_ngrams,
        discount=LETTER_DISCOUNT,
        context=context,
    )
    return LanguageScoreTable(*words), LanguageScoreTable(*ngrams)


def _compute_letter_model_weights(
    lexicon: Lexicon, frequencies: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return each word's weight, scaled to 1 at the lower quartile of the selected frequencies."""
    selected = np.argsort(-frequencies, kind="stable")[:MAX_LETTER_MODEL_WORDS]
    weights = np.zeros(len(frequencies))
    if len(selected):
        quartile = frequencies[selected[len(selected) * 3 // 4]]
        weights[selected] = (frequencies[selected] / quartile) ** LETTER_MODEL_EXPONENT
    is_loanword = np.fromiter(map(lexicon.loanwords.__contains__, lexicon.frequencies), bool)
    weights[is_loanword] *= LOANWORD_WEIGHT
    return weights


def _draw_shuffled_samples(lexicons: Sequence[Lexicon]) -> tuple[PackedStrings, NDArray[np.int64]]:
    """Return the tuning words of all languages in random order, and their language indices."""
    random = np.random.RandomState(0)  # NumPy guarantees this generator's stream across versions.
    words = [
        word
        for lexicon in lexicons
        for word in draw_tuning_samples(
            lexicon.frequencies, lexicon.loanwords, lexicon.tuning_sample_count, random
        )
    ]
    sample_counts = [lexicon.tuning_sample_count for lexicon in lexicons]
    languages = np.repeat(np.arange(len(lexicons)), sample_counts)
    order = random.permutation(len(words))
    return pack_strings(map(words.__getitem__, order)), languages[order]
