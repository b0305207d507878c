"""Out-of-place distance to 163 language profiles, the number that libexttextcat bundles.

Both sides rank 400 character 1- to 5-grams, and both read the whole of each text.
"""

import ctypes
import ctypes.util
from functools import partial
from pathlib import Path

from ..datasets import corpora
from ..support.peers import UnavailableError
from ..support.workload import Workload

PEER = "libexttextcat"
FINGERPRINT_DIRECTORY = Path("/usr/share/libexttextcat")
CATEGORY_COUNT = 163


def load_texts(dataset, size, kind, text_count):
    return corpora.take_fraction(corpora.load_language_texts(kind, dataset)[0][:text_count], size)


def prepare_profile_classifier(texts, n_jobs):
    from fuzzytext import ProfileClassifier

    classifier = ProfileClassifier(n_jobs=n_jobs).fit(
        *corpora.load_language_training(CATEGORY_COUNT)
    )
    return partial(classifier.predict, texts)


def prepare_libexttextcat(texts):
    path, config = ctypes.util.find_library("exttextcat-2.0"), FINGERPRINT_DIRECTORY / "fpdb.conf"
    if not (path and config.exists()):
        raise UnavailableError(f"needs {PEER}")
    library = ctypes.CDLL(path)
    library.special_textcat_Init.restype = ctypes.c_void_p
    handle = library.special_textcat_Init(bytes(config), bytes(FINGERPRINT_DIRECTORY) + b"/")
    if not handle:
        raise OSError(f"{PEER} could not read {config}")
    classify = library.textcat_Classify
    classify.argtypes = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
    classify.restype = ctypes.c_char_p
    encoded = [text.encode() for text in texts]
    return lambda: [classify(handle, text, len(text)) for text in encoded]


WORKLOADS = [
    Workload(
        name,
        ("langid-lingua",),
        partial(load_texts, kind=kind, text_count=text_count),
        prepare_profile_classifier,
        {PEER: prepare_libexttextcat},
    )
    for name, kind, text_count in [
        ("10,000 sentences", "sentence", 10_000),
        ("1,000 documents of 4 KB", "document", 1000),
    ]
]
