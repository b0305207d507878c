#pragma once

#include "fuzzytext/art/kernels.hpp"
#include "fuzzytext/base/csr.hpp"

namespace fuzzytext {

/// Clips `value` to [-1, 1] and rounds it to the fixed-point grid.
[[nodiscard]] inline std::int32_t quantize_coordinate(float value) noexcept {
    const double scaled = std::max(-1.0f, std::min(1.0f, value)) * double{grid_scale};
    return static_cast<std::int32_t>(scaled + (scaled < 0 ? -0.5 : 0.5));
}

/// A box's extent in one column. In a column with no stored entry, the interval is [0, 0].
struct Interval {
    std::int32_t lower = 0, upper = 0;

    /// The distance from 0 to this interval.
    [[nodiscard]] std::int32_t gap() const noexcept {
        return std::max(lower, 0) - std::min(upper, 0);
    }
    /// The distance from `value` to this interval is |value| + gap() - compute_overlap(value).
    [[nodiscard]] std::int32_t compute_overlap(std::int32_t value) const noexcept {
        const std::int32_t low = std::min(value, 0), high = std::max(value, 0);
        return std::abs(std::max(low, std::min(high, lower)) +
                        std::max(low, std::min(high, upper)));
    }
    friend bool operator==(Interval, Interval) = default;
};

/// The categories of a Fuzzy ART network, as sparse hyperboxes. The complement-coded weights of a
/// box, (lower, 1 - upper), are never stored.
///
/// The L1 distance from a row to a box is the row's L1 norm + the box's gap - their overlap, and
/// only columns present in both contribute to the overlap. Columns present in many boxes are
/// indexed in a dense panel, and the others in posting lists.
class Hyperboxes {
  public:
    struct Change {
        std::int32_t box, column;
        Interval before, after;
    };

    /// Rows per call of `compute_overlaps`. They reuse each tile while it is in the CPU cache.
    static constexpr std::size_t group_size = 8;
    struct Scratch {
        std::vector<std::int32_t> slots, values;
    };

    /// `upper` holds one value for each entry of `lower`. Throws `std::invalid_argument` if the
    /// columns are unsorted or out of range, or a lower bound exceeds its upper bound.
    Hyperboxes(const CsrView& lower, std::span<const float> upper);

    [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
    [[nodiscard]] std::size_t padded_size() const noexcept { return gaps_.size(); }
    [[nodiscard]] std::size_t n_columns() const noexcept { return column_locations_.size(); }
    /// Padding boxes have an infinite gap, so they are never chosen.
    [[nodiscard]] const double* gaps() const noexcept { return gaps_.data(); }
    [[nodiscard]] const double* sizes() const noexcept { return sizes_.data(); }

    /// Writes `padded_size()` overlaps for each of up to `group_size` rows, `stride` apart.
    void compute_overlaps(std::span<const SparseRow> rows, double* out, std::size_t stride,
                          Scratch& scratch, Isa isa) const;

    /// Moves the bounds of `box` the fraction `learning_rate` of the way to containing `row`, and
    /// appends to `changes`. `box` = `size()` creates a box equal to `row` or, if `is_anchored`,
    /// spanning from 0 to `row`.
    void expand_box(std::size_t box, SparseRow row, double learning_rate, bool is_anchored,
                    std::vector<Change>& changes);

    /// Returns the lower corners, and the values of the upper corners for the same entries.
    [[nodiscard]] std::pair<Csr<float>, Buffer<float>> export_corners() const;

  private:
    static constexpr std::int32_t not_indexed = INT32_MAX;

    struct Entry {
        std::int32_t column;
        Interval interval;
        std::int32_t posting = not_indexed;  ///< index in the column's posting list
    };
    struct Posting {
        std::int32_t box;
        Interval interval;
    };

    void add_box();
    void update_totals(std::size_t box, Interval before, Interval after) noexcept;
    void index_entry(std::size_t box, Entry& entry);
    void merge_new_entries(std::vector<Entry>& entries);
    void rebuild_index();
    [[nodiscard]] std::size_t tile_size() const noexcept { return n_slots_ * 2 * boxes_per_tile; }

    std::vector<std::vector<Entry>> entries_;  ///< per box, sorted by column
    std::vector<Entry> new_entries_;           ///< scratch for `expand_box`
    std::vector<double> gaps_, sizes_;
    std::size_t n_entries_ = 0, n_indexed_ = 0, n_slots_ = 0;
    bool is_signed_ = false;
    /// Per column: its panel slot, the bitwise complement of its posting list index, or
    /// `not_indexed`.
    Buffer<std::int32_t> column_locations_;
    std::vector<std::vector<Posting>> postings_;
    Buffer<std::int32_t> panel_;  ///< [tile][slot][corner][box within the tile]
};

}  // namespace fuzzytext
