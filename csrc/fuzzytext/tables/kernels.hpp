#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext::tables {

/// The positions of the structural characters in 64 bytes of CSV, as one bit per byte.
struct CharacterMasks {
    std::uint64_t quotes;
    std::uint64_t cell_ends;     ///< the delimiter, \n and \r
    std::uint64_t line_ends;     ///< \n, and \r unless \n follows
    std::uint64_t lines_before;  ///< the number of line endings in all earlier bytes
};

struct TableKernels {
    /// Writes `size / 64 + 1` elements of `masks`.
    void (*compute_masks)(const char* data, std::size_t size, char delimiter,
                          CharacterMasks* masks);
};

FUZZYTEXT_DISPATCH(TableKernels, table_kernels)

}  // namespace fuzzytext::tables
