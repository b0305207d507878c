#include "fuzzytext/text/unicode.hpp"

#include <algorithm>
#include <tuple>

namespace fuzzytext::unicode {

struct Composition {
    char32_t first, second, composite;
};

#include "unicode_tables.inc"

namespace {

constexpr char32_t dropped = 0x110000;

/// Returns the canonical composite of two characters, or 0 if there is none.
char32_t find_composite(char32_t first, char32_t second) {
    // Hangul syllables are numbered by their leading consonant, vowel and trailing consonant.
    if (first - 0x1100 < 19 && second - 0x1161 < 21) {
        return 0xAC00 + ((first - 0x1100) * 21 + (second - 0x1161)) * 28;
    }
    if (is_hangul_syllable(first) && (first - 0xAC00) % 28 == 0 && second - 0x11A8 < 27) {
        return first + (second - 0x11A7);
    }
    const auto make_key = [](const Composition& c) {
        return std::uint64_t{c.first} << 32 | c.second;
    };
    const std::uint64_t key = make_key({first, second, 0});
    const auto match = std::ranges::lower_bound(compositions, key, {}, make_key);
    return match != std::end(compositions) && make_key(*match) == key ? match->composite : 0;
}

unsigned get_combining_class(char32_t code) { return get_properties(code).combining_class; }

/// Applies the two case foldings that depend on the order of marks, and may return `dropped`.
///
/// The iota subscript becomes a letter, which takes any later marks from its base (Unicode
/// Standard, D145). Turkish İ folds to i and a dot, which is dropped so that "İzmir" matches
/// "izmir".
char32_t fold_mark(char32_t code, std::u32string_view preceding_text) {
    if (code == 0x307 && preceding_text.ends_with(U'i')) return dropped;
    return code == 0x345 ? U'ι' : code;
}

}  // namespace

void decompose(char32_t code, Folding folding, std::u32string& text) {
    const Expansion expansion = get_properties(code).expansions[folding.index()];
    const auto decomposition =
        expansion.length == Expansion::unchanged
            ? std::u32string_view(&code, 1)
            : std::u32string_view(expansions + expansion.offset, expansion.length);
    const bool folds_marks = folding.lowercase && folding.folds_before_reordering;
    for (char32_t component : decomposition) {
        if (folds_marks) component = fold_mark(component, text);
        if (component != dropped) text.push_back(component);
    }
}

void compose(std::u32string& text, Folding folding) {
    for (auto cursor = text.begin(); cursor != text.end();) {
        const auto end =
            std::find_if(cursor, text.end(), [](char32_t c) { return !get_combining_class(c); });
        if (!std::ranges::is_sorted(cursor, end, {}, get_combining_class)) {
            std::ranges::stable_sort(cursor, end, {}, get_combining_class);
        }
        cursor = end == text.end() ? end : end + 1;
    }

    std::size_t size = 0, starter = text.npos;
    unsigned last_class = 0;
    const bool folds_marks = folding.lowercase && !folding.folds_before_reordering;
    for (char32_t code : text) {
        if (folds_marks) code = fold_mark(code, {text.data(), size});
        if (code == dropped) continue;
        const Properties& traits = get_properties(code);
        const bool unblocked = starter + 1 == size || last_class < traits.combining_class;
        if (traits.composes_backward && starter != text.npos && unblocked) {
            if (const char32_t composite = find_composite(text[starter], code)) {
                text[starter] = composite;
                continue;
            }
        }
        last_class = traits.combining_class;
        if (last_class == 0) starter = size;
        text[size++] = code;
    }
    text.resize(size);
}

}  // namespace fuzzytext::unicode
