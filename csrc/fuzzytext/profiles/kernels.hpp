#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

/// Rows of ranks are padded to a multiple of this many categories.
inline constexpr std::size_t rank_lanes = 32;
inline constexpr std::int16_t absent_rank = 32767;

/// One n-gram's rank in the document, and its rank in every category.
struct RankedRow {
    const std::int16_t* category_ranks;
    std::int16_t rank;
};

struct ProfileKernels {
    /// sums[c] += min(|category_ranks[c] - rank|, penalty) over the rows, for c < width.
    void (*add_displacements)(const RankedRow* rows, std::size_t row_count, std::size_t width,
                              std::int16_t penalty, std::int32_t* sums);
};

FUZZYTEXT_DISPATCH(ProfileKernels, profile_kernels)

}  // namespace fuzzytext
