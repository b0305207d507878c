#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "fuzzytext/tables/formulas.hpp"
#include "fuzzytext/text/text_view.hpp"

/// Serialization of rows as CSV and JSON Lines, for the command line.
///
/// Each `write_*` function writes at `out` and returns the end of what it wrote.
namespace fuzzytext::rows {

using Column = std::vector<TextView>;

/// Returns the offset after each \n, \r\n or lone \r.
inline std::vector<std::int64_t> find_line_ends(const char* data, std::size_t size) {
    const std::string_view text(data, size);
    std::vector<std::int64_t> ends;
    std::size_t line_feed = text.find('\n'), carriage_return = text.find('\r');
    while (line_feed != carriage_return) {
        const std::size_t end =
            1 + (carriage_return < line_feed && carriage_return + 1 != line_feed ? carriage_return
                                                                                 : line_feed);
        ends.push_back(static_cast<std::int64_t>(end));
        if (line_feed < end) line_feed = text.find('\n', end);
        if (carriage_return < end) carriage_return = text.find('\r', end);
    }
    return ends;
}

inline char* write_unicode_escape(char* out, unsigned code_point) noexcept {
    return out + std::snprintf(out, 7, "\\u%04x", code_point & 0xFFFF);
}

/// Writes UTF-8. A lone surrogate has no UTF-8 encoding, so it is escaped as in Python and JSON.
inline char* write_code_point(char* out, unsigned code_point) noexcept {
    if (code_point < 0x80) return *out = static_cast<char>(code_point), out + 1;
    return code_point >> 11 == 0xD800 >> 11 ? write_unicode_escape(out, code_point)
                                            : utf8::encode(out, code_point);
}

inline std::string_view encode_utf8(TextView text, std::string& scratch) {
    if (text.encoding == Encoding::utf8) return {static_cast<const char*>(text.data), text.size};
    if (scratch.size() <= 6 * text.size) scratch.resize(6 * text.size + 1);
    char* out = scratch.data();
    text.visit([&](const auto* units) {
        for (std::size_t i = 0; i < text.size; ++i) out = write_code_point(out, units[i]);
    });
    return {scratch.data(), out};
}

inline char* write_bytes(char* out, std::string_view text) noexcept {
    if (text.size() == 1) return *out = text[0], out + 1;
    return std::copy(text.begin(), text.end(), out);
}

/// Returns true if `cell` contains `delimiter`, a quote or a line ending.
inline bool needs_quotes(std::string_view cell, char delimiter) noexcept {
    using Bytes [[gnu::vector_size(16)]] = char;
    using Halves [[gnu::vector_size(16)]] = std::uint64_t;
    const auto is_special = [&](auto c) {
        return (c == delimiter) | (c == '"') | (c == '\n') | (c == '\r');
    };
    if (cell.size() < sizeof(Bytes)) return std::ranges::any_of(cell, is_special);
    for (std::size_t index = 0; index < cell.size(); index += sizeof(Bytes)) {
        Bytes bytes;
        std::memcpy(&bytes, &cell[std::min(index, cell.size() - sizeof bytes)], sizeof bytes);
        const auto matches = std::bit_cast<Halves>(is_special(bytes));
        if (matches[0] | matches[1]) return true;
    }
    return false;
}

inline char* write_csv_cell(char* out, std::string_view cell, char delimiter,
                            bool is_escaped) noexcept {
    const bool is_quoted = needs_quotes(cell, delimiter);
    if (is_quoted) *out++ = '"';
    if (is_escaped) *out++ = '\'';
    if (!is_quoted) return write_bytes(out, cell);
    for (std::size_t index; (index = cell.find('"')) != cell.npos; cell.remove_prefix(index + 1)) {
        out = write_bytes(out, cell.substr(0, index + 1));
        *out++ = '"';
    }
    return write_bytes(write_bytes(out, cell), "\"");
}

/// Writes the same bytes as Python's `json.dumps(text, ensure_ascii=False)`.
inline char* write_json_string(char* out, TextView text) noexcept {
    constexpr std::string_view escaped_characters = "\"\\\b\f\n\r\t", escape_letters = "\"\\bfnrt";
    *out++ = '"';
    text.visit([&]<class Unit>(const Unit* units) {
        for (std::size_t i = 0; i < text.size; ++i) {
            const unsigned code_point = static_cast<std::make_unsigned_t<Unit>>(units[i]);
            if (code_point >= ' ' && code_point != '"' && code_point != '\\') {
                out = std::is_same_v<Unit, char> ? (*out = static_cast<char>(code_point), out + 1)
                                                 : write_code_point(out, code_point);
            } else if (const auto index = escaped_characters.find(static_cast<char>(code_point));
                       index != escaped_characters.npos) {
                *out++ = '\\', *out++ = escape_letters[index];
            } else {
                out = write_unicode_escape(out, code_point);
            }
        }
    });
    return write_bytes(out, "\"");
}

/// The maximum number of bytes that `write_decimal` writes.
inline constexpr std::size_t max_decimal_size = 24;

/// Writes `number / 10**decimals` as Python prints it, provided that Python uses no exponent.
/// Requires `decimals == 0` or `number >= 0`.
inline char* write_decimal(char* out, std::int64_t number, int decimals,
                           char decimal_point) noexcept {
    std::int64_t scale = 1;
    for (int i = 0; i < decimals; ++i) scale *= 10;
    out = std::to_chars(out, out + max_decimal_size, number / scale).ptr;
    if (decimals == 0) return out;
    char* const point = out;
    out = std::to_chars(out, out + decimals + 1, scale + number % scale).ptr;
    *point = decimal_point;
    while (out > point + 2 && out[-1] == '0') --out;
    return out;
}

/// Returns an upper bound on the number of bytes that `write_rows` writes.
inline std::size_t compute_max_size(const std::vector<const Column*>& columns,
                                    const std::vector<std::string>& separators,
                                    const std::vector<bool>& is_json) noexcept {
    std::size_t size = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        for (const TextView& cell : *columns[i])
            size += 3 + cell.size * (cell.encoding == Encoding::utf8 && !is_json[i] ? 2 : 6);
    }
    for (const std::string& separator : separators)
        size += separator.size() * columns.front()->size();
    return size;
}

/// Writes each row as `separators[0]`, its first cell, `separators[1]`, and so on to the last
/// separator, and stores the row's end offset in `ends`. With a nonzero `delimiter`, cells are
/// quoted as in CSV. Column i is written as JSON strings if `is_json[i]`. If `escape_formulas`, CSV
/// formulas get a leading apostrophe; returns their number.
///
/// Requires columns of equal length, and `separators.size() == columns.size() + 1`.
inline std::size_t write_rows(const std::vector<const Column*>& columns,
                              const std::vector<std::string>& separators,
                              const std::vector<bool>& is_json, char delimiter,
                              bool escape_formulas, char* const start, std::int64_t* ends) {
    std::string scratch;
    std::size_t escaped_count = 0;
    char* out = start;
    for (std::size_t row = 0; row < columns.front()->size(); ++row) {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const TextView cell = (*columns[i])[row];
            out = write_bytes(out, separators[i]);
            if (is_json[i]) {
                out = write_json_string(out, cell);
                continue;
            }
            const std::string_view text = encode_utf8(cell, scratch);
            const bool is_escaped = escape_formulas && tables::is_formula(text);
            escaped_count += is_escaped;
            out = delimiter ? write_csv_cell(out, text, delimiter, is_escaped)
                            : write_bytes(out, text);
        }
        out = write_bytes(out, separators.back());
        ends[row] = out - start;
    }
    return escaped_count;
}

}  // namespace fuzzytext::rows
