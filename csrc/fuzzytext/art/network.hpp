#pragma once

#include "fuzzytext/art/hyperboxes.hpp"

namespace fuzzytext {

/// Sizes and distances are in the units of the input rows, before quantization.
struct ArtParameters {
    double alpha;
    bool uses_difference_choice;  ///< choice by difference (Default ARTMAP), not the Weber law
    double max_size;              ///< maximum box size, M(1 - rho) for M columns and vigilance rho
    double learning_rate;
    bool is_anchored;             ///< every box contains 0, which is also the uncommitted box
    bool uses_negative_tracking;  ///< match tracking is MT-, not MT+
    double epsilon;               ///< M times the absolute value of the paper's epsilon
};

/// The outputs of `ArtNetwork::predict_rows`. Each array has one row per input row.
struct ArtPredictions {
    std::span<double> costs;  ///< per label, the lowest cost of its boxes, or infinity
    std::span<std::int32_t> winners, winning_labels;
    std::span<double> similarities;        ///< 1 inside the winning box, 0 if no column is shared
    std::span<double> min_expanded_sizes;  ///< minimum size of a box expanded to the row
};

/// Simplified Fuzzy ARTMAP (Carpenter et al., 1992): hyperboxes with one label each. If all labels
/// are equal, it is Fuzzy ART (Carpenter, Grossberg and Rosen, 1991).
class ArtNetwork {
  public:
    ArtNetwork(const CsrView& lower, std::span<const float> upper,
               std::span<const std::int32_t> labels, const ArtParameters& parameters);

    [[nodiscard]] const Hyperboxes& boxes() const noexcept { return boxes_; }
    [[nodiscard]] const std::vector<std::int32_t>& labels() const noexcept { return labels_; }

    /// Trains on `rows` in `order`. Writes the category assigned to each row, or -1 if MT+ skipped
    /// it. `worker` belongs to the enclosing parallel loop, and is polled for cancellation.
    void train_rows(const CsrView& rows, std::span<const std::int32_t> labels,
                    std::span<const std::int64_t> order, std::int32_t* categories,
                    const Context& context, const Worker& worker);

    void predict_rows(const CsrView& rows, const ArtPredictions& out, const Context& context) const;

  private:
    void check_width(const CsrView& rows) const;
    /// Returns the box that learns the row: `boxes_.size()` for a new box, or -1 to skip the row.
    [[nodiscard]] std::ptrdiff_t find_resonant_box(const double* costs,
                                                   const double* expanded_sizes, double l1_norm,
                                                   std::int32_t label, Isa isa,
                                                   const Worker& worker) const;

    Hyperboxes boxes_;
    std::vector<std::int32_t> labels_;
    ArtParameters parameters_;
    ChoiceFunction choice_;
    double uncommitted_cost_;
};

/// Trains network k on the k-th equal slice of `orders`, and returns the assigned categories in the
/// same layout.
[[nodiscard]] Buffer<std::int32_t> train_art_networks(std::span<ArtNetwork* const> networks,
                                                      const CsrView& rows,
                                                      std::span<const std::int32_t> labels,
                                                      std::span<const std::int64_t> orders,
                                                      const Context& context);

}  // namespace fuzzytext
