#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

/// A term of a record is its hashed key, shifted left by this many bits, plus its weight.
inline constexpr unsigned term_weight_bits = 8;
inline constexpr std::uint32_t max_term_weight = (1u << term_weight_bits) - 1;

struct SegmentOverlap {
    std::uint32_t shared_weight, total_weight;
};

struct LinkageKernels {
    /// For each of `segment_count` consecutive runs of `terms`, sums the weights of all its terms
    /// and of those whose key is a set bit of `key_bits`.
    void (*sum_overlaps)(const std::uint32_t* terms, const std::uint32_t* segment_sizes,
                         std::size_t segment_count, const std::uint32_t* key_bits,
                         SegmentOverlap* overlaps);
};

FUZZYTEXT_DISPATCH(LinkageKernels, linkage_kernels)

}  // namespace fuzzytext
