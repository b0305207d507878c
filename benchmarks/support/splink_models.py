"""Splink's comparisons and blocking rules for each linkage set. Importing this imports Splink."""

from typing import NamedTuple

from splink import block_on
from splink import comparison_level_library as levels
from splink import comparison_library as comparisons


class SplinkModel(NamedTuple):
    #: The SQL expression of each column that is derived from the cleaned ones.
    derived_columns: dict
    comparisons: list
    prediction_rules: list
    #: Rules that select almost only matches, and their assumed recall. They give the prior.
    deterministic_rules: list
    deterministic_recall: float
    #: One run of expectation maximization for each rule.
    training_rules: list


def _extract_words(column):
    return f"list_distinct(regexp_extract_all({column}, '[a-z0-9]{{2,}}'))"


def _extract_letters(column, start, count):
    return f"nullif(substr(regexp_replace({column}, '[^a-z0-9]', '', 'g'), {start}, {count}), '')"


def _extract_number(column, pattern="[0-9]+"):
    return f"nullif(regexp_extract({column}, '{pattern}'), '')"


def _make_comparison(column, *match_levels):
    return comparisons.CustomComparison(
        [levels.NullLevel(column), *match_levels, levels.ElseLevel()], column
    )


def _compare_words(column, thresholds):
    """Compare two lists of words by their Dice coefficient."""
    left, right = f"{column}_l", f"{column}_r"
    dice = f"2 * len(list_intersect({left}, {right})) / (len({left}) + len({right}) + 1e-9)"
    return _make_comparison(column, *(levels.CustomLevel(f"{dice} >= {t}") for t in thresholds))


def _compare_exactly(column):
    return comparisons.ExactMatch(column).configure(term_frequency_adjustments=True)


def _compare_codes(column):
    # DuckDB's Damerau-Levenshtein distance is much slower, and would dominate Splink's time.
    comparison = comparisons.LevenshteinAtThresholds(column, [1, 2])
    return comparison.configure(term_frequency_adjustments=True)


def _compare_texts(column):
    comparison = comparisons.JaroWinklerAtThresholds(column, [0.92, 0.8])
    return comparison.configure(term_frequency_adjustments=True)


def _block_on_items(column):
    return block_on(column, arrays_to_explode=[column])


def _make_person_model():
    # Street, postcode and city are correlated, so they form one comparison.
    same_postcode, same_city = map(levels.ExactMatchLevel, ("postcode", "city"))
    similar_street = levels.JaroWinklerLevel("street", 0.9)
    address = comparisons.CustomComparison(
        [
            levels.And(*map(levels.NullLevel, ("street", "postcode", "city"))),
            levels.And(similar_street, levels.Or(same_postcode, same_city)),
            similar_street,
            same_postcode,
            levels.ExactMatchLevel("city", term_frequency_adjustments=True),
            levels.ElseLevel(),
        ],
        "address",
    )
    return SplinkModel(
        {},
        [
            *map(comparisons.NameComparison, ("given_name", "surname")),
            *map(_compare_codes, ("birth_date", "phone", "email")),
            address,
        ],
        [
            block_on("given_name", "surname"),
            block_on("street", "postcode"),
            block_on("birth_date", "substr(surname, 1, 2)"),
            block_on("birth_date", "substr(given_name, 1, 2)"),
            block_on("postcode", "surname"),
            block_on("postcode", "given_name"),
            block_on("postcode", "birth_date"),
            block_on("phone"),
            block_on("email"),
        ],
        [block_on("phone"), block_on("given_name", "surname", "birth_date")],
        0.7,
        [block_on("birth_date", "postcode"), block_on("phone")],
    )


def _make_febrl_model():
    return SplinkModel(
        {},
        [
            *map(comparisons.NameComparison, ("given_name", "surname")),
            *map(_compare_codes, ("date_of_birth", "soc_sec_id", "postcode")),
            *map(_compare_texts, ("address_1", "address_2", "suburb")),
            *map(_compare_exactly, ("street_number", "state")),
        ],
        list(map(block_on, ("given_name", "surname", "date_of_birth", "soc_sec_id", "postcode"))),
        [block_on("soc_sec_id"), block_on("given_name", "surname", "date_of_birth")],
        0.9,
        [block_on("date_of_birth"), block_on("postcode")],
    )


def _make_citation_model(author_column, venue_column, number_columns):
    return SplinkModel(
        {
            "title_words": _extract_words("title"),
            "author_words": _extract_words(author_column),
            "venue_words": _extract_words(venue_column),
            "title_start": _extract_letters("title", 1, 12),
            "title_end": _extract_letters("title", -12, 12),
            "author_start": _extract_letters(author_column, 1, 6),
            "year_number": _extract_number("year", "[0-9]{4}"),
            **{f"{name}_number": _extract_number(name) for name in number_columns},
        },
        [
            _compare_words("title_words", [0.95, 0.8, 0.6]),
            _compare_words("author_words", [0.9, 0.6, 0.3]),
            _compare_words("venue_words", [0.8, 0.4]),
            *(comparisons.ExactMatch(f"{name}_number") for name in ("year", *number_columns)),
        ],
        [block_on("title_start"), block_on("title_end"), block_on("author_start", "year_number")],
        [block_on("title_start", "title_end", "year_number")],
        0.8,
        [block_on("title_start", "title_end"), block_on("author_start", "year_number")],
    )


def _make_product_model(name_column):
    """Block on model codes, and on pairs of adjacent words of the name."""
    words = f"regexp_extract_all({name_column}, '[a-z0-9]+')"
    joined_name = f"regexp_replace({name_column}, '[-/.]', '', 'g')"
    codes = f"regexp_extract_all({joined_name}, '[a-z]*[0-9][a-z0-9]*')"
    return SplinkModel(
        {
            "name_words": _extract_words(name_column),
            "description_words": _extract_words("description"),
            "first_word": f"{words}[1]",
            "bigrams": f"[{words}[i] || {words}[i + 1] for i in range(1, len({words}))]",
            "codes": f"nullif(list_distinct([c for c in {codes} if len(c) > 3]), [])",
            "amount": "nullif(try_cast(price as double), 0)",
        },
        [
            _compare_words("name_words", [0.8, 0.65, 0.5, 0.35]),
            _compare_words("description_words", [0.5, 0.25, 0.1]),
            comparisons.ArrayIntersectAtSizes("codes", [1]),
            _make_comparison(
                "amount", *(levels.PercentageDifferenceLevel("amount", t) for t in (0.1, 0.3))
            ),
        ],
        [_block_on_items("codes"), _block_on_items("bigrams")],
        ["l.codes = r.codes and l.first_word = r.first_word", block_on(name_column)],
        0.3,
        [block_on("first_word"), block_on("codes")],
    )


def make_model(set_name):
    match set_name.split("-")[0]:
        case "persons":
            return _make_person_model()
        case "febrl3" | "febrl4":
            return _make_febrl_model()
        case "abt":
            return _make_product_model("name")
        case "amazon":
            return _make_product_model("title")
        case "dblp":
            return _make_citation_model("authors", "venue", ())
        case "cora":
            return _make_citation_model("author", "venue", ("volume", "pages"))
        case "citations":
            return _make_citation_model("author", "journal", ("volume", "number", "pages"))
    raise ValueError(f"there is no Splink model for set_name={set_name!r}")
