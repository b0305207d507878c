#pragma once

#include <span>

#include "fuzzytext/similarity/column_slots.hpp"
#include "fuzzytext/similarity/unit_rows.hpp"

namespace fuzzytext {

/// Returns true if rows average under 64 entries, as names do. A few terms then characterize a row.
[[nodiscard]] inline bool are_rows_short(const CsrView& rows) noexcept {
    return rows.values.size() < 64 * rows.n_rows();
}

/// A permutation that makes similar rows adjacent. It sorts by descending norm in the frequent
/// columns. For short rows, it quantizes that norm and then sorts by the most frequent rare terms.
struct RowOrder {
    RowOrder(const UnitRows& rows, std::span<const std::int64_t> column_counts,
             const ColumnSlots& slots, const Context& context);

    Buffer<std::uint32_t> order;
    Buffer<float> norms;  ///< norm in the frequent columns, by row
};

}  // namespace fuzzytext
