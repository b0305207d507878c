#include "fuzzytext/selection/supervised.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

#include "fuzzytext/selection/column_sums.hpp"

namespace fuzzytext {
namespace {

/// Returns a row for each class in `order`, with the non-zero column sums of `transform(value)`.
template <class Sum, class Transform>
Csr<Sum> sum_by_class(const CsrView& rows, const CsrView& members,
                      std::span<const std::size_t> order, const Context& context,
                      const Transform& transform) {
    if (members.n_columns != rows.n_rows())
        throw std::invalid_argument("the class matrix has " + std::to_string(members.n_columns) +
                                    " columns for " + std::to_string(rows.n_rows()) + " rows");
    struct Accumulator {
        explicit Accumulator(std::size_t n) : sums(n, 0), used(ceil_div(n, 64), 0) {}
        Buffer<Sum> sums;
        Buffer<std::uint64_t> used;
    };
    struct ClassSums {
        std::vector<std::int32_t> columns;
        std::vector<Sum> sums;
    };
    std::vector<ClassSums> sums_by_class(order.size());
    PerWorker<Accumulator> accumulators(context);
    parallel_for(context, order.size(), [&](std::size_t c, const Worker& worker) {
        Accumulator& accumulator = accumulators.get(worker, rows.n_columns);
        const SparseRow documents = members.row(order[c]);
        for (std::size_t i = 0; i < documents.size; ++i) {
            if (i % 4096 == 4095) worker.checkpoint();
            if (i + 2 < documents.size) rows.prefetch_row(documents.columns[i + 2]);
            const SparseRow row = rows.row(documents.columns[i]);
            for (std::size_t j = 0; j < row.size; ++j) {
                const auto column = static_cast<std::uint32_t>(row.columns[j]);
                accumulator.sums[column] += transform(row.values[j]);
                accumulator.used[column / 64] |= std::uint64_t{1} << column % 64;
            }
        }
        std::size_t size = 0;
        for (const std::uint64_t bits : accumulator.used) size += bits ? std::popcount(bits) : 0;
        ClassSums class_sums{std::vector<std::int32_t>(size), std::vector<Sum>(size)};
        size = 0;
        for (std::size_t word = 0; word < accumulator.used.size(); ++word) {
            for (auto bits = std::exchange(accumulator.used[word], 0); bits != 0;
                 bits &= bits - 1) {
                const std::size_t column = 64 * word + std::countr_zero(bits);
                class_sums.columns[size] = static_cast<std::int32_t>(column);
                class_sums.sums[size] = std::exchange(accumulator.sums[column], 0);
                size += class_sums.sums[size] != 0;
            }
        }
        class_sums.columns.resize(size);
        class_sums.sums.resize(size);
        sums_by_class[c] = std::move(class_sums);
    });

    Csr<Sum> table{{0}, {}, {}};
    for (const ClassSums& class_sums : sums_by_class)
        table.offsets.push_back(table.offsets.back() + class_sums.sums.size());
    table.columns.resize(table.offsets.back());
    table.values.resize(table.offsets.back());
    for (std::size_t c = 0; c < sums_by_class.size(); ++c) {
        std::ranges::copy(sums_by_class[c].columns, table.columns.begin() + table.offsets[c]);
        std::ranges::copy(sums_by_class[c].sums, table.values.begin() + table.offsets[c]);
    }
    return table;
}

std::vector<std::size_t> list_class_indices(const CsrView& members) {
    std::vector<std::size_t> order(members.n_rows());
    std::iota(order.begin(), order.end(), 0);
    return order;
}

/// The number of documents of each class that contain each term.
struct ContingencyTable {
    ContingencyTable(const CsrView& rows, const CsrView& members,
                     std::span<const std::size_t> order, const Context& context)
        : n(static_cast<double>(rows.n_rows())),
          counts(sum_by_class<std::uint32_t>(rows, members, order, context,
                                             [](float value) { return value != 0; })),
          frequencies(compute_document_frequency(rows, context)) {
        for (const std::size_t c : order)
            class_sizes.push_back(static_cast<double>(members.row(c).size));
    }

    /// Calls `visit(class, term, count)` for each non-zero count, in class order for each term.
    template <class Visit>
    void for_each_count(const Context& context, const Visit& visit) const {
        visit_by_columns<std::uint32_t>(counts.offsets, counts.columns, counts.values,
                                        frequencies.size(), context, visit);
    }

    /// Chi-square is deviation² * term factor * class factor.
    [[nodiscard]] double compute_deviation(std::size_t c, std::size_t term,
                                           double count) const noexcept {
        return n * count - frequencies[term] * class_sizes[c];
    }
    [[nodiscard]] double compute_term_factor(std::size_t term) const noexcept {
        return n * compute_margin_factor(frequencies[term]);
    }
    [[nodiscard]] double compute_class_factor(std::size_t c) const noexcept {
        return compute_margin_factor(class_sizes[c]);
    }
    [[nodiscard]] double compute_margin_factor(double count) const noexcept {
        return count > 0 && count < n ? 1 / (count * (n - count)) : 0;
    }

    double n;
    Csr<std::uint32_t> counts;
    Buffer<std::uint32_t> frequencies;
    std::vector<double> class_sizes;
};

Buffer<double> compute_average_chi_square(const ContingencyTable& table, const Context& context) {
    // The baseline assumes that no class has the term. For each class that has it A times, (n·A −
    // df·size)² then replaces (df·size)².
    std::vector<double> weights;
    double absent_baseline = 0;
    for (std::size_t c = 0; c < table.class_sizes.size(); ++c) {
        weights.push_back(table.class_sizes[c] / table.n * table.compute_class_factor(c));
        absent_baseline += weights[c] * table.class_sizes[c] * table.class_sizes[c];
    }
    Buffer<double> scores(table.frequencies.size(), 0);
    table.for_each_count(context, [&](std::size_t c, std::int32_t term, double count) {
        scores[term] +=
            weights[c] * count *
            (table.compute_deviation(c, term, count) + table.compute_deviation(c, term, 0));
    });
    for (std::size_t term = 0; term < scores.size(); ++term) {
        const double df = table.frequencies[term];
        scores[term] = std::max(0.0, df * df * absent_baseline + table.n * scores[term]) *
                       table.compute_term_factor(term);
    }
    return scores;
}

/// The classes must be sorted by descending size, and none may contain every document. Among the
/// classes that lack a term, the first then has the highest statistic.
Buffer<double> compute_maximum_chi_square(const ContingencyTable& table, const Context& context) {
    std::vector<double> factors;
    for (std::size_t c = 0; c < table.class_sizes.size(); ++c)
        factors.push_back(table.compute_class_factor(c));
    Buffer<double> scores(table.frequencies.size(), 0);
    Buffer<std::uint32_t> first_absent_class(scores.size(), 0);
    const auto update_maximum = [&](std::size_t c, std::size_t term, double count) {
        const double deviation = table.compute_deviation(c, term, count);
        scores[term] = std::max(scores[term], deviation * deviation * factors[c]);
    };
    table.for_each_count(context, [&](std::size_t c, std::int32_t term, double count) {
        update_maximum(c, term, count);
        first_absent_class[term] += first_absent_class[term] == c;
    });
    for (std::size_t term = 0; term < scores.size(); ++term) {
        if (first_absent_class[term] < factors.size())
            update_maximum(first_absent_class[term], term, 0);
        scores[term] *= table.compute_term_factor(term);
    }
    return scores;
}

}  // namespace

Buffer<double> compute_information_gain(const CsrView& rows, const CsrView& members,
                                        const Context& context) {
    const ContingencyTable table(rows, members, list_class_indices(members), context);
    const std::size_t n = rows.n_rows();
    Buffer<double> logs(n + 1, 0);
    parallel_ranges(context, n, 1 << 15, [&](std::size_t begin, std::size_t end, const Worker&) {
        for (std::size_t k = begin + 1; k <= end; ++k) logs[k] = std::log2(static_cast<double>(k));
    });
    const auto compute_phi = [&](std::int64_t k) { return static_cast<double>(k) * logs[k]; };

    // With φ(k) = k·log k, n·IG is the sum over the classes of
    //   φ(A) + φ(size − A) − φ(size) − A·log(df/n) − (size − A)·log(1 − df/n).
    // The first three terms cancel where A = 0.
    struct Sums {
        double phi_sum, count;
    };
    Buffer<Sums> sums(rows.n_columns, Sums{0, 0});
    table.for_each_count(context, [&](std::size_t c, std::int32_t term, std::uint32_t count) {
        const std::int64_t size = members.offsets[c + 1] - members.offsets[c];
        sums[term].phi_sum += compute_phi(count) + (compute_phi(size - count) - compute_phi(size));
        sums[term].count += count;
    });
    const auto n_memberships = static_cast<double>(members.columns.size());
    Buffer<double> scores(rows.n_columns);
    for (std::size_t term = 0; term < scores.size(); ++term) {
        const std::size_t df = table.frequencies[term];
        const auto [phi_sum, count] = sums[term];
        const double gain = phi_sum - count * (logs[df] - logs[n]) -
                            (n_memberships - count) * (logs[n - df] - logs[n]);
        scores[term] = df == 0 || df == n ? 0 : std::max(0.0, gain / table.n);
    }
    return scores;
}

Buffer<double> compute_chi_square(const CsrView& rows, const CsrView& members, Combine combine,
                                  const Context& context) {
    const auto get_class_size = [&](std::size_t c) { return members.row(c).size; };
    std::vector<std::size_t> order = list_class_indices(members);
    std::erase_if(order, [&](std::size_t c) { return get_class_size(c) == rows.n_rows(); });
    std::ranges::stable_sort(order, std::greater(), get_class_size);
    const ContingencyTable table(rows, members, order, context);
    return combine == Combine::average ? compute_average_chi_square(table, context)
                                       : compute_maximum_chi_square(table, context);
}

Csr<double> compute_chi_square_by_class(const CsrView& rows, const CsrView& members,
                                        const Context& context) {
    const ContingencyTable table(rows, members, list_class_indices(members), context);
    Csr<double> scores{{0}, {}, {}};
    for (std::size_t c = 0; c < members.n_rows(); ++c) {
        const double factor = table.compute_class_factor(c);
        for (auto offset = table.counts.offsets[c]; offset < table.counts.offsets[c + 1];
             ++offset) {
            const std::int32_t term = table.counts.columns[offset];
            const double deviation = table.compute_deviation(c, term, table.counts.values[offset]);
            if (deviation <= 0) continue;
            scores.columns.push_back(term);
            scores.values.push_back(deviation * deviation * factor *
                                    table.compute_term_factor(term));
        }
        scores.offsets.push_back(static_cast<std::int64_t>(scores.columns.size()));
    }
    return scores;
}

Buffer<double> compute_profile_rank(const CsrView& rows, const CsrView& members,
                                    const Context& context) {
    Csr<double> table = sum_by_class<double>(rows, members, list_class_indices(members), context,
                                             [](float value) { return value; });
    parallel_for(context, members.n_rows(), [&](std::size_t c, const Worker&) {
        double* const sums = table.values.data() + table.offsets[c];
        std::vector<std::pair<double, std::size_t>> ranking(table.offsets[c + 1] -
                                                            table.offsets[c]);
        for (std::size_t j = 0; j < ranking.size(); ++j) ranking[j] = {sums[j], j};
        std::ranges::stable_sort(ranking, std::greater(), &std::pair<double, std::size_t>::first);
        for (std::size_t rank = 0; rank < ranking.size(); ++rank)
            sums[ranking[rank].second] = ranking[rank].first > 0 ? 1.0 / (1 + rank) : 0;
    });
    Buffer<double> scores(rows.n_columns, 0);
    visit_by_columns<double>(table.offsets, table.columns, table.values, rows.n_columns, context,
                             [&](std::size_t, std::int32_t term, double score) {
                                 scores[term] = std::max(scores[term], score);
                             });
    return scores;
}

}  // namespace fuzzytext
