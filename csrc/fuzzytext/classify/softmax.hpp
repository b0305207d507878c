#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace fuzzytext {

/// Writes the softmax of `factor * scores`, mixed with the uniform distribution in the proportion
/// `smoothing`. `scores` must not be empty.
inline void compute_softmax(std::span<const double> scores, double factor, double smoothing,
                            double* out) {
    const double best = std::ranges::max(scores);
    double total = 0;
    for (std::size_t c = 0; c < scores.size(); ++c)
        total += out[c] = std::exp((scores[c] - best) * factor);
    const double scale = (1 - smoothing) / total,
                 uniform_probability = smoothing / static_cast<double>(scores.size());
    for (std::size_t c = 0; c < scores.size(); ++c) out[c] = out[c] * scale + uniform_probability;
}

struct TopTwo {
    std::size_t index = 0;  ///< of the first maximum
    double best = 0, runner_up = 0;
};

[[nodiscard]] inline TopTwo find_top_two(std::span<const double> probabilities) noexcept {
    TopTwo top;
    for (std::size_t c = 0; c < probabilities.size(); ++c) {
        if (probabilities[c] > top.best) {
            top = {c, probabilities[c], top.best};
        } else {
            top.runner_up = std::max(top.runner_up, probabilities[c]);
        }
    }
    return top;
}

}  // namespace fuzzytext
