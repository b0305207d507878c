"""The bounded search for similar canonical texts, and linkage by samples of each group."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, product

from fuzzytext.reference.name_alignment import WORD
from fuzzytext.reference.names import approximate_log

MASK = 2**64 - 1


def mix_hash(value: int) -> int:
    value = value * 0x9E3779B97F4A7C15 & MASK
    return (value ^ value >> 32) * 0xD6E8FEB86659FD93 & MASK


def combine_hashes(a: int, b: int) -> int:
    return mix_hash((a << 23 | a >> 41) + b)


def hash_text(text: str) -> int:
    data, value = text.encode(), 0
    for start in range(0, len(data), 8):
        value = combine_hashes(value, int.from_bytes(data[start : start + 8], "little"))
    return value


class TextIndex:
    """An inverted index of distinct canonical `texts`, hashed into `slot_count` slots."""

    def __init__(self, texts: Sequence[str], slot_count: int) -> None:
        self.texts, self.slot_count = texts, slot_count
        terms = [self.list_terms(text) for text in texts]
        self.word_counts = Counter(
            slot for text in texts for slot in self.list_slots(map(hash_text, WORD.findall(text)))
        )
        self.term_counts = Counter(slot for slots in terms for slot in slots)
        self.norms = [math.hypot(1, *map(self.compute_term_weight, slots)) for slots in terms]
        self.postings: defaultdict[int, list[int]] = defaultdict(list)
        for i, slots in enumerate(terms):
            rank = hash_text(texts[i]) >> 32
            for slot in slots:
                count = self.term_counts[slot]
                if count <= 1024 or slot == slots[0] or rank * count >> 32 < 12:
                    self.postings[slot].append(i)

    def list_slots(self, hashes: Iterable[int]) -> list[int]:
        return list(dict.fromkeys((value >> 32) % self.slot_count for value in hashes))

    def list_sketch(self, text: str) -> list[int]:
        """Return the hashes of the whole text, and of the lowest word pair in each of 32 bins."""
        pairs = (combine_hashes(*pair) for pair in pairwise(map(hash_text, WORD.findall(text))))
        minima = {(value >> 32) % 32: value for value in sorted(pairs, reverse=True)}
        return [mix_hash(value) for value in (hash_text(text), *minima.values())]

    def list_terms(self, text: str) -> list[int]:
        hashes = [*self.list_sketch(text), *map(hash_text, WORD.findall(text)[:32])]
        if len(text.encode()) <= 400:
            codes = [ord(char) for char in f" {text.replace(' ', '')[:64]} "]
            for a, b, c in zip(codes, codes[1:], codes[2:], strict=False):
                hashes.append(mix_hash(~(a << 42 | b << 21 | c) & MASK))
            if len(characters := codes[1:-1]) <= 10:
                hashes.append(mix_hash(sum(map(mix_hash, characters))))
        return self.list_slots(hashes)

    def compute_idf(self, count: int) -> float:
        return 1 + approximate_log(len(self.texts) + 20) - approximate_log(max(count, 1) + 1)

    def compute_term_weight(self, slot: int) -> float:
        return self.compute_idf(self.term_counts[slot])

    def get_frequency(self, word: str) -> tuple[float, int]:
        count = self.word_counts[self.list_slots([hash_text(word)])[0]]
        return self.compute_idf(count), count

    def find_similar(self, query: str, k: int, posting_count: int) -> list[tuple[int, float]]:
        """Return up to `k` (index, search score), best first. Reads the shortest lists first."""
        overlaps: Counter[int] = Counter()
        read_count = 0
        for count, slot in sorted((self.term_counts[s], s) for s in self.list_terms(query)):
            if count <= 1024:
                if read_count + count > posting_count and read_count >= posting_count // 4:
                    continue
                read_count += count
            for i in self.postings[slot]:
                overlaps[i] += int(4 * self.compute_term_weight(slot) ** 2)
        scores = sorted(
            ((i, overlap / self.norms[i]) for i, overlap in overlaps.items()),
            key=lambda item: (-item[1], item[0]),
        )
        return [(i, score) for i, score in scores[:k] if score >= 0.25 * scores[0][1]]


def link_by_samples(
    item_count: int,
    links: Iterable[tuple[int, int]],
    get_score: Callable[[int, int], float],
    linkage: str,
    threshold: float,
) -> list[int]:
    """Merge the groups of each link in turn if their samples satisfy `linkage`.

    Return the lowest index in each item's group.
    """
    groups = [frozenset([i]) for i in range(item_count)]
    sample_size = 32 if linkage == "complete" else 6
    for a, b in links:
        if b in groups[a]:
            continue
        samples = (sorted(groups[i], key=lambda j: mix_hash(j + 1))[:sample_size] for i in (a, b))
        scores = [get_score(i, j) for i, j in product(*samples)]
        summary = min(scores) if linkage == "complete" else sum(scores) / len(scores)
        if linkage == "single" or len(scores) == 1 or summary >= threshold:
            merged = groups[a] | groups[b]
            for i in merged:
                groups[i] = merged
    return list(map(min, groups))
