#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {

/// Throws `std::invalid_argument` unless `queries` has as many columns as the choices.
inline void check_query_columns(const CsrView& queries, std::size_t n_columns) {
    if (queries.n_columns != n_columns) {
        throw std::invalid_argument("queries has " + std::to_string(queries.n_columns) +
                                    " columns, but choices has " + std::to_string(n_columns));
    }
}

/// Borrowed canonical rows, with the factors that scale them to unit length.
struct UnitRows : CsrView {
    UnitRows(const CsrView& rows, const Context& context)
        : CsrView(rows), inverse_norms(rows.n_rows()) {
        std::atomic<bool> found_negative = false;
        parallel_rows(context, offsets, [&](std::size_t i, const Worker&) {
            const SparseRow entries = row(i);
            inverse_norms[i] = compute_inverse_norm(entries);
            int row_has_negative = 0;
            for (std::size_t j = 0; j < entries.size; ++j)
                row_has_negative |= entries.values[j] < 0;
            if (row_has_negative && !found_negative) found_negative = true;
        });
        has_negative = found_negative;
    }

    /// Returns `value * scale`, with a non-zero magnitude clamped to at least 1e-18. The product of
    /// two results then cannot underflow, so rows that share a column never appear disjoint.
    [[nodiscard]] static float scale_value(float value, double scale) noexcept {
        const auto result = static_cast<float>(value * scale);
        if (std::abs(result) >= 1e-18f || value == 0) [[likely]]
            return result;
        return std::copysign(1e-18f, value);
    }

    /// Calls `visit(column, value)` for each entry of the unit row.
    template <class Visit>
    void for_each_entry(std::size_t i, Visit&& visit) const {
        const SparseRow entries = row(i);
        const double scale = inverse_norms[i];
        for (std::size_t j = 0; j < entries.size; ++j)
            visit(entries.columns[j], scale_value(entries.values[j], scale));
    }

    Buffer<double> inverse_norms;
    bool has_negative;
};

}  // namespace fuzzytext
