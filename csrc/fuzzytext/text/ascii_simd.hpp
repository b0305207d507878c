#pragma once

// For `*.simd.cpp` files only.

#include "fuzzytext/base/simd.hpp"

namespace fuzzytext::FUZZYTEXT_ISA {

/// Loads `vector_bytes` code units as one byte each. A non-ASCII unit gives a negative byte.
template <class Unit>
Bytes load_as_bytes(const Unit* units) {
    if constexpr (sizeof(Unit) == 1) {
        return load<Bytes>(units);
    } else {
        Bytes bytes;
        for (std::size_t i = 0; i < vector_bytes; ++i) {
            bytes[i] = static_cast<std::int8_t>(min<Unit>(units[i], 0xFF));
        }
        return bytes;
    }
}

/// Returns a mask of the bytes in [first, last].
inline Bytes is_in_range(Bytes bytes, std::uint8_t first, std::uint8_t last) {
    return (Vector<std::uint8_t>)bytes - first <= static_cast<std::uint8_t>(last - first);
}

}  // namespace fuzzytext::FUZZYTEXT_ISA
