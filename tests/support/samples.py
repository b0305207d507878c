"""Seeded inputs that several test modules use."""

import subprocess
import sys
import textwrap

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

EDGE_CASE_CHARACTERS = (
    "aeiInZ019_ \t\n\0'’.-=<\x85\xa0\xad\u200b\u200d\ufeff™½²ªµßẞİıſﬁÅÅéøǰŉΣςΐ"
    "\u0301\u0307\u0308\u0316\u0323\u0327\u0338\u034fйЖё"
    "कि़्ोে\u09be\u09d7கொ\u0bbeمَّ\u0654\u0640ﷺשָׁ"
    "ก\u0e31\u0e33\u0e38\u0e48ក\u17d2我猫々〇ｶﾞか\u3099ーＵ㍿。가각\u1100\u1161\u11a8"
    "\U00020000\U0001d400👍\ufe0f\ud83d"
)
edge_case_text = st.lists(
    st.one_of(
        st.sampled_from(EDGE_CASE_CHARACTERS),
        st.sampled_from(["The quick brown FOX_1, it's " * 3, " ", "supercalifragilistic"]),
    ),
    max_size=40,
).map("".join)


def make_zipf_texts(n, words=60, vocabulary=3000, seed=0, alphabet="abcdefghijklmnop"):
    rng = np.random.default_rng(seed)
    terms = np.array(
        ["".join(rng.choice(list(alphabet), rng.integers(1, 12))) for _ in range(vocabulary)]
    )
    weights = 1 / np.arange(1, vocabulary + 1)
    lengths = rng.integers(0, 2 * words, n)
    tokens = terms[rng.choice(vocabulary, lengths.sum(), p=weights / weights.sum())]
    return [" ".join(text) for text in np.split(tokens, np.cumsum(lengths)[:-1])]


def make_topic_texts(n, n_topics=4, seed=0, purity=0.2):
    """Return texts that mix common words with topic words, and their labels."""
    rng = np.random.default_rng(seed)
    words = np.array(
        [
            "".join(letters)
            for letters in np.random.default_rng(1).choice(
                list("abcdefghijklmnop"), (100 * (n_topics + 1), 6)
            )
        ]
    )
    labels = rng.integers(n_topics, size=n)
    blocks = np.where(
        rng.random((n, 20)) < purity,
        labels[:, None],
        rng.choice(n_topics + 1, (n, 20), p=[0.2 / n_topics] * n_topics + [0.8]),
    )
    texts = [" ".join(row) for row in words[100 * blocks + rng.integers(100, size=(n, 20))]]
    return texts, np.array([f"topic {label}" for label in labels])


def make_zipf_rows(n, width=400, entries=12, seed=0, signed=False, levels=None):
    """Return sparse rows with Zipf-distributed columns. A small `levels` gives many tied values."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(0, 2 * entries, n)
    columns = (width ** rng.random(sizes.sum())).astype(int) - 1
    values = (
        rng.integers(1, levels + 1, len(columns))
        if levels
        else rng.random(len(columns)) * np.log(2 + columns)
    )
    if signed:
        values = values * rng.choice([-1, 1], len(values))
    return sparse.csr_array(
        (values.astype(np.float32), (np.repeat(np.arange(n), sizes), columns)), shape=(n, width)
    )


def run_python(code, **options):
    """Run `code` in a new interpreter, and return its standard output."""
    process = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        capture_output=True,
        text=True,
        timeout=120,
        **options,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()
