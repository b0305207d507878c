#include "fuzzytext/similarity/tile_postings.hpp"

#include <utility>

#include "fuzzytext/similarity/row_order.hpp"

namespace fuzzytext {
namespace {

// A header is `tile << length_bits | n_singles`. If `has_runs` is set, the next word is the number
// of runs; `n_singles` is then small enough not to overlap the flag.
constexpr unsigned length_bits = 14;
constexpr std::uint32_t has_runs = 3 << 12;
constexpr std::size_t run_words = sizeof(PostingRun) / 4, min_run_size = 3;
static_assert(tile_rows < has_runs &&
              tile_rows / PostingRun::n_rows * (min_run_size - 1) < 1 << 12 &&
              (std::size_t{1} << 31) / tile_rows <= 1 << (32 - length_bits));

/// An empty segment of the last possible tile, which no cursor passes.
constexpr std::uint32_t end_of_list = ~std::uint32_t{0} << length_bits;

/// Words that may be prefetched past the end of the last list.
constexpr std::size_t padding = 128;

/// Copies a segment of single postings to `out`, packing each `min_run_size` or more nearby
/// postings into a run. Returns the end of the output.
std::uint32_t* pack_segment(const std::uint32_t* header, std::uint32_t* out) noexcept {
    constexpr std::uint32_t row_mask = PostingRun::n_rows - 1;
    const std::uint32_t *posting = header + 1, *const end = posting + (*header & ~end_of_list);
    std::uint32_t singles[tile_rows / PostingRun::n_rows * (min_run_size - 1)], n_singles = 0,
                                                                                n_runs = 0;
    while (posting != end) {
        const std::uint32_t first_row = *posting & 0xFFFF & ~row_mask;
        const auto is_inside = [&](const std::uint32_t* word) {
            return word < end && (*word & 0xFFFF) <= first_row + row_mask;
        };
        if (!is_inside(posting + min_run_size - 1)) {
            singles[n_singles++] = *posting++;
            continue;
        }
        std::uint32_t* const run = out + 2 + run_words * n_runs++;
        std::fill_n(run, run_words, 0);
        for (*run = first_row; is_inside(posting); ++posting)
            run[1 + (*posting & row_mask) / 2] |= *posting >> 16 << *posting % 2 * 16;
    }
    out[0] = (*header & end_of_list) | n_singles | (n_runs != 0 ? has_runs : 0);
    out[1] = n_runs;
    return std::copy_n(singles, n_singles, out + 1 + (n_runs != 0) + run_words * n_runs);
}

}  // namespace

TilePostings::TilePostings(std::span<const std::int64_t> counts, const ColumnSlots& slots,
                           std::size_t n_rows)
    : starts_(counts.size()) {
    // `fill` writes each list backwards, so `starts_` initially holds its end.
    std::size_t size = 1;
    for (std::size_t column = 0; column < counts.size(); ++column) {
        const std::size_t count = slots.is_rare(column) ? counts[column] : 0;
        size += count + std::min(count, ceil_div(n_rows, tile_rows)) + (count != 0);
        starts_[column] = count != 0 ? size - 1 : 0;
    }
    words_.resize(size + padding);
}

void TilePostings::fill(const UnitRows& rows, const ColumnSlots& slots,
                        std::span<const std::uint32_t> order, const Worker& worker) {
    for (const std::size_t start : starts_) words_[start] = end_of_list;
    Buffer<std::uint16_t> lengths(starts_.size(), 0);
    Buffer<std::uint32_t> rare_index_buffer, touched_columns(starts_.size() + 1);
    std::size_t n_touched = 0;
    for (std::size_t position = order.size(); position-- > 0;) {
        if (position >= 16)
            prefetch(&rows.offsets[order[position - 16]]),
                prefetch(&rows.inverse_norms[order[position - 16]]);
        if (position >= 6) rows.prefetch_row(order[position - 6]);
        const SparseRow row = rows.row(order[position]);
        const double scale = rows.inverse_norms[order[position]];
        std::uint32_t* const rare_indices = reserve_scratch(rare_index_buffer, row.size + 1);
        std::size_t n_rare = 0;
        for (std::uint32_t i = 0; i < row.size; ++i) {
            rare_indices[n_rare] = i;
            n_rare += slots.is_rare(row.columns[i]);
        }
        for (const std::uint32_t i : std::span(rare_indices, n_rare)) {
            const std::uint32_t column = touched_columns[n_touched] = row.columns[i];
            n_touched += lengths[column]++ == 0;
            const auto value =
                static_cast<std::uint32_t>(to_fixed(UnitRows::scale_value(row.values[i], scale)));
            std::uint32_t* const word = &words_[--starts_[column]];
            prefetch(word - std::min<std::size_t>(starts_[column], 8));
            *word = value << 16 | position % tile_rows;
        }
        if (position % 1024 == 0) worker.checkpoint();
        if (position % tile_rows != 0) continue;
        for (const std::uint32_t column :
             std::span(touched_columns).first(std::exchange(n_touched, 0))) {
            words_[--starts_[column]] =
                static_cast<std::uint32_t>(position / tile_rows << length_bits) |
                std::exchange(lengths[column], 0);
        }
    }
    if (are_rows_short(rows)) pack_runs(worker);
}

void TilePostings::pack_runs(const Worker& worker) {
    // Overallocation is cheap: only written pages are committed.
    Buffer<std::uint32_t> packed(2 * words_.size());
    std::uint32_t* out = packed.data();
    *out++ = end_of_list;
    for (std::size_t column = 0; column < starts_.size(); ++column) {
        if (column % 256 == 0) worker.checkpoint();
        if (!has_column(column)) continue;
        const std::uint32_t* header = &words_[std::exchange(starts_[column], out - packed.data())];
        for (; *header != end_of_list; header += 1 + (*header & ~end_of_list))
            out = pack_segment(header, out);
        *out++ = end_of_list;
    }
    words_.swap(packed);
}

std::size_t TilePostings::advance_cursors(std::span<Cursor> cursors, std::size_t tile,
                                          Segment* segments) noexcept {
    for (const Cursor cursor : cursors) {
        for (int offset = 0; offset < 64; offset += 16) prefetch(cursor.word + offset);
    }
    std::size_t n = 0;
    for (Cursor& cursor : cursors) {
        const std::uint32_t header = *cursor.word;
        const bool is_in_tile = (header >> length_bits == tile) & (header != end_of_list),
                   is_packed = (header & has_runs) == has_runs;
        const std::uint32_t n_runs = cursor.word[1] * is_packed,
                            n_singles = (header & ~end_of_list) - has_runs * is_packed;
        segments[n] = {cursor.word + 1 + is_packed, static_cast<std::uint16_t>(n_runs),
                       static_cast<std::uint16_t>(n_singles), cursor.weight};
        n += is_in_tile;
        cursor.word += (1 + is_packed + run_words * n_runs + n_singles) * is_in_tile;
    }
    return n;
}

}  // namespace fuzzytext
