#pragma once

#include "fuzzytext/base/points.hpp"
#include "fuzzytext/decomposition/kernels.hpp"

namespace fuzzytext {

struct PoissonStepResult {
    double loss;  ///< if `needs_loss`, the sum of count * log(count / mean) before the update
    Buffer<double> totals;  ///< the updated column sums of `factor`, if `max_iterations` is 1
};

/// Applies Lee and Seung's multiplicative update (2001) to each row of `factor`, where the means of
/// `counts` are `factor` x transposed `fixed_factor`. With `counts` transposed, the same call
/// updates the other factor. Each row is updated up to `max_iterations` times, until its relative
/// change is at most `tolerance`.
[[nodiscard]] PoissonStepResult update_poisson(const CsrView& counts, const Panel& factor,
                                               const PoissonUpdate& update, bool needs_loss,
                                               const Context& context);

}  // namespace fuzzytext
