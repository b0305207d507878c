#include "fuzzytext/linear/kernels.hpp"

#include "fuzzytext/base/simd_math.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

constexpr std::size_t max_vectors = strip_classes / float_lanes;

Ints get_lane_indices(std::size_t v) {
    Ints indices;
    for (std::size_t l = 0; l < float_lanes; ++l)
        indices[l] = static_cast<std::int32_t>(v * float_lanes + l);
    return indices;
}

Ints is_positive(const DualRow& row, std::size_t v) {
    return (static_cast<std::int32_t>(row.class_mask) >> get_lane_indices(v) & 1) != 0;
}

template <std::size_t Vectors>
void add_steps(const DualRow& row, const DualStrip& strip, const Floats* steps) {
    float* const weights = strip.weights;
    const auto add = [&](std::size_t term, float value) {
        for (std::size_t v = 0; v < Vectors; ++v) {
            float* const target = weights + term * strip_classes + v * float_lanes;
            store(target, load<Floats>(target) + value * steps[v]);
        }
    };
    const std::int32_t* const columns = row.columns;
    const float* const values = row.values;
    for (std::size_t i = 0, n = row.size; i < n; ++i) add(columns[i], values[i]);
    add(strip.n_terms, strip.constant);
}

void add_duals(const DualRow& row, const DualStrip& strip) {
    Floats steps[max_vectors];
    for (std::size_t v = 0; v < max_vectors; ++v) {
        const Floats duals = load<Floats>(row.duals + v * float_lanes);
        steps[v] = is_positive(row, v) ? duals : -duals;
    }
    add_steps<max_vectors>(row, strip, steps);
}

template <std::size_t Vectors>
DualStep update_dual_vectors(const DualRow& row, const DualStrip& strip) {
    const auto weights = [&](std::size_t term, std::size_t v) {
        return load<Floats>(strip.weights + term * strip_classes + v * float_lanes);
    };
    Floats scores[Vectors], odd_scores[Vectors] = {}, steps[Vectors], violation{},
                            slack = broadcast(1e30f);
    for (std::size_t v = 0; v < Vectors; ++v)
        scores[v] = strip.constant * weights(strip.n_terms, v);
    std::size_t i = 0;
    for (; i + 1 < row.size; i += 2) {
        for (std::size_t v = 0; v < Vectors; ++v) {
            scores[v] += row.values[i] * weights(row.columns[i], v);
            odd_scores[v] += row.values[i + 1] * weights(row.columns[i + 1], v);
        }
    }
    for (std::size_t v = 0; i < row.size && v < Vectors; ++v)
        scores[v] += row.values[i] * weights(row.columns[i], v);

    for (std::size_t v = 0; v < Vectors; ++v) {
        const Ints positive = is_positive(row, v),
                   is_class = get_lane_indices(v) < static_cast<std::int32_t>(strip.n_classes);
        const Floats score = scores[v] + odd_scores[v],
                     duals = load<Floats>(row.duals + v * float_lanes);
        const Floats regularization =
            row.inverse_weight *
            (positive ? load<Floats>(strip.positive_regularization + v * float_lanes)
                      : broadcast(strip.negative_regularization));
        const Floats gradient =
            is_class ? (positive ? score : -score) - 1 + regularization * duals : broadcast(1e30f);
        const Floats new_duals =
            max(duals - gradient / (row.squared_norm + regularization), Floats{});
        store(row.duals + v * float_lanes, new_duals);
        steps[v] = positive ? new_duals - duals : duals - new_duals;
        violation = max(violation, duals > 0 ? max(gradient, -gradient) : -gradient);
        slack = min(slack, duals > 0 ? Floats{} : gradient);
    }
    const DualStep step{-reduce_min(-violation), reduce_min(slack)};
    if (step.violation > 0) add_steps<Vectors>(row, strip, steps);
    return step;
}

DualStep update_duals(const DualRow& row, const DualStrip& strip) {
    constexpr std::size_t half_vectors = (max_vectors + 1) / 2;
    return strip.n_classes <= half_vectors * float_lanes
               ? update_dual_vectors<half_vectors>(row, strip)
               : update_dual_vectors<max_vectors>(row, strip);
}

using Shorts = Vector<std::int16_t, float_lanes>;

float find_max_magnitude(const float* values, std::size_t n) {
    Floats maxima{}, minima{};
    for (std::size_t i = 0; i < n; i += float_lanes) {
        maxima = max(maxima, load<Floats>(values + i));
        minima = min(minima, load<Floats>(values + i));
    }
    return -reduce_min(min(minima, -maxima));
}

void quantize_rows(const float* rows, std::size_t n, std::size_t width, std::size_t stride,
                   const float* scales, float scale, std::int16_t* out) {
    for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t j = 0; j < width; j += float_lanes) {
            const Ints shifted = __builtin_convertvector(
                load<Floats>(rows + i * stride + j) * (scales[i] * scale) + 32768.5f, Ints);
            store(out + i * width + j, __builtin_convertvector(shifted - 32768, Shorts));
        }
    }
}

void quantize_fourth_roots(const float* values, const float* scales, std::size_t n, float scale,
                           std::uint8_t* __restrict out) {
    for (std::size_t i = 0; i < n; ++i) {
        const float root = 255 * __builtin_sqrtf(__builtin_sqrtf(values[i] * scales[i] * scale));
        out[i] = static_cast<std::uint8_t>(static_cast<std::int32_t>(root + 0.5f));
    }
}

Floats load_as_floats(const std::int16_t* source) {
    // GCC would convert half a vector at a time.
#if defined(__AVX2__) && FUZZYTEXT_VECTOR_BYTES == 32
    return __builtin_convertvector((Ints)_mm256_cvtepi16_epi32(load<__m128i>(source)), Floats);
#else
    return __builtin_convertvector(__builtin_convertvector(load<Shorts>(source), Ints), Floats);
#endif
}

template <std::size_t Vectors = 6>
void add_scores_from(std::size_t first, const std::int32_t* features, const float* values,
                     std::size_t n, const std::int16_t* weights, std::size_t width, float scale,
                     float* scores) {
    for (; first + (Vectors - 1) * float_lanes < width; first += Vectors * float_lanes) {
        Floats sums[Vectors] = {};
        for (std::size_t i = 0; i < n; ++i) {
            const std::int16_t* const row = weights + features[i] * width + first;
            for (std::size_t v = 0; v < Vectors; ++v)
                sums[v] += values[i] * load_as_floats(row + v * float_lanes);
        }
        for (std::size_t v = 0; v < Vectors; ++v) {
            float* const target = scores + first + v * float_lanes;
            store(target, load<Floats>(target) + scale * sums[v]);
        }
    }
    if constexpr (Vectors > 1)
        add_scores_from<Vectors - 1>(first, features, values, n, weights, width, scale, scores);
}

void add_scores(const std::int32_t* features, const float* values, std::size_t n,
                const std::int16_t* weights, std::size_t width, float scale, float* scores) {
    add_scores_from(0, features, values, n, weights, width, scale, scores);
}

void compute_top_probabilities(const float* gaps, std::size_t n_rows, std::size_t stride,
                               float scale, float* out) {
    for (std::size_t j = 0; j < stride; j += float_lanes) {
        Floats total{};
        for (std::size_t i = 0; i < n_rows; ++i)
            total += exp(scale * load<Floats>(gaps + i * stride + j));
        store(out + j, 1 / total);
    }
}

}  // namespace

const LinearKernels linear_kernels{add_duals,
                                   update_duals,
                                   find_max_magnitude,
                                   quantize_rows,
                                   quantize_fourth_roots,
                                   add_scores,
                                   compute_top_probabilities};

}  // namespace fuzzytext::FUZZYTEXT_ISA
