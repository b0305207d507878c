#include "fuzzytext/cluster/bounded_centers.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

namespace fuzzytext {
namespace {

/// The largest row norm and centre norm are scaled to this value before quantization, so that every
/// dot product fits in 32 bits.
constexpr float quantized_norm = 32000;

}  // namespace

bool BoundedCenters::is_applicable(const KMeansProblem& problem) noexcept {
    const Points& points = problem.points;
    return points.is_dense() && problem.metric != Metric::kl &&
           (problem.n_clusters <= 4 * points.n_columns() ||
            points.n_rows() * problem.n_clusters < 1 << 25);
}

BoundedCenters::BoundedCenters(const KMeansProblem& problem, const Points& seed_points,
                               std::span<const std::int64_t> rows, const Context& context)
    : problem_(problem),
      context_(context),
      rows_(problem.points.dense()),
      k_(problem.n_clusters),
      stride_(pad_width(k_)),
      sums_(k_ * rows_.stride, 0),
      counts_(k_, 1),
      centers_(k_ * rows_.stride, 0),
      panel_(rows_.width * stride_, 0),
      center_squared_norms_(stride_, std::numeric_limits<float>::infinity()),
      drifts_(stride_, 0),
      ones_(problem.metric == Metric::cosine ? rows_.n_rows : 0, 1),
      upper_bounds_(rows_.n_rows),
      lower_bounds_(rows_.n_rows * stride_) {
    for (std::size_t j = 0; j < k_; ++j) {
        const SparseRow row = seed_points.row(rows[j]);
        for (std::size_t t = 0; t < row.size; ++t)
            sums_[j * rows_.stride + row.columns[t]] = row.values[t];
    }
    move_centers();
    std::ranges::fill(drifts_, 0);
    quantize_rows();
}

void BoundedCenters::quantize_rows() {
    const float max_squared_norm = std::ranges::max(problem_.row_norms);
    const double total = std::accumulate(problem_.row_norms.begin(), problem_.row_norms.end(), 0.0);
    // With very wide rows, or a few rows of large norm, quantization error would leave most labels
    // ambiguous.
    if (rows_.width < 32 || rows_.width > 1024 || !(max_squared_norm > 1e-12f) ||
        max_squared_norm * rows_.n_rows > 8 * total)
        return;
    max_row_norm_ = std::sqrt(max_squared_norm);
    quantized_rows_.resize(rows_.n_rows * rows_.stride);
    quantized_centers_.assign(rows_.stride * stride_, 0);
    parallel_ranges(
        context_, rows_.n_rows, 4096, [&](std::size_t begin, std::size_t end, const Worker&) {
            cluster_kernels(context_.isa)
                .quantize_values(rows_.values + begin * rows_.stride, (end - begin) * rows_.stride,
                                 quantized_norm / max_row_norm_,
                                 &quantized_rows_[begin * rows_.stride]);
        });
}

std::pair<QuantizedOperands, float> BoundedCenters::quantize_centers() {
    const float max_norm = std::max(
        max_row_norm_, std::sqrt(std::ranges::max(std::span(center_squared_norms_.data(), k_))));
    std::vector<std::int16_t> center(rows_.stride);
    for (std::size_t j = 0; j < k_; ++j) {
        cluster_kernels(context_.isa)
            .quantize_values(&centers_[j * rows_.stride], rows_.stride, quantized_norm / max_norm,
                             center.data());
        for (std::size_t t = 0; t < rows_.stride; ++t)
            quantized_centers_[2 * (t / 2 * stride_ + j) + t % 2] = center[t];
    }
    // Quantization moves a vector by at most sqrt(width) / 2. Both operands of a product have that
    // error, a squared distance doubles it, and a 10% margin covers floating-point error.
    const float product_scale = max_row_norm_ / quantized_norm * (max_norm / quantized_norm);
    return {{quantized_rows_.data(), quantized_centers_.data(), rows_.stride,
             ceil_div(rows_.width, 2), k_, stride_, product_scale},
            2.2f * std::sqrt(static_cast<float>(rows_.width)) * quantized_norm * product_scale};
}

void BoundedCenters::move_centers() {
    const bool is_cosine = problem_.metric == Metric::cosine;
    for (std::size_t j = 0; j < k_; ++j) {
        const double* const sum = &sums_[j * rows_.stride];
        float* const center = &centers_[j * rows_.stride];
        const double divisor = is_cosine
                                   ? std::sqrt(std::inner_product(sum, sum + rows_.width, sum, 0.0))
                                   : counts_[j];
        if (divisor < 1e-6) continue;
        double squared_shift = 0, old_squared_norm = 0, squared_norm = 0;
        for (std::size_t t = 0; t < rows_.width; ++t) {
            const double old_value = center[t], value = panel_[t * stride_ + j] = center[t] =
                                                    static_cast<float>(sum[t] / divisor);
            squared_shift += (value - old_value) * (value - old_value);
            old_squared_norm += old_value * old_value;
            squared_norm += value * value;
        }
        // A zero centre is treated as a unit vector orthogonal to every row.
        drifts_[j] +=
            static_cast<float>(std::sqrt(squared_shift + (is_cosine && old_squared_norm == 0)));
        center_squared_norms_[j] = static_cast<float>(squared_norm);
    }
    if (is_cosine) std::fill_n(center_squared_norms_.begin(), k_, 1);
}

void BoundedCenters::assign_labels(Labels& labels, std::span<float> costs, bool needs_costs) {
    const bool has_bounds = !nearest_.empty(), is_cosine = problem_.metric == Metric::cosine;
    nearest_.resize(rows_.n_rows);
    const DriftBounds bounds{rows_,
                             {centers_.data(), k_, rows_.width, rows_.stride},
                             is_cosine ? ones_.data() : problem_.row_norms.data(),
                             center_squared_norms_.data(),
                             drifts_.data(),
                             upper_bounds_.data(),
                             lower_bounds_.data(),
                             stride_,
                             nearest_.data()};
    const Panel panel{panel_.data(), rows_.width, k_, stride_};
    const ClusterKernels& kernels = cluster_kernels(context_.isa);
    constexpr std::size_t chunk_rows = 16 * Points::block_size, block_size = Points::block_size;
    const bool uses_quantized = !needs_costs && !quantized_rows_.empty();
    QuantizedOperands operands{};
    float max_error = 0;
    if (uses_quantized) std::tie(operands, max_error) = quantize_centers();
    PerWorker<Buffer<float>> blocks(context_);
    parallel_ranges(
        context_, rows_.n_rows, chunk_rows,
        [&](std::size_t begin, std::size_t end, const Worker& worker) {
            float* const products = blocks.get(worker, block_size * stride_, 0.f).data();
            std::size_t pending_rows[chunk_rows];
            std::iota(pending_rows, pending_rows + (end - begin), begin);
            std::size_t pending_count =
                has_bounds ? kernels.relabel_bounded(bounds, begin, end, needs_costs, pending_rows)
                           : end - begin;
            if (uses_quantized) {
                const std::size_t listed_count = std::exchange(pending_count, 0);
                for (std::size_t offset = 0; offset < listed_count; offset += block_size) {
                    const std::size_t n = std::min(block_size, listed_count - offset);
                    kernels.estimate_products(operands, pending_rows + offset, n, products);
                    pending_count +=
                        kernels.reset_bounds(bounds, pending_rows + offset, n, products, max_error,
                                             pending_rows + pending_count);
                }
            }
            for (std::size_t offset = 0; offset < pending_count; offset += block_size) {
                const std::size_t n = std::min(block_size, pending_count - offset);
                product_kernels(context_.isa)
                    .multiply_selected(rows_, pending_rows + offset, n, panel, products);
                kernels.reset_bounds(bounds, pending_rows + offset, n, products, 0,
                                     pending_rows + offset);
            }
            for (std::size_t i = begin; needs_costs && i < end; ++i) {
                const float distance = upper_bounds_[i] + drifts_[nearest_[i]];
                costs[i] = distance * distance * (is_cosine ? 0.5f : 1);
            }
        });
    labels = nearest_;
}

void BoundedCenters::move_rows(const Labels& old_labels, const Labels& new_labels) {
    if (old_labels.empty()) std::ranges::fill(sums_, 0), std::ranges::fill(counts_, 0);
    const auto moved_rows = find_moved_rows(problem_, old_labels, new_labels);
    for (const std::size_t i : moved_rows) {
        ++counts_[new_labels[i]];
        if (!old_labels.empty()) --counts_[old_labels[i]];
    }
    // Each thread updates a band of columns, so every sum is accumulated in row order.
    const std::size_t stride = rows_.stride,
                      n_bands = std::min<std::size_t>(context_.thread_count,
                                                      1 + (moved_rows.size() * stride >> 19));
    const auto move_row = cluster_kernels(context_.isa).move_row;
    parallel_ranges(
        context_, stride, pad_width(ceil_div(stride, n_bands)),
        [&](std::size_t begin, std::size_t end, const Worker& worker) {
            for (std::size_t m = 0; m < moved_rows.size(); ++m) {
                if (m % 4096 == 0) worker.checkpoint();
                const float* const prefetch_address =
                    rows_.values + moved_rows[std::min(m + 4, moved_rows.size() - 1)] * stride;
                for (std::size_t t = begin; t < std::min(end, begin + 256); t += 16)
                    prefetch(prefetch_address + t);
                const std::size_t i = moved_rows[m];
                move_row(rows_.values + i * stride + begin, end - begin,
                         old_labels.empty() ? nullptr : &sums_[old_labels[i] * stride + begin],
                         &sums_[new_labels[i] * stride + begin]);
            }
        });
}

void BoundedCenters::update_centers(const Labels& old_labels, const Labels& new_labels) {
    move_rows(old_labels, new_labels);
    move_centers();
}

double BoundedCenters::finalize_labels(Labels& labels, std::span<float> costs,
                                       bool is_assignment_current) {
    if (!is_assignment_current) {
        const Labels old_labels = labels;
        assign_labels(labels, costs, false);
        move_rows(old_labels, labels);
    }
    // The total cost depends on a cluster's rows only through their sum and count.
    double products = 0, center_terms = 0;
    for (std::size_t index = 0; index < sums_.size(); ++index) {
        const double value = centers_[index];
        products += value * sums_[index];
        center_terms += value * value * counts_[index / rows_.stride];
    }
    if (problem_.metric == Metric::cosine) return rows_.n_rows - products;
    return std::accumulate(problem_.row_norms.begin(), problem_.row_norms.end(),
                           center_terms - 2 * products);
}

}  // namespace fuzzytext
