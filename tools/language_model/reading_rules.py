"""The data that the reader of noisy text needs."""

import unicodedata

from confusable_homoglyphs.confusables import confusables_data

from fuzzytext.language.model import LanguageReadingRules

from .sources import select_frequent_words

# The scripts that words are folded to.
ALPHABETS = {
    "LATIN": "abcdefghijklmnopqrstuvwxyz",
    "GREEK": "αβγδεζηθικλμνξοπρστυφχψω",
    "CYRILLIC": "абвгдежзиклмнопрстуфхцчшщъыьэюяіјѕһ",
}
ACCENTED_CONFUSABLES = ("ëё", "ïї", "óό", "áά", "íί")
# Model-written. English words that are common in quoted error messages, like "not", are left out.
FUNCTION_WORDS = """
the of and is are was were be been my our your his her their its this that these those what which
who how why does did has have had we you he she they it in at from with by would will means mean to
about der die das und ist ein eine nicht ich wir von mit auf le les des une est et je nous dans pour
que el los las una por con para como es il che di una sono em uma não são het een van zijn och är
att się jest że bir ve bu yang dan adalah và của là
"""


def get_script(letter):
    return unicodedata.name(letter, " ").split(" ")[0]


def find_confusables(letter):
    """Return the characters that have the same UTS #39 skeleton as `letter`."""
    neighbours = [entry["c"] for entry in confusables_data.get(letter, ())]
    indirect = [entry["c"] for other in neighbours for entry in confusables_data.get(other, ())]
    return [char for char in dict.fromkeys(neighbours + indirect) if len(char) == 1]


def list_confusable_pairs():
    """Return (source + target) for case-folded letters, with one target in each other script.

    Letters that look alike in lower case take precedence over those that do so only as capitals.
    """
    pairs = {}
    for convert_case in (str.lower, str.upper):
        for script, alphabet in ALPHABETS.items():
            for target in alphabet:
                cased_target = convert_case(target)
                for char in find_confusables(cased_target):
                    source = char.casefold()
                    if (
                        unicodedata.category(char) == unicodedata.category(cased_target)
                        and unicodedata.normalize("NFKC", char) == char
                        and len(source) == 1
                        and get_script(source) != script
                    ):
                        pairs.setdefault((source, script), source + target)
    accented_pairs = [ordered for pair in ACCENTED_CONFUSABLES for ordered in (pair, pair[::-1])]
    return sorted([*pairs.values(), *accented_pairs])


def is_latin(lexicon):
    words = select_frequent_words(lexicon.frequencies, 100)
    return sum(get_script(word[0]) == "LATIN" for word in words) > len(words) / 2


def make_reading_rules(lexicons):
    return LanguageReadingRules(
        confusables=list_confusable_pairs(),
        function_words=sorted(set(FUNCTION_WORDS.split())),
        non_latin_languages=[label for label, lexicon in lexicons.items() if not is_latin(lexicon)],
    )
