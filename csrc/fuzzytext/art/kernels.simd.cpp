#include "fuzzytext/art/kernels.hpp"

#include "fuzzytext/base/simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

using Doubles = Vector<double>;
constexpr std::size_t double_lanes = vector_bytes / sizeof(double);
constexpr double infinity = __builtin_inf();

template <bool Signed>
void sum_overlaps(const std::int32_t* slots, const std::int32_t* values, std::size_t n,
                  const std::int32_t* tile, double* overlaps) {
    constexpr std::size_t vector_count = boxes_per_tile / float_lanes;
    // A column adds at most 2 * grid_scale, so the sum over one block fits in int32.
    constexpr std::size_t max_block_size = INT32_MAX / (2 * grid_scale);
    double totals[boxes_per_tile] = {};
    for (std::size_t block_begin = 0; block_begin < n; block_begin += max_block_size) {
        Ints sums[vector_count] = {};
        for (std::size_t i = block_begin; i < min(n, block_begin + max_block_size); ++i) {
            const std::int32_t* const bounds = tile + std::size_t(slots[i]) * 2 * boxes_per_tile;
            const Ints value = values[i] - Ints{}, low = min(value, Ints{}),
                       high = max(value, Ints{});
            for (std::size_t v = 0; v < vector_count; ++v) {
                const auto lower = load<Ints>(bounds + v * float_lanes);
                const auto upper = load<Ints>(bounds + boxes_per_tile + v * float_lanes);
                if constexpr (Signed) {
                    const Ints overlap = max(low, min(high, lower)) + max(low, min(high, upper));
                    sums[v] += overlap < 0 ? -overlap : overlap;
                } else {
                    sums[v] += min(value, lower) + min(value, upper);
                }
            }
        }
        std::int32_t block_sums[boxes_per_tile];
        for (std::size_t v = 0; v < vector_count; ++v) store(block_sums + v * float_lanes, sums[v]);
        for (std::size_t j = 0; j < boxes_per_tile; ++j) totals[j] += block_sums[j];
    }
    for (std::size_t j = 0; j < boxes_per_tile; ++j) overlaps[j] = totals[j];
}

void compute_tile_overlaps(const std::int32_t* slots, const std::int32_t* values, std::size_t n,
                           const std::int32_t* tile, bool is_signed, double* overlaps) {
    (is_signed ? sum_overlaps<true> : sum_overlaps<false>)(slots, values, n, tile, overlaps);
}

void compute_box_costs(const double* overlaps, const double* gaps, const double* sizes,
                       std::size_t n, double l1_norm, ChoiceFunction choice, double* costs,
                       double* expanded_sizes) {
    for (std::size_t j = 0; j < n; j += double_lanes) {
        const auto size = load<Doubles>(sizes + j);
        const Doubles distance = l1_norm + load<Doubles>(gaps + j) - load<Doubles>(overlaps + j);
        store(expanded_sizes + j, size + distance);
        store(costs + j,
              (distance + choice.offset + choice.penalty * size) / (1 - choice.shrinkage * size));
    }
}

std::ptrdiff_t find_next_choice(const double* costs, const double* expanded_sizes, std::size_t n,
                                double max_size, std::ptrdiff_t previous_box) {
    const double previous_cost = previous_box < 0 ? -infinity : costs[previous_box],
                 previous_index = static_cast<double>(previous_box);
    const Doubles infinities = infinity - Doubles{};
    Doubles indices, min_costs = infinities, min_indices = {};
    for (std::size_t lane = 0; lane < double_lanes; ++lane) indices[lane] = lane;
    for (std::size_t j = 0; j < n; j += double_lanes, indices += double{double_lanes}) {
        const auto cost = load<Doubles>(costs + j);
        const auto is_later =
            (cost > previous_cost) | ((cost == previous_cost) & (indices > previous_index));
        const Doubles eligible_cost =
            (is_later & (load<Doubles>(expanded_sizes + j) <= max_size)) ? cost : infinities;
        min_indices = eligible_cost < min_costs ? indices : min_indices;
        min_costs = min(eligible_cost, min_costs);
    }
    double best_cost = infinity, best_index = -1;
    for (std::size_t lane = 0; lane < double_lanes; ++lane) {
        if (min_costs[lane] < best_cost ||
            (min_costs[lane] == best_cost && min_indices[lane] < best_index)) {
            best_cost = min_costs[lane];
            best_index = min_indices[lane];
        }
    }
    return static_cast<std::ptrdiff_t>(best_index);
}

}  // namespace

const ArtKernels art_kernels{compute_tile_overlaps, compute_box_costs, find_next_choice};

}  // namespace fuzzytext::FUZZYTEXT_ISA
