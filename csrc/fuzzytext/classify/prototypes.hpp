#pragma once

#include <span>

#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {

/// Returns one unit-length Rocchio prototype per class: the mean of the class's normalized rows,
/// minus `repulsion` times the mean of the other rows. If `rows` has no negative value, negative
/// results are clipped to 0, so a prototype has only columns that occur in its class.
[[nodiscard]] Csr<float> compute_class_prototypes(const CsrView& rows,
                                                  std::span<const std::int32_t> labels,
                                                  std::size_t n_classes, double repulsion,
                                                  const Context& context);

}  // namespace fuzzytext
