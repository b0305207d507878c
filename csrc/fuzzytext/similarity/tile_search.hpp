#pragma once

#include <span>
#include <vector>

#include "fuzzytext/similarity/collector.hpp"
#include "fuzzytext/similarity/tile_postings.hpp"

namespace fuzzytext {

/// Estimates each query's score with every choice, one cache-sized tile at a time.
///
/// Rare columns are summed through posting lists. Frequent columns add at most the product of the
/// query's and the choice's norms in those columns, so their bfloat16 panel is read only for strips
/// where that bound reaches the cutoff. Choices are sorted by that norm, which keeps the bound
/// tight within a strip.
class TileSearch {
    struct State {
        std::vector<TilePostings::Cursor> cursors;
        std::vector<std::int32_t> slots;
        std::vector<float> weights;  ///< one for each slot
        Collector* collector;
        std::size_t first_position;
        float frequent_norm, error, cutoff;
        /// True if no value is negative: an estimate of 0 then means that no column is shared.
        bool zero_is_exact;

        void update_cutoff() noexcept;
    };

  public:
    /// The number of queries that scan a tile before the next tile is loaded.
    static constexpr std::size_t block_size = 512;

    struct Query {
        std::size_t row;
        Collector* collector;
        std::size_t first_position;  ///< in `order()`; earlier choices are not offered
    };

    class Scratch {
        friend TileSearch;
        Buffer<std::int32_t> sums;
        Buffer<float> strip_scores;
        Buffer<Segment> segments;
        std::vector<State> states;
    };

    TileSearch(const UnitRows& choices, std::span<const std::int64_t> column_counts,
               const Context& context);

    [[nodiscard]] std::span<const std::uint32_t> order() const noexcept { return order_; }

    [[nodiscard]] const ColumnSlots& slots() const noexcept { return slots_; }

    /// Returns a position in `order()` before which no choice index exceeds `row`.
    [[nodiscard]] std::size_t find_first_position_after(std::size_t row) const noexcept {
        return (std::ranges::upper_bound(last_rows_, row) - last_rows_.begin()) * strip_rows;
    }

    /// Offers each query's collector every choice that could reach its minimum score. Requires
    /// `block.size() <= block_size`.
    void search(const UnitRows& queries, std::span<const Query> block, Scratch& scratch, Isa isa,
                const Worker& worker) const;

  private:
    /// Strips [first_strip, first_strip + n_strips), and one query group's intermediate results.
    struct Tile {
        std::size_t first_strip, n_strips;
        float* scores;  ///< a row of `scores_stride` floats per query
        std::size_t scores_stride;
        /// By strip: bit q is set if query q must read the strip's panel.
        std::uint64_t query_masks[tile_strips + 1] = {};
        std::size_t n_slots_used = 0;  ///< summed over the queries
    };

    void search_tile(std::size_t first_strip, std::span<State> group, Scratch& scratch,
                     const SimilarityKernels& kernels) const;
    /// Sums the rare columns, and marks the strips in which a query could reach its cutoff.
    void screen_tile(Tile& tile, std::span<State> group, Scratch& scratch,
                     const SimilarityKernels& kernels) const;
    /// Adds the frequent columns in the marked strips, and offers the candidates.
    void complete_tile(const Tile& tile, std::span<State> group,
                       const SimilarityKernels& kernels) const;

    void start_query(const UnitRows& queries, Query query, State& state) const;

    ColumnSlots slots_;
    TilePostings postings_;
    bool has_negative_;
    std::size_t strip_words_;
    Buffer<std::uint32_t> order_;
    Buffer<std::uint32_t>
        last_rows_;  ///< by strip: the maximum row index in it and all earlier strips
    Buffer<float> strip_norms_;
    Buffer<std::uint32_t> panel_;
};

}  // namespace fuzzytext
