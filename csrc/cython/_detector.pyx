# cython: language_level=3, auto_pickle=False
"""Language identification of single texts, with minimal call overhead."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.unicode cimport PyUnicode_Check

from language_model cimport Isa, Model
from text_view cimport TextView, borrow_text


cdef extern from "fuzzytext/language/scorer.hpp" namespace "fuzzytext::language":
    cdef cppclass Scorer:
        Scorer(const Model& model, Isa isa) except +
        bint score_text(TextView text) except +
        int predict_language(float min_confidence) noexcept


cdef class Detector:
    """Identifies one text per call, holding the GIL to protect its single scorer.

    A call is short, since long texts are sampled. The last item of `codes` is the result for an
    undetermined language. `convert_text(item)` converts a non-string to a string, or raises.
    """

    cdef Scorer* scorer
    cdef float min_confidence
    cdef object model, convert_text
    cdef tuple codes

    def __cinit__(self, model, int isa, tuple codes not None, float min_confidence, convert_text):
        self.model = model
        self.codes = codes
        self.min_confidence = min_confidence
        self.convert_text = convert_text
        cdef Model* native_model = <Model*>PyCapsule_GetPointer(model.capsule, "fuzzytext.language")
        self.scorer = new Scorer(native_model[0], <Isa>isa)

    def __dealloc__(self):
        del self.scorer

    cpdef detect(self, text):
        if not PyUnicode_Check(text):
            text = str(self.convert_text(text))
        if not self.scorer.score_text(borrow_text(text)):
            return self.codes[-1]
        return self.codes[self.scorer.predict_language(self.min_confidence)]


cdef Detector bundled_detector = None


def detect_language(text, *, missing="error"):
    """Return the BCP-47 code of a text's language, or "und" if it is undetermined.

    This is `LanguageIdentifier().detect`. With `missing="empty"`, None and NaN give "und".
    """
    global bundled_detector
    if bundled_detector is not None and missing == "error":
        return bundled_detector.detect(text)
    # Imported here because that module imports this one, and Cython has no lazy imports.
    from fuzzytext.language.identifier import get_default_detector

    detector = get_default_detector(missing)
    if missing == "error":
        bundled_detector = detector
    return detector.detect(text)
