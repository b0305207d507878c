#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "fuzzytext/language/kernels.hpp"
#include "fuzzytext/text/unspaced.hpp"

namespace fuzzytext::language {

/// The cost in nats of a letter that is absent from a language's training data.
inline constexpr int unseen_letter_cost = 15;

inline constexpr std::int32_t word_score_cap = 8 * steps_per_nat;

/// Returns the maximum amount by which a language may score below the word's best language, so that
/// one name or loanword cannot decide a sentence. The cap is lower for a character of Thai and
/// related scripts, which carries less information than a word.
[[nodiscard]] inline std::int32_t get_score_cap(std::string_view word) noexcept {
    const bool is_fragment = static_cast<std::uint8_t>(word[0]) < 0xE2 && is_unspaced(word);
    return is_fragment ? 3 * steps_per_nat : word_score_cap;
}

/// The hash keys of a word's n-grams, with the word padded by a space on each side. Their scores
/// sum to its log probability, plus `unseen_letter_cost` for each letter and for the end.
class WordNgrams {
  public:
    static constexpr std::size_t order = 5, max_letters = 40,
                                 max_ngrams = order * (max_letters + 2);

    explicit WordNgrams(std::string_view word) noexcept {
        std::size_t size = 1;
        codes_[0] = ' ';
        for (const char *cursor = word.data(), *const end = cursor + word.size();
             cursor != end && size <= max_letters;) {
            codes_[size++] = utf8::decode_next(cursor, end);
        }
        std::fill_n(codes_ + size++, order, ' ');
        n_letters_ = size - 2;
        offsets_[0] = 0;
        for (std::size_t n = 0; n < order; ++n)
            offsets_[n + 1] = offsets_[n] + size - std::min(n, size);
        // Iterate backwards, so that the key of an n-gram past the end is overwritten by the valid
        // key for that index.
        for (std::size_t start = size; start-- > 0;) {
            std::uint64_t key = 0x2545F4914F6CDD1D;
            for (std::size_t n = 0; n < order; ++n) {
                const std::uint64_t product = (key + codes_[start + n]) * 0x9E3779B97F4A7C15;
                keys_[offsets_[n] + start] = key = product ^ product >> 29;
            }
        }
    }

    [[nodiscard]] std::size_t n_letters() const noexcept { return n_letters_; }
    /// Position 0 is the leading space.
    [[nodiscard]] char32_t code(std::size_t position) const noexcept { return codes_[position]; }
    /// Returns the key of the `n` characters that end at position `last`.
    [[nodiscard]] std::uint64_t key(std::size_t n, std::size_t last) const noexcept {
        return keys_[offsets_[n - 1] + last + 1 - n];
    }
    /// Returns the keys of n-grams with at least `min_length` characters, by length and then by
    /// start. The leading space has no 1-gram.
    [[nodiscard]] std::span<const std::uint64_t> keys(std::size_t min_length = 1) const noexcept {
        return {keys_ + std::max<std::size_t>(offsets_[min_length - 1], 1),
                keys_ + offsets_[order]};
    }

  private:
    char32_t codes_[max_letters + 1 + order];
    std::size_t n_letters_, offsets_[order + 1];
    std::uint64_t keys_[max_ngrams];
};

}  // namespace fuzzytext::language
