"""Reading of the training data, and conversion of each source to word frequencies."""

import lzma
import math
from collections import defaultdict

from fuzzytext._runtime.context import make_context
from fuzzytext.language.training import compute_word_frequencies, count_words

# Varieties whose sources differ from the related language's more in genre than in language.
MERGED_LABELS = {
    "aeb": "ar",
    "ajp": "ar",
    "apc": "ar",
    "ary": "ar",
    "arz": "ar",
    "prs": "fa",
    "tw": "ak",
}
# These have too little text to distinguish them from a larger related language.
EXCLUDED_LABELS = {"dyu", "kea"}

# A word list's weight in its language's mixture. Running text is weighted by its size.
LIST_WEIGHTS = {
    "wordfreq": 10,
    "unilex": 5,
    "subtitles": 3,
    "tesseract": 2,
    "aosp": 2,
    "ordbank": 0.3,
    "gatitos": 0.3,
}

CONTEXT = make_context(-1)


def read_sources(data_directory):
    """Return each label's sources, as (name, format, lines)."""
    sources = defaultdict(list)
    for path in sorted(data_directory.glob("*/*.xz")):
        label = path.parent.name
        if label not in EXCLUDED_LABELS:
            lines = lzma.decompress(path.read_bytes()).decode().splitlines()
            sources[MERGED_LABELS.get(label, label)].append((*path.name.split(".")[:2], lines))
    return dict(sorted(sources.items()))


def split_held_out(sources):
    """Return (held-out sentences, held-out web words, training sources).

    To approximate out-of-domain text, a whole source is held out if enough others remain.
    """
    sentences, words, training_sources = [], [], []
    line_count = sum(len(lines) for _, _, lines in sources)
    n_long_lists = sum(
        file_format != "txt" and len(lines) > 15_000 for _, file_format, lines in sources
    )
    for name, file_format, lines in sources:
        if name in ("udhr", "storybooks") and line_count - len(lines) > 3000:
            sentences += lines[:: 1 + len(lines) // 60]
        elif name == "tesseract" and n_long_lists > 1:
            words = lines
        else:
            held_out_count = min(len(lines) // 10, 40) if file_format == "txt" else 0
            sentences += lines[:held_out_count]
            training_sources.append((name, file_format, lines[held_out_count:]))
    return sentences, words, training_sources


def compute_source_frequencies(name, file_format, lines):
    """Return a source's word frequencies and its mixture weight."""
    if file_format == "txt":
        counts = count_words(lines, CONTEXT)
        return compute_word_frequencies(counts), min(3, math.sqrt(sum(counts.values()) / 10_000))
    if file_format == "tsv":
        words, counts = zip(*(line.split("\t") for line in lines), strict=True)
        frequencies = compute_word_frequencies(count_words(words, CONTEXT, map(float, counts)))
    else:
        # Zipf's law, with the steeper tail that counted lists show.
        zipf = (1e12 / (rank + 3) / (1 + rank / 20_000) for rank in range(len(lines)))
        frequencies = compute_word_frequencies(count_words(lines, CONTEXT, zipf))
    return frequencies, LIST_WEIGHTS[name] * min(1, math.sqrt(len(lines) / 30_000))


def mix_frequencies(*weighted_frequencies):
    """Return the weighted sum of (word frequencies, weight) pairs."""
    mixed = defaultdict(float)
    for frequencies, weight in weighted_frequencies:
        for word, frequency in frequencies.items():
            mixed[word] += weight * frequency
    return mixed


def select_frequent_words(frequencies, count):
    """Return the frequencies of the `count` most frequent words, in descending order."""
    return {
        word: frequencies[word]
        for word in sorted(frequencies, key=frequencies.get, reverse=True)[:count]
    }


def normalize_counts(counts):
    total = sum(counts.values())
    return {word: count / total for word, count in counts.items()}


def make_uniform_frequencies(words):
    return dict.fromkeys(words, 1 / len(words))
