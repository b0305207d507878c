#include "fuzzytext/cluster/seeding.hpp"

#include <array>
#include <limits>

namespace fuzzytext {
namespace {

constexpr std::size_t lanes = seeding_candidates, stride = pad_width(lanes);
using Candidates = std::array<std::size_t, lanes>;

/// Tracks each row's squared distance to the nearest centre selected so far.
class SeedingState {
  public:
    SeedingState(const Points& points, std::span<const float> squared_norms, const Context& context)
        : points_(points),
          squared_norms_(squared_norms),
          context_(context),
          panel_(points.n_columns() * stride, 0),
          candidate_distances_(points.n_rows() * stride),
          min_distances_(points.n_rows(), std::numeric_limits<float>::infinity()),
          cumulative_distances_(points.n_rows()) {}

    [[nodiscard]] std::size_t sample_row(double quantile) const {
        return std::upper_bound(cumulative_distances_.begin(), cumulative_distances_.end() - 1,
                                quantile * cumulative_distances_.back()) -
               cumulative_distances_.begin();
    }

    /// Selects as a centre the candidate that minimizes the total distance, and returns its row
    /// index.
    std::size_t add_best_candidate(const Candidates& candidates) {
        const std::size_t n = points_.n_rows();
        write_candidates(candidates, 1);
        multiply(points_, {panel_.data(), points_.n_columns(), lanes, stride},
                 {candidate_distances_.data(), n, lanes, stride}, context_);
        write_candidates(candidates, 0);

        std::array<float, lanes> candidate_norms;
        for (std::size_t c = 0; c < lanes; ++c) {
            // Use the squared norm as the candidate's product with itself, so that its distance is
            // exactly 0.
            candidate_distances_[candidates[c] * stride + c] = candidate_norms[c] =
                squared_norms_[candidates[c]];
        }
        std::array<double, lanes> sums{};
        for (std::size_t i = 0; i < n; ++i) {
            float* const row = &candidate_distances_[i * stride];
            const float squared_norm = squared_norms_[i], nearest = min_distances_[i];
#pragma GCC unroll 1
            for (std::size_t c = 0; c < lanes; ++c) {
                const float distance = squared_norm - 2 * row[c] + candidate_norms[c],
                            clamped = distance > 0 ? distance : 0;
                sums[c] += row[c] = clamped < nearest ? clamped : nearest;
            }
        }
        const std::size_t best = std::ranges::min_element(sums) - sums.begin();
        double total = 0;
        for (std::size_t i = 0; i < n; ++i)
            cumulative_distances_[i] = total += min_distances_[i] =
                candidate_distances_[i * stride + best];
        return candidates[best];
    }

  private:
    void write_candidates(const Candidates& candidates, float factor) {
        for (std::size_t c = 0; c < lanes; ++c) {
            const SparseRow row = points_.row(candidates[c]);
            for (std::size_t t = 0; t < row.size; ++t)
                panel_[row.columns[t] * stride + c] = factor * row.values[t];
        }
    }

    const Points& points_;
    std::span<const float> squared_norms_;
    const Context& context_;
    Buffer<float> panel_, candidate_distances_, min_distances_;
    Buffer<double> cumulative_distances_;  ///< prefix sums of `min_distances_`
};

}  // namespace

void seed_centers(const Points& points, std::span<const float> squared_norms, std::size_t k,
                  std::span<const double> draws, std::span<std::int64_t> center_indices,
                  const Context& context) {
    const std::size_t n_starts = center_indices.size() / k;
    parallel_for(context, n_starts, [&](std::size_t start, const Worker& worker) {
        const Context start_context =
            worker.make_nested_context(std::max<unsigned>(1, context.thread_count / n_starts));
        SeedingState state(points, squared_norms, start_context);
        const double* quantiles = draws.data() + start * (k - 1) * lanes;
        Candidates candidates;
        candidates.fill(center_indices[start * k]);
        state.add_best_candidate(candidates);
        for (std::size_t j = 1; j < k; ++j) {
            for (std::size_t& candidate : candidates) candidate = state.sample_row(*quantiles++);
            center_indices[start * k + j] = state.add_best_candidate(candidates);
        }
    });
}

}  // namespace fuzzytext
