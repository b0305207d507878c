#pragma once

#include "fuzzytext/cluster/centers.hpp"
#include "fuzzytext/cluster/kernels.hpp"

namespace fuzzytext {

/// Stores each cluster's sum of rows in one term-major panel. The factors that convert sums to
/// centres are applied to the dot products, so moving a row updates only that row's terms.
class ClusterSums final : public Centers {
  public:
    ClusterSums(const KMeansProblem& problem, const Context& context);

    /// Sets cluster j's sum to row `rows[j]` of `seed_points`.
    void initialize(const Points& seed_points, std::span<const std::int64_t> rows);

    void assign_labels(Labels& labels, std::span<float> costs, bool needs_costs) override;
    void update_centers(const Labels& old_labels, const Labels& new_labels) override;
    double finalize_labels(Labels& labels, std::span<float> costs,
                           bool is_assignment_current) override;
    [[nodiscard]] Buffer<float> take_panel() override;

    /// Runs one pass of Hartigan's method: removes each row in turn from its cluster and adds it to
    /// the cluster where the cost increases least. Returns the number of rows that moved.
    std::size_t refine_labels(Labels& labels);

  private:
    /// Calls `update_band(begin, end, worker)` on each band of columns, then recomputes
    /// `sum_norms_`. `entry_count` estimates the work and determines the number of threads.
    template <class UpdateBand>
    void update_columns(std::size_t entry_count, bool should_clear, const UpdateBand& update_band);
    void add_row(SparseRow row, std::size_t cluster, float sign);
    void update_cost_terms(std::size_t cluster);
    [[nodiscard]] std::size_t find_best_cluster(std::size_t i, std::size_t current,
                                                float* products);
    [[nodiscard]] Panel panel() noexcept;
    [[nodiscard]] CostTerms terms() const noexcept {
        return {scales_.data(), biases_.data(), k_, stride_};
    }

    const KMeansProblem& problem_;
    const Context& context_;
    const ClusterKernels& kernels_;
    std::size_t k_, stride_;
    Buffer<float> sums_, logs_;  ///< `logs_` is log(1 + sum / smoothing), for KL only
    Buffer<double> sum_norms_;   ///< defined like `KMeansProblem::row_norms`
    std::vector<std::int64_t> counts_;
    Buffer<float> scales_, biases_, l2_norms_, ones_;
};

}  // namespace fuzzytext
