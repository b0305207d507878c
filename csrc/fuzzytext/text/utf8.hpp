#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// UTF-8 that also encodes lone surrogates, as Python's "surrogatepass" does.
namespace fuzzytext::utf8 {

[[nodiscard]] inline bool is_continuation(char byte) noexcept { return (byte & 0xC0) == 0x80; }

/// Returns the byte length of the sequence that the valid lead byte `lead_byte` starts.
[[nodiscard]] inline unsigned get_sequence_length(char lead_byte) noexcept {
    return (0x4322111111111111 >> (static_cast<std::uint8_t>(lead_byte) >> 4 << 2)) & 7;
}

[[nodiscard]] inline std::size_t count_characters(std::string_view text) noexcept {
    std::size_t character_count = 0;
    for (const char byte : text) character_count += !is_continuation(byte);
    return character_count;
}

/// Decodes one character and moves past it. Requires `cursor < end`.
[[nodiscard]] inline char32_t decode_next(const char*& cursor, const char* end) noexcept {
    const char32_t lead_byte = static_cast<std::uint8_t>(*cursor++);
    if (lead_byte < 0x80) return lead_byte;
    const auto has_continuation = [&](std::ptrdiff_t i) {
        return i < end - cursor && is_continuation(cursor[i]);
    };
    const auto get_payload = [&](int i, int shift) {
        return static_cast<char32_t>(cursor[i] & 0x3F) << shift;
    };
    char32_t code = 0xFFFD;
    if (lead_byte < 0xC2 || !has_continuation(0)) return code;
    if (lead_byte < 0xE0) {
        code = (lead_byte & 0x1F) << 6 | get_payload(0, 0);
        cursor += 1;
    } else if (lead_byte < 0xF0 && has_continuation(1)) {
        code = (lead_byte & 0x0F) << 12 | get_payload(0, 6) | get_payload(1, 0);
        cursor += 2;
    } else if (has_continuation(1) && has_continuation(2)) {
        code =
            (lead_byte & 0x0F) << 18 | get_payload(0, 12) | get_payload(1, 6) | get_payload(2, 0);
        cursor += 3;
        if (code > 0x10FFFF) code = 0xFFFD;
    }
    return code;
}

/// Decodes one non-ASCII character of well-formed text, and advances `cursor` past it.
[[nodiscard]] inline char32_t decode_next_unchecked(const char*& cursor) noexcept {
    const char32_t lead_byte = static_cast<std::uint8_t>(cursor[0]),
                   two_byte_code = (lead_byte & 0x1F) << 6 | (cursor[1] & 0x3F);
    if (lead_byte < 0xE0) return cursor += 2, two_byte_code;
    if (lead_byte < 0xF0) return cursor += 3, two_byte_code << 6 | (cursor[-1] & 0x3F);
    return decode_next(cursor, cursor + 4);
}

/// Decodes the non-ASCII character of well-formed text that ends at `cursor`, and moves `cursor` to
/// its start.
[[nodiscard]] inline char32_t decode_previous_unchecked(const char*& cursor) noexcept {
    cursor -= !is_continuation(cursor[-2]) ? 2 : !is_continuation(cursor[-3]) ? 3 : 4;
    const char* start = cursor;
    return decode_next_unchecked(start);
}

/// Encodes `code` at `out`, and returns the end of its bytes.
inline char* encode(char* out, char32_t code) noexcept {
    const int continuation_count = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = static_cast<char>(continuation_count == 0 ? code
                                                       : (0xFF80 >> continuation_count) |
                                                             code >> (6 * continuation_count));
    for (int i = continuation_count - 1; i >= 0; --i)
        *out++ = static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
    return out;
}

}  // namespace fuzzytext::utf8
