cdef extern from "fuzzytext/base/isa.hpp" namespace "fuzzytext" nogil:
    cdef enum class Isa:
        baseline


cdef extern from "fuzzytext/language/model.hpp" namespace "fuzzytext::language" nogil:
    cdef cppclass Model:
        pass
