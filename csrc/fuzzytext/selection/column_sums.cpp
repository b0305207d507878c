#include "fuzzytext/selection/column_sums.hpp"

namespace fuzzytext {

Buffer<std::uint32_t> compute_document_frequency(const CsrView& rows, const Context& context) {
    Buffer<std::uint32_t> counts(rows.n_columns, 0);
    visit_by_columns(rows, context, [&](std::size_t, std::int32_t column, float value) {
        counts[column] += value != 0;
    });
    return counts;
}

Buffer<double> compute_term_contribution(const CsrView& rows, const Context& context) {
    // Accumulates each value times the sum of the earlier ones, avoiding the cancellation in (Σx)²
    // − Σx².
    struct ColumnSums {
        double sum, products;
    };
    Buffer<ColumnSums> columns(rows.n_columns, ColumnSums{0, 0});
    visit_by_columns(rows, context, [&](std::size_t, std::int32_t column, float value) {
        ColumnSums& sums = columns[column];
        sums = {sums.sum + value, sums.products + sums.sum * value};
    });
    Buffer<double> scores(rows.n_columns);
    for (std::size_t t = 0; t < scores.size(); ++t) scores[t] = 2 * columns[t].products;
    return scores;
}

}  // namespace fuzzytext
