#pragma once

#include <algorithm>
#include <cmath>

#include "fuzzytext/language/kernels.hpp"

namespace fuzzytext::language {

/// What the word table gives a text, in units of 1 / `steps_per_nat` nats.
struct ListedScores {
    std::size_t n_words;     ///< listed or not
    std::int32_t total;      ///< in the text's best language
    std::int32_t max_total;  ///< if that were the best language of every listed word
};

/// One or two rare words say nothing about fit.
inline constexpr std::size_t min_fit_words = 3;
/// Typos, names and jargon also fit poorly, so the probability never falls below this.
inline constexpr float min_fit_probability = 0.3f;

/// Returns the probability that a text is in its best language, and not in one that the model
/// lacks. Such a language has fewer listed words than expected, and those that it has belong to
/// assorted languages. Each shortfall is scaled like a z-score, by the root of its sample size.
/// Requires at least `min_fit_words` words.
[[nodiscard]] inline float estimate_fit_probability(ListedScores scores,
                                                    float expected_word_score) noexcept {
    constexpr float typical_coverage = 0.8f, typical_agreement = 0.9f, agreement_weight = 2;
    constexpr float slope = 4, threshold = -2.1f;
    // Beyond this length, differences of genre outweigh the sampling error.
    constexpr float max_sample_size = 25;
    if (expected_word_score == 0) return 1;
    const auto n_words = static_cast<float>(scores.n_words),
               total = static_cast<float>(scores.total),
               max_total = static_cast<float>(scores.max_total);
    const float coverage = total / (steps_per_nat * expected_word_score * n_words),
                agreement = total / std::max(max_total, 1.0f),
                listed_fraction = max_total / (8 * steps_per_nat * n_words);
    const float z_score =
        std::sqrt(std::min(n_words, max_sample_size)) *
        (coverage - typical_coverage +
         agreement_weight * std::sqrt(listed_fraction) * (agreement - typical_agreement));
    return min_fit_probability +
           (1 - min_fit_probability) / (1 + std::exp(slope * (threshold - z_score)));
}

}  // namespace fuzzytext::language
