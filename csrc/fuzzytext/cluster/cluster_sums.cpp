#include "fuzzytext/cluster/cluster_sums.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace fuzzytext {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
/// Norms are accumulated in tiles of this many columns, so rounding does not depend on the thread
/// count.
constexpr std::size_t tile_columns = 256;

}  // namespace

ClusterSums::ClusterSums(const KMeansProblem& problem, const Context& context)
    : problem_(problem),
      context_(context),
      kernels_(cluster_kernels(context.isa)),
      k_(problem.n_clusters),
      stride_(pad_width(k_)),
      sums_(problem.points.n_columns() * stride_),
      sum_norms_(k_, 0),
      counts_(k_),
      scales_(stride_, 0),
      biases_(stride_, infinity),
      l2_norms_(stride_, 1),
      ones_(Points::block_size, 1) {}

Panel ClusterSums::panel() noexcept {
    return {sums_.data(), problem_.points.n_columns(), k_, stride_};
}

template <class UpdateBand>
void ClusterSums::update_columns(std::size_t entry_count, bool should_clear,
                                 const UpdateBand& update_band) {
    const std::size_t width = problem_.points.n_columns(),
                      tile_count = ceil_div(width, tile_columns);
    const std::size_t n_bands =
        std::min<std::size_t>(context_.thread_count, 1 + (entry_count >> 16));
    ColumnTotals totals(tile_count, k_);
    parallel_ranges(context_, width, ceil_div(tile_count, n_bands) * tile_columns,
                    [&](std::size_t begin, std::size_t end, const Worker& worker) {
                        if (should_clear)
                            std::fill_n(&sums_[begin * stride_], (end - begin) * stride_, 0);
                        update_band(begin, end, worker);
                        for (; begin < end; begin += tile_columns) {
                            product_kernels(context_.isa)
                                .add_columns(&sums_[begin * stride_],
                                             std::min(tile_columns, end - begin), stride_,
                                             problem_.metric != Metric::kl,
                                             totals[begin / tile_columns]);
                        }
                    });
    sum_norms_ = totals.finish();
    for (std::size_t j = 0; j < k_; ++j) update_cost_terms(j);
}

void ClusterSums::initialize(const Points& seed_points, std::span<const std::int64_t> rows) {
    std::ranges::fill(counts_, 1);
    std::vector<SparseRow> centers;
    for (const std::int64_t row : rows) centers.push_back(seed_points.row(row));
    const std::size_t k = k_, stride = stride_;
    update_columns(0, !seed_points.is_dense(),
                   [&](std::size_t, std::size_t width, const Worker& worker) {
                       for (std::size_t t = 0; seed_points.is_dense() && t < width; ++t) {
                           if (t % 1024 == 0) worker.checkpoint();
                           float* const sums = &sums_[t * stride];
                           for (std::size_t j = 0; j < k; ++j) sums[j] = centers[j].values[t];
                           std::fill(sums + k, sums + stride, 0);
                       }
                       for (std::size_t j = 0; !seed_points.is_dense() && j < k; ++j) {
                           for (std::size_t t = 0; t < centers[j].size; ++t)
                               sums_[centers[j].columns[t] * stride + j] = centers[j].values[t];
                       }
                   });
}

void ClusterSums::add_row(SparseRow row, std::size_t cluster, float sign) {
    float* const cluster_column = sums_.data() + cluster;
    double change = 0;
    if (problem_.metric == Metric::kl) {
        for (std::size_t j = 0; j < row.size; ++j) {
            cluster_column[row.columns[j] * stride_] += sign * row.values[j];
            change += sign * row.values[j];
        }
    } else {
        for (std::size_t j = 0; j < row.size; ++j) {
            float& sum = cluster_column[row.columns[j] * stride_];
            const double old_sum = sum;
            sum += sign * row.values[j];
            change += (sum - old_sum) * (sum + old_sum);
        }
    }
    sum_norms_[cluster] += change;
    counts_[cluster] += sign > 0 ? 1 : -1;
    update_cost_terms(cluster);
}

void ClusterSums::update_cost_terms(std::size_t j) {
    const double sum_norm = sum_norms_[j] = std::max(sum_norms_[j], 0.0),
                 count = static_cast<double>(counts_[j]);
    double scale = 1, bias = 1;
    if (problem_.metric == Metric::cosine) {
        l2_norms_[j] = static_cast<float>(std::sqrt(sum_norm));
        scale = sum_norm > 1e-12 ? 1 / std::sqrt(sum_norm) : 0;
    } else if (problem_.metric == Metric::euclidean) {
        scale = count > 0 ? 2 / count : 0;
        bias = count > 0 ? sum_norm / (count * count) : infinity;
    } else {
        bias = std::log(sum_norm / problem_.smoothing + problem_.points.n_columns());
    }
    scales_[j] = static_cast<float>(scale);
    biases_[j] = static_cast<float>(bias);
}

void ClusterSums::assign_labels(Labels& labels, std::span<float> costs, bool) {
    Panel operand = panel();
    if (problem_.metric == Metric::kl) {
        operand.values = reserve_scratch(logs_, sums_.size());
        kernels_.compute_log_counts(sums_.data(), 1 / problem_.smoothing, sums_.size(),
                                    operand.values);
    }
    for_each_product(problem_.points, operand, context_,
                     [&](std::size_t begin, std::size_t end, float* products, std::size_t) {
                         const float* const weights = problem_.metric == Metric::kl
                                                          ? &problem_.row_norms[begin]
                                                          : ones_.data();
                         kernels_.assign_nearest(products, end - begin, weights, terms(),
                                                 &labels[begin], &costs[begin]);
                         if (problem_.metric != Metric::euclidean) return;
                         for (std::size_t i = begin; i < end; ++i)
                             costs[i] += problem_.row_norms[i];
                     });
}

void ClusterSums::update_centers(const Labels& old_labels, const Labels& new_labels) {
    const Points& points = problem_.points;
    const auto moved_rows = find_moved_rows(problem_, old_labels, new_labels);
    const bool is_initial = old_labels.empty();
    std::size_t n_entries = 0;
    for (const std::size_t i : moved_rows) n_entries += points.row(i).size;
    // Updating the norms incrementally is serial, so it is faster only when few rows move.
    if (!is_initial && 32 * n_entries < sums_.size()) {
        const Checkpoints checkpoints(context_);
        for (const std::size_t i : moved_rows) {
            checkpoints.advance(points.row(i).size);
            add_row(points.row(i), old_labels[i], -1);
            add_row(points.row(i), new_labels[i], 1);
        }
        return;
    }
    if (is_initial) std::ranges::fill(counts_, 0);
    for (const std::size_t i : moved_rows) {
        ++counts_[new_labels[i]];
        if (!is_initial) --counts_[old_labels[i]];
    }
    update_columns(n_entries, is_initial,
                   [&](std::size_t begin, std::size_t end, const Worker& worker) {
                       const std::size_t stride = stride_;
                       for (std::size_t m = 0; m < moved_rows.size(); ++m) {
                           if (m % 256 == 0) worker.checkpoint();
                           const std::size_t i = moved_rows[m];
                           const SparseRow row = points.row(i).slice_columns(begin, end);
                           const auto scatter = [&](std::size_t cluster, float sign) {
                               float* const cluster_column = sums_.data() + cluster;
                               for (std::size_t j = 0; j < row.size; ++j)
                                   cluster_column[row.columns[j] * stride] += sign * row.values[j];
                           };
                           scatter(new_labels[i], 1);
                           if (!is_initial) scatter(old_labels[i], -1);
                       }
                   });
}

double ClusterSums::finalize_labels(Labels& labels, std::span<float> costs,
                                    bool is_assignment_current) {
    if (!is_assignment_current) assign_labels(labels, costs, true);
    return std::accumulate(costs.begin(), costs.end(), 0.0);
}

std::size_t ClusterSums::find_best_cluster(std::size_t i, std::size_t current, float* costs) {
    const float row_norm = problem_.row_norms[i];
    double current_cost = 0;
    if (problem_.metric == Metric::cosine) {
        const double removal_change = 2.0 * costs[current] - row_norm;
        current_cost = -removal_change /
                       (l2_norms_[current] +
                        std::sqrt(std::max(sum_norms_[current] - removal_change, 0.0)) + 1e-30);
        kernels_.compute_norm_growth_costs(costs, row_norm, l2_norms_.data(), k_);
    } else if (problem_.metric == Metric::euclidean) {
        current_cost = (row_norm + biases_[current] - scales_[current] * costs[current]) /
                       (1 - scales_[current] / 2);
        for (std::size_t j = 0; j < k_; ++j)
            costs[j] = (row_norm + biases_[j] - scales_[j] * costs[j]) / (1 + scales_[j] / 2);
    } else {
        const double smoothing_mass = double{problem_.smoothing} * problem_.points.n_columns();
        for (std::size_t j = 0; j < k_; ++j) {
            const double total =
                std::max(sum_norms_[j] - (j == current) * row_norm, 0.0) + smoothing_mass;
            costs[j] = static_cast<float>(row_norm * std::log(total + row_norm) +
                                          total * std::log1p(row_norm / total) - costs[j]);
        }
        current_cost = costs[current];
    }
    std::fill(costs + k_, costs + stride_, infinity);
    costs[current] = infinity;
    const std::size_t best = kernels_.find_first_min(costs, k_);
    // Ignore a gain within rounding error, which could move a row back and forth indefinitely.
    return costs[best] < current_cost - 1e-6 * (std::abs(current_cost) + row_norm) ? best : current;
}

std::size_t ClusterSums::refine_labels(Labels& labels) {
    Buffer<float> products(stride_, 0);
    const Checkpoints checkpoints(context_);
    std::size_t n_moved = 0;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        const auto current = static_cast<std::size_t>(labels[i]);
        if (!problem_.is_counted(i) || counts_[current] < 2) continue;
        const SparseRow row = problem_.points.row(i);
        checkpoints.advance(row.size * (stride_ / panel_lanes));
        const std::int64_t offsets[] = {0, static_cast<std::int64_t>(row.size)};
        if (problem_.metric == Metric::kl) {
            kernels_.compute_entropy_gains(row.columns, row.values, row.size, panel(),
                                           problem_.smoothing, current, products.data());
        } else {
            product_kernels(context_.isa)
                .multiply_sparse(offsets, row.columns, row.values, 1, panel(), products.data());
        }
        const std::size_t best = find_best_cluster(i, current, products.data());
        if (best == current) continue;
        add_row(row, current, -1);
        add_row(row, best, 1);
        labels[i] = static_cast<std::int32_t>(best);
        ++n_moved;
    }
    return n_moved;
}

Buffer<float> ClusterSums::take_panel() {
    const bool is_kl = problem_.metric == Metric::kl;
    const float smoothing_mass = is_kl ? problem_.smoothing : 0;
    for (std::size_t j = 0; j < k_; ++j) {
        if (is_kl)
            scales_[j] = static_cast<float>(
                1 / (sum_norms_[j] + double{smoothing_mass} * problem_.points.n_columns()));
        if (problem_.metric == Metric::euclidean) scales_[j] /= 2;
    }
    for (std::size_t begin = 0; begin < sums_.size(); begin += stride_) {
        for (std::size_t j = 0; j < k_; ++j)
            sums_[begin + j] = (sums_[begin + j] + smoothing_mass) * scales_[j];
    }
    return std::move(sums_);
}

}  // namespace fuzzytext
