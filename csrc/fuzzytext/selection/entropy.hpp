#pragma once

#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {

/// Entropy ranking (Dash and Liu, 2000): returns the increase in the entropy of all pairs of rows
/// when each column is removed.
///
/// Removing a column lowers a squared distance by (x − y)². Each row's distances are reduced to a
/// few dozen quadrature nodes, over which the effect of one of its terms is summed as if no other
/// row had the term. Pairs in which both rows have the term are then corrected individually.
///
/// Each of two passes costs O(n_rows² + Σ column_count²). The first finds the mean distance without
/// each column, which sets the similarity scale in the second.
[[nodiscard]] Buffer<double> compute_entropy_rank(const CsrView& rows, const Context& context);

}  // namespace fuzzytext
