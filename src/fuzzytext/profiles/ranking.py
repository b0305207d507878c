"""N-gram profiles and the distance between them (Cavnar and Trenkle, 1994)."""

from collections.abc import Hashable, Sequence

from fuzzytext._arrays.parameters import check_choice, check_integer, check_ngram_range
from fuzzytext._arrays.strings import unpack_bytes, unpack_strings
from fuzzytext._arrays.texts import read_single_text
from fuzzytext._native import _core
from fuzzytext._runtime.context import make_context

MAX_RANK_COUNT = 2**31 - 1


def make_profile_options(
    size: int, unit: str, ngram_range: tuple[int, int], skip_top: int
) -> _core.ProfileOptions:
    return _core.ProfileOptions(
        size,
        *check_ngram_range(ngram_range, _core.max_profile_ngram_length),
        check_choice("unit", unit, ("char", "byte")) == "byte",
        check_integer("skip_top", skip_top, 0, MAX_RANK_COUNT),
    )


def ngram_profile(
    text: str,
    size: int = 400,
    *,
    unit: str = "char",
    ngram_range: tuple[int, int] = (1, 5),
    skip_top: int = 0,
    missing: str = "error",
) -> list[str] | list[bytes]:
    """Return a text's most frequent n-grams in rank order. Ties are broken by code point order.

    Tokens are case-folded runs of letters and apostrophes, padded with one "_" before and n - 1
    after, so "text" gives "_te", "tex", "ext", "xt_" and "t__".

    Parameters
    ----------
    size : int
        The maximum number of n-grams to return.
    unit : {"char", "byte"}
        N-grams of code points, or of UTF-8 bytes as in the paper, which are returned as `bytes`.
    ngram_range : (int, int)
        The minimum and maximum n-gram length, up to 8.
    skip_top : int
        Skip this many top ranks. The first 300 or so reflect the language, not the topic.
    """
    options = make_profile_options(
        check_integer("size", size, 1, MAX_RANK_COUNT), unit, ngram_range, skip_top
    )
    ngrams, _ = _core.make_profiles(options, read_single_text(text, missing), make_context(1))
    return unpack_bytes(ngrams) if unit == "byte" else unpack_strings(ngrams)


def out_of_place(
    document: Sequence[Hashable], category: Sequence[Hashable], penalty: int | None = None
) -> int:
    """Return the sum of each `document` n-gram's rank difference from `category`.

    An n-gram that `category` lacks costs `penalty`, by default the longer profile's length. To
    compare categories whose profiles differ in length, pass the same penalty for all.
    """
    if isinstance(document, str | bytes) or isinstance(category, str | bytes):
        raise TypeError(
            "document and category must be profiles, not text; call ngram_profile first"
        )
    missing_penalty = (
        max(len(document), len(category))
        if penalty is None
        else check_integer("penalty", penalty, 0)
    )
    category_ranks = dict(zip(reversed(category), reversed(range(len(category))), strict=True))
    return sum(
        abs(rank - category_ranks[ngram]) if ngram in category_ranks else missing_penalty
        for rank, ngram in enumerate(document)
    )
