#pragma once

#include <bit>
#include <cstdint>

#include "fuzzytext/base/parallel.hpp"

namespace fuzzytext {

/// Returns, for each of `item_count` items, the index of the first item that equals it.
template <class Hash, class Equal>
[[nodiscard]] Buffer<std::int64_t> find_first_equal_items(std::size_t item_count,
                                                          const Hash& hash_item,
                                                          const Equal& are_equal,
                                                          const Context& context) {
    Buffer<std::size_t> hashes(item_count);
    parallel_ranges(context, item_count, 4096,
                    [&](std::size_t begin, std::size_t end, const Worker&) {
                        for (std::size_t i = begin; i < end; ++i) hashes[i] = hash_item(i);
                    });
    Buffer<std::int64_t> first_indices(item_count), table(std::bit_ceil(2 * item_count + 1), -1);
    const Checkpoints checkpoints(context);
    for (std::size_t i = 0; i < item_count; ++i) {
        std::size_t slot = hashes[i];
        while (table[slot &= table.size() - 1] >= 0 &&
               (hashes[table[slot]] != hashes[i] || !are_equal(table[slot], i)))
            ++slot;
        if (table[slot] < 0) table[slot] = static_cast<std::int64_t>(i);
        first_indices[i] = table[slot];
        checkpoints.advance(16);
    }
    return first_indices;
}

}  // namespace fuzzytext
