#pragma once

#include "fuzzytext/base/isa.hpp"
#include "fuzzytext/base/radix_sort.hpp"

namespace fuzzytext {

/// The number of elements that `sort_keys` may read past the end of each array.
inline constexpr std::size_t sort_padding = 64;

/// Sorts integers of `bits` bits, and returns whichever of the two arrays holds the result.
template <class Key>
[[nodiscard]] Key* sort_keys(Key* keys, Key* scratch, std::size_t n, unsigned bits, Isa) {
    return radix_sort(keys, scratch, n, bits, [](Key key) { return key; });
}

/// For up to 2^14 keys of 12 to 31 bits, buckets them by their high bits and sorts each group of
/// buckets by SIMD ranking. Otherwise uses radix sort.
[[nodiscard]] std::uint32_t* sort_keys(std::uint32_t* keys, std::uint32_t* scratch, std::size_t n,
                                       unsigned bits, Isa isa);

}  // namespace fuzzytext
