#pragma once

#include <algorithm>
#include <string_view>

/// Detection of the CSV cells that a spreadsheet could run as formulas.
namespace fuzzytext::tables {
namespace detail {

/// Bytes of non-ASCII characters count as letters, because function names are localized.
inline bool is_letter(char c) noexcept { return (c & 0x80) || unsigned((c | 0x20) - 'a') < 26; }
inline bool is_digit(char c) noexcept { return unsigned(c - '0') < 10; }
inline bool is_operand_character(char c) noexcept {
    return is_letter(c) || is_digit(c) || c == '$' || c == '_' || c == '.';
}

/// Returns true if `token` is a cell (`A1`, `$AB$12`), or a column (`A`) that `starts_range`.
inline bool is_reference(std::string_view token, bool starts_range) noexcept {
    if (token.starts_with('$')) token.remove_prefix(1);
    const auto letter_count = std::ranges::find_if_not(token, is_letter) - token.begin();
    if (letter_count < 1 || letter_count > 3 || token[0] & 0x80) return false;
    token.remove_prefix(letter_count);
    if (token.starts_with('$')) token.remove_prefix(1);
    return token.empty() ? starts_range : std::ranges::all_of(token, is_digit);
}

/// Returns true if `text` has a function call or a DDE link (`program|topic!item`), or is an
/// expression with a cell reference or a `|`. Text in which only spaces separate two operands is
/// prose rather than an expression.
inline bool is_expression(std::string_view text) noexcept {
    bool has_reference = false, has_pipe = false, is_prose = false, follows_operand = false;
    const auto get_character = [&](std::size_t i) { return i < text.size() ? text[i] : '\0'; };
    for (std::size_t start = 0, end; start < text.size(); start = end) {
        for (end = start; is_operand_character(get_character(end));) ++end;
        if (const std::string_view token = text.substr(start, end - start); !token.empty()) {
            if (get_character(end) == '(' && std::ranges::any_of(token, is_letter)) return true;
            const bool starts_range =
                get_character(end) == ':' && is_letter(get_character(end + 1));
            has_reference |= is_reference(token, starts_range);
            is_prose |= follows_operand;
            follows_operand = true;
            continue;
        }
        const char symbol = text[end++];
        if (symbol == '!' && has_pipe) {
            const char next = get_character(end);
            if (text[start - 1] == '\'' || next == '\'' || is_operand_character(next)) return true;
        }
        has_pipe |= symbol == '|';
        follows_operand &= symbol == ' ';
    }
    return !is_prose && (has_reference || has_pipe);
}

}  // namespace detail

/// Returns true if `cell` starts with `=`, or with `+`, `-` or `@` and an expression that reads
/// other cells or runs code. Phone numbers, amounts, mentions and list items are not formulas.
inline bool is_formula(std::string_view cell) noexcept {
    while (cell.starts_with('\t') || cell.starts_with('\r')) cell.remove_prefix(1);
    if (cell.empty()) return false;
    if (cell[0] != '+' && cell[0] != '-' && cell[0] != '@') return cell[0] == '=';
    return detail::is_expression(cell.substr(1));
}

}  // namespace fuzzytext::tables
