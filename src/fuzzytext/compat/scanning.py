"""Translation of scikit-learn's tokenization settings and input documents for the scanner."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from numbers import Integral
from typing import Any

from fuzzytext._arrays.strings import pack_strings
from fuzzytext._arrays.texts import Texts, is_table, iter_stream_batches, read_column
from fuzzytext._native import _core
from fuzzytext.compat.characters import get_character_map
from fuzzytext.features.settings import ANALYZER_UNITS

# A vectorizer that overrides one of these defines its own tokenization.
TOKENIZATION_METHODS = (
    "decode",
    "build_preprocessor",
    "build_tokenizer",
    "build_analyzer",
    "_word_ngrams",
    "_char_ngrams",
    "_char_wb_ngrams",
    "_white_spaces",
)
# These recognise a `token_pattern` that matches maximal runs of word or non-whitespace characters.
WORD_TOKEN_PATTERN = re.compile(r"(?:\(\?u\))?(?:\\b)?((?:\\w)+)(?:\+|\{([1-9]),\})(?:\\b)?")
NON_WHITESPACE_TOKEN_PATTERN = re.compile(r"(?:\(\?u\))?(?:\\S|\[\^\\s\])\+")
CHARACTER_TOKEN_RULES = frozendict(
    char=(_core.TokenCharacters.all, 1), char_wb=(_core.TokenCharacters.non_whitespace, 1)
)


def has_overrides(vectorizer: object, base: type, method_names: Iterable[str]) -> bool:
    vectorizer_type, attributes = type(vectorizer), vars(vectorizer)
    return any(
        name in attributes or getattr(vectorizer_type, name) is not getattr(base, name)
        for name in method_names
    )


def _parse_token_rule(vectorizer: Any) -> tuple[_core.TokenCharacters, int] | None:
    """Return the token characters and the minimum token length, or None if unsupported."""
    if vectorizer.analyzer != "word":
        return CHARACTER_TOKEN_RULES.get(vectorizer.analyzer)
    pattern = vectorizer.token_pattern
    if vectorizer.tokenizer is not None or not isinstance(pattern, str):
        return None
    if match := WORD_TOKEN_PATTERN.fullmatch(pattern):
        return _core.TokenCharacters.words, match[1].count("w") - 1 + int(match[2] or 1)
    return (
        (_core.TokenCharacters.non_whitespace, 1)
        if NON_WHITESPACE_TOKEN_PATTERN.fullmatch(pattern)
        else None
    )


def _is_supported_range(ngram_range: object) -> bool:
    match ngram_range:
        case [Integral() as min_n, Integral() as max_n]:
            return 1 <= int(min_n) <= int(max_n) <= _core.max_ngram_length
    return False


@lru_cache(maxsize=8)
def get_analyzer(
    character_map: _core.CharacterMap,
    analyzer: str,
    min_n: int,
    max_n: int,
    min_word_length: int,
    stop_words: frozenset[object],
) -> _core.Analyzer:
    words = pack_strings([word for word in stop_words if isinstance(word, str)])
    return character_map.make_analyzer(
        unit=ANALYZER_UNITS[analyzer],
        min_n=min_n,
        max_n=max_n,
        min_word_length=min_word_length,
        stop_words=words,
    )


def make_scan_plan(vectorizer: Any, base: type, *, is_hashed: bool = False) -> ScanPlan | None:
    """Return None if the scanner does not support the tokenization of `vectorizer`."""
    if (
        not isinstance(vectorizer.analyzer, str)
        or has_overrides(vectorizer, base, TOKENIZATION_METHODS)
        or not _is_supported_range(vectorizer.ngram_range)
        or (rule := _parse_token_rule(vectorizer)) is None
    ):
        return None
    return ScanPlan(vectorizer, *rule, is_hashed)


class ScanPlan:
    """The native analyzer and document reader for one call of a scikit-learn vectorizer."""

    def __init__(
        self,
        vectorizer: Any,
        token_characters: _core.TokenCharacters,
        min_length: int,
        is_hashed: bool,
    ) -> None:
        # `build_analyzer` also emits scikit-learn's warnings and errors.
        self._analyze = vectorizer.build_analyzer()
        self._decode: Callable[[object], object] = vectorizer.decode
        self._is_content_input = vectorizer.input not in ("file", "filename")
        self._preprocess = None
        folding = bool(vectorizer.lowercase), vectorizer.strip_accents or None
        if vectorizer.preprocessor is not None or callable(vectorizer.strip_accents):
            self._preprocess, folding = vectorizer.build_preprocessor(), (False, None)

        stop_words = vectorizer.get_stop_words() if vectorizer.analyzer == "word" else None
        min_n, max_n = map(int, vectorizer.ngram_range)
        self.analyzer = get_analyzer(
            get_character_map(token_characters, *folding, is_hashed),
            vectorizer.analyzer,
            min_n,
            max_n,
            min_length,
            frozenset(stop_words or ()),
        )
        # An estimate, assuming 6 code units per word.
        self.terms_per_code_unit = (max_n - min_n + 1) / (6 if vectorizer.analyzer == "word" else 1)

    def iter_batches(self, documents: Any) -> Iterable[Texts]:
        if self._is_content_input and self._preprocess is None:
            if isinstance(documents, list | tuple):
                return [Texts.from_tuple(tuple(documents), self._convert_document)]
            if (column := self._read_column(documents)) is not None:
                return [column]
        return iter_stream_batches(self._iter_texts(documents), lambda _: self._convert_document)

    def analyze_text(self, text: object) -> Any:
        """Return scikit-learn's terms for a text that is already decoded and preprocessed."""
        skipped_steps = {} if self._preprocess is None else {"preprocessor": None}
        return self._analyze(text, decoder=None, **skipped_steps)

    def _read_column(self, column: Any) -> Texts | None:
        def convert_item(item: object, row: int) -> str:
            # scikit-learn's error depends on which missing value (None, NaN, NA) the null is.
            return self._convert_document(
                column.iloc[row] if hasattr(column, "iloc") else item, row
            )

        return None if is_table(column) else read_column(column, convert_item)

    def _iter_texts(self, documents: Iterable[object]) -> Iterator[str]:
        for row, document in enumerate(documents):
            is_ready = type(document) is str and self._is_content_input and self._preprocess is None
            yield document if is_ready else self._convert_document(document, row)  # type: ignore[misc]

    def _convert_document(self, document: object, row: int) -> str:
        text = self._decode(document)
        if self._preprocess is not None:
            text = self._preprocess(text)
        if isinstance(text, str):
            return text
        self.analyze_text(text)
        # scikit-learn raised nothing, so this is an object whose `lower` gives a string.
        return str(text.lower())  # type: ignore[attr-defined]
