#pragma once

// The product of sparse rows and a term-major panel. The restrictions in `simd.hpp` apply.

#include "fuzzytext/base/simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {

/// `Accumulate` adds the product to `out`. `Prefetch` is faster for a panel larger than the cache.
template <bool Accumulate, bool Prefetch>
struct Gather {
    const std::int64_t* offsets;
    const std::int32_t* columns;
    const float* values;
    std::size_t n_rows, stride;

    template <std::size_t Vectors>
    static void multiply_strip(const Gather rows, const float* panel, float* out) {
        constexpr std::int64_t prefetch_distance = Vectors * float_lanes <= 32 ? 24 : 10;
        const std::int64_t last_entry = rows.offsets[rows.n_rows] - 1;
        for (std::size_t i = 0; i < rows.n_rows; ++i, out += rows.stride) {
            Floats sums[Vectors];
            for (std::size_t v = 0; v < Vectors; ++v)
                sums[v] = Accumulate ? load<Floats>(out + v * float_lanes) : Floats{};
            for (std::int64_t entry = rows.offsets[i], end = rows.offsets[i + 1]; entry < end;
                 ++entry) {
                for (std::size_t j = 0; Prefetch && j < Vectors * float_lanes; j += 16)
                    __builtin_prefetch(
                        panel +
                        rows.columns[min(entry + prefetch_distance, last_entry)] * rows.stride + j);
                const float* const row = panel + rows.columns[entry] * rows.stride;
                for (std::size_t v = 0; v < Vectors; ++v)
                    sums[v] += rows.values[entry] * load<Floats>(row + v * float_lanes);
            }
            for (std::size_t v = 0; v < Vectors; ++v) store(out + v * float_lanes, sums[v]);
        }
    }

    /// Covers `width` columns with the widest strips that fit, of up to `Vectors` vectors.
    template <std::size_t Vectors>
    [[gnu::always_inline]] void multiply(const float* panel, std::size_t width, float* out,
                                         std::size_t first_column = 0) const {
        for (; first_column + (Vectors - 1) * float_lanes < width;
             first_column += Vectors * float_lanes)
            multiply_strip<Vectors>(*this, panel + first_column, out + first_column);
        if constexpr (Vectors > 1) {
            if (first_column < width) multiply<Vectors - 1>(panel, width, out, first_column);
        }
    }
};

}  // namespace fuzzytext::FUZZYTEXT_ISA
