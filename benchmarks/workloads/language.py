"""Language identification. Each identifier chooses among all the languages that it supports."""

import subprocess
import sys
from functools import partial
from importlib import import_module

from ..datasets import corpora
from ..support.language_peers import CLD2, ELDC, FASTTEXT, LINGUA, PEER_LOADERS, find_fasttext_model
from ..support.workload import Workload

DATASETS = ("langid-lingua",)
SENTENCE = "Der Zug nach Hamburg fährt heute eine Stunde später ab."


def load_texts(dataset, size, kind="sentence"):
    return corpora.take_fraction(corpora.load_language_texts(kind, dataset)[0], size)


def prepare_identifier(texts, n_jobs):
    from fuzzytext import LanguageIdentifier

    return partial(LanguageIdentifier(n_jobs=n_jobs).predict, texts)


def prepare_identifier_on_arrow(texts, n_jobs):
    import pyarrow

    return prepare_identifier(pyarrow.array(texts), n_jobs)


def prepare_detection_loop(texts):
    from fuzzytext import detect_language

    return lambda: list(map(detect_language, texts))


def prepare_peer(name, texts):
    identifier = PEER_LOADERS[name]()
    return partial(identifier.detect_batch, [identifier.sanitize_text(text) for text in texts])


def make_workload(name, prepare_fuzzytext, peers, kind="sentence"):
    return Workload(
        name,
        DATASETS,
        partial(load_texts, kind=kind),
        prepare_fuzzytext,
        {peer: partial(prepare_peer, peer) for peer in peers},
        sample_fractions={LINGUA: 0.02},
    )


def prepare_new_process(module, code, text):
    import_module(module)  # Detects a missing package before the timing starts.
    command = [sys.executable, "-c", f"import {module}; text = {text!a}; {code}"]
    return partial(subprocess.run, command, check=True)


def prepare_new_fasttext_process(text):
    return prepare_new_process(
        "fasttext", f"fasttext.load_model({find_fasttext_model()!a}).predict(text)", text
    )


WORKLOADS = [
    make_workload("sentences", prepare_identifier, PEER_LOADERS),
    make_workload("sentences, Arrow column", prepare_identifier_on_arrow, [ELDC]),
    make_workload("single words", prepare_identifier, PEER_LOADERS, kind="single-word"),
    # eldc would read only the first 1,000 bytes of each document.
    make_workload("documents of 4 KB", prepare_identifier, [CLD2, FASTTEXT], kind="document"),
    make_workload("detect_language in a loop", prepare_detection_loop, [ELDC, CLD2]),
    Workload(
        "new process to first result",
        ("one sentence",),
        lambda dataset, size: SENTENCE,
        partial(prepare_new_process, "fuzzytext", "fuzzytext.detect_language(text)"),
        {
            ELDC: partial(prepare_new_process, "eldc", "eldc.init(); eldc.detect(text)"),
            CLD2: partial(prepare_new_process, "pycld2", "pycld2.detect(text)"),
            FASTTEXT: prepare_new_fasttext_process,
            LINGUA: partial(
                prepare_new_process,
                "lingua",
                "lingua.LanguageDetectorBuilder.from_all_languages().build()"
                ".detect_language_of(text)",
            ),
        },
    ),
]
