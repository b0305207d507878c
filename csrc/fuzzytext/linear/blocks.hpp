#pragma once

#include <array>
#include <cmath>

#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {

/// Maps one block of term counts to features. A feature's value is its log count times its factor,
/// and the block is then scaled to the L2 norm `weight`.
///
/// An additive block uses plain counts, and its norm treats each occurrence as a separate feature.
/// Both its dot products and its squared norm are then sums over the characters of a text.
struct BlockLayout {
    std::span<const std::int32_t> features;  ///< feature index of each term; negative for none
    float weight;
    bool is_additive;
};

extern const std::array<float, 256> log_count_table;

/// Returns 1 + log(count), or 0 for a count of 0.
template <class Count>
[[nodiscard]] float compute_log_count(Count count) noexcept {
    if (count < log_count_table.size()) [[likely]]
        return log_count_table[static_cast<std::uint32_t>(count)];
    return static_cast<float>(1 + std::log(static_cast<double>(count)));
}

struct MergedTerms {
    Buffer<std::int32_t> groups;       ///< group index of each term; -1 if it is excluded or unused
    Buffer<std::int32_t> first_terms;  ///< first term of each group, ascending
    Buffer<float> group_sizes;
    Csr<float> counts;  ///< one column per group
};

/// Groups the terms that have the same type and the same count in every row, as the rare terms of
/// one text do. A linear model gives such terms equal weights, so it can train on a single column
/// scaled by the square root of the group size. Columns are compared by a 64-bit hash. Terms with a
/// negative type are excluded.
[[nodiscard]] MergedTerms merge_terms(const CsrView& counts,
                                      std::span<const std::int32_t> term_types,
                                      const Context& context);

struct TermDistribution {
    Buffer<std::int32_t> frequencies;  ///< document frequency of each term
    Buffer<float> entropies;  ///< normalized: 0 for a term of one class, 1 for a uniform one
};

/// Computes each term's entropy over the classes, from the fraction of each class's rows that
/// contain it, plus `smoothing`. Row c of `class_rows` lists the row indices of class c.
[[nodiscard]] TermDistribution compute_term_distribution(const CsrView& counts,
                                                         const CsrView& class_rows, float smoothing,
                                                         const Context& context);

/// Returns the concatenated features of all blocks. Rows whose `row_mask` is false are empty.
[[nodiscard]] Csr<float> compute_block_features(std::span<const CsrView> counts,
                                                std::span<const BlockLayout> layouts,
                                                std::span<const float> factors,
                                                std::span<const bool> row_mask,
                                                const Context& context);

/// Returns the square roots of each class's centroid over the first `scales.size()` features,
/// scaled to unit norm. The roots keep one frequent term from dominating the cosine. Feature i
/// stands for 1 / scales[i]^2 merged terms, and an entry is stored as 255 * sqrt(a term's value).
[[nodiscard]] Buffer<std::uint8_t> compute_quantized_centroids(const CsrView& rows,
                                                               const CsrView& class_rows,
                                                               std::span<const float> scales,
                                                               const Context& context);

}  // namespace fuzzytext
