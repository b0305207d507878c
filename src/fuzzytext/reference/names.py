"""Edit distance and token conflicts between normalized names."""

import math
import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise, product


def compute_edit_distance(a: str, b: str) -> int:
    """Return the optimal string alignment distance."""
    distances = [[max(i, j) for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i, j in product(range(1, len(a) + 1), range(1, len(b) + 1)):
        distances[i][j] = min(
            distances[i - 1][j] + 1,
            distances[i][j - 1] + 1,
            distances[i - 1][j - 1] + (a[i - 1] != b[j - 1]),
        )
        if i > 1 and j > 1 and a[i - 2 : i] == b[j - 2 : j][::-1]:
            distances[i][j] = min(distances[i][j], distances[i - 2][j - 2] + 1)
    return distances[-1][-1]


def compute_typo_score(a: str, b: str) -> float:
    """Return 1 - 2 * distance / length, or 0 if the distance exceeds 3 or the numbers differ."""
    a, b = (re.sub("(?<![0-9]) | (?![0-9])", "", name) for name in (a, b))
    if re.findall("[0-9 ]", a) != re.findall("[0-9 ]", b) or compute_edit_distance(a, b) > 3:
        return 0
    return max(0, 1 - 2 * compute_edit_distance(a, b) / max(len(a), len(b), 1))


def has_conflict(a: str, b: str, legal_forms: Collection[str] = ()) -> bool:
    """Return whether each name has a word with no approximate match in the other.

    Applies to scripts that separate words with spaces.
    """

    def are_similar(short: str, long: str) -> bool:
        digits = re.findall("[0-9]", short)
        return (not digits or digits == re.findall("[0-9]", long)) and (
            (len(short) > 1 and re.match(".*".join(map(re.escape, short)), long) is not None)
            or (len(short) > 2 and short in long)
            or compute_edit_distance(short, long) <= 1 + (len(long) >= 4)
        )

    def list_unshared_words(name: str, other: str) -> list[str]:
        words = name.split()
        for word in (Counter(words) & Counter(other.split())).elements():
            words.remove(word)
        return words

    return all(
        any(
            (word not in "".join(other_words) if len(word) > 2 else re.search("[0-9]", word))
            and word not in legal_forms
            and not any(are_similar(*sorted([word, other], key=len)) for other in other_words)
            for word in words
        )
        for words, other_words in [
            (list_unshared_words(a, b), list_unshared_words(b, a)),
            (list_unshared_words(b, a), list_unshared_words(a, b)),
        ]
    )


def approximate_log(value: float) -> float:
    """Return the natural logarithm, interpolated linearly between powers of two."""
    mantissa, exponent = math.frexp(value)
    return math.log(2) * (exponent + 2 * mantissa - 2)


def compute_document_score(a: str, b: str, choices: Collection[str]) -> float:
    """Return the cosine of two canonical texts' words and word pairs, for texts without digits."""
    counts = Counter(word for choice in set(choices) for word in set(choice.split()))

    def compute_weight(word: str) -> float:
        count = max(counts[word], 1)
        return 1 + approximate_log(len(set(choices)) + 20) - approximate_log(count + 1)

    def weigh_terms(text: str) -> dict[tuple[str, ...], float]:
        terms = [*zip(text.split()), *pairwise(text.split())]
        return {term: max(map(compute_weight, term)) for term in terms}

    first, second = weigh_terms(a), weigh_terms(b)
    dot_product = sum(weight * second.get(term, 0) for term, weight in first.items())
    return dot_product / math.hypot(*first.values()) / math.hypot(*second.values())
