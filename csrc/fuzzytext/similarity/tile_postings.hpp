#pragma once

#include <span>

#include "fuzzytext/similarity/column_slots.hpp"
#include "fuzzytext/similarity/kernels.hpp"
#include "fuzzytext/similarity/unit_rows.hpp"

namespace fuzzytext {

inline constexpr std::size_t tile_strips = 128, tile_rows = tile_strips * strip_rows;

/// The rare columns' entries in 16-bit fixed point, by column and then by tile.
///
/// For each tile in which a column has entries, its posting list holds a header word followed by
/// the words of a `Segment`.
class TilePostings {
  public:
    struct Cursor {
        const std::uint32_t* word;
        std::int32_t weight;
    };

    /// The maximum error of the fixed-point conversion, which never rounds a non-zero value to 0.
    static constexpr float precision = 1 / fixed_point_one;

    TilePostings(std::span<const std::int64_t> counts, const ColumnSlots& slots,
                 std::size_t n_rows);

    /// The row at each position is `order[position]`.
    void fill(const UnitRows& rows, const ColumnSlots& slots, std::span<const std::uint32_t> order,
              const Worker& worker);

    [[nodiscard]] bool has_column(std::size_t column) const noexcept {
        return starts_[column] != 0;
    }
    [[nodiscard]] Cursor open_cursor(std::size_t column, float weight) const noexcept {
        return {&words_[starts_[column]], to_fixed(weight)};
    }

    /// Writes the cursors' segments in `tile` to `segments` and returns their number. Tiles must be
    /// visited in order.
    static std::size_t advance_cursors(std::span<Cursor> cursors, std::size_t tile,
                                       Segment* segments) noexcept;

  private:
    void pack_runs(const Worker& worker);

    [[nodiscard]] static std::int32_t to_fixed(float value) noexcept {
        const auto rounded = static_cast<std::int32_t>(std::abs(value) * fixed_point_one + 0.5f);
        return std::max<std::int32_t>(rounded, value != 0) * (value < 0 ? -1 : 1);
    }

    Buffer<std::size_t> starts_;  ///< by column; 0 if the column has no posting list
    Buffer<std::uint32_t> words_;
};

}  // namespace fuzzytext
