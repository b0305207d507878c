"""Seeded corruption of names: typos, reordered words, abbreviations and similar edits."""

import random

ABBREVIATIONS = {
    "and": "&",
    "bank": "Bk",
    "company": "Co",
    "corporation": "Corp",
    "financial": "Fin",
    "fund": "Fd",
    "global": "Glb",
    "group": "Grp",
    "holdings": "Hldgs",
    "incorporated": "Inc",
    "industries": "Inds",
    "international": "Intl",
    "limited": "Ltd",
    "management": "Mgmt",
    "technology": "Tech",
    "trust": "Tr",
}
ALTERNATIVE_FORMS = ABBREVIATIONS | {
    short.lower(): long.title() for long, short in ABBREVIATIONS.items()
}
ACCENTED = str.maketrans("aeou", "áéöü")


def add_typo(name, rng):
    index = rng.choice([i for i, char in enumerate(name) if char.isalpha()] or [0])
    letter, char, suffix = rng.choice("abcdefghijklmnopqrstuvwxyz"), name[index], name[index + 1 :]
    return name[:index] + rng.choice(
        [suffix, letter + suffix, char + letter + suffix, suffix[:1] + char + suffix[1:]]
    )


def drop_word(name, rng):
    words = name.split()
    if len(words) > 2:
        del words[rng.randrange(1, len(words))]
    return " ".join(words)


def swap_words(name, rng):
    words = name.split()
    index = rng.randrange(max(1, len(words) - 1))
    words[index : index + 2] = reversed(words[index : index + 2])
    return " ".join(words)


def toggle_abbreviations(name, rng):
    return " ".join(ALTERNATIVE_FORMS.get(word.lower().rstrip(".,"), word) for word in name.split())


def change_case(name, rng):
    return rng.choice([name.upper(), name.lower()]).replace(",", "").replace(".", "")


def add_accents(name, rng):
    return "".join(char.translate(ACCENTED) if rng.random() < 0.3 else char for char in name)


def join_words(name, rng):
    words = name.split()
    index = rng.randrange(max(1, len(words) - 1))
    words[index : index + 2] = ["".join(words[index : index + 2])]
    return " ".join(words)


#: The edits of each kind of corruption. None stands for a random one of `ALL_EDITS`.
CORRUPTIONS = {
    "A typo": [add_typo],
    "Two typos": [add_typo, add_typo],
    "A word dropped": [drop_word],
    "Words swapped": [swap_words],
    "Words run together": [join_words],
    "Abbreviations": [toggle_abbreviations],
    "Case and punctuation": [change_case],
    "Accents": [add_accents],
    "Two edits of any kind": [None, None],
}
ALL_EDITS = [
    add_typo,
    drop_word,
    swap_words,
    toggle_abbreviations,
    change_case,
    add_accents,
    join_words,
]


def corrupt_names(names, edits, seed=0):
    rng = random.Random(seed)
    for edit in edits:
        names = [(edit or rng.choice(ALL_EDITS))(name or "x", rng) for name in names]
    return names
