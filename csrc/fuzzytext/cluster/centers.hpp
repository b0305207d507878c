#pragma once

#include <span>

#include "fuzzytext/base/points.hpp"

namespace fuzzytext {

enum class Metric { cosine, euclidean, kl };

/// The input of k-means. With `Metric::cosine`, each row has norm 1 or 0.
struct KMeansProblem {
    const Points& points;
    /// Each row's squared L2 norm; with `Metric::kl`, its L1 norm.
    std::span<const float> row_norms;
    Metric metric;
    float smoothing;  ///< added to every term count of a cluster with `Metric::kl`
    std::size_t n_clusters;

    /// Returns false for a zero row under the cosine or KL. Such a row is excluded from cluster
    /// sizes and always has label 0.
    [[nodiscard]] bool is_counted(std::size_t i) const noexcept {
        return metric == Metric::euclidean || row_norms[i] > 0;
    }
};

using Labels = Buffer<std::int32_t>;

/// Returns the counted rows whose label changed, or all counted rows if `old_labels` is empty.
[[nodiscard]] inline Buffer<std::size_t> find_moved_rows(const KMeansProblem& problem,
                                                         const Labels& old_labels,
                                                         const Labels& new_labels) {
    Buffer<std::size_t> rows(new_labels.size());
    std::size_t moved_count = 0;
    for (std::size_t i = 0; i < new_labels.size(); ++i) {
        rows[moved_count] = i;
        moved_count += old_labels.empty() || old_labels[i] != new_labels[i];
    }
    rows.resize(moved_count);
    std::erase_if(rows, [&](std::size_t i) { return !problem.is_counted(i); });
    return rows;
}

/// The operations that batch k-means needs on the centres of a partition.
class Centers {
  public:
    virtual ~Centers() = default;

    /// Labels each row with its nearest centre. If `needs_costs`, also sets `costs` to 1 - cosine,
    /// the squared distance or the cross-entropy; otherwise `costs` is unspecified.
    virtual void assign_labels(Labels& labels, std::span<float> costs, bool needs_costs) = 0;
    /// Recomputes the centres for `new_labels`. `old_labels` is the partition of the previous
    /// update, or empty for the first.
    virtual void update_centers(const Labels& old_labels, const Labels& new_labels) = 0;
    /// Sets `labels`, the partition of the last update, to each row's nearest centre and returns
    /// the total cost. The centres do not change. `is_assignment_current` means that
    /// `assign_labels` computed `labels` and `costs` from the current centres.
    virtual double finalize_labels(Labels& labels, std::span<float> costs,
                                   bool is_assignment_current) = 0;
    /// Moves the centres out as a term-major panel.
    [[nodiscard]] virtual Buffer<float> take_panel() = 0;
};

}  // namespace fuzzytext
