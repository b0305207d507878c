#pragma once

// Supervised term scores. `members` has one row per class, whose columns are the documents of that
// class; its values are not read. A document may have any number of classes. Time and memory are
// proportional to the number of (class, term) pairs that occur.

#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {

/// Returns the information gain of each term in bits (Yang and Pedersen, 1997).
[[nodiscard]] Buffer<double> compute_information_gain(const CsrView& rows, const CsrView& members,
                                                      const Context& context);

enum class Combine { average, maximum };

/// Returns the statistic of the 2 × 2 table of term presence and class membership, combined over
/// the classes.
[[nodiscard]] Buffer<double> compute_chi_square(const CsrView& rows, const CsrView& members,
                                                Combine combine, const Context& context);

/// Returns, per class, the statistic of each term that is more frequent in the class than outside
/// it.
[[nodiscard]] Csr<double> compute_chi_square_by_class(const CsrView& rows, const CsrView& members,
                                                      const Context& context);

/// Returns 1 / (1 + a term's best rank in any class). A class ranks its terms from 0 by descending
/// sum, with ties broken by column. A term with no positive sum scores 0.
[[nodiscard]] Buffer<double> compute_profile_rank(const CsrView& rows, const CsrView& members,
                                                  const Context& context);

}  // namespace fuzzytext
