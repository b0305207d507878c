#pragma once

#include <string>

#include "fuzzytext/base/parallel.hpp"
#include "fuzzytext/text/text_view.hpp"

namespace fuzzytext::language {

/// Fills the rest of a decoded escape. The normaliser ignores it.
inline constexpr char32_t escape_padding = U'\u2060';

inline constexpr char32_t byte_order_mark = U'\uFEFF';

/// Sets `codes` to the characters of `text`, with spaces in place of HTML and XML tags, comments,
/// scripts, styles, and the keys and identifiers of JSON. Decodes backslash escapes, character
/// references and enclosed letters. Every character keeps its index. Takes linear time.
/// `checkpoints`, if not null, can cancel the call between passes over the text.
void blank_markup(TextView text, std::u32string& codes, const Checkpoints* checkpoints = nullptr);

[[nodiscard]] inline TextView make_view(std::u32string_view codes) noexcept {
    return {codes.data(), codes.size(), Encoding::ucs4};
}

}  // namespace fuzzytext::language
