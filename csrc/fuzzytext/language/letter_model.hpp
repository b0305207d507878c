#pragma once

#include <span>
#include <vector>

#include "fuzzytext/base/parallel.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext::language {

/// One language's character n-gram model, with interpolated discounting.
///
/// It is exported as one weight per n-gram, such that a word's log probability is the sum of the
/// weights of its n-grams. This holds because the prefix and suffix of every retained n-gram are
/// retained too: its weight is its gain over backing off, plus the cost of backing off from it at
/// the next letter.
class LetterModel {
  public:
    struct Weight {
        std::uint64_t key;
        float nats, importance;
    };

    /// Counts the words in [begin, end) as if each occurred `weights[i]` times; 0 skips it.
    LetterModel(StringsView words, std::span<const double> weights, std::size_t begin,
                std::size_t end, double discount, double capacity_weight, const Worker& worker);

    /// Appends each n-gram's importance: `capacity_weight` times the relative entropy that pruning
    /// it would add.
    void append_importances(std::vector<float>& out) const;

    /// Returns the weights after pruning the n-grams whose importance is below `min_importance`.
    [[nodiscard]] std::vector<Weight> prune_ngrams(float min_importance);

  private:
    struct Node {
        std::uint64_t key = 0;
        std::uint32_t context = 0, suffix = 0;  ///< 0 is the empty n-gram
        double count = 0, total = 0;            ///< of this n-gram, and of all its continuations
        float probability = 0, backoff = 1, importance = 0;
    };

    void count_ngrams(StringsView words, std::span<const double> weights, std::size_t begin,
                      std::size_t end, const Worker& worker);
    void compute_importances(double capacity_weight);
    void estimate_probabilities(float min_importance);

    double discount_;
    std::vector<Node> nodes_;  ///< each n-gram follows its context and its suffix
};

}  // namespace fuzzytext::language
