#include "fuzzytext/classify/prototypes.hpp"

#include <bit>
#include <stdexcept>
#include <string>
#include <utility>

#include "fuzzytext/similarity/unit_rows.hpp"

namespace fuzzytext {
namespace {

struct ClassSum {
    std::vector<std::int32_t> columns;
    std::vector<double> values;
};

/// Returns the sum of the rows in `members[c]` for each class c. With `all_columns`, each sum has
/// an entry for every column; otherwise only for the columns of its rows.
std::vector<ClassSum> sum_class_rows(const UnitRows& rows,
                                     const std::vector<std::vector<std::size_t>>& members,
                                     bool all_columns, const Context& context) {
    struct Accumulator {
        explicit Accumulator(std::size_t n_columns)
            : values(n_columns, 0), used(ceil_div(n_columns, 64), 0) {}
        Buffer<double> values;
        Buffer<std::uint64_t> used;  ///< one bit per column
    };
    const std::size_t n_classes = members.size();
    std::vector<ClassSum> sums(n_classes);
    PerWorker<Accumulator> accumulators(context);
    parallel_for(context, n_classes, [&](std::size_t c, const Worker& worker) {
        Accumulator& accumulator = accumulators.get(worker, rows.n_columns);
        for (const std::size_t i : members[c]) {
            rows.for_each_entry(i, [&](std::int32_t column, float value) {
                accumulator.values[column] += value;
                accumulator.used[column / 64] |= std::uint64_t{1} << column % 64;
            });
        }
        for (std::size_t word = 0; word < accumulator.used.size(); ++word) {
            std::uint64_t bits =
                std::exchange(accumulator.used[word], 0) | -std::uint64_t{all_columns};
            for (; bits != 0; bits &= bits - 1) {
                const std::size_t column = 64 * word + std::countr_zero(bits);
                if (column >= rows.n_columns) break;
                sums[c].columns.push_back(static_cast<std::int32_t>(column));
                sums[c].values.push_back(std::exchange(accumulator.values[column], 0));
            }
        }
    });
    return sums;
}

}  // namespace

Csr<float> compute_class_prototypes(const CsrView& source, std::span<const std::int32_t> labels,
                                    std::size_t n_classes, double repulsion,
                                    const Context& context) {
    const auto is_class = [&](std::int32_t label) {
        return static_cast<std::size_t>(label) < n_classes;
    };
    if (labels.size() != source.n_rows() || !std::ranges::all_of(labels, is_class)) {
        throw std::invalid_argument("each row needs a label below n_classes=" +
                                    std::to_string(n_classes));
    }
    const UnitRows rows(source, context);
    std::vector<std::vector<std::size_t>> members(n_classes);
    for (std::size_t i = 0; i < labels.size(); ++i) members[labels[i]].push_back(i);

    // Without clipping, repulsion also gives a prototype values in columns that its class lacks.
    const bool all_columns = rows.has_negative && repulsion != 0;
    std::vector<ClassSum> sums = sum_class_rows(rows, members, all_columns, context);

    Buffer<double> total(rows.n_columns, 0);
    for (const ClassSum& class_sum : sums) {
        for (std::size_t i = 0; i < class_sum.columns.size(); ++i)
            total[class_sum.columns[i]] += class_sum.values[i];
    }
    Csr<float> prototypes{{0}, {}, {}};
    for (std::size_t c = 0; c < n_classes; ++c) {
        ClassSum class_sum = std::move(sums[c]);
        const double class_weight = 1.0 / std::max<std::size_t>(members[c].size(), 1);
        const double other_weight =
            repulsion / std::max<std::size_t>(labels.size() - members[c].size(), 1);
        double squared_norm = 0;
        for (std::size_t i = 0; i < class_sum.columns.size(); ++i) {
            double& value = class_sum.values[i];
            value = class_weight * value - other_weight * (total[class_sum.columns[i]] - value);
            if (!rows.has_negative) value = std::max(value, 0.0);
            squared_norm += value * value;
        }
        const double norm = std::sqrt(squared_norm);
        for (std::size_t i = 0; i < class_sum.columns.size(); ++i) {
            if (class_sum.values[i] == 0) continue;
            prototypes.columns.push_back(class_sum.columns[i]);
            prototypes.values.push_back(static_cast<float>(class_sum.values[i] / norm));
        }
        prototypes.offsets.push_back(static_cast<std::int64_t>(prototypes.columns.size()));
    }
    return prototypes;
}

}  // namespace fuzzytext
