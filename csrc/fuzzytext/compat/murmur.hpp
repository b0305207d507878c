#pragma once

#include <cstddef>
#include <cstdint>

#include "fuzzytext/base/isa.hpp"

namespace fuzzytext {

/// MurmurHash3_x86_32 (Appleby, 2011), with seed 0.
struct MurmurKernels {
    /// Hashes `key_count` inline `TermKey`s that are `stride` bytes apart. A non-inline key gets a
    /// meaningless hash.
    void (*hash_keys)(const void* keys, std::size_t stride, std::size_t key_count,
                      std::uint32_t* hashes);
    /// `text` must be followed by `Term::padding` readable bytes.
    std::uint32_t (*hash_text)(const char* text, std::size_t size);
};

FUZZYTEXT_DISPATCH(MurmurKernels, murmur_kernels)

}  // namespace fuzzytext
