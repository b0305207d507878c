from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND

cdef extern from "fuzzytext/text/text_view.hpp" namespace "fuzzytext" nogil:
    cdef enum class Encoding(unsigned char):
        utf8, latin1, ucs2, ucs4

    cdef struct TextView:
        const void* data
        size_t size
        Encoding encoding
        TextView take_prefix(size_t n)
        size_t count_characters(size_t max_count)


cdef inline TextView borrow_text(object text) noexcept:
    """Borrow the code units of a `str`, whose kind is their width in bytes."""
    cdef TextView view
    view.data = PyUnicode_DATA(text)
    view.size = PyUnicode_GET_LENGTH(text)
    view.encoding = <Encoding>PyUnicode_KIND(text)
    return view
