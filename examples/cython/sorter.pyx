# cython: language_level=3
"""An extension that calls fuzzytext without the GIL."""

cimport fuzzytext
from libc.stdint cimport int32_t
from libcpp.vector cimport vector


cdef class Sorter:
    cdef fuzzytext.Identifier identifier
    cdef fuzzytext.Hasher hasher

    def __cinit__(self, identifier=None, n_features=2**20, **options):
        self.identifier = fuzzytext.Identifier(identifier)
        self.hasher = fuzzytext.Hasher(n_features, **options)

    def identify_language(self, bytes text not None):
        """Return the language code and its probability."""
        cdef const char* data = text
        cdef size_t size = len(text)
        cdef fuzzytext.Language result
        with nogil:
            self.identifier.identify(data, size, &result)
        return result.code.decode(), result.confidence

    def vectorize_text(self, bytes text not None):
        """Return the columns and values of the text's hashed vector."""
        cdef const char* data = text
        cdef size_t size = len(text), entry_count = 64
        cdef vector[int32_t] columns
        cdef vector[float] values
        with nogil:
            while entry_count > columns.size():
                columns.resize(entry_count)
                values.resize(entry_count)
                entry_count = self.hasher.vectorize(data, size, columns.data(), values.data(), entry_count)
            columns.resize(entry_count)
            values.resize(entry_count)
        return columns, values
