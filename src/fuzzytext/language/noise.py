"""Generated gibberish, which the trainer models as one extra language."""

import random
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

KEYBOARD_ROWS = frozendict(
    LATIN=("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    CYRILLIC=("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
    GREEK=("ερτυθιοπ", "ασδφγηξκλ", "ζχψωβνμ"),
)
WORDS_PER_SCRIPT = 30_000


def count_noise_words(lexicons: Iterable[Iterable[str]]) -> Counter[str]:
    """Generate gibberish in Latin script and in each other keyboard script that `lexicons` use."""
    letters = {word[0] for lexicon in lexicons for word in islice(lexicon, 1000)}
    scripts = {unicodedata.name(letter, " ").split(" ")[0] for letter in letters}
    counts: Counter[str] = Counter()
    for script, rows in KEYBOARD_ROWS.items():
        if script in scripts or script == "LATIN":
            counts.update(islice(_generate_gibberish(rows), WORDS_PER_SCRIPT))
    return counts


def _generate_gibberish(rows: tuple[str, ...]) -> Iterator[str]:
    # Only `random()` is guaranteed to be reproducible across Python versions.
    draw_uniform = random.Random(0).random

    def draw_index(end: int) -> int:
        return int(end * draw_uniform())

    keys = "".join(rows)
    while True:
        length, style = 2 + draw_index(9), draw_uniform()
        row = rows[min(draw_index(5), 2) if style < 0.9 else 1]
        if style < 0.03:  # one repeated key
            yield keys[draw_index(len(keys))] * (2 + 2 * length)
        elif style < 0.7:  # random keys
            yield "".join(keys[draw_index(len(keys))] for _ in range(length))
        elif style < 0.8:  # consecutive keys of one row
            yield (row * 3)[draw_index(len(row)) :][:length][:: 1 if draw_index(4) else -1]
        else:  # random keys of one row
            yield "".join(row[draw_index(len(row))] for _ in range(length))
