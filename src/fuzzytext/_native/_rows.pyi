from collections.abc import Container, Iterable

import numpy as np
from numpy.typing import NDArray

from fuzzytext._native._texts import Texts

class Rows:
    line_numbers: NDArray[np.int64]
    blank_row_count: int
    overlong_rows: list[tuple[int, int]]
    merged_lines: tuple[int, int] | None
    bad_quote_line: int
    def take_columns(self) -> list[Texts]: ...

class Splitter:
    names: list[str]
    def __init__(self, delimiter: int, quoted: bool, padded: bool, first_line: int) -> None: ...
    def split(self, block: bytes) -> Rows: ...

def find_line_ends(data: bytes) -> NDArray[np.int64]: ...
def slice_texts(data: bytes, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> Texts: ...
def format_decimals(
    numbers: NDArray[np.int64], decimals: int, decimal_point: str = "."
) -> Texts: ...
def concatenate_texts(sequences: Iterable[Texts]) -> Texts: ...
def join_rows(
    columns: Iterable[Texts],
    separators: list[bytes],
    delimiter: int = 0,
    json_strings: Container[int] = (),
    escape_formulas: bool = False,
) -> tuple[NDArray[np.uint8], NDArray[np.int64], int]: ...
