#pragma once

// Vector math with bit-identical results at every vector width. The restrictions in `simd.hpp`
// apply.

#include "fuzzytext/base/simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {

/// Returns 0 for x <= -80, so that no result is denormal.
inline Floats exp(Floats x) {
    const Floats power = min(max(x, broadcast(-80)), broadcast(80)) * 1.44269504f;
    const Ints biased_exponent = __builtin_convertvector(power + 127.5f, Ints);
    const Floats remainder =
        (power - __builtin_convertvector(biased_exponent - 127, Floats)) * 0.693147181f;
    Floats series = broadcast(1);
    for (int n = 6; n > 0; --n) series = 1 + series * (remainder * (1.f / n));
    return (Floats)((Ints)(series * (Floats)(biased_exponent << 23)) & (x > -80));
}

/// Returns about -88 for x = 0, so that x * log(x) is 0 there.
inline Floats log(Floats x) {
    constexpr std::int32_t sqrt_half_bits = 0x3F3504F3;
    const Ints exponent = ((Ints)x - sqrt_half_bits) >> 23;
    const auto mantissa = (Floats)((Ints)x - exponent * (1 << 23));
    const Floats s = (mantissa - 1) / (mantissa + 1), z = s * s;
    return s * (2 + z * (0.66666776f + z * (0.39977541f + z * 0.29871728f))) +
           __builtin_convertvector(exponent, Floats) * 0.693147181f;
}

inline Floats sqrt(Floats x) {
    for (std::size_t i = 0; i < float_lanes; ++i) x[i] = __builtin_sqrtf(x[i]);
    return x;
}

template <class T, std::size_t Lanes, class Combine>
inline T reduce_lanes(Vector<T, Lanes> lanes, Combine combine) {
    if constexpr (Lanes == 4) {
        lanes = combine(lanes, __builtin_shufflevector(lanes, lanes, 2, 3, 2, 3));
        return combine(lanes, __builtin_shufflevector(lanes, lanes, 1, 1, 1, 1))[0];
    } else if constexpr (Lanes == 8) {
        return reduce_lanes<T, 4>(combine(__builtin_shufflevector(lanes, lanes, 0, 1, 2, 3),
                                          __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7)),
                                  combine);
    } else {
        return reduce_lanes<T, 8>(
            combine(__builtin_shufflevector(lanes, lanes, 0, 1, 2, 3, 4, 5, 6, 7),
                    __builtin_shufflevector(lanes, lanes, 8, 9, 10, 11, 12, 13, 14, 15)),
            combine);
    }
}

inline float reduce_min(Floats lanes) {
    return reduce_lanes<float, float_lanes>(lanes, [](auto a, auto b) { return min(a, b); });
}

/// Sixteen accumulators at every vector width, which fixes the order of additions.
struct Accumulator16 {
    static constexpr std::size_t vectors = 16 / float_lanes;
    Floats accumulators[vectors] = {};

    [[nodiscard]] float compute_total() {
        for (std::size_t half = vectors / 2; half != 0; half /= 2) {
            for (std::size_t v = 0; v < half; ++v) accumulators[v] += accumulators[v + half];
        }
        return reduce_lanes<float, float_lanes>(accumulators[0],
                                                [](auto a, auto b) { return a + b; });
    }
};

/// Returns the dot product. `n` must be a positive multiple of 16.
inline float dot(const float* a, const float* b, std::size_t n) {
    const auto multiply_lanes = [&](std::size_t offset) {
        return load<Floats>(a + offset) * load<Floats>(b + offset);
    };
    Accumulator16 sums;
    for (std::size_t v = 0; v < Accumulator16::vectors; ++v)
        sums.accumulators[v] = multiply_lanes(v * float_lanes);
    for (std::size_t i = 16; i < n; i += 16) {
        for (std::size_t v = 0; v < Accumulator16::vectors; ++v)
            sums.accumulators[v] += multiply_lanes(i + v * float_lanes);
    }
    return sums.compute_total();
}

/// Returns the first index of the minimum of `n` values, padded with infinity to whole vectors.
inline std::size_t find_argmin(const float* values, std::size_t n) {
    Floats lane_minima = load<Floats>(values);
    for (std::size_t i = float_lanes; i < n; i += float_lanes)
        lane_minima = min(lane_minima, load<Floats>(values + i));
    const float minimum = reduce_min(lane_minima);
    for (std::size_t begin = 0; begin < n; begin += 64) {
        std::uint64_t bits = 0;
        for (std::size_t i = 0; i < 64 && begin + i < n; i += float_lanes)
            bits |= get_sign_bits(load<Floats>(values + begin + i) == minimum) << i;
        if (bits != 0) return min(begin + __builtin_ctzll(bits), n - 1);
    }
    return 0;
}

}  // namespace fuzzytext::FUZZYTEXT_ISA
