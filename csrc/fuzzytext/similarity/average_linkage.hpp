#pragma once

#include <optional>

#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {

/// Returns, for each item, the lowest index in its group under average linkage: the two groups with
/// the highest mean score merge, for as long as that mean is at least `threshold`.
///
/// `pairs` is square, and lists each scored pair of distinct items once. An unlisted pair counts as
/// `unlisted_score`, which must be below `threshold` and no higher than any listed score; without
/// one, the mean is over the listed pairs only. Ties go to the earlier pair.
[[nodiscard]] Buffer<std::int64_t> link_groups_by_average(const CsrView& pairs, float threshold,
                                                          std::optional<float> unlisted_score,
                                                          const Context& context);

}  // namespace fuzzytext
