// The similarity and the conflicts of two names whose tokens `NameAligner` has aligned.

#include <cmath>

#include "fuzzytext/matcher/name_alignment.hpp"

namespace fuzzytext {
namespace {

using Kind = Name::Kind;
using Token = Name::Token;

/// The similarity is the product of the two names' matched fractions, the lower to this power.
constexpr float containment_exponent = 0.3f;
/// The factors if a first word is unmatched, if both names have unmatched tokens, and if the order
/// differs.
constexpr float unmatched_head_factor = 0.8f, mutual_difference_factor = 0.9f,
                reordered_factor = 0.98f;
/// The factor if each name has an unmatched number of three or more digits that is rarer than any
/// that match, as the codes of two products are.
constexpr float different_code_factor = 0.7f;

/// Long descriptions of one thing differ in many words, and those of two related things in few. So
/// differences conflict only up to this count, or if neither name has more significant tokens.
constexpr int max_conflict_differences = 3, max_short_name_tokens = 4;

/// A record has at least this many significant tokens. A number of this many digits identifies it,
/// if no more than this many names have the number.
constexpr int min_record_tokens = 7;
constexpr std::uint32_t min_identifier_length = 7, max_identifier_count = 8;
/// Its idf must also show that it is rare: two log lines alone may share a date.
constexpr float min_identifier_weight = 4;

/// Han characters are words, whereas kana, Thai letters and Hangul syllables are parts of words.
bool is_han(const Token& token) {
    const auto lead_byte = static_cast<std::uint8_t>(token.text[0]);
    return (lead_byte >= 0xE4 && lead_byte <= 0xE9) || lead_byte == 0xF0;
}

/// The unmatched tokens of one name.
struct Differences {
    float matched_weight = 0, total_weight = 0;
    float unmatched_code_weight = 0, matched_code_weight = 0;  ///< the highest of each
    int significant_count = 0, word_count = 0, letter_count = 0, number_count = 0;
    int dense_count = 0;  ///< in sixths of a word
    bool has_modifier = false, has_short_number = false, has_unmatched_head = false;

    void add_token(const Token& token, float weight, float quality) {
        matched_weight += weight * quality;
        total_weight += weight;
        if (token.kind == Kind::minor) return;
        if (has_digits(token) && token.length >= 3) {
            float& highest = quality == 0 ? unmatched_code_weight : matched_code_weight;
            highest = std::max(highest, weight);
        }
        has_unmatched_head |= significant_count++ == 0 && quality == 0;
        if (quality != 0) return;
        word_count += token.kind == Kind::word;
        letter_count += token.kind == Kind::letter;
        number_count += token.kind == Kind::number;
        if (token.kind == Kind::dense) dense_count += is_han(token) ? 6 : 2;
        has_modifier |= token.kind == Kind::modifier;
        has_short_number |= token.kind == Kind::number && (token.length < 3 || !has_digits(token));
    }

    [[nodiscard]] bool has_label() const { return letter_count + number_count != 0; }
    [[nodiscard]] bool has_word() const { return word_count != 0 || dense_count >= 6; }
    [[nodiscard]] int count_tokens() const {
        return word_count + letter_count + number_count + has_modifier + (dense_count + 11) / 12;
    }
};

bool has_conflict(const Differences& a, const Differences& b) {
    const int count = a.count_tokens() + b.count_tokens();
    const bool have_labels = a.has_label() && b.has_label();
    if (have_labels && a.word_count + b.word_count == 0) return true;
    if (count > max_conflict_differences &&
        std::max(a.significant_count, b.significant_count) > max_short_name_tokens)
        return false;
    if (have_labels || (a.has_word() && b.has_word())) return true;
    if (a.has_modifier || b.has_modifier) return count <= 2;
    return count == 1 ? a.has_short_number || b.has_short_number
                      : count == 2 && a.count_tokens() == 1;
}

}  // namespace

/// Returns whether the names differ only in the order of their numbers.
bool NameAligner::has_swapped_numbers() const {
    if (first_.tokens.size() != second_.tokens.size()) return false;
    bool has_swap = false;
    for (std::size_t i = 0; i < first_.tokens.size(); ++i) {
        if (first_.is_free(i)) return false;
        if (first_.partners[i] == i) continue;
        if (first_.tokens[i].kind != Kind::number) return false;
        has_swap = true;
    }
    return has_swap;
}

/// Returns whether a matched token precedes different numbers in the two names, which have one
/// length or end a code, as in "Office 2007" and "Office 2010", or in "HF10" and "HF100".
bool NameAligner::has_substituted_number() const {
    const auto is_free_number = [](const Side& side, std::size_t i) {
        return i < side.tokens.size() && side.is_free(i) && side.tokens[i].kind == Kind::number;
    };
    for (std::size_t i = 1; i < first_.tokens.size(); ++i) {
        if (!is_free_number(first_, i) || first_.is_free(i - 1)) continue;
        std::size_t j = first_.partners[i - 1] + 1;
        while (j < second_.tokens.size() && !second_.is_free(j) && second_.partners[j] == i - 1)
            ++j;
        if (!is_free_number(second_, j)) continue;
        const Token &a = first_.tokens[i], &b = second_.tokens[j];
        if (a.length == b.length || a.text.data()[-1] != ' ' || b.text.data()[-1] != ' ')
            return true;
    }
    return false;
}

/// Returns whether the names share an identifier, such as a phone number. The other differences
/// between two records are then errors.
bool NameAligner::has_shared_identifier() const {
    for (std::size_t i = 0; i < first_.tokens.size(); ++i) {
        const Token& token = first_.tokens[i];
        if (!first_.is_free(i) && has_digits(token) && token.length >= min_identifier_length &&
            token.count != 0 && token.count <= max_identifier_count &&
            token.weight >= min_identifier_weight)
            return true;
    }
    return false;
}

NameComparison NameAligner::summarize_alignment() const {
    const auto find_differences = [](const Side& side) {
        Differences differences;
        for (std::size_t i = 0; i < side.tokens.size(); ++i)
            differences.add_token(side.tokens[i], side.weights[i], side.qualities[i]);
        return differences;
    };
    const Differences a = find_differences(first_), b = find_differences(second_);
    const auto [lower, higher] =
        std::minmax({a.matched_weight / a.total_weight, b.matched_weight / b.total_weight});
    float similarity = unequal_factor * higher * std::pow(lower, containment_exponent);
    if (a.has_unmatched_head || b.has_unmatched_head) similarity *= unmatched_head_factor;
    if (a.count_tokens() != 0 && b.count_tokens() != 0) similarity *= mutual_difference_factor;
    for (std::size_t i = 0, last_partner = 0; i < first_.tokens.size(); ++i) {
        if (first_.is_free(i)) continue;
        if (first_.partners[i] < last_partner) {
            similarity *= reordered_factor;
            break;
        }
        last_partner = first_.partners[i];
    }
    if (std::min(a.significant_count, b.significant_count) >= min_record_tokens &&
        has_shared_identifier())
        return {similarity, false};
    if (std::min(a.unmatched_code_weight, b.unmatched_code_weight) >
        std::max(a.matched_code_weight, b.matched_code_weight))
        similarity *= different_code_factor;
    return {similarity, has_conflict(a, b) || has_swapped_numbers() || has_substituted_number()};
}

}  // namespace fuzzytext
