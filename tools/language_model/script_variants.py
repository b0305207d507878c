"""Lexicons of languages in a second script, from transliterated words and from real text."""

import random
import re
import unicodedata
from collections import defaultdict

from anyascii import anyascii
from indic_transliteration import sanscript
from pypinyin import lazy_pinyin

from fuzzytext.language.training import Lexicon, count_words

from .lexicons import TUNING_SAMPLE_COUNT
from .sources import (
    CONTEXT,
    make_uniform_frequencies,
    mix_frequencies,
    normalize_counts,
    select_frequent_words,
)
from .spelling_rules import (
    ABJAD_RULES,
    ALPHABET_RULES,
    COLLOQUIAL_WORDS,
    INDIC_RULES,
    UZBEK_CYRILLIC_RULES,
)

INDIC_SCRIPTS = {
    "hi": sanscript.DEVANAGARI,
    "bn": sanscript.BENGALI,
    "ta": sanscript.TAMIL,
    "ml": sanscript.MALAYALAM,
    "te": sanscript.TELUGU,
    "kn": sanscript.KANNADA,
}
# Letters that `sanscript` leaves unconverted.
INDIC_LETTER_RULES = "ya়>Ya ḍa়>ṛa ḍha়>ṛha ൻ>n ർ>r ൽ>l ൾ>ḷ ൺ>ṇ ൗ>u (?<=[Yṛh])a(?=[āiīuūēō])>"
# Each spelling pass covers this many of the most frequent words.
PASS_WORD_COUNTS = (40_000, 20_000, 10_000, 10_000, *[3000] * 4, *[500] * 8)
# The fraction of English words in romanized South Asian text.
ENGLISH_FRACTION = 0.1
# The weight of real romanized text, where there is some. The Hindi text is all assistant queries.
REAL_TEXT_WEIGHTS = {"ar": 0.4, "bn": 0.5, "hi": 0.2, "ur": 0.5}
COLLOQUIAL_WEIGHT = 0.2
UNSEEN_WORD_RATE = 0.6
CAPACITY_WEIGHT = 0.8
ROMANIZED_PRIORS = {
    f"{language}-Latn": 1 if language in ("ar", "hi", "ur") else 0
    for language in (*INDIC_RULES, *ALPHABET_RULES, *ABJAD_RULES, "zh")
}
DIGIT_LETTER = re.compile(r"(?i)(?<=[a-z])[2-9]|[2-9](?=[a-z])")


def apply_rules(rules, lines, rng):
    """Return `lines` rewritten by `rules`, whose syntax `spelling_rules` describes."""
    text = "\n".join(lines)
    for rule in rules.split():
        pattern, replacements = rule.rsplit(">", 1)
        choices = replacements.split(",")
        text = re.sub(
            pattern,
            lambda _, choices=choices: choices[int(len(choices) * rng.random())],
            text,
            flags=re.MULTILINE,
        )
    return text.split("\n")


def add_script_sources(sources):
    """Add Cyrillic Uzbek, and mark the digits in romanized Arabic as the reader does. In place."""
    rng = random.Random(0)
    sources["uz-Cyrl"] = [
        (name, kind, apply_rules(UZBEK_CYRILLIC_RULES, map(str.lower, lines), rng))
        for name, kind, lines in sources["uz"]
    ]
    sources["ar-Latn"] = [
        (name, kind, [DIGIT_LETTER.sub("ʿ", line) for line in lines])
        for name, kind, lines in sources["ar-Latn"]
    ]


def convert_to_iso(words, language, rng):
    lines = sanscript.transliterate("\n".join(words), INDIC_SCRIPTS[language], sanscript.ISO)
    return apply_rules(INDIC_LETTER_RULES, unicodedata.normalize("NFC", lines).split("\n"), rng)


def get_skeleton(word):
    """Return `word` without its inner vowels and doubled letters."""
    return re.sub(r"(?<=.)[aeiou]+(?=.)|(.)(?=\1)", "", word)


def romanize_lexicon(language, frequencies, attested_frequencies):
    """Return the word frequencies of `language` in Latin script, with varied spellings.

    A spelling with random vowels is replaced by a word of `attested_frequencies` that has the same
    skeleton, if there is one.
    """
    rng = random.Random(0)
    frequencies = select_frequent_words(frequencies, PASS_WORD_COUNTS[0])
    words = list(frequencies)
    if language in INDIC_RULES:
        words = convert_to_iso(words, language, rng)
    rules = (INDIC_RULES | ALPHABET_RULES | ABJAD_RULES)[language]
    attested_words = defaultdict(dict)
    for word, frequency in attested_frequencies.items():
        attested_words[get_skeleton(word)][word] = frequency**0.5
    weights = [
        frequency / sum(rank < count for count in PASS_WORD_COUNTS)
        for rank, frequency in enumerate(frequencies.values())
    ]
    spellings, spelling_weights = [], []
    for count in PASS_WORD_COUNTS:
        for word, weight in zip(apply_rules(rules, words[:count], rng), weights, strict=False):
            word = "ʿ".join(map(anyascii, word.split("ʿ")))
            if attested_words and (matches := attested_words.get(get_skeleton(word))):
                word = rng.choices(list(matches), list(matches.values()))[0]
            spellings.append(word)
            spelling_weights.append(weight)
    return normalize_counts(count_words(spellings, CONTEXT, spelling_weights))


def make_pinyin_frequencies(sources):
    """Return toneless pinyin, in words and in separate syllables."""
    lines = next(lines for name, _, lines in sources if name == "wordfreq")
    spellings, weights = [], []
    for word, count in (line.split("\t") for line in lines[:20_000]):
        if not word.isascii():
            syllables = lazy_pinyin(word, errors="ignore")
            spellings += ["".join(syllables), " ".join(syllables)]
            weights += [float(count)] * 2
    return normalize_counts(count_words(spellings, CONTEXT, weights))


def make_romanized_lexicons(lexicons, sources):
    """Return a lexicon for each romanized variety. `lexicons` has the real text of some."""
    english = lexicons["en"].frequencies
    common_english = normalize_counts(select_frequent_words(english, 4000))
    varieties = {"zh-Latn": make_pinyin_frequencies(sources["zh"])}
    for language in (*INDIC_RULES, *ALPHABET_RULES, *ABJAD_RULES):
        label = f"{language}-Latn"
        real = {}
        if label in lexicons:
            real = lexicons[label].frequencies
            real = {word: rate for word, rate in real.items() if rate > 5 * english.get(word, 0)}
        attested = {}
        if language == "ur":
            hindi = varieties["hi-Latn"]
            attested = mix_frequencies((real, 1), (hindi, 0.3))
        frequencies = romanize_lexicon(language, lexicons[language].frequencies, attested)
        if real:
            weight = REAL_TEXT_WEIGHTS[language]
            frequencies = mix_frequencies(
                (frequencies, 1 - weight), (normalize_counts(real), weight)
            )
        if words := COLLOQUIAL_WORDS.get(language, "").split():
            frequencies = mix_frequencies(
                (frequencies, 1 - COLLOQUIAL_WEIGHT),
                (make_uniform_frequencies(words), COLLOQUIAL_WEIGHT),
            )
        varieties[label] = frequencies

    results = {}
    for label, frequencies in varieties.items():
        fraction = ENGLISH_FRACTION if label[:2] in (*INDIC_RULES, "ur") else 0
        # Generated spellings cover only part of real usage.
        mixed = mix_frequencies((frequencies, 0.8 - fraction))
        if fraction:
            mixed = mix_frequencies((mixed, 1), (common_english, fraction))
        loanwords = {word for word, rate in mixed.items() if english.get(word, 0) > 2 * rate}
        results[label] = Lexicon(
            mixed, loanwords, CAPACITY_WEIGHT, 0, UNSEEN_WORD_RATE, TUNING_SAMPLE_COUNT
        )
    return results
