#pragma once

#include <span>

#include "fuzzytext/language/tuner.hpp"
#include "fuzzytext/text/text_view.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext::language {

struct WordCounts {
    Strings words;  ///< in order of first occurrence
    Buffer<double> counts;
};

/// Counts each occurrence of a word with its text's weight, or with 1 if `weights` is empty.
[[nodiscard]] WordCounts count_words(Texts texts, std::span<const double> weights,
                                     const Context& context);

/// The concatenated word lists of all languages. Language i has words [bounds[i], bounds[i + 1]).
struct Lexicons {
    StringsView words;
    std::span<const std::int64_t> bounds;
    std::span<const double> probabilities;         ///< by word, within its language
    std::span<const double> letter_model_weights;  ///< by word
    /// By language: P(word) = listed probability + unseen_word_rate * letter model probability.
    std::span<const double> unseen_word_rates;
    /// By language: its relative priority when the tables are pruned.
    std::span<const double> capacity_weights;
};

struct TrainingOptions {
    std::size_t max_words, max_ngrams;  ///< an n-gram counts once per language
    double discount;                    ///< of the letter models
};

struct TrainedTables {
    TableBytes<Buffer<char>> words, ngrams;
};

[[nodiscard]] TrainedTables train_tables(const Lexicons& lexicons, const TuningSamples& samples,
                                         const TrainingOptions& options, const Context& context);

}  // namespace fuzzytext::language
