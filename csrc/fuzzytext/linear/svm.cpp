#include "fuzzytext/linear/svm.hpp"

#include <numeric>

#include "fuzzytext/linear/kernels.hpp"

namespace fuzzytext {
namespace {

/// A row is skipped for one epoch per multiple of this slack beyond every margin, up to 4 epochs.
constexpr float slack_per_skipped_epoch = 0.05f;

class StripTrainer {
  public:
    StripTrainer(const SvmProblem& problem, std::span<const float> squared_norms,
                 const Panel& duals, std::size_t first_class, float* weights)
        : problem_(problem), strip_{weights,
                                    problem.rows.n_columns,
                                    std::min(strip_classes, duals.width - first_class),
                                    problem.constant,
                                    positive_regularization_,
                                    0.5f / problem.negative_cost} {
        for (std::size_t j = 0; j < strip_.n_classes; ++j)
            positive_regularization_[j] = 0.5f / problem.positive_costs[first_class + j];
        for (const std::int64_t i : problem.order) {
            const SparseRow row = problem.rows.row(i), labels = problem.labels.row(i);
            std::uint32_t class_mask = 0;
            for (std::size_t j = 0; j < labels.size; ++j) {
                if (labels.columns[j] - first_class < strip_classes)
                    class_mask |= 1u << (labels.columns[j] - first_class);
            }
            const float inverse_weight =
                problem.row_weights.empty() ? 1 : 1 / problem.row_weights[i];
            rows_.push_back({{row.columns, row.values, row.size, squared_norms[i], inverse_weight,
                              class_mask, duals.values + i * duals.stride + first_class},
                             0});
        }
    }

    std::size_t train(Isa isa, const Worker& worker) {
        const LinearKernels& kernels = linear_kernels(isa);
        for (const Entry& entry : rows_) {
            if (std::any_of(entry.row.duals, entry.row.duals + strip_classes,
                            [](float dual) { return dual > 0; }))
                kernels.add_duals(entry.row, strip_);
        }
        std::size_t epoch = 0;
        for (bool has_converged = rows_.empty(); !has_converged && epoch < problem_.max_epochs;
             ++epoch) {
            double squared_violation_sum = 0;
            std::size_t n_active = 0;
            for (std::size_t r = 0; r < rows_.size(); ++r) {
                if (r % 256 == 0) worker.checkpoint();
                if (r + 1 < rows_.size()) prefetch_entry(rows_[r + 1]);
                Entry& entry = rows_[r];
                if (entry.next_epoch > epoch) continue;
                const DualStep step = kernels.update_duals(entry.row, strip_);
                squared_violation_sum += step.violation * step.violation;
                n_active += step.violation > 0;
                if (epoch > 0)
                    entry.next_epoch = epoch + 1 +
                                       static_cast<std::size_t>(std::clamp(
                                           step.slack / slack_per_skipped_epoch, 0.f, 4.f));
            }
            has_converged =
                squared_violation_sum <= double{problem_.tolerance} * problem_.tolerance * n_active;
            shuffle_rows();
        }
        return epoch;
    }

  private:
    struct Entry {
        DualRow row;
        std::size_t next_epoch;
    };

    static void prefetch_entry(const Entry& entry) noexcept {
        prefetch(entry.row.duals);
        for (std::size_t offset = 0; offset < std::min<std::size_t>(entry.row.size, 128);
             offset += 16) {
            prefetch(entry.row.columns + offset);
            prefetch(entry.row.values + offset);
        }
    }

    /// Fisher-Yates shuffle. The result of `std::shuffle` differs between standard libraries.
    void shuffle_rows() noexcept {
        for (std::size_t n = rows_.size(); n > 1; --n) {
            random_state_ = random_state_ * 6364136223846793005u + 1442695040888963407u;
            std::swap(rows_[n - 1], rows_[(random_state_ >> 32) * n >> 32]);
        }
    }

    const SvmProblem& problem_;
    float positive_regularization_[strip_classes] = {};
    DualStrip strip_;
    std::vector<Entry> rows_;
    std::uint64_t random_state_ = 1;
};

}  // namespace

std::size_t train_svm(const SvmProblem& problem, const Panel& duals, const Panel& weights,
                      const Context& context) {
    std::vector<float> squared_norms(problem.rows.n_rows());
    parallel_rows(context, problem.rows.offsets, [&](std::size_t i, const Worker&) {
        const double inverse_norm = compute_inverse_norm(problem.rows.row(i));
        squared_norms[i] =
            static_cast<float>((inverse_norm > 0 ? 1 / (inverse_norm * inverse_norm) : 0) +
                               problem.constant * problem.constant + 1e-12);
    });
    std::vector<std::size_t> n_epochs(weights.stride / strip_classes);
    PerWorker<Buffer<float>> workspaces(context);
    const auto train_strip = [&](std::size_t s, const Worker& worker) {
        float* const strip_weights =
            n_epochs.size() == 1 ? weights.values
                                 : workspaces.get(worker, weights.n_rows * strip_classes).data();
        std::fill_n(strip_weights, weights.n_rows * strip_classes, 0);
        n_epochs[s] = StripTrainer(problem, squared_norms, duals, s * strip_classes, strip_weights)
                          .train(context.isa, worker);
        for (std::size_t t = 0; strip_weights != weights.values && t < weights.n_rows; ++t)
            std::copy_n(strip_weights + t * strip_classes, strip_classes,
                        weights.values + t * weights.stride + s * strip_classes);
    };
    parallel_for(context, n_epochs.size(), train_strip, Progress::shown);
    return std::ranges::max(n_epochs);
}

}  // namespace fuzzytext
