#pragma once

#include "fuzzytext/cluster/centers.hpp"
#include "fuzzytext/cluster/kernels.hpp"

namespace fuzzytext {

/// Centres of dense rows, with distance bounds that skip most distance computations once the
/// centres move little. Under the cosine, rows and centres are treated as unit vectors, so the
/// Euclidean distance gives the same order.
class BoundedCenters final : public Centers {
  public:
    /// Returns true for dense, non-KL input whose bounds need at most 4 times the memory of the
    /// rows, or under 128 MiB.
    [[nodiscard]] static bool is_applicable(const KMeansProblem& problem) noexcept;

    BoundedCenters(const KMeansProblem& problem, const Points& seed_points,
                   std::span<const std::int64_t> rows, const Context& context);

    void assign_labels(Labels& labels, std::span<float> costs, bool needs_costs) override;
    void update_centers(const Labels& old_labels, const Labels& new_labels) override;
    double finalize_labels(Labels& labels, std::span<float> costs,
                           bool is_assignment_current) override;
    [[nodiscard]] Buffer<float> take_panel() override { return std::move(panel_); }

  private:
    void move_rows(const Labels& old_labels, const Labels& new_labels);
    void move_centers();
    void quantize_rows();
    /// Returns the quantized operands and the maximum error of a squared distance computed from
    /// them.
    std::pair<QuantizedOperands, float> quantize_centers();

    const KMeansProblem& problem_;
    const Context& context_;
    const Panel& rows_;
    std::size_t k_, stride_;
    Buffer<double> sums_, counts_;
    Buffer<float> centers_, panel_, center_squared_norms_, drifts_, ones_, upper_bounds_,
        lower_bounds_;
    Buffer<std::int16_t> quantized_rows_, quantized_centers_;  ///< empty if not worthwhile
    float max_row_norm_ = 0;
    Labels nearest_;  ///< the labels that the bounds refer to; empty before the first pass
};

}  // namespace fuzzytext
