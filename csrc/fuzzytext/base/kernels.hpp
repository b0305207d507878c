#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

struct EntryInspection {
    std::size_t unsorted_count;  ///< entries whose column does not exceed the previous entry's
    bool out_of_range, not_finite;
};

/// Rows of a panel are padded to a multiple of this many floats.
inline constexpr std::size_t panel_lanes = 16;

struct BaseKernels {
    EntryInspection (*inspect_entries)(const std::int32_t* columns, const float* values,
                                       std::size_t n, std::int32_t n_columns);

    /// Sets `ranks[i]` to the number of keys less than `keys[i]`. Keys must be below 2^31, and both
    /// arrays need a capacity of `n` rounded up to 64. O(n^2), but faster than sorting for about
    /// 100 keys.
    void (*rank_keys)(const std::uint32_t* keys, std::size_t n, std::uint32_t* ranks);

    /// A sparse row times a term-major panel: out[j] += sum of values[i] * panel[terms[i]][j],
    /// added in order, for j < width, which is the panel's padded row length.
    void (*add_panel_product)(const std::int32_t* terms, const float* values, std::size_t n,
                              const float* panel, std::size_t width, float* out);
};

FUZZYTEXT_DISPATCH(BaseKernels, base_kernels)

}  // namespace fuzzytext
