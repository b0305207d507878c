#include "fuzzytext/selection/kernels.hpp"

#include "fuzzytext/base/simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {
namespace {

using Doubles = Vector<double>;
using Words = Vector<std::uint64_t>;

constexpr std::size_t lanes = vector_bytes / 8, n_parts = sum_lanes / lanes;
constexpr double ln2 = 0.693147180559945309417, sqrt_half = 0.707106781186547524401;

Doubles splat(double value) { return value - Doubles{}; }

/// Loads a vector at `offset`, with zeros in the lanes at or past `n`.
Doubles load_padded(const double* values, std::size_t offset, std::size_t n) {
    if (offset + lanes <= n) [[likely]]
        return load<Doubles>(values + offset);
    Doubles padded{};
    for (std::size_t lane = 0; offset + lane < n; ++lane) padded[lane] = values[offset + lane];
    return padded;
}

double add_lanes(const Doubles (&parts)[n_parts]) {
    double sum = 0;
    for (const Doubles part : parts) {
        for (std::size_t lane = 0; lane < lanes; ++lane) sum += part[lane];
    }
    return sum;
}

// The functions below interleave several vectors to hide instruction latency.

struct Distance {
    template <std::size_t N>
    [[gnu::always_inline]] static void apply(Doubles (&values)[N], const double (&)[N]) {
        for (Doubles& value : values) {
            const Doubles square = max(value, Doubles{});
            for (std::size_t lane = 0; lane < lanes; ++lane)
                value[lane] = __builtin_sqrt(square[lane]);
        }
    }
};

/// For arguments from −700 to 0.
template <std::size_t N>
[[gnu::always_inline]] inline void compute_exp(const Doubles (&x)[N], Doubles (&out)[N]) {
    constexpr double rounding_bias = 0x1.8p52;
    Doubles rounded[N], remainder[N];
    for (std::size_t v = 0; v < N; ++v) {
        rounded[v] = x[v] * (1 / ln2) + rounding_bias;
        remainder[v] = x[v] - (rounded[v] - rounding_bias) * ln2;
        out[v] = splat(1.0 / 479001600);
    }
    double factorial = 479001600;
#pragma GCC unroll 12
    for (int k = 12; k > 0; --k) {
        factorial /= k;
        for (std::size_t v = 0; v < N; ++v) out[v] = out[v] * remainder[v] + 1 / factorial;
    }
    for (std::size_t v = 0; v < N; ++v)
        out[v] = (Doubles)((Words)out[v] + ((Words)rounded[v] << 52));
}

/// For x > 0; the result for 0 is finite.
/// With x = 2^e · m, ln m = 2 artanh((m − 1) / (m + 1)).
template <std::size_t N>
[[gnu::always_inline]] inline void compute_log(const Doubles (&x)[N], Doubles (&out)[N]) {
    const Words one = (Words)splat(1), min_mantissa = (Words)splat(sqrt_half);
    Doubles exponent[N], ratio[N], square[N];
    for (std::size_t v = 0; v < N; ++v) {
        const Words shifted = (Words)x[v] + (one - min_mantissa);
        const Doubles m = (Doubles)((shifted & 0x000FFFFFFFFFFFFF) + min_mantissa);
        exponent[v] = (Doubles)(shifted >> 52 | (Words)splat(0x1p52)) - (0x1p52 + 1023);
        ratio[v] = (m - 1) / (m + 1);
        square[v] = ratio[v] * ratio[v];
        out[v] = splat(2.0 / 19);
    }
#pragma GCC unroll 9
    for (int k = 17; k > 0; k -= 2) {
        for (std::size_t v = 0; v < N; ++v) out[v] = out[v] * square[v] + 2.0 / k;
    }
    for (std::size_t v = 0; v < N; ++v) out[v] = out[v] * ratio[v] + exponent[v] * ln2;
}

struct Entropy {
    template <std::size_t N>
    [[gnu::always_inline]] static void apply(Doubles (&values)[N], const double (&scales)[N]) {
        Distance::apply(values, scales);
        Doubles similarity[N], complement[N], log_complement[N];
        for (std::size_t v = 0; v < N; ++v) values[v] = max(values[v] * -scales[v], splat(-700));
        compute_exp(values, similarity);
        for (std::size_t v = 0; v < N; ++v) complement[v] = 1 - similarity[v];
        compute_log(complement, log_complement);
        for (std::size_t v = 0; v < N; ++v)
            values[v] = -(similarity[v] * values[v] + complement[v] * log_complement[v]);
    }
};

template <class F>
double sum_change(const double* squared_distances, const double* weights, std::size_t n,
                  double removed, double scale, double old_scale) {
    Doubles sums[n_parts] = {};
    for (std::size_t offset = 0; offset < n; offset += lanes) {
        const Doubles s = load_padded(squared_distances, offset, n);
        Doubles f[] = {s - removed, s};
        F::apply(f, {scale, old_scale});
        sums[offset / lanes % n_parts] += load_padded(weights, offset, n) * (f[0] - f[1]);
    }
    return add_lanes(sums);
}

template <class F>
double sum_shared_correction(const double* squared_distances, const double* other_values,
                             std::size_t n, double x, double scale) {
    Doubles sums[n_parts] = {};
    for (std::size_t offset = 0; offset < n; offset += lanes) {
        const Doubles s = load_padded(squared_distances, offset, n),
                      y = load_padded(other_values, offset, n);
        Doubles f[] = {s - (x - y) * (x - y), s - x * x, s - y * y, s};
        F::apply(f, {scale, scale, scale, scale});
        sums[offset / lanes % n_parts] += (f[0] - f[1]) - (f[2] - f[3]);
    }
    return add_lanes(sums);
}

void compute_chebyshev_moments(const double* values, const double* weights, std::size_t n,
                               double center, double inverse_radius, double* moments) {
    Doubles sums[n_moments][n_parts] = {};
    for (std::size_t offset = 0; offset < n; offset += lanes) {
        const Doubles x = (load_padded(values, offset, n) - center) * inverse_radius, two_x = x + x;
        Doubles term = load_padded(weights, offset, n), next = term * x;
        for (auto& sum : sums) {
            sum[offset / lanes % n_parts] += term;
            const Doubles following = two_x * next - term;
            term = next;
            next = following;
        }
    }
    for (std::size_t k = 0; k < n_moments; ++k) moments[k] = add_lanes(sums[k]);
}

}  // namespace

const SelectionKernels selection_kernels{{sum_change<Distance>, sum_shared_correction<Distance>},
                                         {sum_change<Entropy>, sum_shared_correction<Entropy>},
                                         compute_chebyshev_moments};

}  // namespace fuzzytext::FUZZYTEXT_ISA
