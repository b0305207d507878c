#include "fuzzytext/text/weighting.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {
namespace {

const auto log_table = [] {
    std::array<double, 256> logs{};
    for (std::size_t count = 1; count < logs.size(); ++count) logs[count] = 1 + std::log(count);
    return logs;
}();

/// Returns 1 + ln(count). Below 1, where that would become negative, returns its tangent: `count`.
template <class Value>
double compute_log_tf(Value count) {
    if (count < Value{log_table.size()}) [[likely]] {
        const int integer_count = static_cast<int>(count);
        if (static_cast<Value>(integer_count) == count) [[likely]]
            return log_table[integer_count];
    }
    return count < 1 ? count : 1 + std::log(double{count});
}

/// Weights one row, with `compute_tf` as the term frequency function. Returns true if any weight is
/// zero.
template <class Value, class ComputeTf>
bool weigh_row(std::span<Value> row, const std::int32_t* columns, const Weights<Value>& weights,
               double divisor, const ComputeTf& compute_tf) {
    double squared_norm = 0;
    bool has_zero = false;
    for (std::size_t i = 0; i < row.size(); ++i) {
        const double weight =
            compute_tf(row[i]) *
            (weights.idf.empty()
                 ? 1
                 : weights.idf[std::min<std::size_t>(columns[i], weights.idf.size() - 1)]);
        row[i] = static_cast<Value>(weight);
        squared_norm += weight * weight;
        has_zero |= weight == 0;
    }
    if (weights.unit_length) divisor = std::sqrt(squared_norm);
    if (divisor > 0 && divisor != 1) {
        const auto scale = static_cast<Value>(1 / divisor);
        for (Value& value : row) value *= scale;
    }
    return has_zero;
}

}  // namespace

template <class Value>
bool weigh(std::span<const std::int64_t> offsets, const std::int32_t* columns, Value* values,
           const Weights<Value>& weights, const Context& context) {
    std::atomic<bool> has_zero = false;
    parallel_rows(context, offsets, [&](std::size_t i, const Worker&) {
        const std::span<Value> row(values + offsets[i], values + offsets[i + 1]);
        if (row.empty()) return;
        const auto apply_tf = [&](const auto& compute_tf) {
            const double divisor = weights.divisors.empty() ? 1 : weights.divisors[i];
            if (weigh_row(row, columns + offsets[i], weights, divisor, compute_tf) && !has_zero)
                has_zero = true;
        };
        switch (weights.term_frequency) {
            case 'l':
                return apply_tf([](Value count) { return compute_log_tf(count); });
            case 'b':
                return apply_tf([](Value) { return 1.0; });
            case 'd':
                return apply_tf([](Value count) { return compute_log_tf(compute_log_tf(count)); });
            case 'a':
                return apply_tf([max_count = double{std::ranges::max(row)}](Value count) {
                    return 0.5 + 0.5 * count / max_count;
                });
            case 'L': {
                const double mean = std::accumulate(row.begin(), row.end(), 0.0) / row.size();
                return apply_tf([mean_tf = compute_log_tf(mean)](Value count) {
                    return compute_log_tf(count) / mean_tf;
                });
            }
            default:
                return apply_tf([](Value count) { return double{count}; });
        }
    });
    return has_zero;
}

template <class Value>
void merge_trailing_columns(std::span<std::int64_t> offsets, std::int32_t* columns, Value* values,
                            std::int32_t column) {
    std::int64_t size = 0, position = 0;
    for (std::int64_t& end : offsets.subspan(1)) {
        for (; position < end && columns[position] < column; ++position, ++size) {
            columns[size] = columns[position];
            values[size] = values[position];
        }
        double squared_norm = 0;
        for (; position < end; ++position)
            squared_norm += double{values[position]} * values[position];
        if (squared_norm > 0) {
            columns[size] = column;
            values[size++] = static_cast<Value>(std::sqrt(squared_norm));
        }
        end = size;
    }
}

template void merge_trailing_columns(std::span<std::int64_t>, std::int32_t*, float*, std::int32_t);
template void merge_trailing_columns(std::span<std::int64_t>, std::int32_t*, double*, std::int32_t);
template bool weigh(std::span<const std::int64_t>, const std::int32_t*, float*,
                    const Weights<float>&, const Context&);
template bool weigh(std::span<const std::int64_t>, const std::int32_t*, double*,
                    const Weights<double>&, const Context&);

}  // namespace fuzzytext
