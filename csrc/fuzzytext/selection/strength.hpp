#pragma once

#include "fuzzytext/similarity/cosine_index.hpp"

namespace fuzzytext {

// The rows of `index` must store no zeros. Two rows are related if their cosine is above 0 and
// at least the threshold.

/// Returns, for each term, the probability that it occurs in a row given that it occurs in a
/// related row (Wilbur and Sirotkin, 1992).
[[nodiscard]] Buffer<double> compute_term_strength(const CosineIndex& index, float threshold,
                                                   Strategy strategy, const Context& context);

struct PairCutoff {
    std::size_t n_pairs;
    float threshold;  ///< 1 if there are no pairs
};

/// Returns the lowest cosine among the top `n_pairs` pairs with a cosine of at least `min_score`,
/// or among all such pairs if there are fewer. Stores at most 2 * `n_pairs` scores, and no pairs.
[[nodiscard]] PairCutoff find_top_pairs_cutoff(const CosineIndex& index, std::size_t n_pairs,
                                               float min_score, Strategy strategy,
                                               const Context& context);

}  // namespace fuzzytext
