#pragma once

#include "fuzzytext/text/normalizer.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext {

/// Returns true for a "dense" character: one that encodes a syllable or more, so that names are
/// short.
[[nodiscard]] inline bool is_dense_character(char32_t code) noexcept {
    return unicode::is_hangul_syllable(code) || unicode::get_properties(code).unspaced;
}

/// Rewrites normalised `text` as its words, with one space before, between and after them. The
/// result is empty if there is no word. Removes apostrophes and joins consecutive initials, so
/// "S.A." becomes "sa".
///
/// Removes `legal_forms`, which may be null, as whole words and from either end of a run of dense
/// characters. A form of at most two bytes, such as "as", is removed only from the end of the name.
/// An ASCII first word is always kept, as in "AB Dynamics", and so is a name that consists only of
/// legal forms.
[[nodiscard]] std::string_view normalize_name(std::span<const char> text,
                                              const Normalizer& normalizer,
                                              const Vocabulary* legal_forms, Buffer<char>& buffer);

}  // namespace fuzzytext
