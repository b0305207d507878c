#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "fuzzytext/text/kernels.hpp"
#include "fuzzytext/text/text_view.hpp"

namespace fuzzytext {

/// Replaces `Normalizer` where terms must follow external Unicode data, such as the Python
/// interpreter's. Maps each character through caller-supplied tables, and does no composition.
class CharacterMap {
  public:
    static constexpr std::size_t code_point_count = 0x110000;

    enum Trait : std::uint8_t { word = 1, space = 2, cased = 4, case_ignorable = 8 };
    /// The characters that tokens consist of. Any other character is mapped to a space.
    enum class TokenCharacters { words, non_whitespace, all };

    struct Rules {
        TokenCharacters token_characters;
        /// True if `replacements` lowercase the text. A word-final capital sigma then maps to
        /// U+03C2.
        bool lowercase;
        bool drops_non_ascii;  ///< applies only to characters without a replacement
        bool rejects_surrogates;
        std::vector<std::uint8_t> traits;  ///< `Trait` bits by code point
        /// UTF-8 replacement by code point. An ASCII character may only map to its lowercase form.
        std::unordered_map<char32_t, std::string> replacements;
    };

    struct LoneSurrogate : std::invalid_argument {
        LoneSurrogate() : std::invalid_argument("a text contains a lone surrogate") {}
    };

    explicit CharacterMap(Rules rules);

    /// Writes the mapped text to `buffer`, padded like the result of `Normalizer::normalize`.
    std::span<char> map_text(TextView text, Isa isa, const Worker& worker,
                             Buffer<char>& buffer) const;

    /// Replaces each run of two or more whitespace characters with one space, in place.
    [[nodiscard]] std::string_view collapse_whitespace(std::span<char> text) const noexcept;

  private:
    struct CacheEntry {
        static constexpr std::uint8_t uncached = 0xFF;  ///< as `length`: no precomputed output
        char bytes[7];
        std::uint8_t length;
    };

    [[nodiscard]] bool has_trait(char32_t code, Trait trait) const noexcept {
        return rules_.traits[code] & trait;
    }
    /// Writes the mapped form of `code`, at most `max_output_bytes_` bytes, and returns its end.
    char* write_character(char* out, char32_t code) const;
    template <class Unit>
    [[nodiscard]] bool is_word_final(const Unit* begin, const Unit* after, const Unit* end) const;
    template <class Unit>
    std::span<char> map_text(const Unit* begin, const Unit* end, Isa isa, const Worker& worker,
                             Buffer<char>& buffer) const;

    Rules rules_;
    AsciiRule ascii_;
    std::size_t max_output_bytes_ = sizeof(CacheEntry);
    Buffer<CacheEntry> cache_;  ///< precomputed output for the Basic Multilingual Plane
};

}  // namespace fuzzytext
