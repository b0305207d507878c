"""Corpora from the directory that FUZZYTEXT_DATA names, or synthetic ones if it is unset.

    20newsgroups.jsonl.gz, zh-news.jsonl.gz, web-directory.jsonl.gz    text, label, split
    reuters21578.jsonl.gz                                              text, labels, split
    langid-lingua.jsonl.gz, langid-flores.jsonl.gz                     text, label, kind
    langid-train/LABEL/*.txt.xz                                        one sentence per line
    short-names.txt.gz                                                 one name per line

Results are cached and shared, so callers must not modify them.
"""

import gzip
import json
import lzma
import os
import random
from collections import defaultdict
from functools import cache
from itertools import accumulate, takewhile
from pathlib import Path
from typing import NamedTuple

from . import synthetic

DATA_DIRECTORY = Path(path).resolve() if (path := os.environ.get("FUZZYTEXT_DATA")) else None
#: Appended to table titles, so that figures from synthetic text are recognizable.
SYNTHETIC_NOTE = "" if DATA_DIRECTORY else " (synthetic text)"
#: The topic corpora, each with the text count, alphabet and class count of its substitute.
TOPIC_CORPORA = {
    "20newsgroups": (18_846, synthetic.LATIN, 20),
    "zh-news": (2_432, synthetic.HAN, 10),
    "web-directory": (8_165, synthetic.LATIN, 7),
}


class TrainTestSplit(NamedTuple):
    train_texts: list
    train_labels: list
    test_texts: list
    test_labels: list


def take_fraction(items, fraction):
    """Return the first `fraction` of `items`, and at least one item."""
    return items[: max(1, round(len(items) * fraction))]


def take_bytes(texts, max_bytes):
    """Return the longest prefix of the list `texts` that fits in `max_bytes` of UTF-8."""
    totals = accumulate(len(text.encode()) for text in texts)
    return texts[: sum(1 for _ in takewhile(lambda total: total <= max_bytes, totals))]


def _read_lines(path):
    with (lzma if path.suffix == ".xz" else gzip).open(path, "rt", encoding="utf-8") as file:
        for line in file:
            yield line.rstrip("\n")


def _read_records(name):
    return map(json.loads, _read_lines(DATA_DIRECTORY / f"{name}.jsonl.gz"))


def _read_sentences(directory):
    return [line for path in sorted(directory.glob("*.txt.xz")) for line in _read_lines(path)]


def _join_into_documents(sentences, min_bytes):
    document, byte_count = [], 0
    for sentence in sentences:
        document.append(sentence)
        byte_count += len(sentence.encode()) + 1
        if byte_count >= min_bytes:
            yield " ".join(document)
            document, byte_count = [], 0


def _shuffle_texts(texts_by_label):
    pairs = [(text, label) for label, texts in texts_by_label.items() for text in texts]
    random.Random(0).shuffle(pairs)
    return [text for text, _ in pairs], [label for _, label in pairs]


def _select_split(rows, split):
    selected = [(text, label) for text, label, row_split in rows if split in (None, row_split)]
    return [text for text, _ in selected], [label for _, label in selected]


@cache
def _load_topic_rows(name):
    if DATA_DIRECTORY:
        return [(row["text"], row["label"], row["split"]) for row in _read_records(name)]
    pairs = zip(*synthetic.generate_topics(*TOPIC_CORPORA[name]), strict=True)
    return [(*pair, "train" if i % 5 < 3 else "test") for i, pair in enumerate(pairs)]


def load_topics(name, split=None):
    """Return the texts and labels of a topic corpus. `split` is "train", "test" or None (both)."""
    return _select_split(_load_topic_rows(name), split)


def load_topic_split(name):
    return TrainTestSplit(*load_topics(name, "train"), *load_topics(name, "test"))


@cache
def _load_reuters_rows():
    if DATA_DIRECTORY:
        return [(row["text"], row["labels"], row["split"]) for row in _read_records("reuters21578")]
    rows = synthetic.generate_multilabel_topics(10_788, topic_count=90)
    return [(*row, "train" if i % 25 < 18 else "test") for i, row in enumerate(rows)]


def load_reuters(split=None):
    """Return texts and a list of labels for each. `split` is "train", "test" or None (both)."""
    return _select_split(_load_reuters_rows(), split)


def load_reuters_split():
    return TrainTestSplit(*load_reuters("train"), *load_reuters("test"))


@cache
def load_cyrillic_texts():
    """Return about 3 MB of documents in Cyrillic script."""
    if DATA_DIRECTORY:
        root = DATA_DIRECTORY / "langid-train"
        texts, _ = _shuffle_texts(
            {
                language: _join_into_documents(_read_sentences(root / language), 2000)
                for language in ("be", "bg", "kk", "ky", "mk", "mn", "ru", "sr", "tt", "uk")
            }
        )
    else:
        texts, _ = synthetic.generate_topics(2000, synthetic.CYRILLIC)
    return take_bytes(texts, 3e6)


@cache
def load_language_texts(kind="sentence", name="langid-lingua"):
    """Return texts and their languages.

    `kind` is "sentence", "word-pair", "single-word" or "document" (4 KB of joined sentences).
    """
    stored_kind = "sentence" if kind == "document" else kind
    if DATA_DIRECTORY:
        texts = defaultdict(list)
        for row in _read_records(name):
            if row["kind"] == stored_kind:
                texts[row["label"]].append(row["text"])
    else:
        word_count = {"sentence": 20, "word-pair": 2, "single-word": 1}[stored_kind]
        texts = synthetic.generate_languages(75, 500, word_count, sample_name=name)
    if kind == "document":
        texts = {label: _join_into_documents(lines, 4000) for label, lines in texts.items()}
    return _shuffle_texts(texts)


@cache
def load_language_training(language_count, max_bytes=50_000):
    """Return up to `max_bytes` of labelled sentences for each language with the most text."""
    if DATA_DIRECTORY:
        directories = sorted(
            (DATA_DIRECTORY / "langid-train").iterdir(),
            key=lambda path: (-sum(file.stat().st_size for file in path.glob("*.txt.xz")), path),
        )
        texts = {path.name: _read_sentences(path) for path in directories[:language_count]}
    else:
        texts = synthetic.generate_languages(language_count, 500, 20, sample_name="training")
    return _shuffle_texts({label: take_bytes(lines, max_bytes) for label, lines in texts.items()})


@cache
def load_names():
    """Return names of companies and funds."""
    if DATA_DIRECTORY:
        return list(_read_lines(DATA_DIRECTORY / "short-names.txt.gz"))
    return synthetic.generate_names(114_456)
