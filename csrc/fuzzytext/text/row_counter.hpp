#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>

#include "fuzzytext/base/buffer.hpp"
#include "fuzzytext/text/vocabulary.hpp"

namespace fuzzytext {

struct TermCount {
    TermId id;
    std::uint32_t count;
};

/// Counts the terms of one document in an open-addressing hash table. The table is sized by the
/// document's distinct terms, so it stays in cache.
class RowCounter {
  public:
    /// Starts a document with an estimated `n_terms` distinct terms.
    void start_document(std::size_t n_terms) {
        resize(std::clamp<std::size_t>(n_terms, 512, 4096));
        n_added_ = 0;
    }

    /// Counts one occurrence of each of `ids`, except `Vocabulary::absent`.
    void add(std::span<const TermId> ids) {
        if (size_ + ids.size() > capacity_) resize(2 * (size_ + ids.size()));
        const Table table = get_table();
        std::uint32_t* next_used = used_slots_.data() + size_;
        for (const TermId id : ids) {
            const std::uint32_t slot_index = table.find_slot(id);
            const std::uint32_t count = table.slots[slot_index].count;
            *next_used = slot_index;
            next_used += (count == 0) & (id != Vocabulary::absent);
            table.slots[slot_index] = {id, count + (id != Vocabulary::absent)};
        }
        size_ = next_used - used_slots_.data();
        n_added_ += ids.size();
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    /// The number of ids added since `start_document`, including absent ones.
    [[nodiscard]] std::size_t n_added() const noexcept { return n_added_; }

    /// Calls `visit` with each of the `size()` counts, and clears the table.
    template <class Visit>
    void drain(const Visit& visit) noexcept {
        TermCount* const slots = slots_.data();
        for (const std::uint32_t slot_index :
             std::span(used_slots_.data(), std::exchange(size_, 0)))
            visit(std::exchange(slots[slot_index], {}));
    }
    void drain(TermCount* out) noexcept {
        drain([&out](TermCount term) { *out++ = term; });
    }

  private:
    struct Table {
        TermCount* slots;
        unsigned shift;

        [[nodiscard]] std::uint32_t find_slot(TermId id) const noexcept {
            std::uint32_t slot_index = (id * 0x9E3779B1u) >> shift;
            // One product replaces two comparisons, the first of which would be unpredictable.
            while (std::uint64_t{slots[slot_index].id ^ id} * slots[slot_index].count != 0)
                [[unlikely]] {
                slot_index = (slot_index + 1) & (~0u >> shift);
            }
            return slot_index;
        }
    };

    [[nodiscard]] Table get_table() noexcept {
        return {slots_.data(), 30u - std::countr_zero(capacity_)};
    }

    /// Only the first `4 * capacity_` slots are in use, and all others are empty.
    void resize(std::size_t n_terms) {
        const std::size_t size = size_;
        TermCount* const entries = reserve_scratch(rehash_buffer_, size);
        drain(entries);
        capacity_ = std::bit_ceil(n_terms);
        if (capacity_ > 1 << 29)
            throw std::length_error("a text has more than 2**28 distinct terms; split it");
        if (slots_.size() < 4 * capacity_) slots_.assign(4 * capacity_, {});
        reserve_scratch(used_slots_, capacity_ + 1);
        for (; size_ < size; ++size_)
            slots_[used_slots_[size_] = get_table().find_slot(entries[size_].id)] = entries[size_];
    }

    Buffer<TermCount> slots_, rehash_buffer_;
    Buffer<std::uint32_t> used_slots_;
    std::size_t size_ = 0, capacity_ = 0, n_added_ = 0;
};

}  // namespace fuzzytext
