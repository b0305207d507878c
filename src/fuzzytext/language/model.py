"""The data of a language model, its native form, and the model that is bundled with the package."""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzytext._io.model_file import PathLike, read_model, write_model
from fuzzytext._io.records import register_record
from fuzzytext._native import _core

BUNDLED_PATH = Path(__file__).with_name("bundled.model")
TABLE_FIELDS = ("words", "ngrams")
# A script variant is not aliased to its base language if one of these is also allowed: it would
# misclassify as many of their texts as it would gain.
CONFUSABLE_LANGUAGES = frozendict({"sr-Latn": ("bs", "hr")})


@register_record
class LanguageScoreTable(NamedTuple):
    """A hash table from keys to per-language scores. See csrc/fuzzytext/language/kernels.hpp."""

    buckets: NDArray[np.uint8]
    postings: NDArray[np.uint8]
    rows: NDArray[np.uint8]


@register_record
class LanguageReadingRules(NamedTuple):
    """The data for reading noisy text. See csrc/fuzzytext/language/text_reader.hpp."""

    confusables: list[str]  # each a letter, then one of another script that looks the same
    function_words: list[str]  # of Latin-script languages; text in another script rarely has them
    non_latin_languages: list[str]


@register_record
class LanguageModelData(NamedTuple):
    """A trained model.

    After `languages`, `priors` and the tables have any junk classes, starting with source code, and
    last noise.
    """

    languages: list[Any]
    priors: list[float]  # logits
    # The temperature for n words is temperature_scale * n**temperature_exponent.
    temperature_scale: float
    temperature_exponent: float
    # The weight of n-gram scores, in sixteenths, for texts of 1 word, 2 or 3 words, and more.
    ngram_weights: list[int]
    words: LanguageScoreTable
    ngrams: LanguageScoreTable
    license_notice: str | None
    label_dtype: str | None = None  # of numeric labels; None gives objects
    reading_rules: LanguageReadingRules | None = None  # None only skips addresses
    # The mean score that `words` gives a word of each language's running text, in nats. A text
    # that scores far less gets a lower confidence. None disables that.
    expected_scores: list[float] | None = None
    # Logits subtracted from a script variant where its language's code covers it.
    alias_penalties: dict[str, float] | None = None


def write_model_data(data: LanguageModelData, path: PathLike) -> None:
    """Write `data` in the layout of the bundled model's file."""
    header = data._asdict()
    arrays = {
        f"{table}.{name}": array
        for table in TABLE_FIELDS
        for name, array in header.pop(table)._asdict().items()
    }
    if data.reading_rules:
        header["reading_rules"] = data.reading_rules._asdict()
    write_model(path, header, arrays)


def read_bundled_data() -> LanguageModelData:
    header, arrays, _ = read_model(BUNDLED_PATH)
    fields: dict[str, Any] = dict(header)
    for table in TABLE_FIELDS:
        fields[table] = LanguageScoreTable(
            *(arrays[f"{table}.{name}"] for name in LanguageScoreTable._fields)
        )
    if rules := fields.get("reading_rules"):
        fields["reading_rules"] = LanguageReadingRules(**rules)
    return LanguageModelData(**fields)


class LoadedModel:
    """A model whose tables are in native memory. It keeps no reference to the source arrays."""

    def __init__(self, data: LanguageModelData) -> None:
        self.languages = data.languages
        self.label_dtype = data.label_dtype
        self._priors = data.priors
        self._temperature_scale = data.temperature_scale
        self._temperature_exponent = data.temperature_exponent
        self._ngram_weights = data.ngram_weights
        self._reading_rules = data.reading_rules
        self._expected_scores = np.array(data.expected_scores or (), np.float32)
        self._alias_penalties = data.alias_penalties or {}
        self._tables = _core.LanguageTables(data.words, data.ngrams, n_languages=len(data.priors))

    def make_native_model(self, allowed: NDArray[np.bool_] | None = None) -> _core.LanguageModel:
        """Return a model that predicts among the languages in the mask `allowed`, or among all.

        Explicitly allowed languages all get the highest prior.
        """
        priors = np.array(self._priors, np.float32)
        aliases = []
        if allowed is None:
            allowed = np.ones(len(self.languages), bool)
        else:
            language_priors = priors[: len(self.languages)]
            language_priors[allowed] = language_priors.max()
            aliases = self._find_script_aliases(allowed)
        rules = self._reading_rules or LanguageReadingRules([], [], [])
        is_non_latin = np.array([code in rules.non_latin_languages for code in self.languages])
        scripts = {*is_non_latin[allowed], *(is_non_latin[variant] for variant, _, _ in aliases)}
        return _core.LanguageModel(
            self._tables,
            priors=priors,
            allowed=allowed,
            aliases=aliases,
            temperature_scale=self._temperature_scale,
            temperature_exponent=self._temperature_exponent,
            ngram_weights=self._ngram_weights,
            expected_scores=self._expected_scores,
            cleans_text=self._reading_rules is not None,
            selects_script=len(scripts) == 2,
            confusables=rules.confusables,
            function_words=rules.function_words,
        )

    def _find_script_aliases(self, allowed: NDArray[np.bool_]) -> list[tuple[int, int, float]]:
        """Return (variant, language, penalty): "zh" covers "zh-Hant" unless that is allowed too."""
        allowed_indices = {code: i for i, code in enumerate(self.languages) if allowed[i]}
        return [
            (i, allowed_indices[match[1]], self._alias_penalties.get(code, 0))
            for i, code in enumerate(self.languages)
            if (match := re.fullmatch("([a-z]+)-[A-Z][a-z]{3}", str(code)))
            and match[1] in allowed_indices
            and allowed_indices.keys().isdisjoint([code, *CONFUSABLE_LANGUAGES.get(code, ())])
        ]


@cache
def load_bundled_model() -> LoadedModel:
    return LoadedModel(read_bundled_data())
