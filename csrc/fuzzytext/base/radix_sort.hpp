#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace fuzzytext {

/// Stably sorts `n` (below 2^32) items by the low `bits` bits of `key(item)`. `scratch` needs
/// capacity for `n` items. Returns whichever of the two arrays holds the result.
template <class T, class Key>
[[nodiscard]] T* radix_sort(T* items, T* scratch, std::size_t n, unsigned bits, const Key& key) {
    constexpr unsigned max_digit_bits = 11;
    if (n < 2 || bits == 0) return items;
    // A digit with many more values than there are items would spend its time on empty buckets.
    const unsigned digit_bit_limit = std::clamp<unsigned>(std::bit_width(n) + 1, 4, max_digit_bits);
    const unsigned pass_count = (bits + digit_bit_limit - 1) / digit_bit_limit,
                   digit_bits = (bits + pass_count - 1) / pass_count;
    const std::uint32_t mask = (1u << digit_bits) - 1;
    const auto get_digit = [&](const T& item, unsigned shift) {
        return static_cast<std::uint32_t>(key(item) >> shift) & mask;
    };

    std::uint32_t counts[1 << max_digit_bits], starts[1 << max_digit_bits];
    std::fill_n(counts, mask + 1, 0);
    for (std::size_t i = 0; i < n; ++i) ++counts[get_digit(items[i], 0)];
    for (unsigned shift = 0; shift < bits; shift += digit_bits) {
        for (std::uint32_t d = 0, sum = 0; d <= mask; ++d) {
            starts[d] = sum;
            sum += counts[d];
        }
        if (shift + digit_bits < bits) {
            std::fill_n(counts, mask + 1, 0);
            for (std::size_t i = 0; i < n; ++i) {
                const T item = items[i];
                scratch[starts[get_digit(item, shift)]++] = item;
                ++counts[get_digit(item, shift + digit_bits)];
            }
        } else {
            for (std::size_t i = 0; i < n; ++i)
                scratch[starts[get_digit(items[i], shift)]++] = items[i];
        }
        std::swap(items, scratch);
    }
    return items;
}

}  // namespace fuzzytext
