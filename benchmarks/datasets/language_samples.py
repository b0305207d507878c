"""Noisy, mixed and meaningless texts for testing language identification. All are seeded."""

import random
import string
from collections import defaultdict

MAJOR_LANGUAGES = "ar de en es fa fr hi id it ja ko nl pl pt ru sv th tr uk zh"


def group_by_label(texts, labels):
    groups = defaultdict(list)
    for text, label in zip(texts, labels, strict=True):
        groups[label].append(text)
    return groups


def corrupt_characters(texts, labels, probability):
    """Delete, replace or insert a letter after each character, with the given `probability`."""
    rng = random.Random(0)

    def corrupt_text(text):
        letters = [char for char in text if char.isalpha()] or ["x"]
        return "".join(
            rng.choice(["", other := rng.choice(letters), char + other])
            if rng.random() < probability
            else char
            for char in text
        )

    return list(map(corrupt_text, texts)), labels


def imitate_posts(texts, labels):
    """Return the texts in `MAJOR_LANGUAGES` as lower-case posts, with mentions and links."""
    rng = random.Random(0)
    templates = ["{}", "@anna_{1} {0}", "{} https://t.co/aB{}xYz", "rt @news{1}: {0} 😂"]
    selected = [
        (text, label)
        for text, label in zip(texts, labels, strict=True)
        if label in MAJOR_LANGUAGES.split()
    ]
    posts = [
        rng.choice(templates).format(text.lower()[:140], rng.randrange(99)) for text, _ in selected
    ]
    return posts, [label for _, label in selected]


def generate_gibberish(count=2000):
    """Return texts of 2 to 8 random words of letters, consonants, home-row keys or codes."""
    rng = random.Random(0)
    alphabets = [
        string.ascii_lowercase,
        "bcdfghjklmnpqrstvwxz",
        "asdfghjkl",
        string.ascii_letters + string.digits,
    ]
    return [
        " ".join(
            "".join(rng.choices(alphabets[i % 4], k=rng.randint(3, 10)))
            for _ in range(rng.randint(2, 8))
        )
        for i in range(count)
    ]


def generate_mixtures(texts, labels, count=2000):
    """Return pairs of (text, language) in two languages, each text of one or two sentences."""
    rng, groups = random.Random(0), group_by_label(texts, labels)
    return [
        [
            (" ".join(rng.sample(groups[label], rng.randint(1, 2))) + " ", label)
            for label in rng.sample(sorted(groups), 2)
        ]
        for _ in range(count)
    ]
