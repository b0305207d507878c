#include "fuzzytext/base/products.hpp"

#include "fuzzytext/base/gather_simd.hpp"
#include "fuzzytext/base/simd_math.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

void multiply_sparse(const std::int64_t* offsets, const std::int32_t* columns, const float* values,
                     std::size_t n, const Panel& panel, float* out) {
    if (panel.stride <= 32 && panel.n_rows * panel.stride <= 1 << 16) {
        Gather<false, false>{offsets, columns, values, n, panel.stride}.multiply<32 / float_lanes>(
            panel.values, panel.width, out);
    } else {
        Gather<false, true>{offsets, columns, values, n, panel.stride}.multiply<14>(
            panel.values, panel.width, out);
    }
}

struct DenseProduct {
    const float* left;
    std::size_t row_step, inner_step, n_inner, stride;
    bool accumulate;
    const std::size_t* row_indices;

    template <std::size_t Rows, std::size_t Vectors>
    [[gnu::always_inline]] void multiply_tile(std::size_t row, const float* right,
                                              float* out) const {
        Floats sums[Rows][Vectors] = {};
        const float* factors[Rows];
        for (std::size_t r = 0; r < Rows; ++r)
            factors[r] = left + (row_indices ? row_indices[row + r] : row + r) * row_step;
        for (std::size_t p = 0, offset = 0; p < n_inner;
             ++p, offset += inner_step, right += stride) {
            Floats lanes[Vectors];
            for (std::size_t v = 0; v < Vectors; ++v)
                lanes[v] = load<Floats>(right + v * float_lanes);
            for (std::size_t r = 0; r < Rows; ++r) {
                const Floats factor = broadcast(factors[r][offset]);
                for (std::size_t v = 0; v < Vectors; ++v) sums[r][v] += factor * lanes[v];
            }
        }
#pragma GCC unroll 8
        for (std::size_t r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
            for (std::size_t v = 0; v < Vectors; ++v) {
                float* const target = out + (row + r) * stride + v * float_lanes;
                store(target, accumulate ? load<Floats>(target) + sums[r][v] : sums[r][v]);
            }
        }
    }

    template <std::size_t Rows, std::size_t Vectors>
    void multiply_strip(std::size_t n, const float* right, float* out) const {
        std::size_t row = 0;
        for (; row + Rows <= n; row += Rows) multiply_tile<Rows, Vectors>(row, right, out);
        for (; row < n; ++row) multiply_tile<1, Vectors>(row, right, out);
    }
};

void multiply_in_strips(const DenseProduct& product, std::size_t n, const Panel& panel,
                        float* out) {
    for (std::size_t column = 0; column < panel.width;) {
        const std::size_t remaining_vectors =
            (panel.width - column + float_lanes - 1) / float_lanes;
        const std::size_t vectors =
            remaining_vectors == 4 ? 2 : min<std::size_t>(remaining_vectors, 3);
        if (vectors == 3) product.multiply_strip<3, 3>(n, panel.values + column, out + column);
        if (vectors == 2) product.multiply_strip<4, 2>(n, panel.values + column, out + column);
        if (vectors == 1) product.multiply_strip<8, 1>(n, panel.values + column, out + column);
        column += vectors * float_lanes;
    }
}

void multiply_dense(const float* left, std::size_t row_step, std::size_t inner_step, std::size_t n,
                    const Panel& panel, bool accumulate, float* out) {
    multiply_in_strips(
        {left, row_step, inner_step, panel.n_rows, panel.stride, accumulate, nullptr}, n, panel,
        out);
}

void multiply_selected(const Panel& left, const std::size_t* rows, std::size_t n,
                       const Panel& panel, float* out) {
    multiply_in_strips({left.values, left.stride, 1, panel.n_rows, panel.stride, false, rows}, n,
                       panel, out);
}

float compute_squared_norm(const float* row, std::size_t stride) { return dot(row, row, stride); }

void add_columns(const float* rows, std::size_t n, std::size_t stride, bool squared,
                 double* totals) {
    constexpr std::size_t lanes = float_lanes / 2, vectors = 16 / lanes;
    for (std::size_t j = 0; j < stride; j += 16) {
        Vector<double> sums[vectors] = {};
        for (std::size_t i = 0; i < n; ++i) {
            for (std::size_t v = 0; v < vectors; ++v) {
                const auto values = __builtin_convertvector(
                    load<Vector<float, lanes>>(rows + i * stride + j + v * lanes), Vector<double>);
                sums[v] += squared ? values * values : values;
            }
        }
        for (std::size_t v = 0; v < vectors; ++v)
            store(totals + j + v * lanes, load<Vector<double>>(totals + j + v * lanes) + sums[v]);
    }
}

}  // namespace

const ProductKernels product_kernels{multiply_sparse, multiply_dense, multiply_selected,
                                     compute_squared_norm, add_columns};

}  // namespace fuzzytext::FUZZYTEXT_ISA
