#include "fuzzytext/language/word_reader.hpp"

#include "fuzzytext/language/ascii.hpp"

namespace fuzzytext::language {
namespace {

using ascii::is_digit, ascii::is_graphic, ascii::is_letter;

/// `run` must be a maximal run of printable ASCII characters.
template <class Unit>
bool matches_address(std::span<const Unit> run) {
    const auto get_code = [&](std::size_t i) -> char32_t { return i < run.size() ? run[i] : ' '; };
    const auto matches_at = [&](std::size_t i, std::string_view word) {
        return std::ranges::all_of(word,
                                   [&](char32_t letter) { return (get_code(i++) | 32) == letter; });
    };
    std::size_t n_transitions = 0;
    bool is_code = false;
    for (std::size_t i = 0; i < run.size(); ++i) {
        const char32_t current = get_code(i), next = get_code(i + 1);
        if (current == '@' && (is_letter(next) || is_digit(next) || next == '_')) return true;
        if (current == ':' && next == '/' && get_code(i + 2) == '/') return true;
        n_transitions +=
            (is_digit(current) && is_letter(next)) || (is_letter(current) && is_digit(next));
        is_code |= is_digit(current) && is_letter(next);
        if (is_code && n_transitions >= 2) return true;
        if (current != '.' || i == 0 || !is_letter(next)) continue;
        if (i >= 3 && matches_at(i - 3, "www")) return true;
        if (is_letter(get_code(i + 2)) && get_code(i + 3) == '/') return true;
        for (const std::string_view domain : {"com", "org", "net", "edu", "gov", "info", "io"}) {
            if (matches_at(i + 1, domain) && !is_letter(get_code(i + 1 + domain.size())))
                return true;
        }
    }
    return false;
}

}  // namespace

bool is_address(TextView run) {
    return run.visit(
        [&](const auto* units) { return matches_address(std::span(units, run.size)); });
}

void append_prose(TextView text, std::vector<TextView>& slices) {
    text.visit([&](const auto* units) {
        std::size_t begin = 0;
        for (std::size_t index = 0; index < text.size; ++index) {
            // Every address contains '.', '/', '@' or a digit.
            if (const char32_t code = units[index]; code - '.' > '9' - '.' && code != '@') continue;
            std::size_t first = index;
            while (first > begin && is_graphic(units[first - 1])) --first;
            while (index < text.size && is_graphic(units[index])) ++index;
            if (!matches_address(std::span(units + first, index - first))) continue;
            slices.push_back(text.slice(begin, first));
            // Keep trailing punctuation, which may end the sentence.
            for (begin = index; std::u32string_view(U".!?:;,)").find(units[begin - 1]) !=
                                std::u32string_view::npos;)
                --begin;
        }
        slices.push_back(text.slice(begin, text.size));
    });
}

}  // namespace fuzzytext::language
