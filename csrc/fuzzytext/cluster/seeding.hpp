#pragma once

#include "fuzzytext/base/points.hpp"

namespace fuzzytext {

/// The number of candidate rows for each centre. One pass over the rows evaluates all of them.
inline constexpr std::size_t seeding_candidates = 8;

/// Greedy k-means++ (Arthur and Vassilvitskii, 2007): samples candidates in proportion to their
/// squared distance and keeps the one that reduces the total most, which is rarely an outlier.
///
/// `center_indices` has `k` entries per start; the caller sets the first of each. `draws` has a
/// value in [0, 1) for each candidate of each remaining centre.
void seed_centers(const Points& points, std::span<const float> squared_norms, std::size_t k,
                  std::span<const double> draws, std::span<std::int64_t> center_indices,
                  const Context& context);

}  // namespace fuzzytext
