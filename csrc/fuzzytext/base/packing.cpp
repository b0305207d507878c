#include "fuzzytext/base/packing.hpp"

#include <cmath>
#include <numeric>

namespace fuzzytext {

template <class T>
Buffer<float> pack_rows(const T* rows, const double* origin, double scale, bool normalize,
                        const Panel& out, const Context& context) {
    Buffer<float> squared_norms(out.n_rows);
    const std::vector<T> shifts(origin, origin + out.width);
    const auto compute_squared_norm = product_kernels(context.isa).compute_squared_norm;
    parallel_ranges(context, out.n_rows, 1 + (1 << 17) / out.stride,
                    [&](std::size_t begin, std::size_t end, const Worker&) {
                        for (std::size_t i = begin; i < end; ++i) {
                            const T* const row = rows + i * out.width;
                            float* const target = out.values + i * out.stride;
                            const auto fill_row = [&](auto factor) {
                                for (std::size_t j = 0; j < out.width; ++j)
                                    target[j] = static_cast<float>((row[j] - shifts[j]) * factor);
                                std::fill(target + out.width, target + out.stride, 0);
                                return compute_squared_norm(target, out.stride);
                            };
                            float squared_norm = scale == 1 ? fill_row(T{1}) : fill_row(scale);
                            // Rescale first if the squared norm underflowed or overflowed.
                            if (normalize && !(squared_norm > 1e-20f && squared_norm < 1e20f)) {
                                T max_magnitude = 0;
                                for (std::size_t j = 0; j < out.width; ++j)
                                    max_magnitude = std::max(max_magnitude, std::abs(row[j]));
                                if (max_magnitude > 0) squared_norm = fill_row(1.0 / max_magnitude);
                            }
                            if (normalize && squared_norm > 0 && std::isfinite(squared_norm)) {
                                const float factor = 1 / std::sqrt(std::exchange(squared_norm, 1));
                                for (std::size_t j = 0; j < out.stride; ++j) target[j] *= factor;
                            }
                            squared_norms[i] = squared_norm;
                        }
                    });
    return squared_norms;
}

template Buffer<float> pack_rows(const float*, const double*, double, bool, const Panel&,
                                 const Context&);
template Buffer<float> pack_rows(const double*, const double*, double, bool, const Panel&,
                                 const Context&);

std::pair<Buffer<float>, Buffer<float>> scale_rows(const CsrView& rows, double scale,
                                                   bool normalize, const Context& context) {
    Buffer<float> values(rows.values.size()), squared_norms(rows.n_rows());
    parallel_rows(context, rows.offsets, [&](std::size_t i, const Worker&) {
        const SparseRow row = rows.row(i);
        const double inverse_norm = compute_inverse_norm(row),
                     factor = normalize ? inverse_norm : scale;
        for (std::size_t j = 0; j < row.size; ++j)
            values[rows.offsets[i] + j] = static_cast<float>(row.values[j] * factor);
        squared_norms[i] = inverse_norm > 0
                               ? static_cast<float>(factor / inverse_norm * (factor / inverse_norm))
                               : 0;
    });
    return {std::move(values), std::move(squared_norms)};
}

}  // namespace fuzzytext
