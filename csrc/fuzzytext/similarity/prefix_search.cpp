#include "fuzzytext/similarity/prefix_search.hpp"

#include <bit>
#include <numeric>
#include <stdexcept>

#include "fuzzytext/base/kernels.hpp"
#include "fuzzytext/base/radix_sort.hpp"

namespace fuzzytext {
namespace {

/// An upper bound on the rounding error of every score bound.
constexpr float rounding_tolerance = 1e-4f;

/// Posting lists are sorted by suffix norm, quantized in steps of 1 / `norm_levels`.
constexpr unsigned norm_levels = 63;

std::uint32_t get_signature_bit(std::uint32_t term) { return term * 0x9E3779B1u >> 25; }
static_assert(32 * signature_words == 1 << (32 - 25));

/// Returns true if a suffix with squared norm `suffix_square` could reach `threshold`.
bool could_reach(float suffix_square, float threshold) {
    return threshold <= rounding_tolerance ||
           suffix_square >= (threshold - rounding_tolerance) * (threshold - rounding_tolerance);
}

}  // namespace

struct PrefixSearch::Entry {
    std::uint32_t term, level, choice;
    float value, tail_square;
    std::uint32_t signature[signature_words];
};

void PrefixSearch::order_terms(const UnitRows& rows, std::size_t row, Scratch& scratch,
                               Isa isa) const {
    constexpr std::size_t max_ranked_keys = 256;
    const std::size_t capacity = rows.row(row).size + 64;
    std::uint32_t* const keys = reserve_scratch(scratch.keys, capacity);
    std::uint32_t* const ranks = reserve_scratch(scratch.ranks, capacity);
    float* const values = reserve_scratch(scratch.values, capacity);
    std::size_t n_terms = 0;
    rows.for_each_entry(row, [&](std::int32_t column, float value) {
        keys[n_terms] = terms_[column];
        values[n_terms] = value;
        n_terms += keys[n_terms] != unused_term;
    });
    if (n_terms <= max_ranked_keys) {
        base_kernels(isa).rank_keys(keys, n_terms, ranks);
    } else {
        std::uint64_t* const pairs = reserve_scratch(scratch.pairs, 2 * n_terms);
        for (std::size_t i = 0; i < n_terms; ++i) pairs[i] = std::uint64_t{keys[i]} << 32 | i;
        const std::uint64_t* const sorted =
            radix_sort(pairs, pairs + n_terms, n_terms, std::bit_width(terms_.size()),
                       [](std::uint64_t pair) { return pair >> 32; });
        for (std::uint32_t i = 0; i < n_terms; ++i)
            ranks[static_cast<std::uint32_t>(sorted[i])] = i;
    }

    OrderedRow& ordered = scratch.query;
    ordered.terms.resize(n_terms);
    ordered.values.resize(n_terms);
    ordered.suffix_squares.resize(n_terms + 1);
    for (std::size_t i = 0; i < n_terms; ++i) {
        ordered.terms[ranks[i]] = keys[i];
        ordered.values[ranks[i]] = values[i];
    }
    double squares = ordered.suffix_squares[n_terms] = 0;
    for (std::size_t i = n_terms; i-- > 0;) {
        squares += double{ordered.values[i]} * ordered.values[i];
        ordered.suffix_squares[i] = static_cast<float>(squares);
    }
}

PrefixSearch::PrefixSearch(const UnitRows& choices, std::span<const std::int64_t> column_counts,
                           float min_threshold, const Context& context)
    : n_choices_(choices.n_rows()), terms_(column_counts.size(), unused_term) {
    const std::size_t n_terms = rank_columns(column_counts);
    const EntryChunks chunks = collect_entries(choices, min_threshold, context);
    fill_blocks(sort_entries(chunks, n_terms), context);
}

std::size_t PrefixSearch::rank_columns(std::span<const std::int64_t> column_counts) {
    Buffer<std::uint32_t> columns;
    for (std::uint32_t column = 0; column < column_counts.size(); ++column) {
        if (column_counts[column] != 0) columns.push_back(column);
    }
    const std::size_t n_terms = columns.size();
    columns.resize(2 * n_terms);
    const std::uint32_t* const by_count =
        radix_sort(columns.data(), columns.data() + n_terms, n_terms, std::bit_width(n_choices_),
                   [&](std::uint32_t column) { return column_counts[column]; });
    for (std::uint32_t term = 0; term < n_terms; ++term) terms_[by_count[term]] = term;
    return n_terms;
}

PrefixSearch::EntryChunks PrefixSearch::collect_entries(const UnitRows& choices,
                                                        float min_threshold,
                                                        const Context& context) const {
    const auto bounds = split_rows(choices.offsets);
    EntryChunks chunks(bounds.size() - 1);
    PerWorker<std::pair<Scratch, std::vector<Entry>>> workspaces(context);
    parallel_for(context, chunks.size(), [&](std::size_t chunk, const Worker& worker) {
        auto& [scratch, entries] = workspaces.get(worker);
        entries.clear();
        for (std::size_t row = bounds[chunk]; row < bounds[chunk + 1]; ++row) {
            order_terms(choices, row, scratch, context.isa);
            const auto& [terms, values, suffix_squares] = scratch.query;
            Entry entry{0, 0, static_cast<std::uint32_t>(row), 0, 0, {}};
            for (std::size_t i = terms.size(); i-- > 0;) {
                if (could_reach(suffix_squares[i], min_threshold)) {
                    entry.term = terms[i];
                    entry.level = norm_levels -
                                  static_cast<std::uint32_t>(
                                      norm_levels * std::sqrt(std::min(suffix_squares[i], 1.f)));
                    entry.value = values[i];
                    entry.tail_square = suffix_squares[i + 1];
                    entries.push_back(entry);
                }
                entry.signature[get_signature_bit(terms[i]) / 32] |=
                    1u << get_signature_bit(terms[i]) % 32;
            }
        }
        chunks[chunk] = entries;
    });
    return chunks;
}

Buffer<const PrefixSearch::Entry*> PrefixSearch::sort_entries(const EntryChunks& chunks,
                                                              std::size_t n_terms) {
    // Two counting sorts of pointers: by level, then by term.
    starts_.assign(n_terms + 2, 0);
    std::size_t level_starts[norm_levels + 2] = {};
    for (const auto& chunk : chunks) {
        for (const Entry& entry : chunk) ++starts_[entry.term + 2], ++level_starts[entry.level + 1];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::partial_sum(std::begin(level_starts), std::end(level_starts), level_starts);
    const std::size_t n_entries = starts_.back();
    Buffer<const Entry*> sorted(n_entries);
    struct Pointer {
        const Entry* entry;
        std::uint32_t term;
    };
    Buffer<Pointer> by_level(n_entries);
    for (const auto& chunk : chunks) {
        for (const Entry& entry : chunk)
            by_level[level_starts[entry.level]++] = {&entry, entry.term};
    }
    for (const auto [entry, term] : by_level) sorted[starts_[term + 1]++] = entry;
    return sorted;
}

void PrefixSearch::fill_blocks(std::span<const Entry* const> sorted, const Context& context) {
    const std::size_t n_entries = sorted.size();
    blocks_.resize(ceil_div(n_entries, posting_lanes));
    if (n_entries != 0) blocks_.back() = {};
    parallel_ranges(context, n_entries, 1024 * posting_lanes,
                    [&](std::size_t begin, std::size_t end, const Worker&) {
                        for (std::size_t i = begin; i < end; ++i) {
                            prefetch(sorted[std::min(i + 16, n_entries - 1)]);
                            const Entry& entry = *sorted[i];
                            PostingBlock& block = blocks_[i / posting_lanes];
                            const std::size_t lane = i % posting_lanes;
                            block.choices[lane] = entry.choice;
                            block.values[lane] = entry.value;
                            block.tail_squares[lane] = entry.tail_square;
                            for (std::size_t w = 0; w < signature_words; ++w)
                                block.signatures[w][lane] = entry.signature[w];
                        }
                    });
}

std::size_t PrefixSearch::prepare_query(const UnitRows& queries, std::size_t row, float threshold,
                                        Scratch& scratch, Isa isa) const {
    order_terms(queries, row, scratch, isa);
    const OrderedRow& query = scratch.query;
    std::size_t n_postings = 0;
    for (std::size_t i = 0;
         i < query.terms.size() && could_reach(query.suffix_squares[i], threshold); ++i) {
        const std::size_t begin = starts_[query.terms[i]], end = starts_[query.terms[i] + 1];
        n_postings += end - begin;
        for (std::size_t offset = 0; begin != end && i < 16 && offset < sizeof(PostingBlock);
             offset += 64) {
            prefetch(reinterpret_cast<const char*>(&blocks_[begin / posting_lanes]) + offset);
        }
    }
    return n_postings;
}

void PrefixSearch::search(const ExactScorer::Query& scorer, Collector& collector, Scratch& scratch,
                          Isa isa) const {
    // Reading a posting list in batches lets an increase in the minimum score end the scan early.
    constexpr std::size_t batch_size = 32 * posting_lanes, max_tested_terms = 32,
                          prefetch_distance = 4;
    const auto screen = similarity_kernels(isa).screen_postings;
    const auto& [terms, values, suffix_squares] = scratch.query;
    scratch.is_seen.resize(ceil_div(n_choices_, 64), 0);
    for (const std::uint32_t choice : scratch.seen) scratch.is_seen[choice / 64] = 0;
    scratch.seen.clear();
    std::uint32_t* const bits = reserve_scratch(scratch.keys, terms.size());
    for (std::size_t i = 0; i < terms.size(); ++i) bits[i] = get_signature_bit(terms[i]);
    std::uint32_t* const survivors = reserve_scratch(scratch.survivors, batch_size);

    for (std::size_t i = 0;
         i < terms.size() && could_reach(suffix_squares[i], collector.min_score()); ++i) {
        const std::size_t end = starts_[terms[i] + 1];
        Probe probe{values[i],
                    suffix_squares[i + 1],
                    0,
                    0,
                    bits + i + 1,
                    values.data() + i + 1,
                    std::min(max_tested_terms, terms.size() - i - 1)};
        for (std::size_t begin = starts_[terms[i]]; begin < end;) {
            probe.min_score = collector.min_score() - rounding_tolerance;
            const float min_norm = std::max(
                0.f, probe.min_score / std::sqrt(suffix_squares[i] + 1e-30f) - 1.f / norm_levels);
            probe.min_suffix_square = min_norm * min_norm;
            const std::size_t stop =
                std::min(end, begin / posting_lanes * posting_lanes + batch_size);
            const ScreeningResult screened = screen(blocks_.data(), begin, stop, probe, survivors);
            begin = screened.is_exhausted ? end : stop;

            const std::size_t first_new = scratch.seen.size();
            for (const std::uint32_t choice : std::span(survivors, screened.n_survivors)) {
                if (!collector.is_eligible(choice) ||
                    scratch.is_seen[choice / 64] >> choice % 64 & 1)
                    continue;
                scratch.seen.push_back(choice);
                scratch.is_seen[choice / 64] |= std::uint64_t{1} << choice % 64;
                scorer.prefetch_bounds(choice);
            }
            for (std::size_t j = first_new; j < scratch.seen.size() + prefetch_distance; ++j) {
                if (j < scratch.seen.size()) scorer.prefetch(scratch.seen[j]);
                if (j < first_new + prefetch_distance) continue;
                const float score = scorer.score(scratch.seen[j - prefetch_distance]);
                collector.offer(scratch.seen[j - prefetch_distance], score, score);
            }
        }
    }
}

}  // namespace fuzzytext
