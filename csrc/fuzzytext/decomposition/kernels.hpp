#pragma once

#include "fuzzytext/base/products.hpp"

namespace fuzzytext {

struct PoissonUpdate {
    Panel fixed_factor;
    const float* totals;  ///< the column sums of `fixed_factor`, padded with ones
    std::size_t max_iterations;
    float tolerance;
    float min_value;  ///< lower limit of an entry; a multiplicative update cannot increase a zero
};

struct DecompositionKernels {
    /// Updates one row of `factor`. `scratch` needs capacity for `fixed_factor.stride +
    /// pad_width(n)` floats. The first `readable_count` entries of `columns`, which extend into
    /// later rows, may be read for prefetching.
    float (*update_row)(const std::int32_t* columns, const float* counts, std::size_t n,
                        std::size_t readable_count, const PoissonUpdate& update, bool needs_loss,
                        float* factor, float* scratch);
};

FUZZYTEXT_DISPATCH(DecompositionKernels, decomposition_kernels)

}  // namespace fuzzytext
