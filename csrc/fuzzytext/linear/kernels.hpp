#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

/// Classes are trained in strips of this size, so that a term's weights fill one cache line.
inline constexpr std::size_t strip_classes = 16;

/// One training row and its dual variables for a strip of classes.
struct DualRow {
    const std::int32_t* columns;
    const float* values;
    std::size_t size;
    float squared_norm;        ///< including the constant feature
    float inverse_weight;      ///< 1 / the row's sample weight
    std::uint32_t class_mask;  ///< bit j is set if the row belongs to class j of the strip
    float* duals;
};

struct DualStrip {
    float* weights;  ///< [term][class]; the last row is the constant feature's
    std::size_t n_terms, n_classes;
    float constant;
    const float* positive_regularization;  ///< 1 / (2 C) for the positive rows of each class
    float negative_regularization;
};

struct DualStep {
    float violation;  ///< the largest projected gradient
    float slack;      ///< the row's least distance beyond a margin, if all its duals are 0
};

struct LinearKernels {
    /// Adds the row, times its signed duals, to the weights.
    void (*add_duals)(const DualRow& row, const DualStrip& strip);
    /// One coordinate descent step: optimizes the row's duals with all others fixed.
    DualStep (*update_duals)(const DualRow& row, const DualStrip& strip);

    /// Returns the largest absolute value. `n` must be a multiple of 16.
    float (*find_max_magnitude)(const float* values, std::size_t n);
    /// Writes round(rows[i] * scales[i] * scale) as contiguous rows of `width` values. May write up
    /// to 15 values past the last row.
    void (*quantize_rows)(const float* rows, std::size_t n, std::size_t width, std::size_t stride,
                          const float* scales, float scale, std::int16_t* out);
    /// out = round(255 * (values * scales * scale)^(1/4)). The product must be at most 1.
    void (*quantize_fourth_roots)(const float* values, const float* scales, std::size_t n,
                                  float scale, std::uint8_t* out);
    /// scores += scale * (sparse row x quantized `weights`). `scores` is padded to a multiple
    /// of 16.
    void (*add_scores)(const std::int32_t* features, const float* values, std::size_t n,
                       const std::int16_t* weights, std::size_t width, float scale, float* scores);

    /// out[j] = 1 / sum_i exp(scale * gaps[i][j]). `stride` must be a multiple of 16.
    void (*compute_top_probabilities)(const float* gaps, std::size_t n_rows, std::size_t stride,
                                      float scale, float* out);
};

FUZZYTEXT_DISPATCH(LinearKernels, linear_kernels)

}  // namespace fuzzytext
