"""The characters in which two texts differ."""

import unicodedata
from difflib import SequenceMatcher
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

# Two runs of words that are less similar than this differ as a whole.
MIN_CHARACTER_RATIO = 0.6


class Segment(NamedTuple):
    text: str
    is_different: bool


def _split_characters(text: str) -> list[str]:
    """Split `text` into characters, each with its combining marks."""
    characters: list[str] = []
    for character in text:
        if characters and unicodedata.category(character).startswith("M"):
            characters[-1] += character
        else:
            characters.append(character)
    return characters


def _split_words(text: str) -> list[str]:
    """Split `text` into runs of letters and digits, and the runs between them."""
    runs = groupby(_split_characters(text), lambda character: character[0].isalnum())
    return ["".join(characters) for _, characters in runs]


def _align_tokens(left: list[str], right: list[str]) -> SequenceMatcher[str]:
    left_keys, right_keys = (
        [unicodedata.normalize("NFKC", token).casefold() for token in tokens]
        for tokens in (left, right)
    )
    return SequenceMatcher(None, left_keys, right_keys, autojunk=False)


def _list_blocks(
    alignment: SequenceMatcher[str], left: list[str], right: list[str]
) -> list[tuple[str, str, bool]]:
    """Return the left text and the right text of each aligned block, and whether they differ."""
    return [
        ("".join(left[left_start:left_end]), "".join(right[right_start:right_end]), tag != "equal")
        for tag, left_start, left_end, right_start, right_end in alignment.get_opcodes()
    ]


def _refine_block(left_text: str, right_text: str) -> list[tuple[str, str, bool]]:
    left, right = _split_characters(left_text), _split_characters(right_text)
    alignment = _align_tokens(left, right)
    if alignment.ratio() < MIN_CHARACTER_RATIO:
        return [(left_text, right_text, True)]
    return _list_blocks(alignment, left, right)


def mark_differences(left_text: str, right_text: str) -> tuple[list[Segment], list[Segment]]:
    """Split each text into segments that the other has or lacks, ignoring case.

    Words are aligned first, and then the characters of similar words.
    """
    left, right = _split_words(left_text), _split_words(right_text)
    blocks = []
    for block in _list_blocks(_align_tokens(left, right), left, right):
        blocks += _refine_block(*block[:2]) if block[2] else [block]
    left_segments, right_segments = (
        [
            Segment("".join(map(itemgetter(side), run)), is_different)
            for is_different, run in groupby(filter(itemgetter(side), blocks), itemgetter(2))
        ]
        for side in (0, 1)
    )
    return left_segments, right_segments
