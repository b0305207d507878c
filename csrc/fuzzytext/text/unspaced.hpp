#pragma once

#include <string_view>

#include "fuzzytext/text/unicode.hpp"
#include "fuzzytext/text/utf8.hpp"

namespace fuzzytext {

/// Returns true if a normalised token is in an unspaced script: one written without spaces between
/// words, such as Chinese or Thai.
[[nodiscard]] inline bool is_unspaced(std::string_view token) noexcept {
    const char* cursor = token.data();
    return static_cast<std::uint8_t>(*cursor) >= 0xE0 &&
           unicode::get_properties(utf8::decode_next(cursor, cursor + token.size())).unspaced;
}

/// Calls `visit` for each character of a normalised token, with the marks that follow it.
template <class Visit>
void for_each_character(std::string_view token, Visit&& visit) {
    const char *begin = token.data(), *const end = begin + token.size();
    for (const char* cursor = begin + utf8::get_sequence_length(*begin); cursor != end;) {
        const char* const character_start = cursor;
        if (const bool is_han = static_cast<std::uint8_t>(*cursor - 0xE4) <= 0xE9 - 0xE4; is_han) {
            cursor += 3;
        } else if (unicode::get_properties(utf8::decode_next(cursor, end)).char_class ==
                   unicode::CharClass::mark) {
            continue;
        }
        visit(std::string_view(begin, character_start));
        begin = character_start;
    }
    visit(std::string_view(begin, end));
}

}  // namespace fuzzytext
