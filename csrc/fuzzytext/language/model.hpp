#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "fuzzytext/base/lazy.hpp"
#include "fuzzytext/language/scripts.hpp"
#include "fuzzytext/language/trigram_rows.hpp"

namespace fuzzytext::language {

/// The score tables of all languages. After the real ones come any junk classes, of which the first
/// is source code, and last noise: gibberish.
struct Tables {
    Tables(const TableBytes<std::span<const char>>& word_bytes,
           const TableBytes<std::span<const char>>& ngram_bytes, std::size_t n_languages);

    std::size_t n_languages, width;
    std::size_t lane_count;  ///< the part of `width` that kernels process: a multiple of 16
    ScoreTable words;        ///< capped scores of each listed word
    ScoreTable ngrams;       ///< scores the words that are not listed

    /// Builds the rows on first use: a text of listed words does not need them.
    [[nodiscard]] const TrigramRows& get_trigrams(const LanguageKernels& kernels) const {
        return trigrams_.get(ngrams, kernels);
    }
    [[nodiscard]] std::size_t noise_index() const noexcept { return n_languages - 1; }

  private:
    mutable Lazy<TrigramRows> trigrams_;
};

/// Reports `variant` as `language`, for example "zh-Hant" as "zh".
struct Alias {
    std::size_t variant, language;
    float penalty;  ///< in logits, for a variant that is rarer than its language
};

/// A letter, and one of another script that looks the same.
struct Confusable {
    char32_t source, target;
};

/// How `TextReader` turns a text into words. The defaults only skip addresses.
struct ReadingRules {
    bool cleans_text = false;
    bool selects_script = false;          ///< see `erase_embedded_words`; requires `cleans_text`
    std::vector<Confusable> confusables;  ///< sorted by source
    WordSet function_words;
};

/// The weight of n-gram scores, in sixteenths, for a text of one word, of two or three words, and
/// of more. Letter models are overconfident and sensitive to a single typo.
using NgramWeights = std::array<std::int32_t, 3>;

/// Shared tables with one caller's priors, allowed languages and calibration.
struct Model {
    /// The temperature for n words is `temperature_scale * n^temperature_exponent`. `priors` and
    /// `allowed` are indexed by language; `allowed` has no item for junk or noise.
    /// `expected_scores` is like `allowed`, or empty.
    Model(std::shared_ptr<const Tables> tables, std::span<const float> priors,
          std::span<const bool> allowed, std::vector<Alias> aliases, float temperature_scale,
          float temperature_exponent, NgramWeights ngram_weights,
          std::span<const float> expected_scores, ReadingRules reading);

    /// Returns the factor that converts summed scores to logits.
    [[nodiscard]] float get_logit_scale(std::size_t n_words) const noexcept;
    [[nodiscard]] std::int32_t get_ngram_weight(std::size_t n_words) const noexcept {
        return ngram_weights_[(n_words > 1) + (n_words > 3)];
    }

    std::shared_ptr<const Tables> tables;
    float priors[max_lanes];
    float excluded[max_lanes];  ///< 1 for a language that the caller excluded
    bool has_excluded;
    bool allowed[max_lanes];
    std::vector<Alias> aliases;
    /// By language: the mean score that the word table gives a word of its running text, in nats.
    std::vector<float> expected_scores;
    ReadingRules reading;
    std::size_t code_index;  ///< the class that code syntax counts for

  private:
    float temperature_scale_, temperature_exponent_;
    NgramWeights ngram_weights_;
    float scales_[128];
};

}  // namespace fuzzytext::language
