"""Extension of a word to the phrase in which a cluster's texts use it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from fuzzytext.text_clusterer.settings import NAMING

# A token is a run of characters other than spaces and punctuation, or one punctuation mark. Unlike
# `\w`, that keeps combining marks in their word. A hyphen between words is treated as a space.
_PUNCTUATION = r"!-/:-@\[-^`{-~¡-¿\u2010-\u2027\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f،؟।"
_TOKEN = re.compile(rf"[^\s{_PUNCTUATION}]+|(?!\b-\b)[{_PUNCTUATION}]")


class PhraseFinder:
    """Finds collocations in a cluster's texts, in scripts that put spaces between words."""

    def __init__(self, texts: list[str], is_content_word: Callable[[str], bool]) -> None:
        self._is_content_word = is_content_word
        joined = " . ".join(text[: NAMING.max_phrase_sample_length] for text in texts)
        # Padding keeps every neighbour of a word in range, and ends a phrase.
        self._tokens = [".", *_TOKEN.findall(joined.casefold()), "."]
        self._positions: defaultdict[str, list[int]] = defaultdict(list)
        for position, token in enumerate(self._tokens):
            self._positions[token].append(position)

    def extend_word(self, word: str) -> str:
        """Return the longest phrase that contains most occurrences of `word`, or else `word`."""
        positions = self._positions.get(word, []) if word[:1].isalnum() else []
        min_count = max(NAMING.min_adjacent_count, NAMING.min_phrase_fraction * len(positions))
        if len(positions) < min_count:
            return word
        words, first_offset = [word], 0
        for step in (1, -1):
            while len(words) < NAMING.max_phrase_words:
                offset = first_offset + (len(words) if step > 0 else -1)
                neighbors = Counter(self._tokens[position + offset] for position in positions)
                neighbor, count = neighbors.most_common(1)[0]
                if count < min_count or not neighbor[0].isalnum() or neighbor in words:
                    break
                positions = [p for p in positions if self._tokens[p + offset] == neighbor]
                words = [*words, neighbor] if step > 0 else [neighbor, *words]
                first_offset = min(first_offset, offset)
            # Trimming before the second direction leaves room for it, and restores the occurrences.
            words = self._trim_phrase(words, -first_offset)
            if len(words) == 1:
                positions = self._positions[word]
        return " ".join(words)

    def _trim_phrase(self, words: list[str], kept_index: int) -> list[str]:
        """Remove function words from both ends, except the word at `kept_index`.

        A final word stays if it is a particle, like "up" in "top up": a short word that seldom
        occurs without the content word before it.
        """
        start, end = 0, len(words)
        while start < kept_index and not self._is_content_word(words[start]):
            start += 1
        while end - 1 > kept_index and not self._can_end_phrase(words[end - 2], words[end - 1]):
            end -= 1
        return words[start:end]

    def _can_end_phrase(self, previous: str, word: str) -> bool:
        if self._is_content_word(word):
            return True
        positions = self._positions[word]
        count = sum(self._tokens[position - 1] == previous for position in positions)
        return (
            word in NAMING.particles
            and self._is_content_word(previous)
            and count >= NAMING.min_phrase_fraction * len(positions)
        )
