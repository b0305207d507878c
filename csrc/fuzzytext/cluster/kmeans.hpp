#pragma once

#include "fuzzytext/cluster/centers.hpp"

namespace fuzzytext {

struct KMeansOptions {
    std::size_t max_iter;  ///< batch and refinement passes combined
    double tolerance;      ///< stop when at most this fraction of the rows move in a pass
    bool refine;           ///< after the batch passes, move one row at a time
};

struct Partition {
    Labels labels;          ///< each row's nearest centre
    Buffer<float> centers;  ///< a term-major panel
    double cost;
    std::size_t n_iter;
};

/// Moves into each empty cluster the highest-cost row that is not alone in its cluster. Does not
/// read `problem.points`.
void fill_empty_clusters(const KMeansProblem& problem, std::span<std::int32_t> labels,
                         std::span<const float> costs);

/// Returns the lowest-cost partition over several starts; ties go to the first. `starts` holds
/// `n_clusters` row indices of `seed_points` for each start.
[[nodiscard]] Partition run_kmeans(const KMeansProblem& problem, const Points& seed_points,
                                   std::span<const std::int64_t> starts,
                                   const KMeansOptions& options, const Context& context);

}  // namespace fuzzytext
