#include "fuzzytext/selection/quadrature.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <numeric>

namespace fuzzytext {
namespace {

/// A bin's key is the exponent and the top two mantissa bits of its values.
constexpr unsigned key_shift = 50;

std::size_t get_bin_key(double value) { return std::bit_cast<std::uint64_t>(value) >> key_shift; }
double get_lower_edge(std::uint64_t key) { return std::bit_cast<double>(key << key_shift); }

/// T_k at each Chebyshev node, as [node][k].
const auto node_polynomials = [] {
    std::array<std::array<double, n_moments>, n_moments> table;
    for (std::size_t node = 0; node < n_moments; ++node) {
        for (std::size_t k = 0; k < n_moments; ++k)
            table[node][k] = std::cos(std::numbers::pi * k * (node + 0.5) / n_moments);
    }
    return table;
}();

}  // namespace

void ChebyshevQuadrature::assign(const WeightedPoints& points, const SelectionKernels& kernels) {
    sort_into_bins(points);
    nodes_.resize(0);
    bins_.clear();
    for (std::size_t bin = 0, begin = 0; bin < bin_ends_.size(); begin = bin_ends_[bin++]) {
        const std::size_t end = bin_ends_[bin], key = min_key_ + bin;
        if (begin == end) continue;
        bins_.push_back({get_lower_edge(key), begin, nodes_.size()});
        if (end - begin <= n_moments) {
            nodes_.append(points_, begin, end);
        } else {
            add_nodes(begin, end, get_lower_edge(key), get_lower_edge(key + 1), kernels);
        }
    }
    bins_.push_back({std::numeric_limits<double>::infinity(), points_.size(), nodes_.size()});
}

void ChebyshevQuadrature::sort_into_bins(const WeightedPoints& points) {
    std::size_t min_key = ~std::size_t{0}, max_key = 0;
    for (const double value : points.values) {
        if (!(value > 0)) continue;
        min_key = std::min(min_key, get_bin_key(value));
        max_key = std::max(max_key, get_bin_key(value));
    }
    min_key_ = min_key = std::min(min_key, max_key);
    bin_ends_.assign(max_key - min_key + 1, 0);
    for (const double value : points.values) {
        if (value > 0) ++bin_ends_[get_bin_key(value) - min_key];
    }
    points_.resize(std::reduce(bin_ends_.begin(), bin_ends_.end()));
    std::exclusive_scan(bin_ends_.begin(), bin_ends_.end(), bin_ends_.begin(), std::size_t{0});
    for (std::size_t i = 0; i < points.size(); ++i) {
        if (!(points.values[i] > 0)) continue;
        const std::size_t offset = bin_ends_[get_bin_key(points.values[i]) - min_key]++;
        points_.values[offset] = points.values[i];
        points_.weights[offset] = points.weights[i];
    }
}

void ChebyshevQuadrature::add_nodes(std::size_t begin, std::size_t end, double lower, double upper,
                                    const SelectionKernels& kernels) {
    const double center = (lower + upper) / 2, radius = (upper - lower) / 2;
    double moments[n_moments];
    kernels.compute_chebyshev_moments(&points_.values[begin], &points_.weights[begin], end - begin,
                                      center, 1 / radius, moments);
    for (const auto& polynomials : node_polynomials) {
        double weight = moments[0];
        for (std::size_t k = 1; k < n_moments; ++k) weight += 2 * moments[k] * polynomials[k];
        nodes_.values.push_back(center + radius * polynomials[1]);
        nodes_.weights.push_back(weight / n_moments);
    }
}

double ChebyshevQuadrature::sum_change(const DistanceSums& sums, double removed, double scale,
                                       double old_scale) const noexcept {
    const Bin& first_smooth_bin =
        *std::ranges::lower_bound(bins_, 2 * removed, {}, &Bin::lower_edge);
    const auto sum_range = [&](const WeightedPoints& points, std::size_t begin, std::size_t end) {
        return sums.sum_change(points.values.data() + begin, points.weights.data() + begin,
                               end - begin, removed, scale, old_scale);
    };
    return sum_range(points_, 0, first_smooth_bin.first_point) +
           sum_range(nodes_, first_smooth_bin.first_node, nodes_.size());
}

}  // namespace fuzzytext
