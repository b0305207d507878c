#include "fuzzytext/linear/clauses.hpp"

#include <algorithm>
#include <string_view>

#include "fuzzytext/text/unicode.hpp"

namespace fuzzytext {
namespace {

using unicode::CharClass;
using unicode::get_properties;

bool is_clause_end(char32_t code) noexcept {
    // ASCII; dashes and ellipsis; Arabic; Armenian, Devanagari, Myanmar, Ethiopic and Khmer; CJK.
    constexpr std::u32string_view marks =
        U"\n\r,.;:!?|-\u2013\u2014\u2026\u060C\u061B\u061F\u06D4\u0589\u0964\u104B\u1362\u17D4"
        U"\u3001\u3002\uFF01\uFF0C\uFF1A\uFF1B\uFF1F";
    return marks.find(code) != marks.npos;
}

bool is_alphanumeric(char32_t code) noexcept {
    const CharClass char_class = get_properties(code).char_class;
    return char_class == CharClass::letter || char_class == CharClass::mark ||
           char_class == CharClass::digit;
}

bool is_spaced_alphanumeric(char32_t code) noexcept {
    return is_alphanumeric(code) && !get_properties(code).unspaced;
}

bool is_uppercase(char32_t code) noexcept {
    const auto& expansions = get_properties(code).expansions;
    const unicode::Expansion cased = expansions[unicode::Folding{.lowercase = false}.index()],
                             folded = expansions[unicode::Folding{.lowercase = true}.index()];
    return cased.offset != folded.offset || cased.length != folded.length;
}

/// Returns the size of the word that starts `text`. Symbols between its characters belong to it.
std::size_t measure_word(std::span<const std::uint32_t> text) noexcept {
    std::size_t size = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (is_spaced_alphanumeric(text[i]))
            size = i + 1;
        else if (text[i] <= ' ' || text[i] > '~')
            break;
    }
    return size;
}

bool is_identifier(std::span<const std::uint32_t> word) noexcept {
    return std::ranges::any_of(word, [](char32_t code) {
        return code == '@' || code == ':' || get_properties(code).char_class == CharClass::digit;
    });
}

bool is_capitalised(std::span<const std::uint32_t> word) noexcept {
    return word.size() > 1 && is_uppercase(word[0]) && !is_uppercase(word[1]);
}

}  // namespace

void ClauseSplitter::split_text(TextView text, WordPredicate is_known) {
    characters_.clear();
    text.visit([&](const auto* cursor) {
        for (const auto* const end = cursor + text.size; cursor != end;)
            characters_.push_back(read_character(cursor, end));
    });
    bounds_.assign(1, 0);
    bool is_clause_start = true, has_content = false;
    for (std::size_t i = 0; i < characters_.size();) {
        const std::uint32_t code = characters_[i];
        if (is_spaced_alphanumeric(code)) {
            const auto remainder = std::span(characters_).subspan(i);
            const auto word = remainder.first(measure_word(remainder));
            if ((is_identifier(word) || (!is_clause_start && is_capitalised(word))) &&
                !is_known({word.data(), word.size(), Encoding::ucs4})) {
                std::ranges::fill(word, ' ');
                if (i > 0 && (characters_[i - 1] == '#' || characters_[i - 1] == '+' ||
                              characters_[i - 1] == '@'))
                    characters_[i - 1] = ' ';
            }
            i += word.size();
            is_clause_start = false;
            has_content = true;
            continue;
        }
        ++i;
        if (is_clause_end(code)) {
            // Consecutive marks extend the previous clause.
            if (has_content)
                bounds_.push_back(i);
            else if (bounds_.size() > 1)
                bounds_.back() = i;
            is_clause_start = true;
            has_content = false;
        } else if (get_properties(code).char_class != CharClass::space) {
            has_content = true;
            is_clause_start &= !is_alphanumeric(code);
        }
    }
    if (has_content || bounds_.size() == 1) bounds_.push_back(characters_.size());
}

}  // namespace fuzzytext
