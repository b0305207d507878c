#pragma once

#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {

/// Returns, for each row, the index of the first row that equals it.
[[nodiscard]] Buffer<std::int64_t> find_first_equal_rows(const CsrView& rows);

/// Returns, for each item, the lowest index in its group. `pairs` is square and lists each linked
/// pair once, with its score. Single linkage gives the connected components. Complete linkage
/// merges two groups only if all their members are linked, in descending order of the minimum link
/// score.
[[nodiscard]] Buffer<std::int64_t> link_groups(const CsrView& pairs, bool complete_linkage,
                                               const Context& context);

}  // namespace fuzzytext
