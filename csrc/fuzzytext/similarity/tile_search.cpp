#include "fuzzytext/similarity/tile_search.hpp"

#include <bit>
#include <limits>

#include "fuzzytext/similarity/kernels.hpp"
#include "fuzzytext/similarity/row_order.hpp"

namespace fuzzytext {
namespace {

/// A column is rare if at most 1 / `rare_count_divisor` of the choices use it.
constexpr std::size_t rare_count_divisor = 18;

/// The number of queries that read a strip while it is in the L1 cache; one mask bit each.
constexpr std::size_t group_size = 64;

/// The maximum relative error of rounding to bfloat16.
constexpr float panel_error = 0x1p-8f;

std::uint32_t to_bfloat16(float value) {
    return (std::bit_cast<std::uint32_t>(value) + 0x8000) >> 16;
}

}  // namespace

TileSearch::TileSearch(const UnitRows& choices, std::span<const std::int64_t> column_counts,
                       const Context& context)
    : slots_(column_counts, std::max(choices.n_rows(), strip_rows) / rare_count_divisor),
      postings_(column_counts, slots_, choices.n_rows()),
      has_negative_(choices.has_negative),
      strip_words_((slots_.size() + 1) * strip_rows / 2),
      strip_norms_(ceil_div(choices.n_rows(), strip_rows), 0),
      panel_(strip_norms_.size() * strip_words_) {
    const std::size_t row_count = choices.n_rows();
    // High norms come first, so the queries that read the panel most raise their cutoff early.
    RowOrder sorted(choices, column_counts, slots_, context);
    const Buffer<float>& norms = sorted.norms;
    order_.swap(sorted.order);
    for (std::uint32_t position = 0, max_row = 0; position < row_count; ++position) {
        max_row = std::max(max_row, order_[position]);
        if ((position + 1) % strip_rows == 0) last_rows_.push_back(max_row);
    }

    const auto fill_strips = [&](std::size_t begin, std::size_t end) {
        std::fill_n(&panel_[begin / strip_rows * strip_words_],
                    ceil_div(end - begin, strip_rows) * strip_words_, 0);
        for (std::size_t position = begin; position < end; ++position) {
            if (position + 12 < end) prefetch(&choices.offsets[order_[position + 12]]);
            if (position + 4 < end) choices.prefetch_row(order_[position + 4]);
            const std::size_t strip = position / strip_rows, lane = position % strip_rows;
            strip_norms_[strip] = std::max(strip_norms_[strip], norms[order_[position]]);
            std::uint32_t* const words = &panel_[strip * strip_words_ + lane % (strip_rows / 2)];
            const unsigned shift = lane < strip_rows / 2 ? 0 : 16;
            choices.for_each_entry(order_[position], [&](std::int32_t column, float value) {
                words[slots_[column] * (strip_rows / 2)] |= to_bfloat16(value) << shift;
            });
        }
    };
    fill_postings_and_panel(
        row_count, context,
        [&](const Worker& worker) { postings_.fill(choices, slots_, order_, worker); },
        fill_strips);
}

void TileSearch::State::update_cutoff() noexcept {
    cutoff = collector->min_score() - error;
    if (zero_is_exact && collector->min_score() >= 0)
        cutoff = std::max(cutoff, std::numeric_limits<float>::min());
}

void TileSearch::start_query(const UnitRows& queries, Query query, State& state) const {
    state.cursors.clear();
    state.slots.clear();
    state.weights.clear();
    double frequent_squares = 0;
    queries.for_each_entry(query.row, [&](std::int32_t column, float value) {
        if (!slots_.is_rare(column)) {
            state.slots.push_back(static_cast<std::int32_t>(slots_[column]));
            state.weights.push_back(value);
            frequent_squares += double{value} * value;
        } else if (postings_.has_column(column)) {
            state.cursors.push_back(postings_.open_cursor(column, value));
        }
    });
    state.collector = query.collector;
    state.first_position = query.first_position;
    state.frequent_norm = static_cast<float>(std::sqrt(frequent_squares)) * (1 + 2 * panel_error);
    // The magnitudes of n entries of a unit row sum to at most sqrt(n), in both query and choice.
    const float quantization_error =
        TilePostings::precision * std::sqrt(static_cast<float>(state.cursors.size()));
    const float rounding_error = 0x1p-23f * static_cast<float>(state.slots.size() + 16);
    state.error = panel_error * state.frequent_norm +
                  quantization_error * (2 + quantization_error) + rounding_error;
    state.zero_is_exact = !has_negative_ && !queries.has_negative;
    state.update_cutoff();
}

void TileSearch::search(const UnitRows& queries, std::span<const Query> block, Scratch& scratch,
                        Isa isa, const Worker& worker) const {
    if (scratch.states.size() < block.size()) scratch.states.resize(block.size());
    for (std::size_t q = 0; q < block.size(); ++q)
        start_query(queries, block[q], scratch.states[q]);
    scratch.sums.assign(std::min(tile_rows, strip_norms_.size() * strip_rows), 0);
    for (std::size_t first_strip = 0; first_strip < strip_norms_.size();
         first_strip += tile_strips) {
        for (std::size_t q = 0; q < block.size(); q += group_size) {
            worker.checkpoint();
            search_tile(
                first_strip,
                std::span(scratch.states).subspan(q, std::min(group_size, block.size() - q)),
                scratch, similarity_kernels(isa));
        }
    }
}

void TileSearch::search_tile(std::size_t first_strip, std::span<State> group, Scratch& scratch,
                             const SimilarityKernels& kernels) const {
    const std::size_t n_strips = std::min(tile_strips, strip_norms_.size() - first_strip);
    // Padded, so that the queries' copies of one strip do not compete for the same cache sets.
    const std::size_t scores_stride = scratch.sums.size() + strip_rows;
    Tile tile{first_strip, n_strips,
              reserve_scratch(scratch.strip_scores, group.size() * scores_stride), scores_stride};
    screen_tile(tile, group, scratch, kernels);
    complete_tile(tile, group, kernels);
}

void TileSearch::screen_tile(Tile& tile, std::span<State> group, Scratch& scratch,
                             const SimilarityKernels& kernels) const {
    const std::size_t first_strip = tile.first_strip, n_strips = tile.n_strips;
    for (std::size_t q = 0; q < group.size(); ++q) {
        State& state = group[q];
        Segment* const segments = reserve_scratch(scratch.segments, state.cursors.size());
        const std::size_t n_segments =
            TilePostings::advance_cursors(state.cursors, first_strip / tile_strips, segments);
        if (state.first_position >= (first_strip + n_strips) * strip_rows) continue;
        tile.n_slots_used += state.slots.size();
        kernels.scatter_postings(segments, n_segments, scratch.sums.data());
        for (std::size_t s = 0; s < n_strips; s += 64) {
            std::uint64_t strip_mask = kernels.screen_strips(
                &scratch.sums[s * strip_rows], std::min<std::size_t>(64, n_strips - s),
                &strip_norms_[first_strip + s], state.frequent_norm, state.cutoff,
                tile.scores + q * tile.scores_stride + s * strip_rows);
            if (const std::size_t query_strip = state.first_position / strip_rows;
                query_strip > first_strip + s)
                strip_mask = query_strip < first_strip + s + 64
                                 ? strip_mask & ~std::uint64_t{0} << (query_strip - first_strip - s)
                                 : 0;
            for (; strip_mask != 0; strip_mask &= strip_mask - 1)
                tile.query_masks[s + std::countr_zero(strip_mask)] |= std::uint64_t{1} << q;
        }
    }
}

void TileSearch::complete_tile(const Tile& tile, std::span<State> group,
                               const SimilarityKernels& kernels) const {
    for (std::size_t s = 0; s < tile.n_strips; ++s) {
        const std::size_t strip = tile.first_strip + s;
        // If most of the next strip will be read, each query prefetches an equal part of it.
        const bool is_next_busy = std::popcount(tile.query_masks[s + 1]) * tile.n_slots_used >
                                  slots_.size() * group.size();
        const std::size_t prefetch_lines =
            is_next_busy ? strip_words_ / 16 / std::max(4, std::popcount(tile.query_masks[s])) : 0;
        const std::uint32_t* prefetch_address = panel_.data() + (strip + 1) * strip_words_;
        for (std::uint64_t query_mask = tile.query_masks[s]; query_mask != 0;
             query_mask &= query_mask - 1) {
            for (std::size_t line = 0; line < prefetch_lines; ++line, prefetch_address += 16)
                __builtin_prefetch(prefetch_address, 0, 2);
            const std::size_t q = std::countr_zero(query_mask);
            State& state = group[q];
            float* const scores = tile.scores + q * tile.scores_stride + s * strip_rows;
            std::uint64_t row_mask = kernels.complete_strip(
                state.slots.data(), state.weights.data(), state.slots.size(),
                &panel_[strip * strip_words_], state.frequent_norm * strip_norms_[strip],
                state.cutoff, scores);
            if (row_mask == 0) continue;
            for (; row_mask != 0; row_mask &= row_mask - 1) {
                const std::size_t lane = std::countr_zero(row_mask),
                                  position = strip * strip_rows + lane;
                if (position < state.first_position || position >= order_.size() ||
                    !state.collector->is_eligible(order_[position]))
                    continue;
                state.collector->offer(order_[position], scores[lane] - state.error,
                                       scores[lane] + state.error);
            }
            state.update_cutoff();
        }
    }
}

}  // namespace fuzzytext
