#include "fuzzytext/art/hyperboxes.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

namespace fuzzytext {
namespace {

/// Processing one posting costs about as much as this many panel cells.
constexpr std::size_t posting_cost_ratio = 10;

Interval expand_interval(Interval interval, std::int32_t value, double learning_rate) noexcept {
    // Rounding up guarantees that the bound reaches `value` when learning_rate < 1.
    const auto compute_step = [&](std::int32_t distance) {
        return static_cast<std::int32_t>(learning_rate == 1 ? distance
                                                            : std::ceil(learning_rate * distance));
    };
    return {interval.lower - compute_step(std::max(interval.lower - value, 0)),
            interval.upper + compute_step(std::max(value - interval.upper, 0))};
}

}  // namespace

Hyperboxes::Hyperboxes(const CsrView& lower, std::span<const float> upper)
    : column_locations_(lower.n_columns) {
    if (!are_valid_offsets(lower.offsets, upper.size()) || lower.values.size() != upper.size() ||
        lower.columns.size() != upper.size()) {
        throw std::invalid_argument("the categories have " + std::to_string(lower.values.size()) +
                                    " lower and " + std::to_string(upper.size()) +
                                    " upper bounds; both must match the row offsets");
    }
    for (std::size_t box = 0; box < lower.n_rows(); ++box) {
        add_box();
        std::int32_t previous_column = -1;
        for (auto offset = lower.offsets[box]; offset < lower.offsets[box + 1]; ++offset) {
            const std::int32_t column = lower.columns[offset];
            const bool is_valid = previous_column < column &&
                                  static_cast<std::size_t>(column) < n_columns() &&
                                  lower.values[offset] <= upper[offset];
            if (!is_valid) {
                throw std::invalid_argument(
                    "the categories are invalid at box " + std::to_string(box) + ", column " +
                    std::to_string(column) +
                    "; columns must be sorted and in range, with lower <= upper");
            }
            const Interval interval{quantize_coordinate(lower.values[offset]),
                                    quantize_coordinate(upper[offset])};
            entries_[box].push_back({previous_column = column, interval});
            update_totals(box, {}, interval);
        }
    }
    n_entries_ = upper.size();
    rebuild_index();
}

void Hyperboxes::add_box() {
    if (size() == padded_size()) {
        gaps_.resize(size() + boxes_per_tile, std::numeric_limits<double>::infinity());
        sizes_.resize(size() + boxes_per_tile, 0);
        panel_.resize(panel_.size() + tile_size(), 0);
    }
    gaps_[size()] = 0;
    entries_.emplace_back();
}

void Hyperboxes::update_totals(std::size_t box, Interval before, Interval after) noexcept {
    gaps_[box] += after.gap() - before.gap();
    sizes_[box] += (after.upper - after.lower) - (before.upper - before.lower);
    is_signed_ |= after.lower < 0;
}

void Hyperboxes::index_entry(std::size_t box, Entry& entry) {
    std::int32_t& location = column_locations_[entry.column];
    if (location == not_indexed) {
        location = ~static_cast<std::int32_t>(postings_.size());
        postings_.emplace_back();
    }
    if (location >= 0) {
        std::int32_t* const lane = &panel_[box / boxes_per_tile * tile_size() +
                                           location * 2 * boxes_per_tile + box % boxes_per_tile];
        lane[0] = entry.interval.lower;
        lane[boxes_per_tile] = entry.interval.upper;
    } else if (auto& posting_list = postings_[~location]; entry.posting == not_indexed) {
        entry.posting = static_cast<std::int32_t>(posting_list.size());
        posting_list.push_back({static_cast<std::int32_t>(box), entry.interval});
    } else {
        posting_list[entry.posting].interval = entry.interval;
    }
}

void Hyperboxes::rebuild_index() {
    std::ranges::fill(column_locations_, 0);
    for (const auto& entries : entries_) {
        for (const Entry& entry : entries) ++column_locations_[entry.column];
    }
    n_slots_ = 0;
    postings_.clear();
    for (std::int32_t& location : column_locations_) {
        const std::size_t count = location;
        if (count == 0) {
            location = not_indexed;
        } else if (count * posting_cost_ratio >= padded_size()) {
            location = static_cast<std::int32_t>(n_slots_++);
        } else {
            location = ~static_cast<std::int32_t>(postings_.size());
            postings_.emplace_back().reserve(2 * count);
        }
    }
    panel_.clear();
    panel_.resize(padded_size() / boxes_per_tile * tile_size(), 0);
    for (std::size_t box = 0; box < size(); ++box) {
        for (Entry& entry : entries_[box]) {
            entry.posting = not_indexed;
            index_entry(box, entry);
        }
    }
    n_indexed_ = n_entries_;
}

void Hyperboxes::compute_overlaps(std::span<const SparseRow> rows, double* out, std::size_t stride,
                                  Scratch& scratch, Isa isa) const {
    auto& [slots, values] = scratch;
    slots.clear();
    values.clear();
    std::size_t row_offsets[group_size + 1] = {};
    bool is_signed = is_signed_;
    for (std::size_t r = 0; r < rows.size(); ++r) {
        for (std::size_t i = 0; i < rows[r].size; ++i) {
            const std::int32_t location = column_locations_[rows[r].columns[i]];
            if (location < 0) {
                prefetch(&postings_[~location]);
            } else if (location != not_indexed) {
                slots.push_back(location);
                values.push_back(quantize_coordinate(rows[r].values[i]));
                is_signed |= values.back() < 0;
            }
        }
        row_offsets[r + 1] = slots.size();
    }
    const auto compute_tile_overlaps = art_kernels(isa).compute_tile_overlaps;
    for (std::size_t first_box = 0; first_box < size(); first_box += boxes_per_tile) {
        for (std::size_t r = 0; r < rows.size(); ++r) {
            compute_tile_overlaps(slots.data() + row_offsets[r], values.data() + row_offsets[r],
                                  row_offsets[r + 1] - row_offsets[r],
                                  panel_.data() + first_box / boxes_per_tile * tile_size(),
                                  is_signed, out + r * stride + first_box);
        }
    }
    if (postings_.empty()) return;
    for (std::size_t r = 0; r < rows.size(); ++r, out += stride) {
        for (std::size_t i = 0; i < rows[r].size; ++i) {
            const std::int32_t location = column_locations_[rows[r].columns[i]];
            if (location >= 0) continue;
            const std::int32_t value = quantize_coordinate(rows[r].values[i]);
            for (const auto& [box, interval] : postings_[~location])
                out[box] += interval.compute_overlap(value);
        }
    }
}

void Hyperboxes::expand_box(std::size_t box, SparseRow row, double learning_rate, bool is_anchored,
                            std::vector<Change>& changes) {
    const bool is_new = box == size();
    if (is_new) add_box();
    std::vector<Entry>& entries = entries_[box];
    const auto expand_entry = [&](Entry& entry, std::int32_t value) {
        const Interval interval =
            is_new && !is_anchored
                ? Interval{value, value}
                : expand_interval(entry.interval, value, is_new ? 1 : learning_rate);
        if (interval == entry.interval) return;
        changes.push_back({static_cast<std::int32_t>(box), entry.column, entry.interval, interval});
        update_totals(box, entry.interval, interval);
        entry.interval = interval;
        index_entry(box, entry);
    };

    // Entries for columns that the box lacks are collected in `new_entries_` and merged at the end.
    new_entries_.clear();
    auto cursor = entries.begin();
    const auto advance_to_column = [&](std::int32_t column) {
        if (gaps_[box] == 0) {
            cursor = std::ranges::lower_bound(cursor, entries.end(), column, {}, &Entry::column);
        }
        for (; cursor != entries.end() && cursor->column < column; ++cursor) {
            if (cursor->interval.gap() != 0) expand_entry(*cursor, 0);
        }
    };
    for (std::size_t i = 0; i < row.size; ++i) {
        advance_to_column(row.columns[i]);
        const std::int32_t value = quantize_coordinate(row.values[i]);
        if (cursor != entries.end() && cursor->column == row.columns[i]) {
            expand_entry(*cursor++, value);
        } else if (value != 0) {
            expand_entry(new_entries_.emplace_back(Entry{row.columns[i], {}}), value);
        }
    }
    advance_to_column(INT32_MAX);

    merge_new_entries(entries);
    // Rebuilding only after the entry count doubles keeps the amortized cost per entry constant.
    if (n_entries_ > 2 * n_indexed_ + n_columns() / 16) rebuild_index();
}

/// Merges `new_entries_` into `entries` in place, from the back. Both are sorted by column.
void Hyperboxes::merge_new_entries(std::vector<Entry>& entries) {
    std::size_t old_count = entries.size(), new_count = new_entries_.size();
    n_entries_ += new_count;
    entries.resize(old_count + new_count);
    while (new_count > 0) {
        Entry& target = entries[old_count + new_count - 1];
        const bool is_old_last =
            old_count > 0 && entries[old_count - 1].column > new_entries_[new_count - 1].column;
        target = is_old_last ? entries[--old_count] : new_entries_[--new_count];
    }
}

std::pair<Csr<float>, Buffer<float>> Hyperboxes::export_corners() const {
    Csr<float> lower{{}, Buffer<std::int32_t>(n_entries_), Buffer<float>(n_entries_)};
    Buffer<float> upper(n_entries_);
    std::int64_t offset = 0;
    lower.offsets.push_back(offset);
    for (const auto& entries : entries_) {
        for (const Entry& entry : entries) {
            lower.columns[offset] = entry.column;
            lower.values[offset] = entry.interval.lower / float{grid_scale};
            upper[offset++] = entry.interval.upper / float{grid_scale};
        }
        lower.offsets.push_back(offset);
    }
    return {std::move(lower), std::move(upper)};
}

}  // namespace fuzzytext
