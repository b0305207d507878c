#pragma once

#include <bitset>

#include "fuzzytext/language/score_accumulator.hpp"
#include "fuzzytext/language/word_ngrams.hpp"

namespace fuzzytext::language {

/// Precomputed n-gram scores for the letters a to z. Each trigram has one dense row: the sum of the
/// 1-, 2- and 3-gram that end at its last letter, minus a constant.
class TrigramRows {
  public:
    TrigramRows(const ScoreTable& ngrams, const LanguageKernels& kernels);

    /// Which of a word's letters are known to be in the table.
    struct LetterCoverage {
        bool is_known;  ///< at least one letter is in the table
        std::size_t
            n_unresolved;  ///< letters without a row; their 1-grams are the first keys pushed
    };

    /// Pushes onto an empty `accumulator` the rows and keys that sum to the word's n-gram scores,
    /// minus a constant.
    LetterCoverage push_word(const WordNgrams& word_ngrams, ScoreAccumulator& accumulator) const;

  private:
    /// The 26 letters and the space.
    static constexpr std::size_t n_symbols = 27, n_trigrams = n_symbols * n_symbols * n_symbols;

    std::size_t width_;
    Buffer<std::int8_t> rows_;
    std::bitset<n_trigrams> has_row_;
};

}  // namespace fuzzytext::language
