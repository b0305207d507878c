"""The canonical form in which names and field values are compared."""

from functools import cache

from fuzzytext._arrays.strings import PackedStrings
from fuzzytext._arrays.texts import Texts
from fuzzytext._native import _core
from fuzzytext._runtime.context import ExecutionContext
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.matcher.legal_forms import LEGAL_FORMS


@cache
def _get_analyzer(strip_accents: bool, legal_suffixes: bool) -> _core.Analyzer:
    stop_words = LEGAL_FORMS if legal_suffixes else None
    vectorizer = Vectorizer(
        "name", ngram_range=(3, 3), strip_accents=strip_accents, stop_words=stop_words
    )
    return vectorizer.settings.analyzer


def normalize_names(
    texts: Texts,
    context: ExecutionContext,
    *,
    strip_accents: bool = True,
    legal_suffixes: bool = False,
) -> PackedStrings:
    """Return each text as folded tokens with single spaces between them.

    `csrc/fuzzytext/matcher/canonical_form.hpp` lists the foldings.
    """
    return _core.canonicalize_texts(_get_analyzer(strip_accents, legal_suffixes), texts, context)
