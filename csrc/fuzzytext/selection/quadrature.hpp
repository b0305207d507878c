#pragma once

#include <span>
#include <vector>

#include "fuzzytext/selection/kernels.hpp"

namespace fuzzytext {

struct WeightedPoints {
    std::vector<double> values, weights;

    [[nodiscard]] std::size_t size() const noexcept { return values.size(); }
    void resize(std::size_t n) {
        values.resize(n);
        weights.resize(n);
    }
    void append(const WeightedPoints& other, std::size_t begin, std::size_t end) {
        values.insert(values.end(), other.values.begin() + begin, other.values.begin() + end);
        weights.insert(weights.end(), other.weights.begin() + begin, other.weights.begin() + end);
    }
};

/// Approximates the sum of any smooth function over many weighted points by a sum over few nodes.
///
/// Points are binned, four bins per octave. In a bin with more than `n_moments` points, they are
/// replaced by the bin's Chebyshev nodes. The sum over the nodes equals the sum of the function's
/// interpolant over the points. The interpolation error is about 1e-12 if the function's nearest
/// singularity is below half the bin's lower edge.
class ChebyshevQuadrature {
  public:
    /// Ignores points whose value is 0 or negative.
    void assign(const WeightedPoints& points, const SelectionKernels& kernels);

    /// Valid for functions that are smooth on the positive reals.
    [[nodiscard]] const WeightedPoints& nodes() const noexcept { return nodes_; }

    /// Returns `sums.sum_change` over the points. Bins near the singularity at `removed` are summed
    /// point by point.
    [[nodiscard]] double sum_change(const DistanceSums& sums, double removed, double scale,
                                    double old_scale) const noexcept;

  private:
    struct Bin {
        double lower_edge;
        std::size_t first_point, first_node;
    };

    void sort_into_bins(const WeightedPoints& points);
    void add_nodes(std::size_t begin, std::size_t end, double lower, double upper,
                   const SelectionKernels& kernels);

    WeightedPoints points_, nodes_;      ///< both in ascending bin order
    std::vector<Bin> bins_;              ///< non-empty bins, then a sentinel at infinity
    std::vector<std::size_t> bin_ends_;  ///< end offset of each bin, starting at `min_key_`
    std::size_t min_key_ = 0;
};

}  // namespace fuzzytext
