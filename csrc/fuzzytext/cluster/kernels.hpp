#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/products.hpp"

namespace fuzzytext {

/// Converts a row's dot products with a panel to costs: weight * biases[j] - scales[j] *
/// products[j]. Both arrays are padded to `stride`, `biases` with infinity.
struct CostTerms {
    const float *scales, *biases;
    std::size_t n_centers, stride;
};

/// Elkan's bounds (2003) on the distances from dense rows to centres. Each bound is stored relative
/// to its centre's cumulative drift, so it needs no update when the centre moves.
struct DriftBounds {
    Panel rows, centers;
    const float *row_squared_norms, *center_squared_norms, *drifts;
    float *upper_bounds,
        *lower_bounds;  ///< `stride` lower bounds per row; the assigned centre's is infinite
    std::size_t stride;
    std::int32_t* labels;
};

/// Rows and centres quantized to 16 bits, which halves the time and memory of their products.
struct QuantizedOperands {
    const std::int16_t* rows;     ///< `row_stride` values apart
    const std::int16_t* centers;  ///< [pair of columns][centre][2], `stride` centres to a pair
    std::size_t row_stride, n_pairs, n_centers, stride;
    float product_scale;  ///< converts an integer product to the original scale
};

struct Memberships {
    float exponent;  ///< m - 1
    float* values;   ///< [centre][row], `stride` rows apart
    std::size_t stride;
};

struct ClusterKernels {
    /// Finds the minimum-cost centre of each of `n` rows. Overwrites `products`.
    void (*assign_nearest)(float* products, std::size_t n, const float* weights,
                           const CostTerms& terms, std::int32_t* labels, float* costs);

    /// Returns the index of the first minimum. `values` must be padded with infinity.
    std::size_t (*find_first_min)(const float* values, std::size_t n);

    /// products[j] = -(|sum_j + row| - |sum_j|), from the row's products with the sums.
    void (*compute_norm_growth_costs)(float* products, float row_squared_norm, const float* norms,
                                      std::size_t n);

    /// out[i] = log(1 + values[i] * scale), for a multiple of 16 values.
    void (*compute_log_counts)(const float* values, float scale, std::size_t n, float* out);

    /// Sets gains[j] to the increase in the sum of count * log(count) over cluster j's smoothed
    /// counts when the row is added, after removing the row from cluster `current`.
    void (*compute_entropy_gains)(const std::int32_t* terms, const float* values, std::size_t n,
                                  const Panel& sums, float smoothing, std::size_t current,
                                  float* gains);

    /// Adds `row` to `target`, and subtracts it from `source` unless that is null. `n` must be a
    /// multiple of 16.
    void (*move_row)(const float* row, std::size_t n, double* source, double* target);

    /// Relabels the rows in [begin, end) that need few distance computations. Writes the other rows
    /// to `pending_rows` and returns their count. If `needs_exact_bounds`, every upper bound
    /// becomes the exact distance.
    std::size_t (*relabel_bounded)(const DriftBounds& bounds, std::size_t begin, std::size_t end,
                                   bool needs_exact_bounds, std::size_t* pending_rows);
    /// Sets the labels and all bounds of `rows` from their products with every centre. `error`
    /// bounds the error of a squared distance. Writes the rows whose label it leaves ambiguous to
    /// `ambiguous_rows`, which may overlap `rows` from the left, and returns their count.
    std::size_t (*reset_bounds)(const DriftBounds& bounds, const std::size_t* rows, std::size_t n,
                                float* products, float error, std::size_t* ambiguous_rows);

    /// out[i] = the integer nearest to values[i] * scale, for a multiple of 16 values.
    void (*quantize_values)(const float* values, std::size_t n, float scale, std::int16_t* out);
    /// Computes the approximate dot products of `n` selected rows with every centre.
    void (*estimate_products)(const QuantizedOperands& operands, const std::size_t* rows,
                              std::size_t n, float* products);

    /// Updates the fuzzy c-means memberships of `n` rows, with distance = squared_norms[i] + cost.
    /// Overwrites `products` with the memberships to the power m, sets each row's term of the
    /// objective, and returns the largest membership change. `products` needs capacity for a
    /// multiple of 16 rows, and `tile` for 32 padded rows.
    float (*update_memberships)(float* products, std::size_t n, const float* squared_norms,
                                const CostTerms& terms, const Memberships& memberships,
                                float* objectives, float* tile);

    /// Converts row i's `n` products to `scale` times the squared distances; `n` must be a multiple
    /// of 16. A distance below `resolution` times the sum of the two squared norms becomes 0.
    /// Returns true if any distance is 0.
    bool (*convert_to_distances)(float* products, std::size_t n, std::size_t i,
                                 const float* squared_norms, const float* norms, float resolution,
                                 float scale);
};

FUZZYTEXT_DISPATCH(ClusterKernels, cluster_kernels)

}  // namespace fuzzytext
