#pragma once

#include <cstdint>
#include <string>

namespace fuzzytext::unicode {

enum class CharClass : std::uint8_t { space, letter, mark, digit, underscore, apostrophe, symbol };

/// The foldings applied in addition to NFKC.
struct Folding {
    bool lowercase = true;
    bool strip_accents = false;
    /// The behaviour of model formats 1 and 2: U+0345 and the dot of "İ" are folded before the
    /// marks are in canonical order, so canonically equivalent texts can give different results.
    bool folds_before_reordering = false;

    [[nodiscard]] unsigned index() const noexcept { return 2u * strip_accents + lowercase; }
};

/// A character's decomposition, as a range of the generated `expansions` table.
struct Expansion {
    static constexpr std::uint8_t unchanged = 255;
    std::uint16_t offset;
    std::uint8_t length;
};

struct Properties {
    CharClass char_class;
    std::uint8_t combining_class;
    bool unspaced;           ///< a letter or mark of a script written without spaces
    bool composes_backward;  ///< may compose with a preceding character
    Expansion expansions[4];

    /// True if no preceding character can compose or reorder with this character or a later one.
    [[nodiscard]] bool is_boundary() const noexcept {
        return combining_class == 0 && !composes_backward;
    }
};

inline constexpr unsigned block_bits = 7;
extern const std::uint16_t block_indices[], record_indices[];
extern const Properties records[];

/// Requires `code <= 0x10FFFF`.
[[nodiscard]] inline const Properties& get_properties(char32_t code) noexcept {
    const unsigned block = block_indices[code >> block_bits];
    return records[record_indices[block << block_bits | (code & ((1u << block_bits) - 1))]];
}

[[nodiscard]] constexpr bool is_hangul_syllable(char32_t code) noexcept {
    return code - 0xAC00 < 11172;
}

/// Appends the folded, fully decomposed form of a character, which may be empty. The foldings that
/// depend on the order of combining marks are left to `compose`.
void decompose(char32_t code, Folding folding, std::u32string& text);

/// Completes the folding of `decompose`'s output, and converts it to NFC (Unicode Standard Annex
/// 15), in place.
void compose(std::u32string& text, Folding folding);

}  // namespace fuzzytext::unicode
