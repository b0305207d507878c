#pragma once

#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {

/// Calls `visit(row, column, value)` for each entry. One worker visits all entries of a column, in
/// row order, so column sums need no lock and do not depend on the thread count.
template <class Value, class Visit>
void visit_by_columns(std::span<const std::int64_t> offsets, std::span<const std::int32_t> columns,
                      std::span<const Value> values, std::size_t n_columns, const Context& context,
                      const Visit& visit) {
    // Each block costs two binary searches per row, so small or very sparse matrices get few
    // blocks.
    const std::size_t n_blocks = std::clamp<std::size_t>(
        std::min(columns.size() >> 17, columns.size() / (32 * offsets.size())), 1,
        context.thread_count);
    parallel_for(context, n_blocks, [&](std::size_t block, const Worker& worker) {
        const auto first_column = static_cast<std::int32_t>(n_columns * block / n_blocks),
                   end_column = static_cast<std::int32_t>(n_columns * (block + 1) / n_blocks);
        const std::int32_t* const base = columns.data();
        for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
            if (i % 4096 == 0) worker.checkpoint();
            const std::int32_t *cursor = base + offsets[i], *end = base + offsets[i + 1];
            if (block > 0) cursor = std::lower_bound(cursor, end, first_column);
            if (block + 1 < n_blocks) end = std::lower_bound(cursor, end, end_column);
            for (; cursor != end; ++cursor) visit(i, *cursor, values[cursor - base]);
        }
    });
}

template <class Visit>
void visit_by_columns(const CsrView& rows, const Context& context, const Visit& visit) {
    visit_by_columns(rows.offsets, rows.columns, rows.values, rows.n_columns, context, visit);
}

/// Returns the number of non-zero values in each column.
[[nodiscard]] Buffer<std::uint32_t> compute_document_frequency(const CsrView& rows,
                                                               const Context& context);

/// Returns each column's contribution to the dot products of all ordered pairs of distinct rows
/// (Liu et al., 2003).
[[nodiscard]] Buffer<double> compute_term_contribution(const CsrView& rows, const Context& context);

}  // namespace fuzzytext
