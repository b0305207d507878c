#include "fuzzytext/linear/blocks.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "fuzzytext/linear/kernels.hpp"

namespace fuzzytext {
namespace {

/// A range of columns, that one thread processes in every row.
struct ColumnBand {
    std::size_t begin, end;
};

/// Calls `body(band, worker)` in parallel. Each band visits every row, so a matrix with few entries
/// per row gets few bands.
template <class Body>
void for_each_band(const Context& context, const CsrView& rows, const Body& body) {
    const std::size_t max_useful_bands = rows.columns.size() / (32 * rows.n_rows() + (1 << 16));
    const std::size_t n_bands = std::clamp<std::size_t>(max_useful_bands, 1, context.thread_count);
    parallel_for(context, n_bands, [&](std::size_t b, const Worker& worker) {
        body(ColumnBand{rows.n_columns * b / n_bands, rows.n_columns * (b + 1) / n_bands}, worker);
    });
}

double compute_inverse_additive_norm(SparseRow row, std::span<const float> factors) {
    double squared_norm = 0;
    for (std::size_t j = 0; j < row.size; ++j)
        squared_norm += row.values[j] * factors[row.columns[j]];
    return squared_norm > 0 ? 1 / std::sqrt(squared_norm) : 0;
}

}  // namespace

const std::array<float, 256> log_count_table = [] {
    std::array<float, 256> logs{};
    for (std::size_t i = 1; i < logs.size(); ++i) logs[i] = static_cast<float>(1 + std::log(i));
    return logs;
}();

MergedTerms merge_terms(const CsrView& counts, std::span<const std::int32_t> term_types,
                        const Context& context) {
    const auto mix_bits = [](std::uint64_t x) {
        x = (x ^ x >> 31) * 0x9E3779B97F4A7C15;
        x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9;
        return x ^ x >> 32;
    };
    const std::size_t n_terms = counts.n_columns;
    const Checkpoints checkpoints(context);
    Buffer<std::uint64_t> hashes(n_terms, 0);
    for_each_band(context, counts, [&](ColumnBand band, const Worker& worker) {
        for (std::size_t i = 0; i < counts.n_rows(); ++i) {
            const SparseRow row = counts.row(i).slice_columns(band.begin, band.end);
            if (i % 256 == 0) worker.checkpoint();
            const std::uint64_t key = mix_bits(i + 1) | 1;
            for (std::size_t j = 0; j < row.size; ++j) {
                std::uint64_t& hash = hashes[row.columns[j]];
                hash = (std::rotl(hash, 29) +
                        (std::bit_cast<std::uint32_t>(row.values[j]) * std::uint64_t{2} + 1)) *
                       key;
            }
        }
    });

    MergedTerms merged{Buffer<std::int32_t>(n_terms, -1), {}, {}, {}};
    // The output column of each group's first term; -1 for every other term.
    Buffer<std::int32_t> columns(n_terms, -1);
    const auto is_used = [&](std::size_t t) { return hashes[t] != 0 && term_types[t] >= 0; };
    std::size_t n_used = 0;
    for (std::size_t t = 0; t < n_terms; ++t) n_used += is_used(t);
    const std::size_t mask = std::bit_ceil(n_used + n_used / 2 + 1) - 1;
    Buffer<std::int32_t> slots(mask + 1, -1);
    Buffer<std::uint64_t> keys;
    for (std::size_t t = 0; t < n_terms; ++t) {
        if (!is_used(t)) continue;
        checkpoints.advance(1);
        const std::uint64_t key = mix_bits(mix_bits(hashes[t]) + term_types[t]);
        std::size_t slot = key & mask;
        while (slots[slot] >= 0 && keys[slots[slot]] != key) slot = (slot + 1) & mask;
        if (slots[slot] < 0) {
            columns[t] = slots[slot] = static_cast<std::int32_t>(keys.size());
            keys.push_back(key);
            merged.first_terms.push_back(static_cast<std::int32_t>(t));
            merged.group_sizes.push_back(0);
        }
        ++merged.group_sizes[merged.groups[t] = slots[slot]];
    }

    Csr<float>& rows = merged.counts;
    rows.offsets.assign(counts.n_rows() + 1, 0);
    rows.columns.resize(counts.columns.size() + 1);
    rows.values.resize(counts.columns.size() + 1);
    std::int64_t n_entries = 0;
    for (std::size_t i = 0; i < counts.n_rows(); ++i) {
        const SparseRow row = counts.row(i);
        checkpoints.advance(row.size);
        for (std::size_t j = 0; j < row.size; ++j) {
            rows.values[n_entries] = row.values[j];
            const std::int32_t column = rows.columns[n_entries] = columns[row.columns[j]];
            n_entries += column >= 0;
        }
        rows.offsets[i + 1] = n_entries;
    }
    rows.columns.resize(n_entries);
    rows.values.resize(n_entries);
    return merged;
}

TermDistribution compute_term_distribution(const CsrView& counts, const CsrView& class_rows,
                                           float smoothing, const Context& context) {
    const std::size_t n_terms = counts.n_columns, n_classes = class_rows.n_rows();
    const auto compute_x_log_x = [](double rate) { return rate * std::log(rate); };
    struct TermCounts {
        std::int32_t class_frequency, frequency;
        float rate_sum, x_log_x_sum;
    };
    TermDistribution distribution{Buffer<std::int32_t>(n_terms), Buffer<float>(n_terms)};
    const auto baseline_sum = static_cast<float>(n_classes * compute_x_log_x(smoothing)),
               scale = static_cast<float>(1 / std::log(std::max<std::size_t>(n_classes, 2)));
    for_each_band(context, counts, [&](ColumnBand band, const Worker& worker) {
        Buffer<TermCounts> term_counts(band.end - band.begin, TermCounts{});
        Buffer<std::uint32_t> touched(term_counts.size() + 1);
        std::vector<char> is_counted(counts.n_rows());
        std::vector<float> x_log_x_increments;
        for (std::size_t c = 0; c < n_classes; ++c) {
            const SparseRow row_indices = class_rows.row(c);
            std::size_t n_touched = 0;
            for (std::size_t m = 0; m < row_indices.size; ++m) {
                if (m % 256 == 0) worker.checkpoint();
                if (m + 1 < row_indices.size) counts.prefetch_row(row_indices.columns[m + 1]);
                const SparseRow row =
                    counts.row(row_indices.columns[m]).slice_columns(band.begin, band.end);
                const int is_new = !std::exchange(is_counted[row_indices.columns[m]], true);
                for (std::size_t j = 0; j < row.size; ++j) {
                    const auto t = static_cast<std::uint32_t>(row.columns[j] - band.begin);
                    touched[n_touched] = t;
                    n_touched += term_counts[t].class_frequency++ == 0;
                    term_counts[t].frequency += is_new;
                }
            }
            x_log_x_increments.resize(row_indices.size + 1);
            for (std::size_t n = 1; n <= row_indices.size; ++n)
                x_log_x_increments[n] = static_cast<float>(
                    compute_x_log_x(double{smoothing} + 1.0 * n / row_indices.size) -
                    compute_x_log_x(smoothing));
            for (std::size_t i = 0; i < n_touched; ++i) {
                TermCounts& term = term_counts[touched[i]];
                term.rate_sum += static_cast<float>(term.class_frequency) / row_indices.size;
                term.x_log_x_sum += x_log_x_increments[std::exchange(term.class_frequency, 0)];
            }
        }
        for (std::size_t t = 0; t < term_counts.size(); ++t) {
            const float total = n_classes * smoothing + term_counts[t].rate_sum;
            distribution.frequencies[band.begin + t] = term_counts[t].frequency;
            distribution.entropies[band.begin + t] = std::clamp(
                (std::log(total) - (baseline_sum + term_counts[t].x_log_x_sum) / total) * scale,
                0.f, 1.f);
        }
    });
    return distribution;
}

Csr<float> compute_block_features(std::span<const CsrView> counts,
                                  std::span<const BlockLayout> layouts,
                                  std::span<const float> factors, std::span<const bool> row_mask,
                                  const Context& context) {
    Csr<float> rows{Buffer<std::int64_t>(row_mask.size() + 1, 0), {}, {}};
    parallel_rows(context, counts[0].offsets, [&](std::size_t i, const Worker&) {
        for (std::size_t b = 0; row_mask[i] && b < counts.size(); ++b) {
            const SparseRow row = counts[b].row(i);
            rows.offsets[i + 1] +=
                std::count_if(row.columns, row.columns + row.size,
                              [&](std::int32_t term) { return layouts[b].features[term] >= 0; });
        }
    });
    std::partial_sum(rows.offsets.begin(), rows.offsets.end(), rows.offsets.begin());
    rows.columns.resize(rows.offsets.back());
    rows.values.resize(rows.offsets.back());
    parallel_rows(context, counts[0].offsets, [&](std::size_t i, const Worker&) {
        std::int64_t cursor = rows.offsets[i];
        for (std::size_t b = 0; row_mask[i] && b < counts.size(); ++b) {
            const SparseRow row = counts[b].row(i);
            const std::int64_t block_begin = cursor;
            const bool is_additive = layouts[b].is_additive;
            // A term with no feature is overwritten by the next, which avoids an unpredictable
            // branch.
            for (std::size_t j = 0; j < row.size && cursor < rows.offsets[i + 1]; ++j) {
                const std::int32_t feature = layouts[b].features[row.columns[j]];
                rows.columns[cursor] = feature;
                rows.values[cursor] =
                    (is_additive ? row.values[j] : compute_log_count(row.values[j])) *
                    factors[std::max(feature, 0)];
                cursor += feature >= 0;
            }
            float* const values = rows.values.data() + block_begin;
            const SparseRow block{rows.columns.data() + block_begin, values,
                                  static_cast<std::size_t>(cursor - block_begin)};
            const auto scale = static_cast<float>(
                layouts[b].weight * (is_additive ? compute_inverse_additive_norm(block, factors)
                                                 : compute_inverse_norm(block)));
            for (std::int64_t j = 0; j < cursor - block_begin; ++j) values[j] *= scale;
        }
    });
    return rows;
}

Buffer<std::uint8_t> compute_quantized_centroids(const CsrView& rows, const CsrView& class_rows,
                                                 std::span<const float> scales,
                                                 const Context& context) {
    const std::size_t width = scales.size();
    Buffer<std::uint8_t> centroids(class_rows.n_rows() * width);
    PerWorker<Buffer<float>> workspaces(context);
    parallel_for(context, class_rows.n_rows(), [&](std::size_t c, const Worker& worker) {
        float* const sums = workspaces.get(worker, width).data();
        std::fill_n(sums, width, 0);
        const SparseRow row_indices = class_rows.row(c);
        for (std::size_t m = 0; m < row_indices.size; ++m) {
            const SparseRow row = rows.row(row_indices.columns[m]);
            for (std::size_t j = 0; j < row.size && std::cmp_less(row.columns[j], width); ++j)
                sums[row.columns[j]] += row.values[j];
        }
        double squared_norm = 0;
        for (std::size_t t = 0; t < width; ++t) squared_norm += sums[t] / scales[t];
        const double scale = squared_norm > 0 ? 1 / squared_norm : 0;
        linear_kernels(context.isa)
            .quantize_fourth_roots(sums, scales.data(), width, static_cast<float>(scale),
                                   centroids.data() + c * width);
    });
    return centroids;
}

}  // namespace fuzzytext
