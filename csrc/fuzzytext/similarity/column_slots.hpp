#pragma once

#include <algorithm>
#include <span>

#include "fuzzytext/base/parallel.hpp"

namespace fuzzytext {

/// Partitions columns by frequency. In text, a few frequent columns account for most of the work in
/// a matrix product. Each gets a slot in a dense panel, where SIMD applies; rare columns get
/// posting lists.
class ColumnSlots {
  public:
    /// A column is frequent if more than `max_rare_count` rows have an entry in it.
    ColumnSlots(std::span<const std::int64_t> counts, std::int64_t max_rare_count)
        : max_rare_count_(max_rare_count),
          size_(static_cast<std::uint32_t>(std::ranges::count_if(
              counts, [&](std::int64_t count) { return count > max_rare_count; }))),
          slots_(counts.size()) {
        for (std::uint32_t column = 0, next_slot = 0; column < counts.size(); ++column) {
            slots_[column] = counts[column] > max_rare_count ? next_slot++ : size_;
        }
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] std::size_t max_rare_count() const noexcept { return max_rare_count_; }
    [[nodiscard]] bool is_rare(std::size_t column) const noexcept {
        return slots_[column] == size_;
    }
    /// Returns the column's slot, or `size()` for a rare column, so that a panel with one padding
    /// slot can be filled without a branch.
    [[nodiscard]] std::uint32_t operator[](std::size_t column) const noexcept {
        return slots_[column];
    }

  private:
    std::size_t max_rare_count_;
    std::uint32_t size_;
    Buffer<std::uint32_t> slots_;
};

/// Runs `fill_postings(worker)` on one worker while the others run `fill_panel(begin, end)` on
/// ranges of [0, row_count) that start at multiples of 1024.
template <class Postings, class Panel>
void fill_postings_and_panel(std::size_t row_count, const Context& context,
                             const Postings& fill_postings, const Panel& fill_panel) {
    constexpr std::size_t chunk_rows = 1024;
    parallel_for(
        context, 1 + ceil_div(row_count, chunk_rows), [&](std::size_t chunk, const Worker& worker) {
            chunk == 0
                ? fill_postings(worker)
                : fill_panel((chunk - 1) * chunk_rows, std::min(row_count, chunk * chunk_rows));
        });
}

}  // namespace fuzzytext
