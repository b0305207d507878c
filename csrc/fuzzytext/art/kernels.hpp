#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

/// Coordinates in [-1, 1] are quantized to multiples of 1 / `grid_scale`. Their sums are then exact
/// in any order, so a row inside a box has distance 0 and equal boxes tie.
inline constexpr std::int32_t grid_scale = 1 << 24;

/// Boxes in one tile of the panel. For each column, a tile stores their lower bounds and then their
/// upper bounds.
inline constexpr std::size_t boxes_per_tile = 32;

/// The ART choice function, expressed as a cost that the winning box minimizes:
/// (distance + offset + penalty * size) / (1 - shrinkage * size).
struct ChoiceFunction {
    double offset, penalty, shrinkage;
};

struct ArtKernels {
    /// Writes the overlap of a row of `n` entries with each box of `tile`. `values` and the box
    /// bounds may be negative only if `is_signed`.
    void (*compute_tile_overlaps)(const std::int32_t* slots, const std::int32_t* values,
                                  std::size_t n, const std::int32_t* tile, bool is_signed,
                                  double* overlaps);

    /// Writes each box's cost for a row, and its size after expanding to contain the row. `n` is a
    /// multiple of `boxes_per_tile`; `costs` may alias `overlaps`.
    void (*compute_box_costs)(const double* overlaps, const double* gaps, const double* sizes,
                              std::size_t n, double l1_norm, ChoiceFunction choice, double* costs,
                              double* expanded_sizes);

    /// Returns the box that follows `previous_box` in (cost, index) order among those with an
    /// expanded size of at most `max_size`, or -1 if there is none. `previous_box` = -1 starts the
    /// search.
    std::ptrdiff_t (*find_next_choice)(const double* costs, const double* expanded_sizes,
                                       std::size_t n, double max_size, std::ptrdiff_t previous_box);
};

FUZZYTEXT_DISPATCH(ArtKernels, art_kernels)

}  // namespace fuzzytext
