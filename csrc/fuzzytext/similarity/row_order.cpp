#include "fuzzytext/similarity/row_order.hpp"

#include "fuzzytext/base/radix_sort.hpp"

namespace fuzzytext {

RowOrder::RowOrder(const UnitRows& rows, std::span<const std::int64_t> column_counts,
                   const ColumnSlots& slots, const Context& context)
    : order(rows.n_rows()), norms(rows.n_rows()) {
    struct KeyedRow {
        std::uint64_t key;
        std::uint32_t row;
    };
    // The sort key identifies a term by its column count, reduced to 16 bits.
    constexpr unsigned n_terms = 3, term_bits = 16;
    const std::size_t row_count = rows.n_rows();
    const bool by_terms = are_rows_short(rows);
    const unsigned level_bits = by_terms ? 4 : 10;
    const unsigned excess_bits =
        std::max<int>(std::bit_width(slots.max_rare_count()), term_bits) - term_bits;
    Buffer<KeyedRow> keyed_rows(2 * row_count);
    parallel_rows(context, rows.offsets, [&](std::size_t i, const Worker&) {
        const SparseRow row = rows.row(i);
        double squares = 0;
        std::int64_t top_counts[n_terms] = {};
        for (std::size_t j = 0; j < row.size; ++j) {
            const bool is_rare = slots.is_rare(row.columns[j]);
            const double value = row.values[j] * static_cast<float>(!is_rare);
            squares += value * value;
            if (!by_terms) continue;
            std::int64_t count = column_counts[row.columns[j]] * is_rare;
            for (std::int64_t& top_count : top_counts) {
                const std::int64_t lower = std::min(top_count, count);
                top_count = std::max(top_count, count);
                count = lower;
            }
        }
        norms[i] = static_cast<float>(std::sqrt(squares) * rows.inverse_norms[i]);
        auto key = static_cast<std::uint64_t>(std::max(0.f, 0.999f - norms[i]) * (1 << level_bits));
        for (const std::int64_t count : std::span(top_counts, by_terms ? n_terms : 0))
            key = key << term_bits | count >> excess_bits;
        keyed_rows[i] = {key, static_cast<std::uint32_t>(i)};
    });
    const KeyedRow* const sorted =
        radix_sort(keyed_rows.data(), keyed_rows.data() + row_count, row_count,
                   level_bits + by_terms * n_terms * term_bits,
                   [](KeyedRow keyed_row) { return keyed_row.key; });
    for (std::size_t i = 0; i < row_count; ++i) order[i] = sorted[i].row;
}

}  // namespace fuzzytext
