#include "fuzzytext/selection/entropy.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "fuzzytext/selection/column_sums.hpp"
#include "fuzzytext/selection/quadrature.hpp"

namespace fuzzytext {
namespace {

/// The square root of a difference of squares is rounding noise below this fraction of the
/// distance.
constexpr double min_distance_fraction = 1e-7;

/// Sums over all pairs of rows. A score is typically under 1e-6 of the entropy, so this uses double
/// precision and not the float32 cosine engine.
class RowPairs {
  public:
    RowPairs(const CsrView& rows, const Context& context)
        : rows_(rows),
          context_(context),
          kernels_(selection_kernels(context.isa)),
          column_offsets_(count_column_entries(rows)),
          posting_rows_(rows.values.size()),
          posting_values_(rows.values.size()),
          posting_indices_(rows.values.size()),
          squared_norms_(rows.n_rows(), 0) {
        std::partial_sum(column_offsets_.begin(), column_offsets_.end(), column_offsets_.begin());
        column_offsets_.push_back(static_cast<std::int64_t>(rows.values.size()));
        // Each posting list is filled backwards, which leaves `column_offsets_` at its start.
        for (std::size_t i = rows.n_rows(); i-- > 0;) {
            for (auto offset = rows.offsets[i]; offset < rows.offsets[i + 1]; ++offset) {
                const std::int64_t posting_index = posting_indices_[offset] =
                    --column_offsets_[rows.columns[offset]];
                posting_rows_[posting_index] = static_cast<std::uint32_t>(i);
                posting_values_[posting_index] = rows.values[offset];
                squared_norms_[i] +=
                    posting_values_[posting_index] * posting_values_[posting_index];
            }
        }
    }

    /// Returns the change in the sum over all pairs when each column is removed, using its entry in
    /// `scales`. If not null, `nodes` receives the quadrature nodes of each row's squared
    /// distances.
    Buffer<double> compute_column_changes(const DistanceSums& sums, std::span<const double> scales,
                                          std::vector<WeightedPoints>* nodes) const {
        Buffer<double> entry_changes(rows_.values.size());
        PerWorker<Workspace> workspaces(context_);
        const auto visit_row = [&](std::size_t i, const Worker& worker) {
            Workspace& workspace = workspaces.get(worker, rows_.n_rows());
            compute_distances(i, workspace, worker);
            if (nodes) (*nodes)[i] = workspace.quadrature.nodes();
            for (auto offset = rows_.offsets[i]; offset < rows_.offsets[i + 1]; ++offset) {
                if (offset % 256 == 0) worker.checkpoint();
                entry_changes[offset] =
                    compute_entry_change(offset, sums, scales[rows_.columns[offset]], workspace);
            }
        };
        parallel_for(context_, rows_.n_rows(), visit_row, Progress::shown);
        Buffer<double> column_changes(rows_.n_columns, 0);
        visit_by_columns<double>(rows_.offsets, rows_.columns, entry_changes, rows_.n_columns,
                                 context_, [&](std::size_t, std::int32_t column, double change) {
                                     column_changes[column] += change;
                                 });
        return column_changes;
    }

  private:
    struct Workspace {
        explicit Workspace(std::size_t n)
            : squared_distances{std::vector<double>(n), std::vector<double>(n, 1)},
              gathered_distances(n) {}

        WeightedPoints squared_distances;
        ChebyshevQuadrature quadrature;
        std::vector<double> gathered_distances;
    };

    /// Sums in column order, so that distances are exactly symmetric, and 0 for equal rows.
    void compute_distances(std::size_t i, Workspace& workspace, const Worker& worker) const {
        double* const squared_distances = workspace.squared_distances.values.data();
        std::fill_n(squared_distances, rows_.n_rows(), 0);
        const SparseRow row = rows_.row(i);
        for (std::size_t j = 0; j < row.size; ++j) {
            if (j % 256 == 255) worker.checkpoint();
            const double value = row.values[j];
            for (auto offset = column_offsets_[row.columns[j]];
                 offset < column_offsets_[row.columns[j] + 1]; ++offset)
                squared_distances[posting_rows_[offset]] += value * posting_values_[offset];
        }
        const double squared_norm = squared_norms_[i];
        for (std::size_t j = 0; j < rows_.n_rows(); ++j)
            squared_distances[j] = (squared_norm + squared_norms_[j]) - 2 * squared_distances[j];
        workspace.quadrature.assign(workspace.squared_distances, kernels_);
    }

    double compute_entry_change(std::int64_t offset, const DistanceSums& sums, double scale,
                                Workspace& workspace) const {
        const double value = rows_.values[offset];
        const std::int64_t next_posting = posting_indices_[offset] + 1;
        const std::size_t remaining_count =
            column_offsets_[rows_.columns[offset] + 1] - next_posting;
        for (std::size_t j = 0; j < remaining_count; ++j)
            workspace.gathered_distances[j] =
                workspace.squared_distances.values[posting_rows_[next_posting + j]];
        return workspace.quadrature.sum_change(sums, value * value, scale, scale) +
               sums.sum_shared_correction(workspace.gathered_distances.data(),
                                          posting_values_.data() + next_posting, remaining_count,
                                          value, scale);
    }

    const CsrView& rows_;
    const Context& context_;
    const SelectionKernels& kernels_;
    Buffer<std::int64_t> column_offsets_;  ///< bounds of the posting lists
    Buffer<std::uint32_t> posting_rows_;
    Buffer<double> posting_values_;
    Buffer<std::int64_t> posting_indices_;  ///< posting index of each matrix entry
    Buffer<double> squared_norms_;
};

/// Merges the nodes of all rows, halving the weights so that each unordered pair counts once.
ChebyshevQuadrature merge_row_nodes(std::vector<WeightedPoints> row_nodes,
                                    const SelectionKernels& kernels) {
    WeightedPoints points;
    for (const WeightedPoints& nodes : row_nodes) points.append(nodes, 0, nodes.size());
    for (double& weight : points.weights) weight /= 2;
    ChebyshevQuadrature quadrature;
    quadrature.assign(points, kernels);
    return quadrature;
}

}  // namespace

Buffer<double> compute_entropy_rank(const CsrView& rows, const Context& context) {
    const SelectionKernels& kernels = selection_kernels(context.isa);
    const RowPairs pairs(rows, context);
    Buffer<double> scales(rows.n_columns, 0);
    std::vector<WeightedPoints> row_nodes(rows.n_rows());
    const Buffer<double> distance_changes =
        pairs.compute_column_changes(kernels.distances, scales, &row_nodes);
    const ChebyshevQuadrature quadrature = merge_row_nodes(std::move(row_nodes), kernels);

    double total_distance = 0;
    for (std::size_t i = 0; i < quadrature.nodes().size(); ++i)
        total_distance += quadrature.nodes().weights[i] * std::sqrt(quadrature.nodes().values[i]);
    // The scale makes the similarity 1/2 at the mean distance. If that distance is 0, a scale of 0
    // makes every similarity 1.
    const double n_pairs = 0.5 * rows.n_rows() * (rows.n_rows() - 1.0);
    const auto compute_scale = [&](double sum) {
        return sum > min_distance_fraction * total_distance ? std::numbers::ln2 * n_pairs / sum : 0;
    };
    for (std::size_t t = 0; t < rows.n_columns; ++t)
        scales[t] = compute_scale(total_distance + distance_changes[t]);

    Buffer<double> scores = pairs.compute_column_changes(kernels.entropies, scales, nullptr);
    parallel_ranges(context, rows.n_columns, 1024,
                    [&](std::size_t begin, std::size_t end, const Worker&) {
                        for (std::size_t t = begin; t < end; ++t)
                            scores[t] += quadrature.sum_change(kernels.entropies, 0, scales[t],
                                                               compute_scale(total_distance));
                    });
    return scores;
}

}  // namespace fuzzytext
