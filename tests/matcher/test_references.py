"""The kernels of `threshold="auto"` against their reference implementations."""

import random
import re
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from support.samples import make_zipf_texts

from fuzzytext import Matcher
from fuzzytext._arrays.strings import pack_strings, unpack_strings
from fuzzytext._arrays.texts import read_texts
from fuzzytext._native import _core
from fuzzytext._runtime.context import make_context
from fuzzytext.matcher.lexicon import get_lexicon, list_word_roles
from fuzzytext.matcher.normalization import _get_analyzer, normalize_names
from fuzzytext.reference.name_alignment import compare_names
from fuzzytext.reference.text_index import TextIndex, link_by_samples

# Few enough that some terms collide.
SLOT_COUNT = 1 << 14
VOCABULARY = (
    "north south northern trust timber harbour harbor international intl avenue ave van der meer "
    "vandermeer of and the ltd limited plus pro ii iv second 2 2nd 007 7 12 2030 2050 48213 "
    "5550142 kx450 kx451 kx b c nt abc abd xl xxl москва ١٢٣ ١٢٤ 青山 山青 タロウ"
)
WORDS = VOCABULARY.split()


def list_canonical_forms(texts, **options):
    return unpack_strings(normalize_names(read_texts(texts), make_context(1), **options))


def edit_name(name, rng):
    words = name.split()
    for _ in range(rng.randint(1, 2)):
        i = rng.randrange(len(words))
        word, j = words[i], rng.randrange(len(words[i]))
        words[i : i + 2] = rng.choice(
            [
                [rng.choice(WORDS), *words[i + 1 : i + 2]],
                [rng.choice(WORDS), *words[i : i + 2]],
                [word[:j] + rng.choice("aeks") + word[j + 1 :], *words[i + 1 : i + 2]],
                [word[:j] + word[j + 1 : j + 2] + word[j] + word[j + 2 :], *words[i + 1 : i + 2]],
                [word[: j + 1], *words[i + 1 : i + 2]],
                ["".join(words[i : i + 2])],
                ["".join(part[0] for part in words[i : i + 2])],
                words[i : i + 2][::-1],
            ]
        )
    return " ".join(words)


@cache
def make_names():
    """Return distinct canonical names, an edited copy of each, and the names' reference index."""
    rng = random.Random(0)

    def make_word():
        if rng.random() < 0.7:
            return rng.choice(WORDS)
        alphabet = rng.choice(["abeiklnorst", "abeiklnorst", "0123456789"])
        return "".join(rng.choices(alphabet, k=rng.randint(3, 12)))

    texts = [
        " ".join(["depot", *(make_word() for _ in range(rng.randint(1, 8)))][i % 5 == 0 :])
        for i in range(1500)
    ]
    names = list(dict.fromkeys(list_canonical_forms(texts)))
    queries = list_canonical_forms([edit_name(name, rng) for name in names])
    return names, queries, TextIndex(names, SLOT_COUNT)


def make_native_matcher(names, context, rows=None, kind=_core.TextKind.NAMES):
    """Index `rows` of `names` with the counts of all of them."""
    packed, all_rows = pack_strings(read_texts(names)), np.arange(len(names))
    counts = (
        None if rows is None else _core.count_search_terms(packed, all_rows, SLOT_COUNT, context)
    )
    rows = all_rows if rows is None else rows
    return _core.TextMatcher(
        packed, rows, counts, SLOT_COUNT, len(names), get_lexicon(), kind, context
    )


@pytest.mark.parametrize("strip_accents", [True, False])
def test_canonical_forms_match_the_scalar_normalization(isa, strip_accents):
    rng, context = random.Random(0), make_context(1)
    texts = [
        "".join(rng.choices(alphabet, k=rng.choice([0, 1, 2, 3, 15, 31, 32, 33, 63, 64, 65, 200])))
        for alphabet in ("aeuB1 .", "aeoS '", "aeuobcdfgh'  ", "aeé -я")
        for _ in range(500)
    ]
    analyzer = _get_analyzer(strip_accents, False)
    expected = unpack_strings(_core.normalize_names(analyzer, read_texts(texts), context))
    if strip_accents:
        expected = [re.sub("(?<=[aou])e(?=[a-z])", "", name) for name in expected]
    assert list_canonical_forms(texts, strip_accents=strip_accents) == expected


@cache
def compute_expected_scores():
    names, queries, index = make_names()
    roles = list_word_roles()
    roles = dict(zip(list_canonical_forms(list(roles)), roles.values(), strict=True))
    comparisons = [
        compare_names(*pair, roles, index.get_frequency)
        for pair in zip(queries, names, strict=True)
    ]
    return np.array([0 if has_conflict else score for score, has_conflict in comparisons])


def test_alignment_matches_the_reference(isa, n_jobs):
    (names, queries, _), context = make_names(), make_context(n_jobs)
    scores = []
    for rows in np.array_split(np.arange(len(names)), 40):
        packed = pack_strings(read_texts([queries[i] for i in rows]))
        matrix = make_native_matcher(names, context, rows).score_choices(packed, context)
        scores.extend(matrix.reshape(len(rows), -1).diagonal())
    expected = compute_expected_scores()
    assert 0.2 < np.mean(expected == 0) < 0.8
    differing = np.flatnonzero(~np.isclose(scores, expected, atol=1e-5))
    assert [(queries[i], names[i], scores[i], expected[i]) for i in differing] == []


def test_term_counts_match_the_reference(n_jobs):
    (names, _, index), context = make_names(), make_context(n_jobs)
    packed = pack_strings(read_texts(names))
    table = _core.count_search_terms(packed, np.arange(len(names)), SLOT_COUNT, context)
    assert table.reshape(2, -1).tolist() == [
        [counts[slot] for slot in range(SLOT_COUNT)]
        for counts in (index.word_counts, index.term_counts)
    ]


@cache
def list_expected_candidates():
    _, queries, index = make_names()
    assert max(index.term_counts.values()) > 1024, "no posting list is sampled"
    return [dict(index.find_similar(query, 32, 8000)) for query in queries[:100]]


def test_candidates_match_the_reference(isa, n_jobs):
    (names, queries, _), context = make_names(), make_context(n_jobs)
    packed = pack_strings(read_texts(queries[:100]))
    offsets, choices, scores = make_native_matcher(names, context).match_texts(
        packed, 2, True, context
    )
    for start, end, expected in zip(offsets, offsets[1:], list_expected_candidates(), strict=False):
        assert dict(zip(choices[start:end], scores[start:end], strict=True)) == pytest.approx(
            expected, rel=1e-5
        )


@pytest.mark.parametrize(
    ("linkage", "threshold"), [("single", 0.65), ("average", 0.5), ("complete", 0.65)]
)
def test_linkage_matches_the_reference(linkage, threshold, n_jobs):
    # Chains of 11 documents, so that each one's candidates include all its matches.
    rng, context, texts = random.Random(0), make_context(n_jobs), []
    for _ in range(12):
        words = ["".join(rng.choices("bcdfghjklm", k=6)) for _ in range(200)]
        starts = np.cumsum([rng.randint(2, 13) for _ in range(11)])
        texts += [" ".join(words[start : start + 70]) for start in starts]
    matcher = make_native_matcher(texts, context, kind=_core.TextKind.DOCUMENTS)
    scores = matcher.score_choices(pack_strings(read_texts(texts)), context)
    scores = scores.reshape(len(texts), -1)
    links = [pair for pair in combinations(range(len(texts)), 2) if scores[pair] >= 0.65]
    links.sort(key=lambda pair: -scores[pair])
    expected = link_by_samples(len(texts), links, lambda i, j: scores[i, j], linkage, threshold)
    assert matcher.group_choices(_core.MatchLinkage[linkage.upper()], context).tolist() == expected
    assert (len(set(expected)) == 12) == (linkage == "single")


def test_groups_have_every_pair_of_the_exhaustive_search():
    rng, context = random.Random(0), make_context(1)
    # The sizes span the limit above which a text has no character 3-grams.
    texts = [
        text[: rng.randint(330, 470)] for text in make_zipf_texts(150, words=200) if len(text) > 470
    ]
    texts += [" ".join(word for word in text.split() if rng.random() > 0.1) for text in texts]
    texts = list(dict.fromkeys(list_canonical_forms(texts)))
    matcher = make_native_matcher(texts, context, kind=_core.TextKind.AUTOMATIC)
    scores = matcher.score_choices(pack_strings(read_texts(texts)), context)
    first, second = np.nonzero(np.triu(scores.reshape(len(texts), -1), 1) >= 0.7)
    groups = Matcher().fit(texts).duplicates("single")
    assert len(first) > 50
    assert np.array_equal(groups[first], groups[second])
