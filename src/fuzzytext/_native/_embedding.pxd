# The API for other Cython extensions, which need no header and no library to link.
#
# Construct the objects with the GIL held. Their methods are then thread-safe and need no GIL. A
# text is `size` bytes of UTF-8; NUL is a character, and malformed bytes decode as U+FFFD.

from libc.stdint cimport int32_t


cdef struct Language:
    # A NUL-terminated BCP-47 code, or "und". Valid for the lifetime of the Identifier.
    const char* code
    float confidence


cdef class Identifier:
    cdef object _state

    # Fills `result` and returns 0.
    cdef int identify(self, const char* text, size_t size, Language* result) except -1 nogil


cdef class Hasher:
    cdef object _state

    # Returns the number of entries in the row. Writes them, sorted by column, only if that number
    # is at most `capacity`.
    cdef Py_ssize_t vectorize(
        self, const char* text, size_t size, int32_t* columns, float* values, size_t capacity
    ) except -1 nogil
