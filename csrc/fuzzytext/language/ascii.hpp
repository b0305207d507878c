#pragma once

#include <algorithm>
#include <string_view>

/// Character classes and matching for the ASCII syntax in a text.
namespace fuzzytext::language::ascii {

[[nodiscard]] inline bool is_letter(char32_t code) noexcept { return (code | 32) - 'a' < 26; }
[[nodiscard]] inline bool is_lower(char32_t code) noexcept { return code - 'a' < 26; }
[[nodiscard]] inline bool is_upper(char32_t code) noexcept { return code - 'A' < 26; }
[[nodiscard]] inline bool is_digit(char32_t code) noexcept { return code - '0' < 10; }
[[nodiscard]] inline bool is_alphanumeric(char32_t code) noexcept {
    return is_letter(code) || is_digit(code);
}
[[nodiscard]] inline bool is_graphic(char32_t code) noexcept { return code - '!' < 94; }
[[nodiscard]] inline bool is_space(char32_t code) noexcept { return code <= ' '; }

[[nodiscard]] inline bool is_one_of(char32_t code, std::u32string_view codes) noexcept {
    return codes.find(code) != codes.npos;
}

/// Returns the character at `index`, or a space if `index` is out of range.
[[nodiscard]] inline char32_t get_code(std::u32string_view text, std::size_t index) noexcept {
    return index < text.size() ? text[index] : ' ';
}

/// Returns the first index from `index` on whose character fails `predicate`, or `text.size()`.
template <class Predicate>
[[nodiscard]] std::size_t skip_while(std::u32string_view text, std::size_t index,
                                     Predicate predicate) noexcept {
    while (index < text.size() && predicate(text[index])) ++index;
    return index;
}

/// Returns whether `text` has the lower-case `pattern` at `index`, in any case.
[[nodiscard]] inline bool matches_at(std::u32string_view text, std::size_t index,
                                     std::u32string_view pattern) noexcept {
    return std::ranges::all_of(pattern, [&](char32_t expected) {
        const char32_t code = get_code(text, index++);
        return (is_upper(code) ? code | 32 : code) == expected;
    });
}

}  // namespace fuzzytext::language::ascii
