"""N-gram profiles (Cavnar and Trenkle, 1994)."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fuzzytext.reference.text import is_letter, normalize, split_runs


def ngram_profile(
    text: str,
    size: int = 400,
    unit: str = "char",
    ngram_range: tuple[int, int] = (1, 5),
    skip_top: int = 0,
) -> list[Any]:
    counts: Counter[str | bytes] = Counter()
    for token in split_runs(normalize(text), lambda char: is_letter(char) or char == "'"):
        for n in range(ngram_range[0], ngram_range[1] + 1):
            padded = "_" + token + "_" * (n - 1)
            units = padded.encode() if unit == "byte" else padded
            counts.update(units[i : i + n] for i in range(len(units) - n + 1))
    return sorted(counts, key=lambda ngram: (-counts[ngram], ngram))[skip_top:][:size]


def out_of_place(
    document: Sequence[Any], category: Sequence[Any], penalty: int | None = None
) -> int:
    if penalty is None:
        penalty = max(len(document), len(category))
    return sum(
        abs(rank - category.index(ngram)) if ngram in category else penalty
        for rank, ngram in enumerate(document)
    )
