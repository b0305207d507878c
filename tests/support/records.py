"""Seeded tables of invented people, and corrupted copies of them."""

import numpy as np

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]


def _make_words(rng, count, vocabulary_size, syllable_count):
    vocabulary = [
        "".join(word).title() for word in rng.choice(SYLLABLES, (vocabulary_size, syllable_count))
    ]
    return [vocabulary[i] for i in (vocabulary_size * rng.random(count) ** 2).astype(int)]


def make_people(count, seed=0):
    rng, vocabulary_rng = np.random.default_rng(seed), np.random.default_rng(seed + 1000)
    streets = _make_words(vocabulary_rng, count, 300, 3)
    return {
        "first_name": _make_words(vocabulary_rng, count, 100, 3),
        "surname": _make_words(vocabulary_rng, count, 400, 4),
        "address": [f"{rng.integers(1, 200)} {street} Road" for street in streets],
        "born": (np.datetime64("1940-01-01") + rng.integers(22_000, size=count).astype("m8[D]"))
        .astype(str)
        .tolist(),
        "phone": [f"020 {number}" for number in rng.integers(10**7, 10**8, count)],
    }


def take_rows(table, rows):
    return {name: [values[row] for row in rows] for name, values in table.items()}


def concatenate_tables(*tables):
    return {name: [value for table in tables for value in table[name]] for name in tables[0]}


def corrupt_table(table, seed=1, rate=0.25):
    """Return a copy in which `rate` of the values lose a character, or are missing."""
    rng = np.random.default_rng(seed)

    def corrupt_value(value):
        if rng.random() > rate:
            return value
        position = rng.integers(len(value))
        return None if rng.random() < 0.3 else value[:position] + value[position + 1 :]

    return {name: list(map(corrupt_value, values)) for name, values in table.items()}
