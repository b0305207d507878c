"""Seeded substitutes for the corpora: random words with Zipf-distributed frequencies."""

import random
import zlib
from collections import defaultdict

import numpy as np

LATIN = "etaoinshrdlcumwfgypbvk"
CYRILLIC = "оеаинтсрвлкмдпуяыьгзбч"
GREEK = "αοιετσνηυρπκμλωδγχθφβξ"
HAN = "".join(map(chr, range(0x4E00, 0x4E00 + 4000)))


def _make_rng(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def _sample_zipf_ranks(rng, rank_count, size):
    weights = 1 / (np.arange(rank_count) + 3)
    return rng.choice(rank_count, size, p=weights / weights.sum())


def _join_groups(items, lengths, separator):
    ends = np.cumsum(lengths)
    return [separator.join(items[end - n : end]) for end, n in zip(ends, lengths, strict=True)]


def _generate_lexicon(rng, alphabet, word_count):
    """Return words in order of decreasing frequency. Frequent words are shorter."""
    max_length = 2 if alphabet == HAN else 3 + np.log(np.arange(word_count) + 1).astype(int)
    lengths = rng.integers(1 if alphabet == HAN else 2, max_length + 1, word_count)
    letters = [alphabet[rank] for rank in _sample_zipf_ranks(rng, len(alphabet), lengths.sum())]
    return np.array(_join_groups(letters, lengths, ""), dtype=object)


def generate_topics(text_count, alphabet=LATIN, topic_count=20):
    """Return documents and labels. 10% of the tokens follow a topic-specific word ranking."""
    rng = _make_rng("topics", text_count, alphabet)
    words = _generate_lexicon(rng, alphabet, 150_000)
    labels = rng.integers(topic_count, size=text_count)
    lengths = 5 + rng.lognormal(5.1, 0.9, text_count).astype(int)
    ranks = _sample_zipf_ranks(rng, len(words), lengths.sum())
    ranks += (rng.random(len(ranks)) < 0.1) * 500 * np.repeat(labels + 1, lengths)
    tokens = words[ranks % len(words)]
    if alphabet == HAN:
        tokens[::7] += "，"
    return _join_groups(tokens, lengths, "" if alphabet == HAN else " "), [
        f"topic{i}" for i in labels
    ]


def generate_multilabel_topics(text_count, topic_count):
    """Yield (text, labels). Label frequencies are skewed, and a text mixes its labels' words."""
    passages = defaultdict(list)
    for text, label in zip(*generate_topics(9000, topic_count=topic_count), strict=True):
        passages[label].append(text)
    rng, topics = random.Random(0), sorted(passages)
    weights = [(rank + 1) ** -1.3 for rank in range(len(topics))]
    for _ in range(text_count):
        label_count = rng.choices((1, 2, 3), (17, 2, 1))[0]
        labels = sorted(set(rng.choices(topics, weights, k=label_count)))
        words = [word for label in labels for word in rng.choice(passages[label]).split()]
        yield " ".join(rng.sample(words, (len(words) + 1) // 2)), labels


def generate_languages(language_count, text_count, word_count, sample_name):
    """Return texts by language. Each `sample_name` gives different texts in the same languages."""
    texts = {}
    for language in range(language_count):
        rng = _make_rng("language", language)
        script = (LATIN, LATIN, CYRILLIC, LATIN, GREEK)[language % 5]
        words = _generate_lexicon(rng, "".join(rng.permutation(list(script))), 5000)
        ranks = _sample_zipf_ranks(
            _make_rng(sample_name, language), len(words), text_count * word_count
        )
        texts[f"language{language}"] = _join_groups(words[ranks], [word_count] * text_count, " ")
    return texts


def generate_names(name_count):
    rng = _make_rng("names")
    words = _generate_lexicon(rng, LATIN, 60_000)
    lengths = rng.integers(2, 7, name_count)
    stems = _join_groups(words[_sample_zipf_ranks(rng, len(words), lengths.sum())], lengths, " ")
    suffixes = rng.choice(["", " Inc.", " Ltd", " Limited", " Fund", " ETF"], name_count)
    return [stem.title() + str(suffix) for stem, suffix in zip(stems, suffixes, strict=True)]
