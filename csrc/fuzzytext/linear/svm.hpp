#pragma once

#include "fuzzytext/base/csr.hpp"
#include "fuzzytext/base/products.hpp"

namespace fuzzytext {

struct SvmProblem {
    CsrView rows;
    CsrView labels;                         ///< indicator matrix of [row][class]
    std::span<const std::int64_t> order;    ///< shuffled indices of the training rows
    std::span<const float> positive_costs;  ///< C for the positive rows of each class
    float negative_cost;
    std::span<const float> row_weights;  ///< positive factors of each row's C; empty for all 1
    float constant;  ///< value of the constant feature, whose weight gives the intercept
    std::size_t max_epochs;
    float tolerance;  ///< on the root mean square of the rows' largest projected gradients
};

/// Trains one-vs-rest SVMs with the squared hinge loss by dual coordinate descent (Hsieh et al.,
/// 2008), with one class per SIMD lane. `duals`, [row][class], is the starting point and is updated
/// in place. `weights` has a row per term and a last row for the constant feature. Returns the
/// maximum number of epochs over the classes.
std::size_t train_svm(const SvmProblem& problem, const Panel& duals, const Panel& weights,
                      const Context& context);

}  // namespace fuzzytext
