#pragma once

#include <utility>

#include "fuzzytext/base/csr.hpp"
#include "fuzzytext/base/products.hpp"

namespace fuzzytext {

/// Fills `out` with `(row - origin) * scale`, scaled to unit norm if `normalize`, and returns the
/// squared norms. A squared norm is non-finite if its row is, or if it overflows a float.
template <class T>
[[nodiscard]] Buffer<float> pack_rows(const T* rows, const double* origin, double scale,
                                      bool normalize, const Panel& out, const Context& context);

/// Returns the values and squared norms of `rows` after multiplying by `scale` or, if `normalize`,
/// after scaling each row to unit norm.
[[nodiscard]] std::pair<Buffer<float>, Buffer<float>> scale_rows(const CsrView& rows, double scale,
                                                                 bool normalize,
                                                                 const Context& context);

}  // namespace fuzzytext
