"""Validation of a vectorizer's parameters, and their conversion to native settings."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from fuzzytext._arrays.parameters import (
    check_choice,
    check_flag,
    check_integer,
    check_ngram_range,
    check_real,
)
from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext._native import _core
from fuzzytext.features.pruning import Pruning
from fuzzytext.features.smart import Scheme
from fuzzytext.features.stop_words import get_english_stop_words

# In the order of the C++ enum `Unit`.
ANALYZER_UNITS = frozendict(
    word=_core.NgramUnit.word,
    char=_core.NgramUnit.character,
    char_wb=_core.NgramUnit.character_in_word,
    byte=_core.NgramUnit.byte,
    name=_core.NgramUnit.name_character,
)
ANALYZERS = tuple(ANALYZER_UNITS)
MAX_HASHED_FEATURES = 2**28


class Settings(NamedTuple):
    analyzer: _core.Analyzer
    scheme: Scheme
    pruning: Pruning
    use_float64: bool

    @property
    def needs_fit(self) -> bool:
        """True if the weights of hashed columns depend on the training texts."""
        return self.scheme.needs_fit or self.pruning.limits_frequency

    def make_counter(self, *, keeps_rows: bool) -> _core.TermCounter:
        return _core.TermCounter(
            self.analyzer,
            keeps_rows=keeps_rows,
            counts_occurrences=self.pruning.max_features is not None,
        )


def check_settings(vectorizer: Any) -> Settings:
    analyzer = _make_analyzer(vectorizer)
    scheme = Scheme.parse("weighting", vectorizer.weighting)
    check_real("slope", vectorizer.slope)
    pruning = Pruning(vectorizer.min_df, vectorizer.max_df, vectorizer.max_features)
    pruning.check_limits()
    if vectorizer.n_features is not None:
        check_integer("n_features", vectorizer.n_features, 1, MAX_HASHED_FEATURES)
        if pruning.max_features is not None:
            raise ValueError(
                f"max_features={pruning.max_features} needs a vocabulary, but "
                f"n_features={vectorizer.n_features} hashes terms; set one of them to None"
            )
    dtype = _check_dtype(vectorizer.dtype, vectorizer.weighting)
    return Settings(analyzer, scheme, pruning, use_float64=dtype != np.float32)


def _make_analyzer(vectorizer: Any) -> _core.Analyzer:
    unit = ANALYZER_UNITS[check_choice("analyzer", vectorizer.analyzer, ANALYZERS)]
    min_n, max_n = check_ngram_range(vectorizer.ngram_range, _core.max_ngram_length)
    return _core.Analyzer(
        unit=unit,
        min_n=min_n,
        max_n=max_n,
        lowercase=check_flag("lowercase", vectorizer.lowercase),
        strip_accents=check_flag("strip_accents", vectorizer.strip_accents),
        folds_before_reordering=hasattr(vectorizer, "_folds_before_reordering_"),
        min_word_length=check_integer("min_word_length", vectorizer.min_word_length, 1, 1000),
        stop_words=_read_stop_words(vectorizer.stop_words, vectorizer.analyzer),
    )


def _check_dtype(requested_dtype: Any, weighting: str) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(requested_dtype)
    holds_counts = dtype in (np.int32, np.int64) and weighting in ("nnn", "bnn")
    if dtype not in (np.float32, np.float64) and not holds_counts:
        raise ValueError(
            f"dtype must be float32 or float64, or int32 or int64 with weighting='nnn'; got {dtype}"
        )
    return dtype


def _read_stop_words(words: object, analyzer: str) -> Texts:
    if words is None:
        return read_texts(())
    if analyzer not in ("word", "name"):
        raise ValueError(
            f"stop_words needs analyzer 'word' or 'name'; got {analyzer!r}; "
            "use max_df to remove frequent n-grams"
        )
    if isinstance(words, str) and words == "english":
        return read_texts(get_english_stop_words())
    if (
        isinstance(words, str)
        or not isinstance(words, Collection)
        or not all(isinstance(word, str) for word in words)
    ):
        raise ValueError(f"stop_words must be 'english' or a list of strings; got {words!r:.80}")
    return read_texts(list(words))
