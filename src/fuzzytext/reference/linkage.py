"""Reference implementations of record comparison, candidate search and average linkage.

A record is a list of normalized values. A kind is "text", "code" or "quantity". Terms are strings
here, where the kernels use hashes.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import combinations, product

from fuzzytext.reference.text import is_unspaced

VIEWS = ("ngrams", "words", "codes", "numbers")
type Views = dict[str, set[str]]


def _is_dense(character: str) -> bool:
    return is_unspaced(character) or "가" <= character <= "힣"


def _list_ngrams(token: str) -> set[str]:
    padded, ngrams = f" {token} ", set()
    for i, character in enumerate(token):
        ngrams |= {character, token[i : i + 2]} if _is_dense(character) else {padded[i : i + 3]}
    return ngrams


def _list_words(token: str) -> set[str]:
    classes = "".join("0" if c in "0123456789" else "d" if _is_dense(c) else "a" for c in token)
    words = set()
    for run in re.finditer("0+|d+|a+", classes):
        word = token[run.start() : run.end()]
        if run[0][0] == "d":
            words |= set(word)
        else:
            words.add(str(int(word)) if run[0][0] == "0" else word)
    return words


def extract_views(value: str, kind: str) -> Views:
    """Return the terms of one value in each view."""
    views: Views = {view: set() for view in VIEWS}
    if kind == "quantity" or not value:
        return views
    tokens, joined = value.split(), value.replace(" ", "")
    views["words"] = set().union(*map(_list_words, tokens))
    views["numbers"] = {word for word in views["words"] if word.isascii() and word.isdigit()}
    if kind == "code":
        views["ngrams"] = {f"#{joined.lstrip('0')}", f"#{joined.lstrip('0')[-8:]}"}
        return views
    views["ngrams"] = set().union(*map(_list_ngrams, tokens))
    in_code = [bool(re.search("[0-9]", token)) for token in tokens for _ in token]
    views["codes"] = {f" {joined} "[i : i + 3] for i in range(len(joined)) if in_code[i]}
    return views


def extract_record_views(record: Sequence[str], kinds: Sequence[str]) -> list[Views]:
    """Return each field's views and, if there are several fields, their union."""
    fields = list(map(extract_views, record, kinds, strict=True))
    pooled = {view: set().union(*(field[view] for field in fields)) for view in VIEWS}
    return [*fields, pooled] if len(fields) > 1 else fields


def compute_osa_distance(a: str, b: str) -> int:
    """Return the optimal string alignment distance, by dynamic programming."""
    table = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i, j in product(range(1, len(a) + 1), range(1, len(b) + 1)):
        substitution = table[i - 1][j - 1] + (a[i - 1] != b[j - 1])
        table[i][j] = min(table[i - 1][j] + 1, table[i][j - 1] + 1, substitution)
        if i > 1 and j > 1 and a[i - 2 : i] == b[j - 2 : j][::-1]:
            table[i][j] = min(table[i][j], table[i - 2][j - 2] + 1)
    return table[-1][-1]


def _compute_cosine(a: set[str], b: set[str]) -> float:
    return len(a & b) / math.sqrt(len(a) * len(b)) if a and b else math.nan


def _compute_containment(a: set[str], b: set[str]) -> float:
    return len(a & b) / min(len(a), len(b)) if a and b else math.nan


def _compute_edit_similarity(query: str, choice: str, kind: str) -> float:
    a, b = query.replace(" ", ""), choice.replace(" ", "")
    if len(a) > 64 or len(choice.encode()) > 256:
        return 0
    if a == b:
        return 1
    length, distance = max(len(a), len(b)), compute_osa_distance(a, b)
    return 0 if kind == "code" and length < 5 * distance else 0.9 * (1 - 2 * distance / length)


def _compare_views(a: Views, b: Views, word_weight: float) -> dict[str, float]:
    shared_word_count = len(a["words"] & b["words"])
    return {
        "similarity": _compute_cosine(a["ngrams"], b["ngrams"]),
        "containment": _compute_containment(a["ngrams"], b["ngrams"]),
        "word_cosine": _compute_cosine(a["words"], b["words"]),
        "word_containment": _compute_containment(a["words"], b["words"]),
        "code": _compute_containment(a["codes"], b["codes"]),
        "number": _compute_containment(a["numbers"], b["numbers"]),
        "rarity": min(1, shared_word_count * word_weight) if shared_word_count else math.nan,
    }


def _compare_values(query: str, choice: str, kind: str, word_weight: float) -> dict[str, float]:
    if not query or not choice:
        return {}
    if kind == "quantity":
        x, y = int(query), int(choice)
        return {"similarity": min(x / y, y / x) ** 2 if x * y > 0 else float(x == y)}
    features = _compare_views(extract_views(query, kind), extract_views(choice, kind), word_weight)
    similarities = [features["similarity"], _compute_edit_similarity(query, choice, kind)]
    if kind == "code":
        overlap = max(
            features["word_cosine"] * (features["word_containment"] == 1),
            0.9 * (similarities[0] > 0),
        )
        similarities.append(overlap)
        features = {"rarity": features["rarity"]} if overlap else {}
    agreement = max(*similarities, features.get("containment", 0))
    conflict = 0.5 * min(max((agreement - 0.1) / 0.3, 0), 1)
    return features | {"similarity": max(similarities), "conflict": conflict}


def compare_records(
    query: Sequence[str], choice: Sequence[str], kinds: Sequence[str], word_weight: float
) -> list[dict[str, float]]:
    """Return the features of each field, then of the whole record, if all terms have one idf.

    `word_weight` is that idf as a fraction of the maximum. An absent feature is missing.
    """
    features = [
        _compare_values(*values, word_weight) for values in zip(query, choice, kinds, strict=True)
    ]
    if len(kinds) > 1:
        pooled = (extract_record_views(record, kinds)[-1] for record in (query, choice))
        features.append(_compare_views(next(pooled), next(pooled), word_weight))
    return features


def compute_search_score(
    query: Sequence[str], choice: Sequence[str], kinds: Sequence[str], weights: Sequence[float]
) -> float:
    """Return the weighted sum of the cosines of each view of each field, for a uniform idf."""
    query_views, choice_views = (extract_record_views(record, kinds) for record in (query, choice))
    cosines = [
        _compute_cosine(a[view], b[view])
        for a, b in zip(query_views, choice_views, strict=True)
        for view in VIEWS
    ]
    return sum(
        weight * cosine for weight, cosine in zip(weights, cosines, strict=True) if cosine > 0
    )


def link_groups_by_average(
    item_count: int,
    scores: Mapping[tuple[int, int], float],
    threshold: float,
    unlisted_score: float | None,
) -> list[int]:
    """Return the first member of each item's group. `scores` has each pair (i, j) with i < j."""

    def compute_mean(group_pair: tuple[set[int], set[int]]) -> float:
        values = [
            scores.get((min(pair), max(pair)), unlisted_score) for pair in product(*group_pair)
        ]
        listed = [value for value in values if value is not None]
        return sum(listed) / len(listed) if listed else -math.inf

    groups = [{item} for item in range(item_count)]
    while len(groups) > 1:
        a, b = max(combinations(groups, 2), key=compute_mean)
        if compute_mean((a, b)) < threshold:
            break
        groups = [a | b, *(group for group in groups if group not in (a, b))]
    first_members = {item: min(group) for group in groups for item in group}
    return [first_members[item] for item in range(item_count)]
