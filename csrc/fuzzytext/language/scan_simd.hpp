#pragma once

// The scans that keep clean text on the fast path. For `kernels.simd.cpp` only.

#include "fuzzytext/language/kernels.hpp"
#include "fuzzytext/text/ascii_simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {

/// Not const, so that it is a memory operand. GCC rebuilds a constant vector with three
/// instructions at each use if a loop has more constants than registers.
template <int Value>
inline constinit Bytes byte_vector = Bytes{} + static_cast<std::int8_t>(Value);

template <int Value>
Bytes is_byte(Bytes bytes) {
    return bytes == byte_vector<Value>;
}

/// `is_in_range` with memory operands and one signed comparison.
template <int First, int Last>
Bytes is_between(Bytes bytes) {
    using Unsigned = Vector<std::uint8_t>;
    return (Bytes)((Unsigned)bytes + (Unsigned)byte_vector<127 - Last>) >
           byte_vector<126 - (Last - First)>;
}

/// Returns a mask of the positions where two adjacent characters may be part of an address, of code
/// syntax or of markup.
[[gnu::always_inline]] inline Bytes match_syntax(Bytes current, Bytes next) {
    const Bytes folded = current | byte_vector<32>, next_folded = next | byte_vector<32>;
    // "<=>", "[\\]" and "{|}" are contiguous in ASCII, and so are "$%&" and "./0123456789".
    return is_between<'<', '>'>(current) | is_between<'{', '}'>(folded) | is_byte<'@'>(current) |
           is_byte<'/'>(current) | is_byte<'_'>(current) | is_byte<'='>(next) |
           is_between<'{', '}'>(next_folded) |
           (is_between<'$', '&'>(current) & (next > byte_vector<' '>)) |
           (is_between<'.', '9'>(current) & is_between<'a', 'z'>(next_folded)) |
           (is_between<'a', 'z'>(folded) & is_byte<'('>(next)) |
           (is_between<'a', 'z'>(current) & is_between<'A', 'Z'>(next)) |
           (is_byte<')'>(current) & is_byte<';'>(next)) |
           (is_byte<':'>(current) & is_between<'0', ':'>(next));
}

/// Calls `visit(offset, current, next, overlap)` for each block of adjacent pairs, until it returns
/// true. The block's first `overlap` lanes precede `offset`, and were in the previous block.
template <class Unit, class Visit>
[[gnu::always_inline]] inline void scan_pairs(const Unit* units, std::size_t size, Visit visit) {
    Unit padded[vector_bytes + 1];
    if (size <= vector_bytes) {
        __builtin_memset(padded, 0, sizeof padded);
        __builtin_memcpy(padded, units, size * sizeof(Unit));
        units = padded;
        size = vector_bytes + 1;
    }
    for (std::size_t offset = 0; offset + 1 < size; offset += vector_bytes) {
        const std::size_t start = min(offset, size - 1 - vector_bytes);
        if (visit(offset, load_as_bytes(units + start), load_as_bytes(units + start + 1),
                  offset - start))
            return;
    }
}

template <class Visit>
[[gnu::always_inline]] inline auto visit_units(const void* text, std::size_t unit_bytes,
                                               Visit visit) {
    if (unit_bytes == 1) return visit(static_cast<const std::uint8_t*>(text));
    if (unit_bytes == 2) return visit(static_cast<const std::uint16_t*>(text));
    return visit(static_cast<const std::uint32_t*>(text));
}

inline language::TextFeatures scan_text(const void* text, std::size_t size,
                                        std::size_t unit_bytes) {
    if (size == 0) return {};
    return visit_units(text, unit_bytes, [&]<class Unit>(const Unit* units) {
        Bytes syntax{}, enclosed{};
        std::uint32_t space_count = (size > vector_bytes) & (units[size - 1] == ' '),
                      capital_count = 0;
        scan_pairs(units, size, [&](std::size_t, Bytes current, Bytes next, std::size_t overlap) {
            syntax |= match_syntax(current, next);
            // The UTF-8 of an enclosed letter has 9F 85 or 9F 86.
            if constexpr (sizeof(Unit) == 1)
                enclosed |= is_byte<0x9F>(current) & is_between<0x85, 0x86>(next);
            const std::uint64_t spaces = get_sign_bits(is_byte<' '>(current)) >> overlap;
            space_count += __builtin_popcountll(spaces);
            capital_count +=
                __builtin_popcountll(spaces & get_sign_bits(is_between<'A', 'Z'>(next)) >> overlap);
            return false;
        });
        bool has_enclosed = get_sign_bits(enclosed) != 0;
        if constexpr (sizeof(Unit) == 4) {
            for (std::size_t i = 0; i < size; ++i) has_enclosed |= units[i] - 0x1F150 < 64;
        }
        return language::TextFeatures{get_sign_bits(syntax) != 0, has_enclosed,
                                      static_cast<std::uint16_t>(space_count),
                                      static_cast<std::uint16_t>(capital_count)};
    });
}

inline std::size_t find_syntax(const void* text, std::size_t size, std::size_t unit_bytes) {
    std::size_t index = size;
    if (size == 0) return index;
    visit_units(text, unit_bytes, [&](const auto* units) {
        scan_pairs(
            units, size, [&](std::size_t offset, Bytes current, Bytes next, std::size_t overlap) {
                const std::uint64_t matches = get_sign_bits(match_syntax(current, next)) >> overlap;
                if (matches != 0) index = offset + __builtin_ctzll(matches);
                return matches != 0;
            });
    });
    return index;
}

inline language::WordFeatures scan_words(const char* text, std::size_t size) {
    using language::WordFeatures;
    // A block reads `lookahead` bytes past its end, which must stay within the padding.
    constexpr std::size_t lookahead = 5;
    constexpr bool may_exceed_padding = vector_bytes + lookahead > language::PaddedWord::padding;
    char padded[vector_bytes + lookahead];
    if (may_exceed_padding && size < lookahead) {
        __builtin_memset(padded, ' ', sizeof padded);
        for (std::size_t i = 0; i < size; ++i) padded[i] = text[i];
        text = padded;
        size = lookahead;
    }
    const auto get_bit = [](Bytes mask, unsigned bit) { return bit * (get_sign_bits(mask) != 0); };
    const auto get_region_bit = [](std::size_t index) {
        return std::uint64_t{1} << index / WordFeatures::region_size % 64;
    };
    WordFeatures features{};
    Bytes ascii_letters{}, non_latin{}, wide{}, kana{};
    for (std::size_t offset = 0; offset < size; offset += vector_bytes) {
        const std::size_t start = may_exceed_padding ? min(offset, size - lookahead) : offset;
        const auto load_at = [&](std::size_t i) { return load<Bytes>(text + start + i); };
        const Bytes first = load_at(0), second = load_at(1), third = load_at(2);
        const Bytes has_period_2 = (second == load_at(3)) & (first == load_at(4)) &
                                   (second == load_at(5)) & ~is_byte<' '>(second);
        const Bytes repetition =
            ~is_byte<' '>(first) & (first == third) & ((first == second) | has_period_2);
        const Bytes is_e1 = is_byte<0xE1>(first), small_capitals = is_e1 & is_byte<0xB4>(second);
        const Bytes marks = is_between<0xCC, 0xCD>(first) |
                            (is_byte<0xD6>(first) & is_between<0x91, 0xBF>(second)) |
                            (is_byte<0xD7>(first) & is_between<0x80, 0x87>(second)) |
                            (is_byte<0xD9>(first) & is_between<0x8B, 0x92>(second));
        ascii_letters |= first > byte_vector<' '>;
        // U+1E00 to U+1EFF, which start with E1 B8 to E1 BB, are Latin.
        non_latin |= is_between<0xCD, 0xDF>(first);
        wide |= is_between<0xE0, 0xFF>(first) & ~(is_e1 & is_between<0xB8, 0xBB>(second));
        kana |= is_byte<0xE3>(first);
        if (get_sign_bits(repetition | marks | small_capitals) == 0) [[likely]]
            continue;
        features.bits |= get_bit(small_capitals, WordFeatures::small_capitals) |
                         get_bit(marks, WordFeatures::marks) |
                         get_bit(repetition, WordFeatures::repetition);
        features.suspect_regions |=
            get_region_bit(start) | get_region_bit(start + vector_bytes - 1);
    }
    const unsigned script_bit = get_bit(non_latin | wide, WordFeatures::non_latin);
    features.bits |= get_bit(kana, WordFeatures::kana) | get_bit(wide, WordFeatures::wide) |
                     script_bit |
                     (script_bit != 0) * get_bit(ascii_letters, WordFeatures::mixed_scripts);
    return features;
}

inline unsigned find_scripts(language::PaddedWord word) {
    using namespace language;
    unsigned scripts = no_script;
    for (std::size_t offset = 0; offset < word.size; offset += vector_bytes) {
        const Bytes bytes = load<Bytes>(word.data + offset);
        const std::uint64_t word_mask =
            ~std::uint64_t{0} >> (64 - min(word.size - offset, vector_bytes));
        const auto add_script = [&](Bytes mask, unsigned script) {
            scripts |= script * ((get_sign_bits(mask) & word_mask) != 0);
        };
        add_script(~bytes | is_between<0xC2, 0xC9>(bytes), latin);
        add_script(is_between<0xCE, 0xCF>(bytes), greek);
        add_script(is_between<0xD0, 0xD3>(bytes), cyrillic);
        add_script(is_between<0xD5, 0xFF>(bytes), other_script);
        add_script(is_byte<0xCA>(bytes) | is_byte<0xCD>(bytes) | is_byte<0xD4>(bytes) |
                       is_between<0xE1, 0xE2>(bytes) | is_byte<0xEA>(bytes),
                   undetermined_script);
    }
    return scripts;
}

}  // namespace fuzzytext::FUZZYTEXT_ISA
