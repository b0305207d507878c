"""Word-by-word alignment of canonical names."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise, product

from fuzzytext.reference.names import compute_edit_distance
from fuzzytext.reference.text import normalize

# Of the scripts whose characters are separate tokens: Thai, kana, Han and Hangul.
DENSE = "\u0e01-\u0e7f\u3041-\u30ff\u4e00-\u9fff\uac00-\ud7a3"
WORD = re.compile(f"[0-9]+|[{DENSE}]|[^ 0-9{DENSE}]+")
MINOR, MODIFIER, ORDINAL_SUFFIX, CONTRAST = -1, -2, -3, -4

# Maps a word to its idf and to the number of names that have it.
type GetFrequency = Callable[[str], tuple[float, int]]


@dataclass
class Token:
    text: str
    kind: str = "word"
    key: str = ""
    idf: float = 0
    count: int = 0
    is_contrast: bool = False
    is_attached: bool = False  # no space precedes it
    # The alignment: a `quality` of 0 is unmatched, and `partner` indexes the other name.
    weight: float = 0
    quality: float = 0
    partner: int = 0

    def __len__(self) -> int:
        return len(self.text)

    @property
    def has_digits(self) -> bool:
        return self.text[0] in "0123456789"

    @property
    def characters(self) -> set[int]:
        return {ord(char) % 64 for char in self.text}


def read_tokens(name: str, roles: Mapping[str, int], get_frequency: GetFrequency) -> list[Token]:
    tokens: list[Token] = []
    for match in WORD.finditer(name):
        text, role = match[0], roles.get(match[0], 0)
        is_attached = match.start() > 0 and name[match.start() - 1] != " "
        if role == ORDINAL_SUFFIX and is_attached and tokens[-1].has_digits:
            continue
        key, kind = text, "letter" if len(text) == 1 else "word"
        if text[0] in "0123456789":
            key, kind = str(int(text)), "number"
        elif role > 0:
            key, kind = str(role), "letter" if len(text) == 1 else "number"
        elif role in (MINOR, MODIFIER):
            kind = "minor" if role == MINOR else "modifier"
        elif text[0].isdigit():
            kind = "number"
        elif re.match(f"[{DENSE}]", text):
            kind = "dense"
        idf, count = get_frequency(text)
        idf *= {"minor": 0.2, "letter": 0.5}.get(kind, 1)
        tokens.append(Token(text, kind, key, idf, count, role == CONTRAST, is_attached, idf))
    return tokens[:96]


def compute_typo_quality(a: Token, b: Token) -> float:
    if a.has_digits or b.has_digits or a.kind == b.kind == "number":
        return 0
    (shorter, longer), (rarer, commoner) = sorted([len(a), len(b)]), sorted([a.count, b.count])
    is_misspelling = rarer <= 1 and commoner >= 8
    is_likely_typo = is_misspelling or (
        commoner > 0
        and any(token.count <= 1 and token.idf >= 7 for token in (a, b))
        and len(a.characters ^ b.characters) <= 2
    )
    distance = compute_edit_distance(a.text, b.text)
    if longer < 3 or distance > 1 + (longer >= (5 if is_likely_typo else 7)) + (longer >= 11):
        return 0
    is_substitution = shorter == longer and a.characters != b.characters
    x, y = a.text.encode(), b.text.encode()
    if "minor" in (a.kind, b.kind):
        are_different = shorter != longer and shorter < 3 and x[0] != y[0]
    elif x.startswith(y) or y.startswith(x):
        are_different = False
    else:
        is_code = is_substitution and (longer == 3 or (x[0] != y[0] and x[1] != y[1]))
        are_known = (distance > 1 or (is_substitution and longer < 9)) and (
            rarer >= 3 and commoner <= 8 * rarer
        )
        unaccented = {normalize(token.text, strip_accents=True) for token in (a, b)}
        are_contrasts = (a.is_contrast and b.is_contrast) or len(unaccented) == 1
        are_different = are_contrasts or (not is_misspelling and (is_code or are_known))
    return 0 if are_different else 1 - distance * (1 + 0.3 * (distance - 1)) / longer


def compute_abbreviation_quality(a: Token, b: Token) -> float:
    short, long = sorted([a, b], key=len)
    if {a.kind, b.kind} & {"number", "dense"} or short.text[0] != long.text[0]:
        return 0
    if len(short) == 1:
        return 0.7 * (long.kind == "word")
    if len(short) == len(long):
        return 0
    if long.text.startswith(short.text):
        return 0.85 * (len(short) + 1 < len(long) or short.kind == "minor")
    if (a.is_contrast and b.is_contrast) or not re.match(".*".join(short.text), long.text):
        return 0
    has_no_vowel = short.text.isascii() and not re.search("[aeiou]", short.text[1:])
    return 0.85 * (has_no_vowel or (len(short) <= 4 and short.text[-1] == long.text[-1]))


def link_tokens(a: list[Token], i: int, b: list[Token], run: range, quality: float) -> None:
    weight = min(a[i].weight, sum(b[j].weight for j in run))
    a[i].weight, a[i].quality, a[i].partner = weight, quality, run[0]
    for j in run:
        b[j].weight, b[j].quality, b[j].partner = weight / len(run), quality, i


def match_pairs(a: list[Token], b: list[Token], get_quality: Callable[[int, int], float]) -> None:
    for i, token in enumerate(a):
        qualities = [
            0 if token.quality or b[j].quality else get_quality(i, j) for j in range(len(b))
        ]
        if any(qualities):
            j = qualities.index(max(qualities))
            link_tokens(a, i, b, range(j, j + 1), qualities[j])


def list_free_runs(tokens: list[Token], max_length: int) -> list[range]:
    """Return the runs of two or more unmatched tokens, by start and then by length."""
    runs = (
        range(start, start + length)
        for start, length in product(range(len(tokens)), range(2, max_length + 1))
    )
    return [
        run for run in runs if run.stop <= len(tokens) and not any(tokens[j].quality for j in run)
    ]


def compute_concatenation_quality(token: Token, parts: list[Token], allows_typos: bool) -> float:
    skips_and = len(token) <= 4
    first, *rest = parts
    joined = first.text + "".join(p.text for p in rest if not (skips_and and p.text == "and"))
    if (
        len(token) < (6 if allows_typos else 4 if token.has_digits else 2)
        or any(part.has_digits != token.has_digits for part in parts)
        or (skips_and and parts[-1].text == "and")
        or len(first) >= len(token)
        or abs(len(joined) - len(token)) > 1
        or len(first.characters - token.characters) > 2
    ):
        return 0
    if allows_typos and min(len(first), len(parts[-1])) > 1:
        return compute_typo_quality(token, Token(joined))
    return 0.98 * (joined == token.text)


def match_concatenations(a: list[Token], b: list[Token], allows_typos: bool) -> None:
    for i, token in enumerate(a):
        for run in [] if token.quality else list_free_runs(b, 4):
            if quality := compute_concatenation_quality(token, [b[j] for j in run], allows_typos):
                link_tokens(a, i, b, run, quality)
                break


def is_acronym(token: Token, parts: list[Token]) -> bool:
    rest = token.text
    for index, part in enumerate(parts):
        if rest.startswith(part.text[0]):
            rest = rest[1:]
        elif index == 0 or part.kind != "minor" or not rest:
            return False
    return not rest


def match_acronyms(a: list[Token], b: list[Token]) -> None:
    for i, token in enumerate(a):
        if token.quality or token.has_digits or not 2 <= len(token) <= 6:
            continue
        for run in list_free_runs(b, len(b)):
            if is_acronym(token, [b[j] for j in run]):
                link_tokens(a, i, b, run, 0.8)
                break


def align_tokens(a: list[Token], b: list[Token]) -> None:
    def are_equal(i: int, j: int) -> bool:
        return 0 <= i < len(a) and 0 <= j < len(b) and a[i].key == b[j].key

    def are_equal_in_context(i: int, j: int) -> bool:
        is_at_end = (i, j) in ((0, 0), (len(a) - 1, len(b) - 1))
        has_context = is_at_end or are_equal(i - 1, j - 1) or are_equal(i + 1, j + 1)
        return are_equal(i, j) and (a[i].kind != "dense" or has_context)

    match_pairs(a, b, are_equal_in_context)
    match_concatenations(a, b, False)
    match_concatenations(b, a, False)
    match_pairs(a, b, lambda i, j: compute_typo_quality(a[i], b[j]))
    match_concatenations(a, b, True)
    match_concatenations(b, a, True)
    if any(token.quality and token.kind != "minor" for token in a):
        match_acronyms(a, b)
        match_acronyms(b, a)
        match_pairs(a, b, lambda i, j: compute_abbreviation_quality(a[i], b[j]))
    for tokens in a, b:
        for i, token in enumerate(tokens):
            if token.quality or len(token) < (3 if token.kind == "number" else 2):
                continue
            for earlier in tokens[:i]:
                if earlier.quality and earlier.key == token.key:
                    token.weight, token.quality, token.partner = 0, earlier.quality, earlier.partner


class Differences:
    """The unmatched tokens of one aligned name."""

    def __init__(self, tokens: list[Token]) -> None:
        self.significant = [token for token in tokens if token.kind != "minor"]
        unmatched = [token for token in self.significant if not token.quality]
        kinds = [token.kind for token in unmatched]
        sixths = sum(
            6 if "\u4e00" <= t.text <= "\u9fff" else 2 for t in unmatched if t.kind == "dense"
        )
        label_count = kinds.count("letter") + kinds.count("number")
        self.word_count, self.has_label = kinds.count("word"), label_count > 0
        self.has_word, self.has_modifier = self.word_count > 0 or sixths >= 6, "modifier" in kinds
        self.count = self.word_count + label_count + self.has_modifier + (sixths + 11) // 12
        self.has_short_number = any(
            token.kind == "number" and (len(token) < 3 or not token.has_digits)
            for token in unmatched
        )
        self.has_unmatched_head = any(not token.quality for token in self.significant[:1])
        total_weight = sum(token.weight for token in tokens)
        self.coverage = sum(token.weight * token.quality for token in tokens) / total_weight
        codes = [token for token in tokens if token.has_digits and len(token) >= 3]
        self.matched_code_weight = max((t.weight for t in codes if t.quality), default=0)
        self.unmatched_code_weight = max((t.weight for t in codes if not t.quality), default=0)


def have_conflicting_differences(a: Differences, b: Differences) -> bool:
    count, have_labels = a.count + b.count, a.has_label and b.has_label
    if have_labels and a.word_count + b.word_count == 0:
        return True
    if count > 3 and max(len(a.significant), len(b.significant)) > 4:
        return False
    if have_labels or (a.has_word and b.has_word):
        return True
    if a.has_modifier or b.has_modifier:
        return count <= 2
    return a.has_short_number or b.has_short_number if count == 1 else a.count == b.count == 1


def have_conflicting_numbers(a: list[Token], b: list[Token]) -> bool:
    """Return whether the names' numbers are swapped, or differ after a matched token."""
    moved = [token for i, token in enumerate(a) if token.partner != i]
    if len(a) == len(b) and all(t.quality for t in a) and {t.kind for t in moved} == {"number"}:
        return True
    for i, (previous, token) in enumerate(pairwise(a)):
        following = (t for t in b[previous.partner + 1 :] if not (t.quality and t.partner == i))
        other = next(following, None)
        if (
            other is not None
            and previous.quality
            and token.kind == other.kind == "number"
            and token.quality == other.quality == 0
            and (len(token) == len(other) or token.is_attached or other.is_attached)
        ):
            return True
    return False


def compare_names(
    a: str, b: str, roles: Mapping[str, int], get_frequency: GetFrequency
) -> tuple[float, bool]:
    """Return the similarity of two non-empty canonical names, and whether they conflict."""
    if len({re.sub("(?<![0-9]) | (?![0-9])", "", name) for name in (a, b)}) == 1:
        return 1 if a == b else 0.99, False
    first, second = (read_tokens(name, roles, get_frequency) for name in sorted([a, b]))
    align_tokens(first, second)
    x, y = Differences(first), Differences(second)
    partners = [token.partner for token in first if token.quality]
    similarity = 0.99 * max(x.coverage, y.coverage) * min(x.coverage, y.coverage) ** 0.3
    similarity *= 0.8 if x.has_unmatched_head or y.has_unmatched_head else 1
    similarity *= 0.9 if x.count and y.count else 1
    similarity *= 1 if partners == sorted(partners) else 0.98
    if min(len(x.significant), len(y.significant)) >= 7 and any(
        t.quality and t.has_digits and len(t) >= 7 and 0 < t.count <= 8 and t.idf >= 4
        for t in first
    ):
        return similarity, False
    matched_code_weight = max(x.matched_code_weight, y.matched_code_weight)
    if min(x.unmatched_code_weight, y.unmatched_code_weight) > matched_code_weight:
        similarity *= 0.7
    return similarity, have_conflicting_differences(x, y) or have_conflicting_numbers(first, second)
