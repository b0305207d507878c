# cython: language_level=3, boundscheck=False, auto_pickle=False
"""Split bytes into lines and cells, and join columns of text into rows, without the GIL."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int64_t
from libc.string cimport memcpy
from libcpp cimport bool
from libcpp.memory cimport make_unique, unique_ptr
from libcpp.pair cimport pair
from libcpp.string cimport string
from libcpp.string_view cimport string_view
from libcpp.vector cimport vector

from language_model cimport Isa
from text_view cimport TextView

import numpy as np

from fuzzytext._runtime import instruction_sets
from fuzzytext._native._texts import Texts

ctypedef vector[TextView] Column


cdef extern from "fuzzytext/tables/splitter.hpp" namespace "fuzzytext::tables" nogil:
    cdef struct Dialect:
        char delimiter
        bint quoted
        bint padded

    cdef cppclass NativeRows "fuzzytext::tables::Rows":
        vector[Column] columns
        vector[int64_t] line_numbers
        size_t blank_row_count
        vector[pair[int64_t, size_t]] overlong_rows
        pair[int64_t, int64_t] merged_lines
        int64_t bad_quote_line

    cdef cppclass NativeSplitter "fuzzytext::tables::Splitter":
        NativeRows split(string_view block) except +
        vector[string] names()


cdef extern from "row_writer.hpp" namespace "fuzzytext::rows" nogil:
    ctypedef const Column* ColumnPointer "const fuzzytext::rows::Column*"

    vector[int64_t] native_find_line_ends "fuzzytext::rows::find_line_ends"(const char* data, size_t size) except +
    const size_t max_decimal_size
    char* write_decimal(char* out, int64_t number, int decimals, char decimal_point) noexcept
    size_t compute_max_size(
        const vector[ColumnPointer]& columns, const vector[string]& separators, const vector[bool]& is_json
    ) noexcept
    size_t write_rows(
        const vector[ColumnPointer]& columns,
        const vector[string]& separators,
        const vector[bool]& is_json,
        char delimiter,
        bint escape_formulas,
        char* start,
        int64_t* ends,
    ) except +


class _BorrowedTexts(Texts):
    """Texts whose bytes belong to `owner`."""

    __slots__ = ("owner",)

    def __init__(self, owner):
        self.owner = owner


cdef Column* get_views(texts) except NULL:
    return <Column*>PyCapsule_GetPointer(texts._views, "fuzzytext.views")


cdef copy_to_array(const vector[int64_t]& numbers):
    array = np.empty(numbers.size(), np.int64)
    cdef int64_t[::1] items = array
    if numbers.size():
        memcpy(&items[0], numbers.const_data(), numbers.size() * sizeof(int64_t))
    return array


cdef Isa get_instruction_set() except *:
    return <Isa><int>instruction_sets.active


def find_line_ends(bytes data not None):
    r"""Return the offset after each \n, \r\n or lone \r."""
    cdef string_view text = string_view(data, len(data))
    cdef vector[int64_t] ends
    with nogil:
        ends = native_find_line_ends(text.data(), text.size())
    return copy_to_array(ends)


def slice_texts(bytes data not None, const int64_t[:] starts not None, const int64_t[:] ends not None):
    """Return `data[start:end]` for each start and end as `Texts`, without copying."""
    if starts.shape[0] != ends.shape[0]:
        raise ValueError(f"len(starts)={starts.shape[0]} must equal len(ends)={ends.shape[0]}")
    texts = _BorrowedTexts(data)
    cdef Column* views = get_views(texts)
    cdef const char* base = data
    cdef Py_ssize_t row
    views.resize(starts.shape[0])
    for row in range(starts.shape[0]):
        if not 0 <= starts[row] <= ends[row] <= len(data):
            raise IndexError(f"slice {starts[row]}:{ends[row]} is invalid for len(data)={len(data)}")
        views[0][row].data = base + starts[row]
        views[0][row].size = ends[row] - starts[row]
    return texts


def format_decimals(const int64_t[:] numbers not None, int decimals, str decimal_point="."):
    """Return each `number / 10**decimals` formatted as Python prints it."""
    if not 0 <= decimals <= 4:
        raise ValueError(f"decimals must be between 0 and 4, got {decimals}")
    if decimals and np.any(np.less(numbers, 0)):
        raise ValueError(f"numbers must be non-negative with decimals={decimals}")
    texts = _BorrowedTexts(np.empty(numbers.shape[0] * max_decimal_size + 1, np.uint8))
    cdef unsigned char[::1] buffer = texts.owner
    cdef Column* views = get_views(texts)
    cdef char* start = <char*>&buffer[0]
    cdef char point = ord(decimal_point)
    cdef Py_ssize_t row
    views.resize(numbers.shape[0])
    with nogil:
        for row in range(numbers.shape[0]):
            views[0][row].data = start
            views[0][row].size = write_decimal(start, numbers[row], decimals, point) - start
            start += views[0][row].size
    return texts


def concatenate_texts(sequences):
    """Concatenate an iterable of `Texts`, without copying their bytes."""
    texts = _BorrowedTexts(tuple(sequences))
    cdef Column* views = get_views(texts)
    views.reserve(sum(map(len, texts.owner)))
    for sequence in texts.owner:
        views.insert(views.end(), get_views(sequence).begin(), get_views(sequence).end())
    return texts


cdef class Rows:
    """See `fuzzytext::tables::Rows`."""

    cdef NativeRows rows
    cdef readonly object line_numbers, blank_row_count, overlong_rows, merged_lines, bad_quote_line

    def take_columns(self):
        """Move the columns out as `Texts`. A second call returns empty columns."""
        columns = [_BorrowedTexts(self) for _ in range(self.rows.columns.size())]
        for i in range(self.rows.columns.size()):
            get_views(columns[i]).swap(self.rows.columns[i])
        return columns


cdef class Splitter:
    """See `fuzzytext::tables::Splitter`. An instance is not thread-safe."""

    cdef unique_ptr[NativeSplitter] splitter

    def __cinit__(self, char delimiter, bint quoted, bint padded, int64_t first_line):
        if delimiter in b'\0\n\r"':
            raise ValueError(f"delimiter must not be NUL, a line ending or a quote, got {chr(delimiter)!r}")
        cdef Isa isa = get_instruction_set()
        self.splitter = make_unique[NativeSplitter](
            Dialect(delimiter, quoted, padded), first_line, isa
        )

    @property
    def names(self):
        return [name.decode() for name in <list>self.splitter.get().names()]

    def split(self, bytes block not None):
        cdef string_view text = string_view(block, len(block))
        cdef Rows result = Rows()
        with nogil:
            result.rows = self.splitter.get().split(text)
        result.line_numbers, result.blank_row_count = copy_to_array(result.rows.line_numbers), result.rows.blank_row_count
        result.overlong_rows, result.bad_quote_line = result.rows.overlong_rows, result.rows.bad_quote_line
        result.merged_lines = <object>result.rows.merged_lines if result.rows.merged_lines.first else None
        return result


def join_rows(columns, vector[string] separators, char delimiter=0, json_strings=(), bint escape_formulas=False):
    """Serialize the rows of `columns`, and return the bytes, row offsets and number of escaped cells.

    One of `separators` is written before each column, and the last one after each row.

    With a `delimiter`, cells are quoted as in CSV, and `escape_formulas` gives formulas a leading
    apostrophe. The columns whose indices are in `json_strings` are written as JSON strings.
    """
    cdef tuple owners = tuple(columns)
    cdef vector[ColumnPointer] views
    for column in owners:
        views.push_back(get_views(column))
        if views.back().size() != views.front().size():
            raise ValueError(
                f"columns must have equal lengths, got {views.front().size()} "
                f"and {views.back().size()}"
            )
    if views.empty() or separators.size() != views.size() + 1:
        raise ValueError(
            "expected at least one column and one more separator than columns, "
            f"got {views.size()} columns and {separators.size()} separators"
        )
    cdef vector[bool] is_json = [i in json_strings for i in range(len(owners))]
    data = np.empty(compute_max_size(views, separators, is_json) + 1, np.uint8)
    offsets = np.zeros(views.front().size() + 1, np.int64)
    cdef unsigned char[::1] out = data
    cdef int64_t[::1] ends = offsets
    cdef size_t escaped_count
    with nogil:
        escaped_count = write_rows(
            views, separators, is_json, delimiter, escape_formulas, <char*>&out[0], &ends[0] + 1
        )
    return data[: offsets[-1]], offsets, escaped_count
