"""Strings packed into two arrays: their concatenated UTF-8 bytes, and their offsets."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fuzzytext._arrays.texts import read_texts
from fuzzytext._native import _core

type PackedStrings = tuple[NDArray[np.uint8], NDArray[np.int64]]


def unpack_bytes(strings: PackedStrings) -> list[bytes]:
    data = strings[0].tobytes()
    return [data[start:end] for start, end in pairwise(strings[1].tolist())]


def unpack_strings(strings: PackedStrings) -> list[str]:
    return _core.decode_strings(strings)


def pack_strings(items: Iterable[str]) -> PackedStrings:
    return _core.encode_strings(read_texts(items))
