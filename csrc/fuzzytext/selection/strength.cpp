#include "fuzzytext/selection/strength.hpp"

#include <mutex>

#include "fuzzytext/selection/column_sums.hpp"

namespace fuzzytext {
namespace {

/// One worker's counts of related pairs.
struct PairCounter {
    explicit PairCounter(const CsrView& rows)
        : degrees(rows.n_rows(), 0),
          shared_counts(rows.n_columns, 0),
          batch_counts(rows.n_columns, 0) {}

    void add_matches(const CsrView& rows, std::size_t query, std::span<const Match> matches) {
        // To avoid a branch, every term of the matches is counted, but only the terms of the query
        // are reset and read.
        const SparseRow query_row = rows.row(query);
        for (std::size_t j = 0; j < query_row.size; ++j) batch_counts[query_row.columns[j]] = 0;
        for (std::size_t m = 0; m < matches.size(); ++m) {
            if (m + 2 < matches.size()) rows.prefetch_row(matches[m + 2].choice);
            const SparseRow match_row = rows.row(matches[m].choice);
            for (std::size_t j = 0; j < match_row.size; ++j) ++batch_counts[match_row.columns[j]];
            ++degrees[matches[m].choice];
        }
        for (std::size_t j = 0; j < query_row.size; ++j)
            shared_counts[query_row.columns[j]] += batch_counts[query_row.columns[j]];
        degrees[query] += static_cast<std::uint32_t>(matches.size());
    }

    Buffer<std::uint32_t> degrees;        ///< per row, the number of related rows
    Buffer<std::uint64_t> shared_counts;  ///< per term, the pairs in which both rows have it
    Buffer<std::uint16_t> batch_counts;   ///< 16 bits suffice for one batch of matches
};

}  // namespace

Buffer<double> compute_term_strength(const CosineIndex& index, float threshold, Strategy strategy,
                                     const Context& context) {
    const CsrView& rows = index.choices();
    std::vector<std::unique_ptr<PairCounter>> counters(context.thread_count);
    const auto count_matches = [&](std::size_t query, std::span<const Match> matches,
                                   const Worker& worker) {
        auto& counter = counters[worker.index()];
        if (!counter) counter = std::make_unique<PairCounter>(rows);
        counter->add_matches(rows, query, matches);
    };
    index.stream_pairs(threshold, false, strategy, count_matches, context);

    PairCounter total(rows);
    for (const auto& counter : counters) {
        if (!counter) continue;
        for (std::size_t i = 0; i < rows.n_rows(); ++i) total.degrees[i] += counter->degrees[i];
        for (std::size_t t = 0; t < rows.n_columns; ++t)
            total.shared_counts[t] += counter->shared_counts[t];
    }
    Buffer<double> scores(rows.n_columns, 0);
    visit_by_columns(rows, context, [&](std::size_t i, std::int32_t term, float) {
        scores[term] += total.degrees[i];
    });
    for (std::size_t t = 0; t < rows.n_columns; ++t)
        scores[t] = scores[t] > 0 ? 2.0 * total.shared_counts[t] / scores[t] : 0;
    return scores;
}

PairCutoff find_top_pairs_cutoff(const CosineIndex& index, std::size_t n_pairs, float min_score,
                                 Strategy strategy, const Context& context) {
    if (n_pairs == 0) return {0, 1};
    std::vector<float> top_scores;
    float cutoff = 0;
    const auto trim_scores = [&] {
        std::ranges::nth_element(top_scores, top_scores.begin() + (n_pairs - 1), std::greater());
        top_scores.resize(n_pairs);
        cutoff = top_scores.back();
    };
    std::mutex mutex;
    const auto collect_scores = [&](std::size_t, std::span<const Match> matches, const Worker&) {
        const std::lock_guard lock(mutex);
        for (const Match& match : matches) {
            if (match.score > cutoff) top_scores.push_back(match.score);
            if (top_scores.size() / 2 >= n_pairs) trim_scores();
        }
    };
    index.stream_pairs(min_score, true, strategy, collect_scores, context);
    if (top_scores.size() > n_pairs) trim_scores();
    return {top_scores.size(), top_scores.empty() ? 1 : std::ranges::min(top_scores)};
}

}  // namespace fuzzytext
