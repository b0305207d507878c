#pragma once

// The matrix kernels of LSI. A basis is a list of equally shaped panels with orthonormal columns.

#include "fuzzytext/base/points.hpp"

namespace fuzzytext {

/// Subtracts from `block` its projection on `basis`, whose panels must have the same shape. Writes
/// one row per basis column to `coefficients`, and the Gram matrix of the result to `gram`.
void orthogonalize_block(std::span<const Panel> basis, const Panel& block,
                         const Panel& coefficients, const Panel& gram, const Context& context);

/// out += basis x coefficients.
void add_combination(std::span<const Panel> basis, const Panel& coefficients, const Panel& out,
                     const Context& context);

/// Returns the lower triangle of the Gram matrix of `rows`. `columns` is their transpose.
[[nodiscard]] Buffer<double> compute_lower_gram(const CsrView& rows, const CsrView& columns,
                                                const Context& context);

}  // namespace fuzzytext
