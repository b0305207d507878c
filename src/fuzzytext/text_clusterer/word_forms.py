"""Detection of inflected forms of one word, without a stemmer."""

from fuzzytext.text_clusterer.settings import NAMING

# English forms that share too short a prefix with their lemma, which is the first of each group.
_IRREGULAR_FORMS = """
    begin began begun, break broke broken, bring brought, buy bought, catch caught, choose chose
    chosen, come came coming, die died dying, do did done doing, drink drank drunk, drive drove
    driven, eat ate eaten, fall fell fallen, feel felt, find found, fly flew flown flies, foot feet,
    forget forgot forgotten, freeze froze frozen, get got gotten getting, give gave given, go goes
    going gone went, good better best, bad worse worst, grow grew grown, hold held, keep kept,
    know knew known, leave left, lose lost losing, make made making, man men, meet met, mouse mice,
    pay paid, person people, run ran running, say said, see saw seen, sell sold, sing sang sung,
    sleep slept, speak spoke spoken, steal stole stolen, take took taken, teach taught, tell told,
    think thought, throw threw thrown, tooth teeth, try tried tries, use used using, wear wore worn,
    win won winning, woman women, write wrote written
"""
_LEMMAS = frozendict(
    {form: forms.split()[0] for forms in _IRREGULAR_FORMS.split(",") for form in forms.split()}
)


def are_forms_of_one_word(word: str, other_word: str) -> bool:
    """Return whether the words have one lemma, or a common stem and short suffixes."""
    return _share_stem(word, other_word) or _share_stem(
        _LEMMAS.get(word, word), _LEMMAS.get(other_word, other_word)
    )


def _share_stem(word: str, other_word: str) -> bool:
    shorter, longer = sorted((word, other_word), key=len)
    stem_length = next((i for i, c in enumerate(shorter) if c != longer[i]), len(shorter))
    if stem_length == len(longer):
        return True
    min_stem_length = NAMING.min_stem_length - (stem_length == len(shorter))
    # A long stem is stronger evidence, so it allows a longer suffix: "activate", "activation".
    max_suffix_length = max(NAMING.max_suffix_length, stem_length - 2)
    return (
        stem_length >= min_stem_length
        and len(longer) - stem_length <= max_suffix_length
        and len(shorter) - stem_length <= NAMING.max_suffix_length
        and len(shorter) + len(longer) - 2 * stem_length <= stem_length
    )
