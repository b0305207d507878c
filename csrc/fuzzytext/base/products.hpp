#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/kernels.hpp"

namespace fuzzytext {

[[nodiscard]] constexpr std::size_t pad_width(std::size_t width) noexcept {
    return (width + panel_lanes - 1) / panel_lanes * panel_lanes;
}

/// A non-owning view of a dense matrix with row stride `pad_width(width)`. Kernels may read and
/// write the padding, and leave it 0 if it was 0 in their inputs.
struct Panel {
    float* values;
    std::size_t n_rows, width, stride;
};

/// Every sum runs in the order of the inner index, so it does not depend on the vector width.
struct ProductKernels {
    /// out[i] = sparse row i times the panel, for `n` rows.
    void (*multiply_sparse)(const std::int64_t* offsets, const std::int32_t* columns,
                            const float* values, std::size_t n, const Panel& panel, float* out);

    /// out[i] = sum over p of left[i * row_step + p * inner_step] * panel[p], for `n` rows, added
    /// to `out` if `accumulate`.
    void (*multiply_dense)(const float* left, std::size_t row_step, std::size_t inner_step,
                           std::size_t n, const Panel& panel, bool accumulate, float* out);

    /// out[i] = left[rows[i]] times the panel.
    void (*multiply_selected)(const Panel& left, const std::size_t* rows, std::size_t n,
                              const Panel& panel, float* out);

    /// Returns the squared norm of a padded row.
    float (*compute_squared_norm)(const float* row, std::size_t stride);

    /// Adds the column sums of `n` padded rows, or those of their squares, to `totals`.
    void (*add_columns)(const float* rows, std::size_t n, std::size_t stride, bool squared,
                        double* totals);
};

FUZZYTEXT_DISPATCH(ProductKernels, product_kernels)

}  // namespace fuzzytext
