"""The words that have a role of their own when names are aligned."""

from functools import cache

import numpy as np

from fuzzytext._arrays.texts import read_texts
from fuzzytext._native import _core
from fuzzytext._runtime.context import make_context
from fuzzytext.matcher.legal_forms import LEGAL_FORMS
from fuzzytext.matcher.normalization import normalize_names

# Articles, conjunctions and prepositions, and the words of legal forms that are spelled out.
MINOR_WORDS = (
    "the of and for at in on de del della di du des da la le les el et und der die das van von "
    "liability"
)
MODIFIERS = "plus sharp pro max mini ultra lite"
# Words that are spelled alike and mean different things.
CONTRASTS = (
    "north south east west upper lower men women mens womens male female xs xl xxl xxxl "
    "northern southern eastern western northeast northwest southeast southwest northeastern "
    "northwestern southeastern southwestern northbound southbound eastbound westbound "
    "internal external interior exterior inbound outbound minimum maximum micro macro"
)
ORDINAL_SUFFIXES = "st nd rd th"
# Each lists the numerals from 1 up.
NUMERAL_SEQUENCES = (
    "one two three four five six seven eight nine ten eleven twelve",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx xxi xxii xxiii xxiv "
    "xxv xxvi xxvii xxviii xxix xxx",
)


def list_word_roles() -> dict[str, int]:
    """Map each word to its value if it is a numeral, and otherwise to its `_core.WordRole`."""
    roles = dict.fromkeys([*LEGAL_FORMS, *MINOR_WORDS.split()], int(_core.WordRole.MINOR))
    roles |= dict.fromkeys(MODIFIERS.split(), int(_core.WordRole.MODIFIER))
    roles |= dict.fromkeys(CONTRASTS.split(), int(_core.WordRole.CONTRAST))
    roles |= dict.fromkeys(ORDINAL_SUFFIXES.split(), int(_core.WordRole.ORDINAL_SUFFIX))
    for sequence in NUMERAL_SEQUENCES:
        roles |= {word: value for value, word in enumerate(sequence.split(), 1)}
    return roles


@cache
def get_lexicon() -> _core.Lexicon:
    roles = list_word_roles()
    words = normalize_names(read_texts(list(roles)), make_context(1))
    return _core.Lexicon(words, np.array(list(roles.values()), np.int32))
