#include "fuzzytext/language/scripts.hpp"

#include <algorithm>
#include <cmath>

#include "fuzzytext/text/term.hpp"
#include "fuzzytext/text/unspaced.hpp"

namespace fuzzytext::language {
namespace {

// The costs of embedding words in a text of another script, in tenths of a nat.
constexpr int latin_term_cost = 6, function_word_cost = 35;
constexpr int quotation_cost = 40, quoted_word_cost = 10;
constexpr int first_word_cost = 30;
/// Beyond these lengths a run is no term or name, and each word costs `long_run_word_cost`.
constexpr int max_term_length = 6, max_quotation_length = 4, long_run_word_cost = 24;

enum class Side { neutral, latin, other };

/// Mixed words are neutral, and so are single Greek letters, which are usually symbols.
Side get_side(std::string_view word, unsigned scripts) {
    if (scripts == latin) return Side::latin;
    const bool is_symbol = scripts == greek && word.size() == 2;
    return scripts == no_script || (scripts & latin) || is_symbol ? Side::neutral : Side::other;
}

}  // namespace

WordSet::WordSet(std::span<const std::string> words) {
    for (const std::string& word : words) {
        const std::string padded = word + std::string(Term::padding, ' ');
        hashes_.push_back(Term({padded.data(), word.size()}).hash);
        filter_.set(hashes_.back() % filter_.size());
    }
    std::ranges::sort(hashes_);
}

bool WordSet::contains(std::string_view word) const noexcept {
    const std::uint64_t hash = Term(word).hash;
    return filter_[hash % filter_.size()] && std::ranges::binary_search(hashes_, hash);
}

MatrixScript erase_embedded_words(Buffer<std::string_view>& words,
                                  std::span<const std::uint8_t> scripts,
                                  const WordSet& function_words) {
    int latin_cost = 0, other_cost = 0, run_length = 0;  // `run_length` is in half words
    Side previous = Side::neutral;
    bool has_both = false;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string_view word = words[i];
        const Side side = get_side(word, scripts[i]);
        if (side == Side::neutral) continue;
        int& cost = side == Side::latin ? latin_cost : other_cost;
        if (side != previous) {
            has_both = previous != Side::neutral;
            cost += (has_both ? 0 : first_word_cost) + (side == Side::other ? quotation_cost : 0);
            run_length = 0;
            previous = side;
        }
        const int length = (scripts[i] & other_script) && is_unspaced(word) ? 1 : 2;
        run_length += length;
        if (side == Side::other) {
            const bool is_long = run_length > 2 * max_quotation_length;
            cost += (is_long ? long_run_word_cost : quoted_word_cost) * length / 2;
        } else if (function_words.contains(word)) {
            cost += function_word_cost;
        } else {
            cost += run_length > 2 * max_term_length ? long_run_word_cost : latin_term_cost;
        }
    }
    if (!has_both) return {previous != Side::other};
    const bool is_latin = latin_cost > other_cost;
    std::size_t count = 0;
    for (std::size_t i = 0; i < words.size(); ++i) {
        words[count] = words[i];
        count += get_side(words[i], scripts[i]) != (is_latin ? Side::other : Side::latin);
    }
    words.resize(count);
    return {is_latin, 1 / (1 + std::exp(-0.1f * float(std::abs(latin_cost - other_cost))))};
}

}  // namespace fuzzytext::language
