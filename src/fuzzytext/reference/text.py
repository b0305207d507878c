"""Unicode normalisation, tokenization and n-grams."""

import re
import unicodedata
from collections.abc import Callable, Collection
from itertools import groupby, pairwise

IGNORABLE = re.compile(
    "[\u00ad\u034f\u061c\u0640\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
ACCENT = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u064b-\u065f\u0670]"
)
PLAIN_LETTERS = {
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "ð": "d",
    "ħ": "h",
    "ŧ": "t",
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
}
PLAIN_LETTERS |= {letter.upper(): plain.upper() for letter, plain in PLAIN_LETTERS.items()} | {
    "ı": "i"
}
PLAIN_LETTERS |= {"\u064a": "\u06cc", "\u0649": "\u06cc", "\u0643": "\u06a9"}
UNSPACED = re.compile(
    "CJK |HIRAGANA|KATAKANA|HENTAIGANA|BOPOMOFO|YI |THAI|LAO|KHMER|MYANMAR|TAI LE|NEW TAI LUE|"
    "TAI THAM|TAI VIET|HANGZHOU|OLD CHINESE|MODIFIER LETTER (YIN|YANG)|VERTICAL KANA|"
    "(VERTICAL )?IDEOGRAPHIC (ITERATION|CLOSING|NUMBER ZERO)|YANGQIN|CHINESE SMALL"
)


def normalize(text: str, lowercase: bool = True, strip_accents: bool = False) -> str:
    """Return `text` in NFKC, optionally folded, and without invisible characters."""
    text = re.sub("[\u200b\u2120\u2122]", " ", text)
    text = IGNORABLE.sub("", "".join(unicodedata.normalize("NFKD", char) for char in text))
    text = unicodedata.normalize("NFD", text)
    if lowercase:
        text = "".join(unicodedata.normalize("NFKD", char.casefold()) for char in text)
    if strip_accents:
        text = "".join(PLAIN_LETTERS.get(char, char) for char in ACCENT.sub("", text))
    if lowercase:
        text = re.sub("i\u0307+", "i", text)
    return unicodedata.normalize("NFC", text).replace("\u2019", "'")


def is_letter(char: str) -> bool:
    return char.isalpha() or (unicodedata.category(char) == "Nl" and is_unspaced(char))


def is_mark(char: str) -> bool:
    return unicodedata.category(char).startswith("M")


def is_unspaced(char: str) -> bool:
    is_uncased_letter = unicodedata.category(char) in ("Lo", "Lm", "Nl")
    return is_uncased_letter and bool(UNSPACED.match(unicodedata.name(char, "")))


def is_dense(char: str) -> bool:
    return is_unspaced(char) or "가" <= char <= "힣"


def split_characters(text: str) -> list[str]:
    """Split `text` into characters, each with the combining marks that follow it."""
    character_clusters: list[str] = []
    for char in text:
        if is_mark(char) and character_clusters:
            character_clusters[-1] += char
        else:
            character_clusters.append(char)
    return character_clusters


def split_runs(
    text: str, is_token_character: Callable[[str], bool], split_unspaced: bool = False
) -> list[str]:
    """Return the maximal runs of token characters, with their combining marks."""

    def classify_cluster(cluster: str) -> int:
        return is_token_character(cluster[0]) * (1 + (split_unspaced and is_unspaced(cluster[0])))

    return [
        "".join(group)
        for token_class, group in groupby(split_characters(text), classify_cluster)
        if token_class
    ]


def split_words(text: str) -> list[str]:
    return split_runs(text, lambda char: unicodedata.category(char)[0] in "LN" or char == "_", True)


def extract_word_ngrams(
    text: str, ngram_lengths: range, stop_words: Collection[str], min_word_length: int
) -> list[str]:
    words: list[
        tuple[str, bool]
    ] = []  # each word, and whether it directly follows the previous one
    for run in split_words(text):
        if is_unspaced(run[0]):
            for previous, char in pairwise(["", *split_characters(run)]):
                if char not in stop_words:
                    words.append((char, bool(previous) and previous not in stop_words))
        elif (
            run not in stop_words and len(run) + len(re.findall("[가-힣]", run)) >= min_word_length
        ):
            words.append((run, False))

    ngrams = []
    for n in [1, 2] if max(ngram_lengths) == 1 else ngram_lengths:
        for start in range(len(words) - n + 1):
            group = words[start : start + n]
            if n > max(ngram_lengths) and not group[1][1]:
                continue
            term = "".join(
                word if is_adjacent else " " + word for word, is_adjacent in group
            ).lstrip(" ")
            if term not in stop_words:
                ngrams.append(term)
    return ngrams


def extract_name_ngrams(text: str, ngram_lengths: range, legal_forms: Collection[str]) -> list[str]:
    tokens = split_runs(
        text, lambda char: unicodedata.category(char)[0] in "LN" or char == "'", True
    )
    words = []
    for are_initials, group in groupby(
        (t for t in tokens if t.strip("'")), lambda t: len(t) == 1 and "9" < t < "\u0800"
    ):
        stripped_tokens = [token.replace("'", "") for token in group]
        words += ["".join(stripped_tokens)] if are_initials else stripped_tokens

    def strip_legal_form(index: int, word: str) -> str:
        if word in legal_forms:
            return word if len(word.encode()) <= 2 or (index == 0 and word[0].isascii()) else ""
        for size in range(len(word) - 1, 1, -1) if is_dense(word[0]) else ():
            if word[-size:] in legal_forms and len(word[-size:].encode()) > 4:
                return word[:-size]
            if word[:size] in legal_forms and len(word[:size].encode()) > 4:
                return word[size:]
        return word

    if not words:
        return []
    stripped_words = list(
        filter(None, map(strip_legal_form, range(len(words)), words, strict=True))
    )
    while (
        len(stripped_words) > 1
        and len(stripped_words[-1].encode()) <= 2
        and stripped_words[-1] in legal_forms
    ):
        stripped_words.pop()
    name = f" {' '.join(stripped_words or words)} "
    ngrams = [name[i : i + n] for n in ngram_lengths for i in range(len(name) - n + 1)] or [name]
    for i, char in enumerate(name):
        if is_dense(char) or (
            is_mark(char) and UNSPACED.match(unicodedata.name(char).removeprefix("COMBINING "))
        ):
            ngrams += [name[i : i + n] for n in range(1, min(ngram_lengths)) if i + n < len(name)]
    return ngrams


def extract_terms(
    text: str,
    analyzer: str = "word",
    ngram_range: tuple[int, int] = (1, 1),
    stop_words: Collection[str] = (),
    lowercase: bool = True,
    strip_accents: bool = False,
    min_word_length: int = 2,
) -> list[bytes]:
    """Return every occurrence of every term, in UTF-8."""
    text = normalize(text, lowercase, strip_accents)
    ngram_lengths = range(ngram_range[0], ngram_range[1] + 1)
    collapsed = " ".join(text.split())
    if analyzer == "byte":
        data = collapsed.encode("utf-8", "surrogatepass")
        return [data[i : i + n] for n in ngram_lengths for i in range(len(data) - n + 1)]
    stop_tokens = set(split_words(normalize(" ".join(stop_words), lowercase, strip_accents)))
    if analyzer == "word":
        ngrams = extract_word_ngrams(text, ngram_lengths, stop_tokens, min_word_length)
    elif analyzer == "name":
        ngrams = extract_name_ngrams(text, ngram_lengths, stop_tokens)
    else:
        segments = [collapsed] if analyzer == "char" else [f" {token} " for token in text.split()]
        ngrams = [
            segment[i : i + n]
            for segment in segments
            for n in ngram_lengths
            for i in range(len(segment) - n + 1)
        ]
        if analyzer == "char_wb":
            ngrams += [segment for segment in segments if len(segment) < min(ngram_lengths)]
    return [term.encode("utf-8", "surrogatepass") for term in ngrams]
