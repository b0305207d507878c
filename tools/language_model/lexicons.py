"""The lexicon of each language: its sources mixed into one word distribution."""

import re
import unicodedata
from collections import defaultdict
from operator import methodcaller

from fuzzytext.language.training import Lexicon, count_words, estimate_unseen_word_rate

from .sources import CONTEXT, compute_source_frequencies, split_held_out

# Equal for all languages: one with fewer samples would have its mistyped words assigned to others.
TUNING_SAMPLE_COUNT = 40_000

MIXED_WITH_ENGLISH = {"tesseract", "afrisenti"}

# (standard letters, letters typed instead, fraction of text that has the substitution)
LETTER_SUBSTITUTIONS = {
    "ro": [("șț", "şţ", 0.3), ("şţ", "șț", 0.7)],
    "fa": [("یک", "يك", 0.1)],
    "uz": [("ʻʼ", "''", 0.6)],
    "haw": [("ʻ", "'", 0.4)],
    "to": [("ʻ", "'", 0.5)],
}
UNACCENTED_FRACTIONS = defaultdict(lambda: 0.02, ro=0.25, yo=0.4, ig=0.3)
UNACCENTED_LETTERS = str.maketrans("đłıɓɗƙɛɔ", "dlibdkeo")
ACCENT = re.compile("[\u0300-\u036f]")
REPEATED_KEY = re.compile(r"^([a-z])\1{3,}$|([a-z])\2{5}")
# A language with a lower fraction of Latin words is in another script, and those are loanwords.
MIN_LATIN_FRACTION = 0.1
# Model-written. The English sources have little chat.
ENGLISH_ABBREVIATIONS = """
u r ur y pls plz thx thnx ty tysm wat wut hw wen wer abt bc bcoz cuz coz asap idk imo btw tbh np
nvm brb omg tmrw tmr ppl msg im dont cant didnt wanna gonna gimme lemme dunno rn fyi sry srsly rly
wht shud wud cud luv nite thru tho wth wtf
"""
ABBREVIATION_FREQUENCY = 2e-4

# Prior logits, by the volume of text written in a language. Every other label has 0.
MAJOR_LANGUAGES = "ar de en es fa fr hi id it ja ko nl pl pt ru th tr uk vi zh"
COMMON_LANGUAGES = """
af am az be bg bn bs ca cs cy da el eo et eu fi ga gl gu ha he hr hu hy is ka kk km kn
ky lo lt lv mk ml mn mr ms my nb ne pa ps ro si sk sl so sq sr sr-Latn sv sw ta te tl ur uz
"""
PRIORS = dict.fromkeys(COMMON_LANGUAGES.split(), 3) | dict.fromkeys(MAJOR_LANGUAGES.split(), 4.5)
PRIORS |= {"en": 5.25, "ru": 5, "cs": 3.5, "hr": 3.25, "zh-Hant": 2}
# The difference between two priors is multiplied by the temperature, so a low prior would outweigh
# the few words that distinguish these from a close relative.
PRIORS |= {"nn": 1.75, "yue": 0.75}


def add_variants(frequencies, make_variant, fraction):
    """Move `fraction` of each word's frequency to `make_variant(word)`, in place."""
    frequent_words = (
        word for word, frequency in frequencies.items() if fraction * frequency > 3e-8
    )
    variants = {word: variant for word in frequent_words if (variant := make_variant(word)) != word}
    variant_frequencies = count_words(
        list(variants.values()), CONTEXT, (fraction * frequencies[word] for word in variants)
    )
    for word in variants:
        frequencies[word] *= 1 - fraction
    for word, frequency in variant_frequencies.items():
        frequencies[word] += frequency


def strip_accents(word):
    if word.isascii() or (word[0] >= "\u0400" and not "\u1e00" <= word[0] < "\u1f00"):
        return word
    return ACCENT.sub("", unicodedata.normalize("NFD", word)).translate(UNACCENTED_LETTERS)


def make_lexicon(label, sources, english):
    """Return the lexicon of one language, given the word frequencies of `english`."""
    weighted_sources = [
        (name, *compute_source_frequencies(name, file_format, lines))
        for name, file_format, lines in sources
    ]
    total = sum(weight for _, _, weight in weighted_sources)
    mixed = defaultdict(float)
    for name, frequencies, weight in weighted_sources:
        for word, frequency in frequencies.items():
            is_english = name in MIXED_WITH_ENGLISH and english.get(word, 0) > frequency / 2
            mixed[word] += frequency * weight / total * (0.2 if is_english else 1)
    for word in list(filter(REPEATED_KEY.search, mixed)):
        del mixed[word]
    latin_words = [word for word in mixed if word < "\u0370"]
    if sum(map(mixed.get, latin_words)) < MIN_LATIN_FRACTION:
        for word in latin_words:
            del mixed[word]
    if label == "en":
        for word in ENGLISH_ABBREVIATIONS.split():
            mixed[word] += ABBREVIATION_FREQUENCY
    rate = estimate_held_out_rate(sources, weighted_sources)
    loanwords = {word for word, frequency in mixed.items() if english.get(word, 0) > 2 * frequency}
    for standard_letters, typed_letters, fraction in LETTER_SUBSTITUTIONS.get(label, ()):
        add_variants(
            mixed,
            methodcaller("translate", str.maketrans(standard_letters, typed_letters)),
            fraction,
        )
    add_variants(mixed, strip_accents, UNACCENTED_FRACTIONS[label])
    capacity_weight = (1.5 if label in PRIORS else 1) * min(1, len(mixed) / 40_000)
    return Lexicon(mixed, loanwords, capacity_weight, 0, rate, TUNING_SAMPLE_COUNT)


def estimate_held_out_rate(sources, weighted_sources):
    """Return the unseen word rate, measured on the sentences that `split_held_out` selects."""
    sentences, _, training_sources = split_held_out(sources)
    lines = [line for _, kind, lines in training_sources if kind == "txt" for line in lines]
    vocabulary = count_words(lines, CONTEXT)
    for (_, file_format, _), (_, frequencies, _) in zip(sources, weighted_sources, strict=True):
        if file_format != "txt":
            vocabulary |= frequencies
    return estimate_unseen_word_rate(vocabulary, sentences, CONTEXT)


def make_lexicons(sources):
    english = make_lexicon("en", sources["en"], {})
    return {
        label: english if label == "en" else make_lexicon(label, entries, english.frequencies)
        for label, entries in sources.items()
    }
