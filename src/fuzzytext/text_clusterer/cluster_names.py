"""Cluster names, built from the most readable of a cluster's discriminative terms."""

import re
import unicodedata
from collections import Counter
from itertools import product

import numpy as np

from fuzzytext.decomposition.base import find_top_k_indices
from fuzzytext.features.stop_words import FUNCTION_WORDS
from fuzzytext.text_clusterer.phrases import PhraseFinder
from fuzzytext.text_clusterer.settings import NAMING
from fuzzytext.text_clusterer.term_scores import CandidateTerms
from fuzzytext.text_clusterer.word_forms import are_forms_of_one_word

# Prefixes of the Unicode character names of scripts that do not put spaces between words.
UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
# Templates of the regular expressions that capture the character before a term, and after it.
ADJACENT_PATTERNS = ("(.){}", "{}(.)")


def describe_cluster(
    terms: list[str], candidates: CandidateTerms, texts: list[str]
) -> tuple[str, list[str]]:
    """Return a cluster's name and its top terms, best first.

    `terms` holds the string of each candidate, and `texts` a sample, most typical first.
    """
    sample = _join_texts(texts)
    particle = _find_particle(terms, sample)
    has_short_texts = len(sample.split()) <= NAMING.max_short_text_words * len(texts)
    reliabilities = np.where(candidates.is_exclusive & has_short_texts, 1, candidates.reliability)
    # A short word is readable as a part of a phrase, such as "top" in "top up".
    finder, phrases = PhraseFinder(texts, _is_content_word), list(terms)
    for index in find_top_k_indices(candidates.scores, NAMING.ranked_term_count):
        if _is_content_word(terms[index]):
            phrases[index] = finder.extend_word(terms[index])
    weights = np.array(
        [
            compute_readability(phrase, reliability)
            * (NAMING.min_readability if _is_function_word(phrase, particle) else 1)
            for phrase, reliability in zip(phrases, reliabilities, strict=True)
        ]
    )
    scores = candidates.scores * weights
    ranked = find_top_k_indices(scores, NAMING.ranked_term_count)
    readable = ranked[weights[ranked] >= NAMING.min_name_readability]
    max_score = scores[readable].max(initial=0)
    name_terms = [
        phrases[i] for i in readable if scores[i] >= NAMING.min_name_score_fraction * max_score
    ]
    is_listed = (scores >= NAMING.min_term_score_fraction * max_score) | candidates.is_exclusive
    top_terms = [terms[i] for i in ranked[is_listed[ranked]][: NAMING.top_term_count]]
    return name_cluster(name_terms, texts), top_terms


def name_cluster(terms: list[str], texts: list[str]) -> str:
    """Join the first non-redundant `terms`, each extended to a phrase that occurs in `texts`.

    With no term, the name is a prefix of the first text.
    """
    sample = _join_texts(texts)
    particle = _find_particle(terms, sample)
    phrases: list[str] = []
    for term in filter(None, map(str.strip, terms)):
        repeated = [other for other in phrases if _is_redundant(term, other)]
        if len(phrases) < NAMING.name_term_count and not repeated:
            phrase = _extend_to_phrase(term, sample, particle)
            phrases = [other for other in phrases if not _is_redundant(phrase, other)] + [phrase]
        elif len(repeated) == 1 and " " in term and " " not in repeated[0]:
            # A phrase replaces a word that it contains: "card" becomes "virtual card".
            phrases[phrases.index(repeated[0])] = term
    if phrases:
        return ", ".join(phrases)
    return " ".join(_join_texts(texts[:1]).split())[: NAMING.fallback_name_length].strip()


def compute_readability(term: str, reliability: float = 1) -> float:
    """Return a weight in (0, 1] that is low for numbers and short words, which rarely name a topic.

    The lower the `reliability` of the term's corpus statistics, the more its length matters.
    """
    if not any(map(str.isalpha, term)) or (len(term) == 1 and _is_unspaced(term)):
        has_alphanumeric = any(map(str.isalnum, term))
        return (
            NAMING.min_readability + NAMING.short_token_readability * reliability * has_alphanumeric
        )
    if _is_unspaced(term[0]):
        return 1.0
    width = _get_width(term)
    reliable_weight = min(
        1, NAMING.width_scale * width**NAMING.width_exponent - NAMING.width_offset
    )
    exponent = (
        NAMING.short_word_exponent if width < NAMING.short_width else NAMING.long_word_exponent
    )
    unreliable_weight = min(1, width / NAMING.full_width) ** exponent
    return float(reliable_weight**reliability * unreliable_weight ** (1 - reliability))


def _join_texts(texts: list[str]) -> str:
    return " ".join(text[: NAMING.max_sample_length] for text in texts)


def _is_unspaced(character: str) -> bool:
    return not character.isascii() and unicodedata.name(character, "").startswith(UNSPACED_SCRIPTS)


def _is_function_word(term: str, particle: str | None) -> bool:
    """Return whether `term` contains `particle` or consists only of stop words."""
    has_particle = particle is not None and particle in term
    return has_particle or FUNCTION_WORDS.issuperset(term.lower().split())


def _is_content_word(word: str) -> bool:
    """Return whether a word of a spaced script is long enough, and is no stop word or number."""
    return (
        _get_width(word) >= NAMING.min_content_word_width
        and word[0].isalpha()
        and not _is_unspaced(word[0])
        and word not in FUNCTION_WORDS
    )


def _get_width(term: str) -> int:
    """Return the length of `term`, counting wide characters twice."""
    if term.isascii():
        return len(term)
    return len(term) + list(map(unicodedata.east_asian_width, term)).count("W")


def _is_redundant(term: str, other_term: str) -> bool:
    """Return whether the terms share an unspaced bigram, or a form of one word."""
    shorter, longer = sorted((term, other_term), key=len)
    if _is_unspaced(shorter[0]):
        return any(shorter[i : i + 2] in longer for i in range(max(1, len(shorter) - 1)))
    return any(
        are_forms_of_one_word(word, other_word)
        for word, other_word in product(term.split(), other_term.split())
        if word in (term, other_term) or other_word == other_term or _is_content_word(word)
    )


def _find_adjacent_character(term: str, pattern: str, sample: str) -> tuple[str, float]:
    """Return the most frequent character on one side of `term`, and its fraction (0 if rare)."""
    counter = Counter(re.findall(pattern.format(re.escape(term)), sample, re.DOTALL))
    character, count = counter.most_common(1)[0] if counter else (" ", 0)
    return character, count / counter.total() if count >= NAMING.min_adjacent_count else 0


def _find_particle(terms: list[str], sample: str) -> str | None:
    """Return the most frequent ideograph or hiragana if its context varies, like 的 and の."""
    if not any(_is_unspaced(term[0]) for term in terms):
        return None
    for character, count in Counter(sample).most_common(NAMING.particle_candidate_count):
        if unicodedata.name(character, "").startswith(("CJK", "HIRAGANA")):
            max_fraction = max(
                _find_adjacent_character(character, pattern, sample)[1]
                for pattern in ADJACENT_PATTERNS
            )
            has_varied_context = max_fraction < NAMING.max_particle_adjacent_fraction
            return character if has_varied_context and count >= NAMING.min_adjacent_count else None
    return None


def _extend_to_phrase(term: str, sample: str, particle: str | None) -> str:
    """Extend an unspaced term on each side while one character is nearly always adjacent to it."""
    for pattern in ADJACENT_PATTERNS:
        while _is_unspaced(term[0]) and 1 < len(term) < NAMING.max_phrase_length:
            character, fraction = _find_adjacent_character(term, pattern, sample)
            if (
                fraction < NAMING.min_adjacent_fraction
                or character == particle
                or not _is_unspaced(character)
            ):
                break
            term = pattern.replace("(.)", character).format(term)
    return term
