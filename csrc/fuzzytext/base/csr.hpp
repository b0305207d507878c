#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/base/parallel.hpp"

namespace fuzzytext {

struct SparseRow {
    const std::int32_t* columns;
    const float* values;
    std::size_t size;

    /// Returns the entries whose columns are in [first, end).
    [[nodiscard]] SparseRow slice_columns(std::size_t first, std::size_t end) const noexcept {
        const auto find_offset = [&](std::int64_t column) -> std::size_t {
            if (size == 0 || column <= columns[0]) return 0;
            if (column > columns[size - 1]) return size;
            return std::lower_bound(columns, columns + size, column) - columns;
        };
        const std::size_t begin = find_offset(first);
        return {columns + begin, values + begin, find_offset(end) - begin};
    }
};

/// A non-owning view of a CSR matrix. Kernels require canonical form: strictly increasing column
/// indices within each row.
struct CsrView {
    std::span<const std::int64_t> offsets;
    std::span<const std::int32_t> columns;
    std::span<const float> values;
    std::size_t n_columns;

    [[nodiscard]] std::size_t n_rows() const noexcept { return offsets.size() - 1; }
    [[nodiscard]] SparseRow row(std::size_t i) const noexcept {
        return {columns.data() + offsets[i], values.data() + offsets[i],
                static_cast<std::size_t>(offsets[i + 1] - offsets[i])};
    }
    /// Prefetches the start of row `i`; the hardware prefetcher loads the rest.
    void prefetch_row(std::size_t i) const noexcept {
        const SparseRow entries = row(i);
        for (std::size_t offset = 0; offset < std::min<std::size_t>(entries.size + 15, 64);
             offset += 16) {
            prefetch(entries.columns + std::min(offset, entries.size));
            prefetch(entries.values + std::min(offset, entries.size));
        }
    }
};

template <class Value>
struct Csr {
    Buffer<std::int64_t> offsets;
    Buffer<std::int32_t> columns;
    Buffer<Value> values;
};

/// Returns whether `offsets` is non-decreasing from 0 to `size`.
[[nodiscard]] inline bool are_valid_offsets(std::span<const std::int64_t> offsets,
                                            std::size_t size) noexcept {
    return !offsets.empty() && offsets.front() == 0 &&
           static_cast<std::size_t>(offsets.back()) == size && std::ranges::is_sorted(offsets);
}

/// Returns whether `rows` is canonical. Throws `std::invalid_argument` for invalid offsets and,
/// naming the row, for an out-of-range column or a non-finite value.
[[nodiscard]] bool check_rows(const CsrView& rows, const Context& context);

/// Returns the row bounds of chunks with about `entries_per_chunk` stored values each.
[[nodiscard]] std::vector<std::size_t> split_rows(std::span<const std::int64_t> offsets,
                                                  std::size_t entries_per_chunk = 1 << 16);

/// Calls `body(row, worker)` for each row, in parallel.
template <class Body>
void parallel_rows(const Context& context, std::span<const std::int64_t> offsets,
                   const Body& body) {
    const auto bounds = split_rows(offsets);
    parallel_for(context, bounds.size() - 1, [&](std::size_t chunk, const Worker& worker) {
        for (std::size_t i = bounds[chunk]; i < bounds[chunk + 1]; ++i) body(i, worker);
    });
}

/// Returns 1 / the Euclidean norm of `row`, or 0 for a zero row.
[[nodiscard]] double compute_inverse_norm(SparseRow row) noexcept;

/// Returns the number of stored entries in each column.
[[nodiscard]] Buffer<std::int64_t> count_column_entries(const CsrView& rows);

/// Returns the transpose of `rows`, which need not be canonical.
[[nodiscard]] Csr<float> transpose(const CsrView& rows, const Context& context);

/// Returns `a + b`. The matrices must have the same number of rows.
[[nodiscard]] Csr<float> add_rows(const CsrView& a, const CsrView& b, const Context& context);

}  // namespace fuzzytext
