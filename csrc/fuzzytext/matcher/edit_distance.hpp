#pragma once

#include <span>

#include "fuzzytext/text/scanner.hpp"

namespace fuzzytext {

/// Returns the normalized name of each text, without leading and trailing spaces.
[[nodiscard]] Strings normalize_names(const Analyzer& analyzer, Texts texts,
                                      const Context& context);

/// The pairs (a[rows[i]], b[columns[i]]) of normalized names. Offsets are validated on access.
struct NamePairs {
    StringsView a;
    std::span<const std::int64_t> rows;
    StringsView b;
    std::span<const std::int32_t> columns;
};

/// Returns 1 - 2 * distance / max_length for each pair, or 0 if the edit distance exceeds 3 or the
/// names contain different numbers. An edit inserts, deletes or substitutes a character, or
/// transposes two adjacent ones (Damerau, 1964). Spaces count only between digits.
[[nodiscard]] Buffer<float> compute_typo_scores(const NamePairs& pairs, const Context& context);

/// Returns 1 for each pair in which both names have a token with no approximate match (typo,
/// abbreviation or concatenation) in the other. Ignores tokens of under three letters, runs of
/// dense characters, which hold several words, and the tokens in `legal_forms`, a list with a space
/// before and after each item.
[[nodiscard]] Buffer<std::uint8_t> find_conflicts(const NamePairs& pairs,
                                                  std::u32string_view legal_forms,
                                                  const Context& context);

}  // namespace fuzzytext
