#pragma once

#include <cstddef>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

/// Sums use this many accumulators on every instruction set, so that rounding is identical.
inline constexpr std::size_t sum_lanes = 8;

/// Number of Chebyshev moments, and of quadrature nodes per bin.
inline constexpr std::size_t n_moments = 12;

/// Sums of a function f of squared distances s, with f = 0 for s <= 0. Arrays need no padding.
struct DistanceSums {
    /// Σ weight · (f(s − removed, scale) − f(s, old_scale)).
    double (*sum_change)(const double* squared_distances, const double* weights, std::size_t n,
                         double removed, double scale, double old_scale);

    /// Σ f(s − (x − y)²) − f(s − x²) − f(s − y²) + f(s), for y in `other_values`.
    double (*sum_shared_correction)(const double* squared_distances, const double* other_values,
                                    std::size_t n, double x, double scale);
};

struct SelectionKernels {
    DistanceSums distances;  ///< f = √s, independent of the scale
    DistanceSums entropies;  ///< f = the entropy in nats of a similarity of exp(−scale · √s)

    /// moments[k] = Σ weight · T_k((value − center) · inverse_radius).
    void (*compute_chebyshev_moments)(const double* values, const double* weights, std::size_t n,
                                      double center, double inverse_radius, double* moments);
};

FUZZYTEXT_DISPATCH(SelectionKernels, selection_kernels)

}  // namespace fuzzytext
