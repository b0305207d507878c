#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

/// A token rule restricted to ASCII. Letters are always kept.
struct AsciiRule {
    bool lowercase, keeps_digits, keeps_non_whitespace;
    char extra_character;  ///< one additional character to keep
    bool keeps_all = false;
};

struct TextKernels {
    /// Normalises the leading ASCII of a text whose code units have `unit_bytes` bytes (1, 2 or 4).
    /// Returns the number of units consumed, which may be less than the length of the ASCII prefix.
    /// Writes up to 64 bytes past that many.
    std::size_t (*fold_ascii)(const void* text, std::size_t size, std::size_t unit_bytes,
                              AsciiRule rule, char* out);

    /// Writes to `edges` each i in [0, size) where exactly one of text[i] and text[i - 1] is a
    /// space, and returns their count. Reads up to 64 bytes past `size`. `edges` needs a capacity
    /// of `size + 64`.
    std::size_t (*find_edges)(const char* text, std::size_t size, std::uint16_t* edges);

    /// Decodes like `utf8::decode_next`. Returns the character count, or 0 if the text is malformed
    /// or has a character outside the Basic Multilingual Plane. `codes` needs a capacity of `size +
    /// 128`.
    std::size_t (*decode_utf8)(const char* text, std::size_t size, std::uint16_t* codes);
};

FUZZYTEXT_DISPATCH(TextKernels, text_kernels)

}  // namespace fuzzytext
