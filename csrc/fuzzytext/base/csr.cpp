#include "fuzzytext/base/csr.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

#include "fuzzytext/base/kernels.hpp"

namespace fuzzytext {

bool check_rows(const CsrView& rows, const Context& context) {
    if (!are_valid_offsets(rows.offsets, rows.columns.size()) ||
        rows.columns.size() != rows.values.size()) {
        throw std::invalid_argument(
            "indptr must increase from 0 to the number of stored values; rebuild the matrix");
    }
    const auto inspect_entries = base_kernels(context.isa).inspect_entries;
    const auto inspect_rows = [&](std::size_t begin, std::size_t end) {
        const SparseRow first_row = rows.row(begin);
        return inspect_entries(first_row.columns, first_row.values,
                               rows.offsets[end] - rows.offsets[begin],
                               static_cast<std::int32_t>(rows.n_columns));
    };
    const auto bounds = split_rows(rows.offsets, 1 << 18);
    std::atomic<bool> is_canonical = true, is_invalid = false;
    parallel_for(context, bounds.size() - 1, [&](std::size_t chunk, const Worker&) {
        const std::size_t begin = bounds[chunk], end = bounds[chunk + 1];
        EntryInspection inspection = inspect_rows(begin, end);
        // A column index may decrease at the start of a row, so do not count those entries.
        for (std::size_t i = begin + 1; i < end; ++i) {
            const std::int64_t index = rows.offsets[i];
            if (index > rows.offsets[begin] && index < rows.offsets[i + 1]) {
                inspection.unsorted_count -= rows.columns[index] <= rows.columns[index - 1];
            }
        }
        if (inspection.unsorted_count != 0) is_canonical = false;
        if (inspection.out_of_range || inspection.not_finite) is_invalid = true;
    });
    for (std::size_t i = 0; is_invalid && i < rows.n_rows(); ++i) {
        const EntryInspection inspection = inspect_rows(i, i + 1);
        if (!inspection.out_of_range && !inspection.not_finite) continue;
        throw std::invalid_argument(
            "row " + std::to_string(i) +
            (inspection.out_of_range ? " has a column index out of range; rebuild the matrix"
                                     : " contains NaN or infinity; replace or drop those values"));
    }
    return is_canonical;
}

std::vector<std::size_t> split_rows(std::span<const std::int64_t> offsets,
                                    std::size_t entries_per_chunk) {
    return split_by_cost(offsets.size() - 1, entries_per_chunk,
                         [&](std::size_t i) { return offsets[i + 1] - offsets[i] + 4; });
}

double compute_inverse_norm(SparseRow row) noexcept {
    double sums[4] = {};
    std::size_t i = 0;
    for (; i + 4 <= row.size; i += 4) {
        for (std::size_t j = 0; j < 4; ++j)
            sums[j] += double{row.values[i + j]} * row.values[i + j];
    }
    for (; i < row.size; ++i) sums[0] += double{row.values[i]} * row.values[i];
    const double sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    return sum > 0 ? 1 / std::sqrt(sum) : 0;
}

Buffer<std::int64_t> count_column_entries(const CsrView& rows) {
    Buffer<std::int64_t> counts(rows.n_columns, 0);
    for (const std::int32_t column : rows.columns) ++counts[column];
    return counts;
}

Csr<float> transpose(const CsrView& rows, const Context& context) {
    const std::size_t size = rows.columns.size(), width = rows.n_columns;
    // Each chunk keeps a write cursor for every column, so a chunk has at least `width` entries.
    const auto bounds =
        split_rows(rows.offsets,
                   std::max<std::size_t>(
                       {1 << 17, width, ceil_div(size + 4 * rows.n_rows(), context.thread_count)}));
    std::vector<Buffer<std::int64_t>> cursors(bounds.size() - 1);
    parallel_for(context, cursors.size(), [&](std::size_t chunk, const Worker&) {
        const std::int64_t begin = rows.offsets[bounds[chunk]],
                           end = rows.offsets[bounds[chunk + 1]];
        cursors[chunk] =
            count_column_entries({{}, rows.columns.subspan(begin, end - begin), {}, width});
    });
    Csr<float> result{Buffer<std::int64_t>(width + 1, 0), Buffer<std::int32_t>(size),
                      Buffer<float>(size)};
    for (std::size_t column = 0; column < width; ++column) {
        std::int64_t index = result.offsets[column];
        for (auto& chunk_cursors : cursors) index += std::exchange(chunk_cursors[column], index);
        result.offsets[column + 1] = index;
    }
    parallel_for(context, cursors.size(), [&](std::size_t chunk, const Worker& worker) {
        std::int64_t* const next = cursors[chunk].data();
        for (std::size_t i = bounds[chunk]; i < bounds[chunk + 1]; ++i) {
            if (i % 1024 == 0) worker.checkpoint();
            const SparseRow row = rows.row(i);
            for (std::size_t j = 0; j < row.size; ++j) {
                const std::int64_t index = next[row.columns[j]]++;
                result.columns[index] = static_cast<std::int32_t>(i);
                result.values[index] = row.values[j];
            }
        }
    });
    return result;
}

Csr<float> add_rows(const CsrView& a, const CsrView& b, const Context& context) {
    const auto merge_rows = [&](std::size_t row, const auto& emit_entry) {
        const SparseRow x = a.row(row), y = b.row(row);
        std::size_t i = 0, j = 0;
        while (i < x.size && j < y.size) {
            const bool in_x = x.columns[i] <= y.columns[j], in_y = y.columns[j] <= x.columns[i];
            emit_entry(std::min(x.columns[i], y.columns[j]),
                       in_x * x.values[i] + in_y * y.values[j]);
            i += in_x, j += in_y;
        }
        for (; i < x.size; ++i) emit_entry(x.columns[i], x.values[i]);
        for (; j < y.size; ++j) emit_entry(y.columns[j], y.values[j]);
    };
    Csr<float> sum{Buffer<std::int64_t>(a.offsets.size(), 0), {}, {}};
    parallel_rows(context, a.offsets, [&](std::size_t row, const Worker&) {
        std::int64_t size = 0;
        merge_rows(row, [&](std::int32_t, float) { ++size; });
        sum.offsets[row + 1] = size;
    });
    std::partial_sum(sum.offsets.begin(), sum.offsets.end(), sum.offsets.begin());
    sum.columns.resize(sum.offsets.back());
    sum.values.resize(sum.offsets.back());
    parallel_rows(context, a.offsets, [&](std::size_t row, const Worker&) {
        std::int64_t index = sum.offsets[row];
        merge_rows(row, [&](std::int32_t column, float value) {
            sum.columns[index] = column;
            sum.values[index++] = value;
        });
    });
    return sum;
}

}  // namespace fuzzytext
