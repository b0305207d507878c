#include "fuzzytext/classify/lvq.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include "fuzzytext/base/kernels.hpp"

namespace fuzzytext {
namespace {

/// The two prototypes nearest to the input, and their squared distances.
struct NearestPair {
    std::size_t first = 0, second = 0;
    double first_distance = std::numeric_limits<double>::infinity();
    double second_distance = std::numeric_limits<double>::infinity();
};

/// Stores each prototype as a panel column times a scale factor, so that scaling it takes O(1).
class Prototypes {
  public:
    Prototypes(std::span<float> panel, std::size_t prototype_count, std::size_t width)
        : panel_(panel),
          width_(width),
          scales_(prototype_count, 1),
          squared_norms_(prototype_count),
          inverse_norms_(prototype_count),
          products_(width) {
        apply_scales();
    }

    /// Multiplies the scale factors into the panel, and recomputes the norms.
    void apply_scales() {
        std::ranges::fill(squared_norms_, 0);
        for (std::size_t offset = 0; offset < panel_.size(); offset += width_) {
            for (std::size_t j = 0; j < scales_.size(); ++j) {
                const float value = static_cast<float>(panel_[offset + j] * scales_[j]);
                panel_[offset + j] = value;
                squared_norms_[j] += double{value} * value;
            }
        }
        std::ranges::fill(scales_, 1);
        for (std::size_t j = 0; j < scales_.size(); ++j) update_inverse_norm(j);
    }

    /// Sets the input to `weight * row`, whose squared norm is `squared_norm`.
    void set_input(SparseRow row, double weight, double squared_norm, Isa isa) {
        input_ = row, input_weight_ = weight, input_squared_norm_ = squared_norm;
        std::ranges::fill(products_, 0);
        base_kernels(isa).add_panel_product(row.columns, row.values, row.size, panel_.data(),
                                            width_, products_.data());
    }

    /// From the input to prototype `j`, which is normalized first if `is_cosine`.
    [[nodiscard]] double compute_squared_distance(std::size_t j, bool is_cosine) const noexcept {
        return is_cosine ? 2 - 2 * compute_dot_product(j) * inverse_norms_[j]
                         : input_squared_norm_ + squared_norms_[j] - 2 * compute_dot_product(j);
    }

    [[nodiscard]] NearestPair find_nearest_pair(bool is_cosine) const noexcept {
        NearestPair nearest;
        for (std::size_t j = 0; j < scales_.size(); ++j) {
            const double distance = compute_squared_distance(j, is_cosine);
            if (distance < nearest.first_distance) {
                nearest = {j, nearest.first, distance, nearest.first_distance};
            } else if (distance < nearest.second_distance) {
                nearest.second = j;
                nearest.second_distance = distance;
            }
        }
        return nearest;
    }

    /// Applies w += rate * (x - w) to prototype `j`, where x is the input.
    void move_prototype(std::size_t j, double rate) {
        const double decay = 1 - rate;
        squared_norms_[j] = decay * decay * squared_norms_[j] +
                            2 * rate * decay * compute_dot_product(j) +
                            rate * rate * input_squared_norm_;
        update_inverse_norm(j);
        scales_[j] *= decay;
        const auto step = static_cast<float>(rate * input_weight_ / scales_[j]);
        for (std::size_t i = 0; i < input_.size; ++i)
            panel_[input_.columns[i] * width_ + j] += step * input_.values[i];
        if (scales_[j] < 1e-9 || scales_[j] > 1e9) {
            for (std::size_t offset = j; offset < panel_.size(); offset += width_)
                panel_[offset] = static_cast<float>(panel_[offset] * scales_[j]);
            scales_[j] = 1;
        }
    }

  private:
    [[nodiscard]] double compute_dot_product(std::size_t j) const noexcept {
        return products_[j] * scales_[j] * input_weight_;
    }
    void update_inverse_norm(std::size_t j) {
        inverse_norms_[j] = squared_norms_[j] > 0 ? 1 / std::sqrt(squared_norms_[j]) : 0;
    }

    std::span<float> panel_;
    std::size_t width_;
    std::vector<double> scales_, squared_norms_, inverse_norms_;
    std::vector<float> products_;
    SparseRow input_{};
    double input_weight_ = 0, input_squared_norm_ = 0;
};

}  // namespace

void train_lvq(const CsrView& rows, std::span<const std::int32_t> labels,
               std::span<const std::int64_t> order, std::span<float> panel,
               std::span<const std::int32_t> prototype_labels, const LvqParameters& parameters,
               const Context& context) {
    const std::size_t prototype_count = prototype_labels.size(),
                      width = ceil_div(prototype_count, panel_lanes) * panel_lanes;
    const auto is_row_index = [&](std::int64_t i) { return std::size_t(i) < rows.n_rows(); };
    if (prototype_count == 0 || panel.size() != rows.n_columns * width ||
        labels.size() != rows.n_rows() || !std::ranges::all_of(order, is_row_index))
        throw std::invalid_argument(
            "expected one or more prototypes, a panel row per column, a label per row and valid "
            "row indices; got " +
            std::to_string(prototype_count) + " prototypes, " + std::to_string(panel.size()) +
            " panel values and " + std::to_string(labels.size()) + " labels for " +
            std::to_string(rows.n_rows()) + " rows of " + std::to_string(rows.n_columns) +
            " columns");

    std::vector<double> inverse_norms(rows.n_rows());
    parallel_rows(context, rows.offsets, [&](std::size_t i, const Worker&) {
        inverse_norms[i] = compute_inverse_norm(rows.row(i));
    });
    const double min_distance_ratio =
        std::pow((1 - parameters.window) / (1 + parameters.window), 2);

    // The steps are sequential. The one-chunk loop provides a worker to poll for cancellation.
    parallel_for(context, 1, [&](std::size_t, const Worker& worker) {
        Prototypes prototypes(panel, prototype_count, width);
        for (std::size_t step = 0; step < order.size(); ++step) {
            if (step % 64 == 0) worker.checkpoint();
            if (step + 1 < order.size()) rows.prefetch_row(order[step + 1]);
            const std::size_t i = order[step];
            const double inverse_norm = inverse_norms[i];
            if (parameters.is_cosine && inverse_norm == 0) continue;
            const double squared_norm = parameters.is_cosine ? 1
                                        : inverse_norm == 0  ? 0
                                                             : 1 / (inverse_norm * inverse_norm);
            prototypes.set_input(rows.row(i), parameters.is_cosine ? inverse_norm : 1, squared_norm,
                                 context.isa);

            const NearestPair nearest = prototypes.find_nearest_pair(parameters.is_cosine);
            const double rate =
                parameters.initial_rate +
                (parameters.final_rate - parameters.initial_rate) * step / order.size();
            const bool is_correct = prototype_labels[nearest.first] == labels[i];
            if (parameters.updates_pairs) {
                if (is_correct == (prototype_labels[nearest.second] == labels[i])) continue;
                if (!(nearest.first_distance > min_distance_ratio * nearest.second_distance))
                    continue;
                prototypes.move_prototype(nearest.second, is_correct ? -rate : rate);
            }
            prototypes.move_prototype(nearest.first, is_correct ? rate : -rate);
        }
        prototypes.apply_scales();
    });
}

}  // namespace fuzzytext
