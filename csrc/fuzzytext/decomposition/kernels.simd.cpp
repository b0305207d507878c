#include "fuzzytext/decomposition/kernels.hpp"

#include "fuzzytext/base/simd_math.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

/// gains = sum of count / mean * fixed_factor[column]. `Stride` is 0 if known only at run time.
template <std::size_t Stride>
void sum_gains(const std::int32_t* columns, const float* counts, std::size_t n,
               std::size_t readable_count, const Panel& fixed_factor,
               const float* __restrict factor, float* __restrict ratios, float* __restrict gains) {
    const std::size_t stride = Stride ? Stride : fixed_factor.stride;
    const float* const panel = fixed_factor.values;
    for (std::size_t j = 0; j < stride; ++j) gains[j] = 0;
    // Small batches keep the panel rows in cache between the two loops, and splitting the loops
    // shortens their dependency chains.
    constexpr std::size_t batch_size = 64;
    for (std::size_t first = 0; first < n; first += batch_size) {
        const std::size_t end = min(n, first + batch_size);
        for (std::size_t i = first; i < end; ++i)
            ratios[i] = dot(factor, panel + columns[i] * stride, stride);
        for (std::size_t i = first; i < end; ++i) ratios[i] = counts[i] / (ratios[i] + 1e-30f);
        constexpr std::size_t vectors = (Stride ? Stride : 16) / float_lanes;
        for (std::size_t j = 0; j < stride; j += vectors * float_lanes) {
            Floats sums[vectors] = {};
            for (std::size_t i = first; i < end; ++i) {
                if (j == 0 && i + batch_size < readable_count) {
                    for (std::size_t l = 0; l < stride; l += 16)
                        __builtin_prefetch(panel + columns[i + batch_size] * stride + l);
                }
                const float* const row = panel + columns[i] * stride + j;
                for (std::size_t v = 0; v < vectors; ++v)
                    sums[v] += ratios[i] * load<Floats>(row + v * float_lanes);
            }
            for (std::size_t v = 0; v < vectors; ++v)
                store(gains + j + v * float_lanes,
                      load<Floats>(gains + j + v * float_lanes) + sums[v]);
        }
    }
}

float sum_count_logs(const float* counts, float* ratios, std::size_t n) {
    Accumulator16 sums;
    for (std::size_t i = n; i % 16 != 0; ++i) ratios[i] = 1;
    for (std::size_t i = 0; i < n; i += float_lanes)
        store(ratios + i, log(load<Floats>(ratios + i)));
    for (std::size_t i = 0; i < n; ++i) ratios[i] *= counts[i];
    for (std::size_t i = 0; i < n; i += float_lanes)
        sums.accumulators[i % 16 / float_lanes] += load<Floats>(ratios + i);
    return sums.compute_total();
}

float update_row(const std::int32_t* columns, const float* counts, std::size_t n,
                 std::size_t readable_count, const PoissonUpdate& update, bool needs_loss,
                 float* factor, float* scratch) {
    const std::size_t stride = update.fixed_factor.stride;
    const auto compute_gains = stride == 16   ? sum_gains<16>
                               : stride == 32 ? sum_gains<32>
                               : stride == 48 ? sum_gains<48>
                                              : sum_gains<0>;
    float *const gains = scratch, *const ratios = scratch + stride, loss = 0;
    for (std::size_t iteration = 0; iteration < update.max_iterations; ++iteration) {
        compute_gains(columns, counts, n, iteration == 0 ? readable_count : 0, update.fixed_factor,
                      factor, ratios, gains);
        if (needs_loss && iteration == 0) loss = sum_count_logs(counts, ratios, n);
        Accumulator16 change, total;
        for (std::size_t j = 0; j < stride; j += float_lanes) {
            const Floats old_values = load<Floats>(factor + j),
                         column_totals = load<Floats>(update.totals + j);
            const Floats new_values =
                old_values > 0 ? max(old_values * load<Floats>(gains + j) / column_totals,
                                     broadcast(update.min_value))
                               : old_values;
            store(factor + j, new_values);
            change.accumulators[j % 16 / float_lanes] +=
                max(new_values - old_values, old_values - new_values) * column_totals;
            total.accumulators[j % 16 / float_lanes] += new_values * column_totals;
        }
        if (iteration + 1 < update.max_iterations &&
            change.compute_total() <= update.tolerance * total.compute_total())
            break;
    }
    return loss;
}

}  // namespace

const DecompositionKernels decomposition_kernels{update_row};

}  // namespace fuzzytext::FUZZYTEXT_ISA
