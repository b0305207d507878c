#include "fuzzytext/matcher/edit_distance.hpp"

#include <stdexcept>

#include "fuzzytext/text/names.hpp"

namespace fuzzytext {
namespace {

constexpr int max_edit_distance = 3;

/// Names with more tokens never conflict: the comparison is quadratic, and one token is weak
/// evidence in a long text.
constexpr std::size_t max_token_count = 32;

/// Returns the optimal string alignment distance, or any value above `max_distance` if it exceeds
/// that. Exhaustive recursion is the fastest method for such small limits. `EditDistancePattern`
/// would change saved matchers' scores: it ignores all spaces, and is limited to 64 characters.
int compute_edit_distance(std::u32string_view a, std::u32string_view b, int max_distance) {
    const auto [rest_a, rest_b] = std::ranges::mismatch(a, b);
    a = {rest_a, a.end()};
    b = {rest_b, b.end()};
    if (a.size() < b.size()) std::swap(a, b);
    if (a.size() - b.size() > static_cast<std::size_t>(max_distance)) return max_distance + 1;
    if (b.empty()) return static_cast<int>(a.size());
    if (max_distance == 0) return 1;
    const auto recurse = [&](std::size_t i, std::size_t j) {
        return 1 + compute_edit_distance(a.substr(i), b.substr(j), max_distance - 1);
    };
    const int distance = std::min({recurse(1, 1), recurse(1, 0), recurse(0, 1)});
    return b.size() > 1 && a[0] == b[1] && a[1] == b[0] ? std::min(distance, recurse(2, 2))
                                                        : distance;
}

bool is_digit(char32_t code) { return code - '0' < 10; }

using Token = std::u32string_view;

/// Returns the digits and spaces of `name`. The spaces separate numbers.
std::u32string extract_numbers(Token name) {
    std::u32string numbers;
    std::ranges::copy_if(name, std::back_inserter(numbers),
                         [](char32_t code) { return is_digit(code) || code == ' '; });
    return numbers;
}

void decode_name(StringsView names, std::size_t i, std::u32string& code_points) {
    if (names.offsets.empty() || i >= names.size() || names.offsets[i] < 0 ||
        names.offsets[i] > names.offsets[i + 1] ||
        static_cast<std::size_t>(names.offsets[i + 1]) > names.bytes.size())
        throw std::invalid_argument("name index " + std::to_string(i) +
                                    " is out of range or has invalid offsets");
    code_points.clear();
    for (const char *cursor = names[i].data(), *const end = cursor + names[i].size();
         cursor != end;)
        code_points.push_back(utf8::decode_next(cursor, end));
}

struct Name {
    std::u32string code_points;
    std::vector<Token> tokens;

    void drop_spaces() {
        std::size_t size = 0;
        for (std::size_t i = 0; i < code_points.size(); ++i) {
            if (code_points[i] != ' ' ||
                (size != 0 && is_digit(code_points[size - 1]) && is_digit(code_points[i + 1])))
                code_points[size++] = code_points[i];
        }
        code_points.resize(size);
    }

    void split_tokens() {
        tokens.clear();
        for (std::size_t begin = 0, end; begin < code_points.size(); begin = end + 1) {
            end = std::min(code_points.find(' ', begin), code_points.size());
            if (end != begin) tokens.push_back(Token(code_points).substr(begin, end - begin));
        }
    }
};

/// Returns `compare(first, second)` for each pair of names.
template <class T, class Compare>
Buffer<T> map_pairs(const NamePairs& pairs, const Context& context, const Compare& compare) {
    if (pairs.rows.size() != pairs.columns.size())
        throw std::invalid_argument("rows has " + std::to_string(pairs.rows.size()) +
                                    " items, but columns has " +
                                    std::to_string(pairs.columns.size()));
    Buffer<T> results(pairs.rows.size());
    parallel_ranges(context, results.size(), 1024,
                    [&](std::size_t begin, std::size_t end, const Worker&) {
                        Name first, second;
                        for (std::size_t i = begin; i < end; ++i) {
                            decode_name(pairs.a, pairs.rows[i], first.code_points);
                            decode_name(pairs.b, pairs.columns[i], second.code_points);
                            results[i] = compare(first, second);
                        }
                    });
    return results;
}

bool is_abbreviation(Token shorter, Token longer) {
    std::size_t n_matched = 0;
    for (const char32_t code : longer)
        n_matched += n_matched < shorter.size() && code == shorter[n_matched];
    return shorter[0] == longer[0] && n_matched == shorter.size();
}

bool are_similar(Token a, Token b) {
    if (a.size() > b.size()) std::swap(a, b);
    if (std::ranges::any_of(a, is_digit) && extract_numbers(a) != extract_numbers(b)) return false;
    const int max_distance = b.size() < 4 ? 1 : 2;
    return (a.size() > 1 && is_abbreviation(a, b)) || (a.size() > 2 && b.find(a) != Token::npos) ||
           compute_edit_distance(a, b, max_distance) <= max_distance;
}

/// Returns true if a discriminative token in `tokens` has no approximate match in `other_tokens`.
bool has_unmatched_token(std::span<const Token> tokens, std::span<const Token> other_tokens,
                         Token legal_forms) {
    std::u32string joined;
    for (const Token other : other_tokens) joined += other;
    return std::ranges::any_of(tokens, [&](Token token) {
        if (token.size() > 2 && joined.find(token) != Token::npos) return false;
        return (token.size() > 2 || std::ranges::any_of(token, is_digit)) &&
               !is_dense_character(token[0]) &&
               std::ranges::none_of(other_tokens,
                                    [&](Token other) { return are_similar(token, other); }) &&
               legal_forms.find(U' ' + std::u32string(token) + U' ') == Token::npos;
    });
}

}  // namespace

Strings normalize_names(const Analyzer& analyzer, Texts texts, const Context& context) {
    Strings names;
    parallel_for(context, 1, [&](std::size_t, const Worker& worker) {
        Normalizer normalizer(TokenRule::name, analyzer.folding, context.isa);
        Buffer<char> buffer;
        for (const TextView text : texts) {
            worker.checkpoint();
            const std::string_view name = normalize_name(normalizer.normalize(text), normalizer,
                                                         analyzer.stop_words.get(), buffer);
            names.push_back(name.empty() ? name : name.substr(1, name.size() - 2));
        }
    });
    return names;
}

Buffer<float> compute_typo_scores(const NamePairs& pairs, const Context& context) {
    return map_pairs<float>(pairs, context, [](Name& first, Name& second) {
        first.drop_spaces();
        second.drop_spaces();
        const Token a = first.code_points, b = second.code_points;
        const int distance = compute_edit_distance(a, b, max_edit_distance);
        const double length = std::max<std::size_t>({a.size(), b.size(), 1});
        const bool is_different =
            distance > max_edit_distance || extract_numbers(a) != extract_numbers(b);
        return is_different ? 0 : static_cast<float>(std::max(0.0, 1 - 2 * distance / length));
    });
}

Buffer<std::uint8_t> find_conflicts(const NamePairs& pairs, std::u32string_view legal_forms,
                                    const Context& context) {
    return map_pairs<std::uint8_t>(pairs, context, [&](Name& first, Name& second) {
        first.split_tokens();
        second.split_tokens();
        auto &a = first.tokens, &b = second.tokens;
        if (std::max(a.size(), b.size()) > max_token_count) return false;
        std::erase_if(a, [&](Token token) {
            const auto duplicate = std::ranges::find(b, token);
            if (duplicate == b.end()) return false;
            b.erase(duplicate);
            return true;
        });
        return has_unmatched_token(a, b, legal_forms) && has_unmatched_token(b, a, legal_forms);
    });
}

}  // namespace fuzzytext
