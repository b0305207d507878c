# cython: language_level=3, auto_pickle=False
"""The Cython API. `fuzzytext/_native/_embedding.pxd` declares it for other extensions."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from language_model cimport Isa, Model

from fuzzytext._runtime import instruction_sets
from fuzzytext._arrays.parameters import check_choice, check_flag, check_integer, check_ngram_range
from fuzzytext._native import _core
from fuzzytext.language.identifier import LanguageIdentifier, get_identifier_engine


cdef extern from "embedding.hpp" nogil:
    cdef struct Prediction "fuzzytext::language::Prediction":
        int32_t language
        float confidence

    cdef enum class Unit "fuzzytext::Unit":
        word

    cdef cppclass HashingVectorizer "fuzzytext::embedding::HashingVectorizer":
        Unit unit "analyzer.unit"
        unsigned min_n "analyzer.min_n"
        unsigned max_n "analyzer.max_n"
        bint lowercase "analyzer.folding.lowercase"
        bint strip_accents "analyzer.folding.strip_accents"
        unsigned min_word_length "analyzer.min_word_length"
        char term_frequency "weights.term_frequency"
        bint unit_length "weights.unit_length"
        size_t n_features
        Isa isa

        size_t vectorize(const char*, size_t, int32_t*, float*, size_t) except +

    Prediction identify_language "fuzzytext::embedding::identify_language"(
        const Model&, Isa, const char*, size_t
    ) except +


# The public classes hold their state through a pointer, so that changing the state does not change
# their size, which is part of the ABI.

cdef class _IdentifierState:
    cdef object owner
    cdef const Model* model
    cdef Isa isa
    cdef vector[string] codes  # the last code is "und"
    cdef float min_confidence


cdef class _HasherState:
    cdef HashingVectorizer settings


cdef class Identifier:
    """A snapshot of a `LanguageIdentifier`, by default the bundled one. Matches its `decide`."""

    def __cinit__(self, identifier=None):
        if identifier is None:
            identifier = LanguageIdentifier()
        if not isinstance(identifier, LanguageIdentifier):
            raise TypeError(f"expected a LanguageIdentifier, not {type(identifier).__name__}")
        cdef _IdentifierState state = _IdentifierState()
        engine = get_identifier_engine(identifier)
        state.owner = engine.model
        state.model = <Model*>PyCapsule_GetPointer(engine.model.capsule, "fuzzytext.language")
        state.isa = <Isa><int>instruction_sets.active
        state.codes = [str(code).encode() for code in engine.codes]
        state.min_confidence = identifier.min_confidence
        self._state = state

    cdef int identify(self, const char* text, size_t size, Language* result) except -1 nogil:
        cdef Prediction prediction = identify_language(
            (<_IdentifierState>self._state).model[0], (<_IdentifierState>self._state).isa, text, size
        )
        cdef vector[string]* codes = &(<_IdentifierState>self._state).codes
        if prediction.language < 0 or prediction.confidence < (<_IdentifierState>self._state).min_confidence:
            result.code = codes.back().c_str()
        else:
            result.code = codes[0][prediction.language].c_str()
        result.confidence = prediction.confidence
        return 0


cdef class Hasher:
    """A hashing `Vectorizer` with the same arguments, for weightings that need no fit."""

    def __cinit__(
        self,
        n_features,
        *,
        analyzer="word",
        ngram_range=(1, 1),
        weighting="lnc",
        lowercase=True,
        strip_accents=False,
        min_word_length=2,
    ):
        # Imported here so that `Identifier` loads no SciPy; Cython has no lazy imports.
        from fuzzytext.features.settings import ANALYZERS, MAX_HASHED_FEATURES
        from fuzzytext.features.smart import Scheme

        scheme = Scheme.parse("weighting", weighting)
        if scheme.needs_fit:
            raise ValueError(f"weighting {weighting!r} needs a corpus; use one such as 'lnc'")
        cdef _HasherState state = _HasherState()
        cdef HashingVectorizer* settings = &state.settings
        settings.n_features = check_integer("n_features", n_features, 1, MAX_HASHED_FEATURES)
        settings.unit = <Unit><int>ANALYZERS.index(check_choice("analyzer", analyzer, ANALYZERS))
        settings.min_n, settings.max_n = check_ngram_range(ngram_range, _core.max_ngram_length)
        settings.lowercase = check_flag("lowercase", lowercase)
        settings.strip_accents = check_flag("strip_accents", strip_accents)
        settings.min_word_length = check_integer("min_word_length", min_word_length, 1, 1000)
        settings.term_frequency = ord(scheme.term_frequency)
        settings.unit_length = scheme.normalization == "c"
        settings.isa = <Isa><int>instruction_sets.active
        self._state = state

    cdef Py_ssize_t vectorize(
        self, const char* text, size_t size, int32_t* columns, float* values, size_t capacity
    ) except -1 nogil:
        return (<_HasherState>self._state).settings.vectorize(text, size, columns, values, capacity)
