"""Detection and removal of greetings, signatures and disclaimers, in any language.

A text is split into segments at punctuation and line breaks. Its *body* is its rarest segment. A
segment is boilerplate if it accompanies many different bodies, always on the same side of them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

import numpy as np

from fuzzytext._arrays.texts import Texts, read_texts
from fuzzytext._io.records import register_record
from fuzzytext.features.vectorizer import Vectorizer
from fuzzytext.text_clusterer.settings import BOILERPLATE

# ASCII punctuation ends a segment only before whitespace, so "3.5" and "a.com" are not split.
_SEPARATOR = re.compile(
    r"([.,;:!?|\n。，；：！？،؟।](?:(?<![.,;:!?|])|(?!\S))[\s.,;:!?|_*—–-]*| [-—–]+ )"
)
_SPACE_INSIDE_SENTENCE = re.compile(r"(?<=\w) (?=[^\Wa-z\d]\w)")
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


@register_record
class Boilerplate(NamedTuple):
    segments: frozenset[str]  # in lower case, with each digit replaced by 0
    suffixes: tuple[str, ...]  # signatures that follow the body without punctuation; longest first

    def remove_from(self, texts: Texts) -> Texts:
        """Return `texts` without boilerplate. A text that has nothing else is unchanged."""
        if not self.segments and not self.suffixes:
            return texts
        return read_texts([self._clean_text(text) for text in texts])

    def _clean_text(self, text: str) -> str:
        text = _remove_suffix(text, self.suffixes)
        head, middle, tail = _split_windows(text)
        cleaned = self._clean_window(head) + middle + self._clean_window(tail)
        return cleaned if any(map(str.isalpha, cleaned)) else text

    def _clean_window(self, window: str) -> str:
        keys = _make_keys(window)
        if self.segments.isdisjoint(keys):
            return window
        parts = [*_SEPARATOR.split(window), ""]
        return "".join(
            parts[2 * i] + parts[2 * i + 1]
            for i, key in enumerate(keys)
            if key not in self.segments
        )


def find_boilerplate(distinct_texts: Texts) -> Boilerplate:
    """Return the boilerplate of `distinct_texts`, learnt from an evenly spaced sample."""
    searched_length = BOILERPLATE.head_length + BOILERPLATE.tail_length
    stride = 1 + max(
        len(distinct_texts) // BOILERPLATE.sample_size,
        distinct_texts.count_characters(searched_length) // BOILERPLATE.sample_characters,
    )
    texts = list(distinct_texts.take(np.arange(0, len(distinct_texts), stride)))
    min_count = np.clip(BOILERPLATE.min_fraction * len(texts), *BOILERPLATE.min_count_range)
    suffixes = _find_suffixes(texts)
    texts = [_remove_suffix(text, suffixes) for text in texts]
    keys_by_text = [_make_text_keys(text) for text in texts]
    counts = Counter(key for keys in keys_by_text for key in set(keys))
    bodies = [min(keys, key=lambda k: (counts[k], -len(k)), default="") for keys in keys_by_text]

    # For each frequent segment, the indices of the texts in which it is before or after the body.
    occurrences: defaultdict[tuple[str, bool], list[int]] = defaultdict(list)
    for index, (keys, body) in enumerate(zip(keys_by_text, bodies, strict=True)):
        for key in dict.fromkeys(keys):
            if counts[key] >= min_count and key != body:
                occurrences[key, keys.index(key) < keys.index(body)].append(index)
    # A text that consists of only the segment is not evidence against it.
    body_counts = Counter(bodies)
    candidates = {
        (key, is_leading): list({bodies[i]: i for i in indices}.values())
        for (key, is_leading), indices in occurrences.items()
        if len(indices) >= BOILERPLATE.min_side_fraction * (counts[key] - min(body_counts[key], 1))
    }
    candidate_keys = {key for key, _ in candidates}
    remainders = [" ".join(k for k in keys if k not in candidate_keys) for keys in keys_by_text]
    is_affected = [
        sum(len(key) for key in keys if key in candidate_keys)
        >= BOILERPLATE.min_text_fraction * len(text)
        for keys, text in zip(keys_by_text, texts, strict=True)
    ]
    candidates = {
        candidate: indices
        for candidate, indices in candidates.items()
        if len(indices) >= min_count
        and 2 * sum(is_affected[i] for i in indices) >= len(indices)
        and _are_substantial(remainders[i] for i in indices)
        and not _is_topic_word(candidate[0], len(indices), remainders)
    }
    leading = {key: indices for (key, is_leading), indices in candidates.items() if is_leading}
    subjects = _find_subjects(leading, remainders)
    return Boilerplate(frozenset(key for key, _ in candidates) - subjects, suffixes)


def _split_windows(text: str) -> tuple[str, str, str]:
    """Return the head, middle and tail of `text`. The middle is not searched for boilerplate."""
    head_length, tail_start = BOILERPLATE.head_length, len(text) - BOILERPLATE.tail_length
    if tail_start <= head_length:
        return text, "", ""
    return text[:head_length], text[head_length:tail_start], text[tail_start:]


def _make_keys(window: str) -> list[str]:
    """Return the normalized form of each segment."""
    parts = _SEPARATOR.split(window.lower().translate(_DIGITS_TO_ZERO)) if window else []
    return list(map(str.strip, parts[::2]))


def _make_text_keys(text: str) -> list[str]:
    head, _, tail = _split_windows(text)
    return list(filter(None, _make_keys(head) + _make_keys(tail)))


def _are_substantial(remainders: Iterable[str]) -> bool:
    """Return whether `remainders` are typically long enough to be bodies, and not just names."""
    # The byte count stands in for the word count in scripts without spaces.
    word_counts = (
        len(text.split()) + (len(text.encode(errors="replace")) - len(text)) / 4
        if " " not in text
        else len(text.split())
        for text in remainders
    )
    return median(word_counts) >= BOILERPLATE.min_body_words


def _is_topic_word(key: str, segment_count: int, remainders: list[str]) -> bool:
    """Return whether a short segment also occurs inside bodies, like "excel" in "Excel: ..."."""
    if len(key.split()) > BOILERPLATE.max_topic_words:
        return False
    body_count = sum(f" {key} " in f" {text} " for text in remainders if key in text)
    return body_count >= BOILERPLATE.min_topic_ratio * segment_count


def _find_suffixes(texts: list[str]) -> tuple[str, ...]:
    """Return the frequent suffixes that start with a capital letter in the middle of a sentence."""
    remainders = defaultdict(set)
    for text in map(str.rstrip, texts):
        start = max(0, len(text) - BOILERPLATE.max_suffix_length)
        for match in _SPACE_INSIDE_SENTENCE.finditer(text, start):
            if text[match.end()].isupper() and text[match.end() + 1].islower():
                remainders[text[match.start() :]].add(text[: match.start()][-100:])
    min_count = max(BOILERPLATE.min_count_range[0], BOILERPLATE.min_suffix_fraction * len(texts))
    suffixes = [
        suffix
        for suffix, preceding in remainders.items()
        if len(preceding) >= min_count
        and len(suffix.split()) >= BOILERPLATE.min_suffix_words
        and _are_substantial(preceding)
        # Otherwise the suffix is the end of a longer signature.
        and Counter(text.split()[-1] for text in preceding).most_common(1)[0][1]
        <= len(preceding) / 2
    ]
    return tuple(sorted(suffixes, key=lambda suffix: (-len(suffix), suffix)))


def _remove_suffix(text: str, suffixes: tuple[str, ...]) -> str:
    if suffixes and (stripped := text.rstrip()).endswith(suffixes):
        return stripped.removesuffix(next(filter(stripped.endswith, suffixes)))
    return text


def _find_subjects(indices_by_key: dict[str, list[int]], remainders: list[str]) -> set[str]:
    """Return the segments whose texts are similar to each other without them, like subject lines.

    The statistic is the mean cosine of those texts, in standard deviations above the corpus mean.
    """
    if not indices_by_key:
        return set()
    rows = Vectorizer(weighting="lsc", min_word_length=1, n_jobs=1).fit_transform(
        ["a", *remainders]
    )
    rows = rows[1:]  # the first row only keeps the vocabulary from being empty

    def compute_cosines(indices: Iterable[int]) -> np.ndarray:
        sample = rows[list(indices)[: BOILERPLATE.max_compared_texts]]
        return np.asarray((sample @ sample.T).toarray()[np.triu_indices(sample.shape[0], 1)])

    baseline = compute_cosines({text: i for i, text in enumerate(remainders)}.values())
    subjects = set()
    for key, indices in indices_by_key.items():
        cosines = compute_cosines(indices)
        max_effect = BOILERPLATE.max_effect_size + BOILERPLATE.max_z_score / len(cosines) ** 0.5
        if len(baseline) and cosines.mean() > baseline.mean() + max_effect * baseline.std():
            subjects.add(key)
    return subjects
