#include "fuzzytext/cluster/kmeans.hpp"

#include <mutex>
#include <numeric>
#include <optional>

#include "fuzzytext/cluster/bounded_centers.hpp"
#include "fuzzytext/cluster/cluster_sums.hpp"

namespace fuzzytext {
namespace {

std::vector<std::size_t> count_cluster_rows(const KMeansProblem& problem,
                                            std::span<const std::int32_t> labels) {
    std::vector<std::size_t> counts(problem.n_clusters);
    for (std::size_t i = 0; i < labels.size(); ++i) counts[labels[i]] += problem.is_counted(i);
    return counts;
}

Partition run_single_start(const KMeansProblem& problem, const Points& seed_points,
                           std::span<const std::int64_t> start, const KMeansOptions& options,
                           const Context& context) {
    const std::size_t n = problem.points.n_rows();
    std::optional<BoundedCenters> bounded;
    std::optional<ClusterSums> sums;
    if (BoundedCenters::is_applicable(problem)) {
        bounded.emplace(problem, seed_points, start, context);
    } else {
        sums.emplace(problem, context).initialize(seed_points, start);
    }
    const auto get_centers = [&]() -> Centers& {
        return sums ? static_cast<Centers&>(*sums) : *bounded;
    };

    Labels labels, next_labels(n);
    Buffer<float> costs(n);
    std::size_t n_iter = 0, n_moved = n;
    const auto has_converged = [&] { return n_moved <= options.tolerance * n; };
    // A sparse row's own terms bias it towards its current cluster, so batch passes stall in a poor
    // local minimum. A refinement pass removes the row first, at the same cost.
    const std::size_t max_batch_passes =
        options.refine && !problem.points.is_dense() ? 1 : options.max_iter;
    bool had_empty_cluster = false;
    do {
        get_centers().assign_labels(next_labels, costs, false);
        had_empty_cluster = std::ranges::count(count_cluster_rows(problem, next_labels), 0) > 0;
        if (had_empty_cluster) {
            get_centers().assign_labels(next_labels, costs, true);
            fill_empty_clusters(problem, next_labels, costs);
        }
        if (!labels.empty())
            n_moved = std::inner_product(next_labels.begin(), next_labels.end(), labels.begin(),
                                         std::size_t{0}, std::plus(), std::not_equal_to());
        get_centers().update_centers(labels, next_labels);
        labels = next_labels;
    } while (++n_iter < max_batch_passes && !has_converged());

    const bool should_refine = options.refine && n_iter < options.max_iter;
    if (should_refine) {
        if (bounded) {
            bounded.reset();
            sums.emplace(problem, context).update_centers({}, labels);
        }
        do n_moved = sums->refine_labels(labels);
        while (++n_iter < options.max_iter && !has_converged());
    }
    // Recompute the sums, so that terms that were added and then subtracted are exactly zero.
    if (sums && n_iter > 1) sums->update_centers({}, labels);
    const double cost = get_centers().finalize_labels(
        labels, costs, n_moved == 0 && !had_empty_cluster && !should_refine);
    return {std::move(labels), get_centers().take_panel(), cost, n_iter};
}

}  // namespace

void fill_empty_clusters(const KMeansProblem& problem, std::span<std::int32_t> labels,
                         std::span<const float> costs) {
    auto counts = count_cluster_rows(problem, labels);
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        if (problem.is_counted(i)) order.push_back(i);
    }
    std::ranges::stable_sort(order,
                             [&](std::size_t a, std::size_t b) { return costs[a] > costs[b]; });
    auto donor = order.begin();
    for (std::size_t j = 0; j < counts.size(); ++j) {
        if (counts[j] != 0) continue;
        donor =
            std::find_if(donor, order.end(), [&](std::size_t i) { return counts[labels[i]] > 1; });
        if (donor == order.end()) return;
        --counts[labels[*donor]];
        labels[*donor++] = static_cast<std::int32_t>(j);
        counts[j] = 1;
    }
}

Partition run_kmeans(const KMeansProblem& problem, const Points& seed_points,
                     std::span<const std::int64_t> starts, const KMeansOptions& options,
                     const Context& context) {
    const std::size_t k = problem.n_clusters, n_starts = starts.size() / k;
    const auto threads =
        static_cast<unsigned>(std::max<std::size_t>(1, context.thread_count / n_starts));
    std::mutex mutex;
    Partition best{};
    std::size_t best_start = n_starts;
    const auto evaluate_start = [&](std::size_t start, const Worker& worker) {
        Partition partition = run_single_start(problem, seed_points, starts.subspan(start * k, k),
                                               options, worker.make_nested_context(threads));
        const std::lock_guard lock(mutex);
        if (best_start == n_starts ||
            std::pair(partition.cost, start) < std::pair(best.cost, best_start)) {
            best = std::move(partition);
            best_start = start;
        }
    };
    parallel_for(context, n_starts, evaluate_start, Progress::shown);
    return best;
}

}  // namespace fuzzytext
