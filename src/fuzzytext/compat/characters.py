"""Character tables that reproduce this interpreter's `str.lower`, `re` and `unicodedata`.

scikit-learn's terms depend on the Unicode version that Python was built with, so the scanner's
tables are built by probing those functions, once per process.
"""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from fuzzytext._native import _core

CODE_POINT_COUNT = 0x110000
# The bits of the C++ enum `CharacterMap::Trait`.
WORD, SPACE, CASED, CASE_IGNORABLE = 1, 2, 4, 8
# The other planes are unassigned or for private use.
ASSIGNED_PLANES = (0, 1, 2, 3, 14)
PLANE_SIZE, BLOCK_SIZE = 0x10000, 128


def _decode_code_points(codes: NDArray[np.uint32]) -> str:
    return str(codes.ravel().view(f"U{codes.size}")[0])


@cache
def _get_plane_text(plane_index: int) -> str:
    return _decode_code_points(
        np.arange(plane_index * PLANE_SIZE, (plane_index + 1) * PLANE_SIZE, dtype=np.uint32)
    )


def _probe_final_sigma(prefix: str, codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Return, for each code point c, whether `prefix` + c + "Σ" lowercases to a final sigma."""
    probes = np.empty((len(codes), 4), np.uint32)
    probes[:] = [ord(prefix), 0, ord("Σ"), ord(" ")]
    probes[:, 1] = codes
    lowered = np.array([_decode_code_points(probes).lower()]).view(np.uint32)
    # Lowercasing can lengthen a probe, so locate each by its end: a sigma and a space. This is
    # unambiguous, since a tested sigma precedes another sigma and a tested space follows `prefix`.
    sigmas = lowered[:-1][lowered[1:] == ord(" ")]
    is_final: NDArray[np.bool_] = sigmas[np.isin(sigmas, [ord("σ"), ord("ς")])] == ord("ς")
    return is_final


@cache
def _compute_traits() -> NDArray[np.uint8]:
    traits = np.zeros((CODE_POINT_COUNT // PLANE_SIZE, PLANE_SIZE), np.uint8)
    for plane_index in ASSIGNED_PLANES:
        for trait, pattern in ((WORD, r"\w+"), (SPACE, r"\s+")):
            for match in re.finditer(pattern, _get_plane_text(plane_index)):
                traits[plane_index, match.start() : match.end()] |= trait
        if plane_index not in (2, 3):  # these planes contain only ideographs
            codes = np.arange(
                plane_index * PLANE_SIZE, (plane_index + 1) * PLANE_SIZE, dtype=np.uint32
            )
            is_cased = _probe_final_sigma("1", codes)
            traits[plane_index, is_cased] |= CASED
            traits[plane_index, _probe_final_sigma("a", codes) & ~is_cased] |= CASE_IGNORABLE
    return traits.ravel()


@cache
def _compute_replacements(lowercase: bool, strip_accents: str | None) -> dict[int, str]:
    """Map each code point that preprocessing changes to its result, except those "ascii" drops."""
    vectorizer = CountVectorizer(lowercase=lowercase, strip_accents=strip_accents)
    preprocess = vectorizer.build_preprocessor()
    drops_non_ascii = strip_accents == "ascii"
    replacements = {}
    for plane in map(_get_plane_text, ASSIGNED_PLANES):
        for start in range(0, PLANE_SIZE, BLOCK_SIZE):
            block = plane[start : start + BLOCK_SIZE]
            if preprocess(block) != ("" if drops_non_ascii else block):
                for character in block:
                    if (result := preprocess(character)) != ("" if drops_non_ascii else character):
                        replacements[ord(character)] = result
    return replacements


@cache
def get_character_map(
    token_characters: _core.TokenCharacters,
    lowercase: bool,
    strip_accents: str | None,
    rejects_surrogates: bool,
) -> _core.CharacterMap:
    return _core.CharacterMap(
        token_characters=token_characters,
        lowercase=lowercase,
        drops_non_ascii=strip_accents == "ascii",
        rejects_surrogates=rejects_surrogates,
        traits=_compute_traits(),
        replacements=_compute_replacements(lowercase, strip_accents),
    )
